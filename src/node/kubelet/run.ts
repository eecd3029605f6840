// One run of a container: its health, and how it is stopped.
import type { Timer } from '../../clock/clock.ts';
import { messageOf } from '../../kube/errors.ts';
import { seconds } from '../../kube/time.ts';
import type { Container, Probe } from '../../kube/types.ts';
import type { ContainerRun, Exit, ProbeKind, ProbeResult, RunningContainer } from '../provider.ts';
import type { PodWorker } from './pod-worker.ts';
import { startProbing } from './prober.ts';

export type Role = ContainerRun['role'];

export type TimedExit = Exit & { readonly time: number };

const LISTS = {
  init: 'initContainers',
  sidecar: 'initContainers',
  main: 'containers',
  ephemeral: 'ephemeralContainers',
};
const STOP_RETRY = seconds(2);

export const fieldPathOf = (role: Role, { name }: Container): string => `spec.${LISTS[role]}{${name}}`;

export class Run implements ContainerRun {
  readonly managed: PodWorker;
  readonly container: Container;
  readonly role: Role;
  readonly restartCount: number;
  readonly startedAt: number;
  /** Undefined until the provider has answered. */
  handle: RunningContainer | undefined;
  exit: TimedExit | undefined;
  /** Whether its startup probe has passed. */
  started = false;
  #ready: boolean | undefined;
  /** By when it has been told to be gone. */
  #killTime = Infinity;
  #probers: Timer[] | undefined;

  constructor(managed: PodWorker, container: Container, role: Role, restartCount: number, startedAt: number) {
    this.managed = managed;
    this.container = container;
    this.role = role;
    this.restartCount = restartCount;
    this.startedAt = startedAt;
  }

  get ready(): boolean {
    return this.started && this.#ready === true && (this.role === 'main' || this.role === 'sidecar');
  }

  get stopping(): boolean {
    return this.#killTime < Infinity;
  }

  /** `before` is what a container that is taken back was last known to be. */
  begin(handle: RunningContainer, before?: { readonly started?: boolean; readonly ready: boolean }): void {
    const { startupProbe, readinessProbe } = this.container;
    this.handle = handle;
    if (this.exit) return;
    this.#ready ??= handle.probe && readinessProbe ? before?.ready === true : true;
    if (handle.probe && startupProbe && !before?.started) this.#probe('Startup', startupProbe);
    else this.#passStartup();
  }

  exited({ exitCode, reason, message }: Exit): void {
    if (this.exit) return;
    this.exit = { exitCode, reason, message, time: this.managed.context.clock.now() };
    this.#stopProbing();
    this.managed.wake();
  }

  probed(kind: ProbeKind, result: ProbeResult, decisive = true): void {
    const { managed, container } = this;
    if (this.exit) return;
    if (!result.healthy && result.message !== undefined) {
      const message = `${kind} probe failed: ${result.message}`;
      managed.host.events.warning(managed.pod, 'Unhealthy', message, fieldPathOf(this.role, container));
    }
    if (!decisive) return;
    if (kind === 'Readiness') {
      if (this.#ready !== result.healthy) managed.wake();
      this.#ready = result.healthy;
    } else if (!result.healthy && !this.stopping) {
      const probe = kind === 'Startup' ? container.startupProbe : container.livenessProbe;
      const cause = `Container ${container.name} failed ${kind.toLowerCase()} probe, will be restarted`;
      this.stopWithin(probe?.terminationGracePeriodSeconds, cause);
    } else if (result.healthy && !this.started) {
      this.#passStartup();
      managed.wake();
    }
  }

  /** By default, within the pod's own grace period. */
  stopWithin(graceSeconds: number | undefined, cause: string): void {
    const { pod, context } = this.managed;
    this.stopBy(context.clock.now() + seconds(graceSeconds ?? pod.spec.terminationGracePeriodSeconds ?? 30), cause);
  }

  stopBy(killTime: number, cause: string): void {
    const { managed, handle } = this;
    const { clock } = managed.context;
    if (handle === undefined || this.exit || killTime >= this.#killTime) return;
    const where = fieldPathOf(this.role, this.container);
    if (!this.stopping) managed.host.events.normal(managed.pod, 'Killing', cause, where);
    this.#killTime = killTime;
    const ask = (): void =>
      managed.call(
        () => handle.stop(Math.max(this.#killTime - clock.now(), 0)),
        () => {},
        (error) => {
          managed.host.events.warning(managed.pod, 'FailedKillPod', `error killing pod: ${messageOf(error)}`, where);
          if (!this.exit) (this.#probers ??= []).push(clock.after(STOP_RETRY, ask));
        },
      );
    ask();
  }

  release(): void {
    this.#stopProbing();
    this.handle?.release?.();
  }

  #passStartup(): void {
    const { livenessProbe, readinessProbe } = this.container;
    this.started = true;
    this.#stopProbing();
    if (livenessProbe) this.#probe('Liveness', livenessProbe);
    if (readinessProbe) this.#probe('Readiness', readinessProbe);
  }

  #probe(kind: ProbeKind, probe: Probe): void {
    const attempt = this.handle?.probe?.bind(this.handle, probe);
    if (attempt === undefined) return;
    (this.#probers ??= []).push(
      startProbing({
        clock: this.managed.context.clock,
        probe,
        startedAt: this.startedAt,
        attempt,
        report: (result, decisive) => this.probed(kind, { message: '', ...result }, decisive),
      }),
    );
  }

  #stopProbing(): void {
    if (this.#probers) for (const prober of this.#probers) prober.cancel();
    this.#probers = undefined;
  }
}

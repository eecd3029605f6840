// One run of a container in the engine: its start, hooks, probes and end.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { ComponentContext } from '../../../client/component.ts';
import type { EventRecorder } from '../../../client/events.ts';
import type { Timer } from '../../../clock/clock.ts';
import { messageOf } from '../../../kube/errors.ts';
import { equal } from '../../../kube/json.ts';
import { seconds } from '../../../kube/time.ts';
import type { Container, LifecycleHandler, Probe } from '../../../kube/types.ts';
import { readAll } from '../../../transport/request.ts';
import { fieldPathOf } from '../../kubelet/run.ts';
import type { ContainerRun, Exit, ProbeResult, RunningContainer } from '../../provider.ts';
import { limitsOf } from './container-config.ts';
import { type Engine, EngineError, tolerate } from './engine.ts';
import { runHandler, type Subject } from './handlers.ts';
import { type Image, imageIdOf } from './images.ts';
import { execIn, logsOf } from './processes.ts';

export const ID_PREFIX = 'docker://';

export interface ContainerOptions extends Pick<Subject, 'ip' | 'dial'> {
  readonly context: ComponentContext;
  readonly engine: Engine;
  readonly events: EventRecorder;
  readonly engineId: string;
  readonly image: Image;
  /** Where this machine has the container's termination message. */
  readonly messageFile: string;
  readonly onPodChanged: () => void;
}

const LONGEST_MESSAGE = 4096;
const [FALLBACK_LINES, FALLBACK_BYTES] = [80, 2048];
const RECONNECT_PAUSE = seconds(1);
/** A preStop hook that uses up the grace period still leaves the process this long. */
const SHORTEST_GRACE = seconds(2);
const REMOVED: Exit = { exitCode: 137, reason: 'ContainerStatusUnknown', message: 'The container was removed' };

export class DockerContainer implements RunningContainer {
  readonly id: string;
  readonly imageID: string;
  readonly #run: ContainerRun;
  readonly #options: ContainerOptions;
  readonly #subject: Subject;
  readonly #path: string;
  /** Aborts when the container has ended, or is no longer ours to watch. */
  readonly #watching = new AbortController();
  #ended: Promise<void> = Promise.resolve();
  #resources: Container['resources'];
  /** Aborts when the preStop hook has had its time. */
  #preStop: AbortController | undefined;
  #signalled = false;
  #deadline: Timer | undefined;

  constructor(run: ContainerRun, options: ContainerOptions) {
    const { engine, engineId, ip, dial } = options;
    this.id = ID_PREFIX + engineId;
    this.imageID = imageIdOf(options.image);
    this.#run = run;
    this.#options = options;
    this.#path = `/containers/${engineId}`;
    this.#resources = run.container.resources;
    const exec: Subject['exec'] = (command, streams) => execIn(engine, engineId, command, streams);
    this.#subject = { container: run.container, ip, dial, exec };
  }

  /** A program that cannot be run ends the container, as under containerd. */
  async start(): Promise<void> {
    try {
      await this.#options.engine.call('POST', `${this.#path}/start`);
    } catch (error) {
      if (!(error instanceof EngineError)) throw error;
      this.#warn('Failed', `Error: ${error.message}`);
      this.release();
      return this.#run.exited({ exitCode: 128, reason: 'StartError', message: error.message });
    }
    this.watch();
  }

  watch(): void {
    this.#options.context.signal.addEventListener('abort', () => this.release(), { signal: this.#watching.signal });
    if (this.#options.context.signal.aborted) this.release();
    this.#ended = this.#awaitEnd();
  }

  async postStart(): Promise<void> {
    const hook = this.#run.container.lifecycle?.postStart;
    if (hook === undefined || (await this.#runHook('PostStart', hook, this.#watching.signal))) return;
    this.stop(seconds(this.#run.managed.pod.spec.terminationGracePeriodSeconds ?? 30));
  }

  stop(gracePeriod: number): void {
    if (this.#watching.signal.aborted) return;
    this.#setDeadline(gracePeriod);
    if (this.#preStop) return;
    this.#preStop = new AbortController();
    void this.#terminate(this.#preStop.signal);
  }

  async probe(probe: Probe): Promise<ProbeResult> {
    const { timeoutSeconds = 1, exec } = probe;
    const timeout = AbortSignal.timeout(seconds(timeoutSeconds));
    try {
      return await runHandler(this.#subject, probe, timeout);
    } catch (error) {
      if (!timeout.aborted) throw error;
      const overdue = `command timed out: "${exec?.command?.join(' ')}" timed out after ${timeoutSeconds}s`;
      return { healthy: false, message: exec ? overdue : 'context deadline exceeded' };
    }
  }

  podChanged(container: Container): void {
    this.#options.onPodChanged();
    if (equal(container.resources, this.#resources)) return;
    this.#resources = container.resources;
    this.#options.engine
      .call('POST', `${this.#path}/update`, { body: limitsOf(container) })
      .catch((error: unknown) => this.#warn('ResizeError', messageOf(error)));
  }

  release(): void {
    this.#watching.abort();
    this.#preStop?.abort();
    this.#deadline?.cancel();
  }

  async #terminate(overdue: AbortSignal): Promise<void> {
    const hook = this.#run.container.lifecycle?.preStop;
    if (hook) await this.#runHook('PreStop', hook, overdue);
    this.#signalled = true;
    await this.#signal(this.#options.image.Config?.StopSignal || 'SIGTERM');
  }

  #setDeadline(delay: number): void {
    const { clock } = this.#options.context;
    const kill = async (): Promise<void> => {
      if (await this.#signal('SIGKILL')) await this.#ended;
      else if (!this.#watching.signal.aborted) this.#setDeadline(RECONNECT_PAUSE);
    };
    this.#deadline?.cancel();
    this.#deadline = clock.after(delay, () => {
      if (this.#signalled) return void clock.track(kill());
      this.#preStop?.abort();
      this.#setDeadline(SHORTEST_GRACE);
    });
  }

  /** False if the engine could not be told. */
  async #signal(signal: string): Promise<boolean> {
    if (this.#watching.signal.aborted) return true;
    try {
      await this.#options.engine.call('POST', `${this.#path}/kill`, { query: { signal } }).catch(tolerate(404, 409));
      return true;
    } catch (error) {
      this.#options.context.logger.debug(`cannot send ${signal} to ${this.id}: ${messageOf(error)}`);
      return false;
    }
  }

  /** A hook may run for as long as it likes, so it does not hold the clock. Any answer to an HTTP hook will do. */
  async #runHook(kind: 'PostStart' | 'PreStop', hook: LifecycleHandler, signal: AbortSignal): Promise<boolean> {
    if (hook.sleep) return this.#options.context.clock.sleep(seconds(hook.sleep.seconds), signal).then(() => true);
    const passed = await runHandler(this.#subject, hook, signal).then(
      ({ healthy }) => healthy || hook.httpGet !== undefined,
      () => signal.aborted,
    );
    if (!passed) this.#warn(`Failed${kind}Hook`, `${kind}Hook failed`);
    return passed;
  }

  async #awaitEnd(): Promise<void> {
    const { engine, context } = this.#options;
    const { signal } = this.#watching;
    while (!signal.aborted) {
      try {
        await engine.open('POST', `${this.#path}/wait`, { signal }).then(readAll, tolerate(404));
        await context.clock.track(this.#reportEnd());
      } catch (error) {
        if (!signal.aborted) context.logger.debug(`cannot watch ${this.id}: ${messageOf(error)}`);
        await context.clock.sleep(RECONNECT_PAUSE, signal);
      }
    }
  }

  async #reportEnd(): Promise<void> {
    const state = (await this.#options.engine.inspect(this.#options.engineId))?.State;
    if (state?.Running) return;
    const exit = state && {
      exitCode: state.ExitCode,
      reason: state.OOMKilled && state.ExitCode !== 0 ? 'OOMKilled' : undefined,
      message: await this.#lastWords(state.ExitCode).catch(() => undefined),
    };
    if (!this.#watching.signal.aborted) this.#run.exited(exit ?? REMOVED);
    this.release();
  }

  async #lastWords(exitCode: number): Promise<string> {
    const { engine, engineId, messageFile } = this.#options;
    const { terminationMessagePolicy, tty = false } = this.#run.container;
    const written = await readAll(createReadStream(messageFile, { end: LONGEST_MESSAGE - 1 }));
    if (written.length > 0 || exitCode === 0 || terminationMessagePolicy !== 'FallbackToLogsOnError') {
      return written.toString();
    }
    const tail = logsOf(engine, engineId, tty, { tailLines: FALLBACK_LINES, signal: this.#watching.signal });
    return (await buffer(tail)).subarray(-FALLBACK_BYTES).toString();
  }

  #warn(reason: string, message: string): void {
    const { managed, role, container } = this.#run;
    this.#options.events.warning(managed.pod, reason, message, fieldPathOf(role, container));
  }
}

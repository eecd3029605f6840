import type { Clock, Timer } from '../../../clock/clock.ts';
import { own } from '../../../kube/json.ts';
import { controllerOf } from '../../../kube/owners.ts';
import { seconds } from '../../../kube/time.ts';
import type { Pod } from '../../../kube/types.ts';
import type { ContainerRun, RunningContainer } from '../../provider.ts';
import { type Behaviour, draw, type Span } from './behaviour.ts';
import type { Stopping } from './stopping.ts';

export interface Simulation {
  readonly clock: Clock;
  behaviourOf(run: ContainerRun): Behaviour;
}

const TERMINATED = 143;
const KILLED = 137;
/** A controller replaces an evicted pod at once, so the pod must last a while or time could never move. */
const SHORTEST_LIFE_OF_REPLACEABLE = seconds(10);
const FAILED_PROBE = 'the pod asks for this failure through kubetwin.dev/fail';

export const helmHookOf = ({ metadata }: Pod): string | undefined => own(metadata.annotations, 'helm.sh/hook');

/** Such a pod succeeds at once unless it is told otherwise. */
export const isTask = (pod: Pod): boolean => controllerOf(pod)?.kind === 'Job' || helmHookOf(pod) !== undefined;

/** One run of a container that is nothing but timers. It has none unless something is to happen. */
export class SimulatedContainer implements RunningContainer {
  readonly id: string;
  readonly imageID: string;
  readonly #run: ContainerRun;
  readonly #simulation: Simulation;
  #timers: Timer[] | undefined;
  #stoppingSince: number | undefined;
  readonly #killTime: number | undefined;
  #endsByItself = false;
  #wasUnready = false;

  constructor(run: ContainerRun, simulation: Simulation, id: string, imageID: string, stopping?: Stopping) {
    this.#run = run;
    this.#simulation = simulation;
    this.id = id;
    this.imageID = imageID;
    this.#stoppingSince = stopping?.since;
    this.#killTime = stopping?.killTime;
    this.#plan();
  }

  podChanged(): void {
    if (this.#stoppingSince === undefined) this.#plan();
  }

  stop(gracePeriod: number): void {
    const run = this.#run;
    const now = this.#simulation.clock.now();
    const { stopAfter, fail } = this.#simulation.behaviourOf(run);
    const endTime = (this.#stoppingSince ??= now) + this.#draw(stopAfter, 'stop');
    const killTime = Math.min(now + gracePeriod, this.#killTime ?? Infinity);
    // Work that is cut short has failed, whereas a server that is asked to stop has not.
    const exitCode = endTime > killTime ? KILLED : this.#endsByItself || fail === 'Liveness' ? TERMINATED : 0;
    const time = Math.min(endTime, killTime);
    this.release();
    if (time <= now) run.exited({ exitCode });
    else this.#at(time, () => run.exited({ exitCode }));
  }

  release(): void {
    for (const timer of this.#timers ?? []) timer.cancel();
    this.#timers = undefined;
  }

  #plan(): void {
    const behaviour = this.#simulation.behaviourOf(this.#run);
    this.release();
    this.#planHealth(behaviour);
    this.#planEnd(behaviour);
  }

  #planHealth({ readyAfter, fail }: Behaviour): void {
    const run = this.#run;
    const readyAt = fail === 'Readiness' ? Infinity : run.startedAt + this.#draw(readyAfter, 'ready');
    const healthy = readyAt <= this.#simulation.clock.now();
    if (!healthy || this.#wasUnready) {
      run.probed('Readiness', { healthy, message: fail === 'Readiness' ? FAILED_PROBE : undefined });
    }
    this.#wasUnready = !healthy;
    if (!healthy && readyAt < Infinity) this.#at(readyAt, () => run.probed('Readiness', { healthy: true }));
    if (fail !== 'Liveness') return;
    const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = run.container.livenessProbe ?? {};
    this.#at(run.startedAt + seconds(initialDelaySeconds + periodSeconds * failureThreshold), () =>
      run.probed('Liveness', { healthy: false, message: FAILED_PROBE }),
    );
  }

  #planEnd({ runFor, exitCode, fail }: Behaviour): void {
    const run = this.#run;
    const { pod } = run.managed;
    const owner = controllerOf(pod)?.kind;
    const isShort = run.role === 'init' || (run.role === 'main' && isTask(pod));
    const endsAtOnce = exitCode !== undefined || fail === 'OOMKilled' || fail === 'Evicted' || (isShort && !fail);
    this.#endsByItself = runFor !== undefined || endsAtOnce;
    if (!this.#endsByItself) return;
    const duration = this.#draw(runFor, `run${run.restartCount}`);
    if (fail === 'Evicted') {
      const life = owner && owner !== 'Job' ? Math.max(duration, SHORTEST_LIFE_OF_REPLACEABLE) : duration;
      return this.#at(run.startedAt + life, () => {
        run.managed.fail('Evicted', 'The node was low on resource: memory. ');
        run.exited({ exitCode: KILLED });
      });
    }
    const exit = fail === 'OOMKilled' ? { exitCode: KILLED, reason: 'OOMKilled' } : { exitCode: exitCode ?? 0 };
    if (run.role === 'init' && duration === 0) return run.exited(exit);
    this.#at(run.startedAt + duration, () => {
      this.release();
      run.exited(exit);
    });
  }

  #draw(range: Span | undefined, purpose: string): number {
    return draw(range, this.#run.managed.pod, purpose);
  }

  #at(time: number, callback: () => void): void {
    (this.#timers ??= []).push(this.#simulation.clock.at(time, callback));
  }
}

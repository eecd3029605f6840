// One Simulation from its first hook to its last.
import type { ComponentContext } from '../../client/component.ts';
import type { EventRecorder } from '../../client/events.ts';
import { ignoreNotFound, messageOf, UsageError } from '../../kube/errors.ts';
import { formatDuration, parseDuration, timestamp } from '../../kube/time.ts';
import type { Player } from '../play/player.ts';
import { openRemoteReplay, type RemoteOptions, removeReplay } from '../remote/replay.ts';
import type { Trace } from '../trace.ts';
import { runHook } from './hooks.ts';
import { type HookStage, hookFieldOf, type LifecycleParams, Simulation, type SimulationStatus } from './kinds.ts';
import { readTraceIn } from './trace-folder.ts';

/** What the user has allowed at the command line. Without it, no Simulation reads a file or runs a program. */
export interface SimulationSettings {
  readonly traceDir?: string;
  /** The environment in which hooks run, if they may. */
  readonly hookEnv?: NodeJS.ProcessEnv;
  readonly nodeSelector?: RemoteOptions['nodeSelector'];
}

interface RunContext extends ComponentContext {
  readonly events: EventRecorder;
}

/** For our nodes, and for SimKube's KWOK stages. */
function delayAnnotations(params: LifecycleParams = {}): Record<string, string> {
  const stages = [
    ['start-after', 'create', params.imagePullDelay ?? 0, params.imagePullJitter ?? 0],
    ['ready-after', 'ready', params.podStartupDelay ?? 0, params.podStartupJitter ?? 0],
  ] as const;
  const annotations = stages
    .filter(([, , delay, jitter]) => delay + jitter > 0)
    .flatMap(([ours, theirs, delay, jitter]) => [
      [`kubetwin.dev/${ours}`, `${formatDuration(delay)}..${formatDuration(delay + jitter)}`] as const,
      [`simkube.io/kwok-stage-${theirs}-delay`, `${delay}ms`] as const,
      [`simkube.io/kwok-stage-${theirs}-delay-jitter`, `${delay + jitter}ms`] as const,
    ]);
  return Object.fromEntries(annotations);
}

export function secondsOf(duration: string | null | undefined, source: string): number | undefined {
  if (!duration) return undefined;
  const length = parseDuration(duration.replaceAll(' ', ''), { days: true }) ?? -1;
  if (length < 0) throw new UsageError(`${source}: "${duration}" is not a duration such as 10m`);
  return length / 1000;
}

export class SimulationRun {
  readonly simulation: Simulation;
  /** Resolves once it has ended, well or badly, and has cleaned up. */
  readonly done: Promise<void>;
  readonly #context: RunContext;
  readonly #settings: SimulationSettings;
  readonly #cancelled = new AbortController();
  #player: Player | undefined;
  #isPaused: boolean;

  constructor(simulation: Simulation, context: RunContext, settings: SimulationSettings) {
    this.simulation = simulation;
    this.#context = { ...context, signal: AbortSignal.any([context.signal, this.#cancelled.signal]) };
    this.#settings = settings;
    this.#isPaused = Boolean(simulation.spec.pausedTime);
    this.done = this.#run().catch((error: unknown) => {
      context.logger.warn(`simulation ${simulation.metadata.name}: ${messageOf(error)}`);
    });
  }

  /** Of a running Simulation's spec, only `pausedTime` is read again. */
  async follow({ spec, metadata, status }: Simulation): Promise<void> {
    this.#isPaused = Boolean(spec.pausedTime);
    if (this.#isPaused) this.#player?.pause();
    else this.#player?.resume();
    const isCurrent = status?.observedGeneration === metadata.generation && status?.state === this.#state;
    if (this.#player && !isCurrent) await this.#report({ state: this.#state, observedGeneration: metadata.generation });
  }

  cancel(): void {
    this.#cancelled.abort();
  }

  get #state(): SimulationStatus['state'] {
    return this.#isPaused ? 'Paused' : 'Running';
  }

  async #run(): Promise<void> {
    const { clock, events, logger, signal } = this.#context;
    const { simulation } = this;
    const startTime = simulation.status?.startTime ?? timestamp(clock.now());
    await this.#report({ state: 'Initializing', startTime, observedGeneration: simulation.metadata.generation });
    let state: SimulationStatus['state'] = 'Finished';
    const fail = (error: unknown): void => {
      state = 'Failed';
      events.warning(simulation, 'SimulationDriverFailed', messageOf(error));
      logger.warn(`simulation ${simulation.metadata.name} failed: ${messageOf(error)}`);
    };
    try {
      const { driver, tracePath, trace: oldestPath } = simulation.spec;
      const location = driver?.tracePath ?? tracePath ?? oldestPath ?? '';
      const { trace } = await clock.track(readTraceIn(this.#settings.traceDir, location));
      await this.#runHooks('PreStart');
      await this.#repeat(trace).catch(fail);
      await this.#runHooks('PostStop');
    } catch (error) {
      fail(error);
    }
    // A controller that was stopped leaves the Simulation for the next one to take up.
    if (!signal.aborted) await this.#report({ state, endTime: timestamp(clock.now()) });
  }

  async #repeat(trace: Trace): Promise<void> {
    const { events, signal } = this.#context;
    const { metadata, spec, status } = this.simulation;
    events.normal(this.simulation, 'SimulationStarted', `Simulation ${metadata.name} started`);
    if (status?.startTime) await removeReplay(this.#context, metadata.name);
    for (let runs = status?.completedRuns ?? 0; runs < (spec.repetitions ?? 1) && !signal.aborted; runs++) {
      await this.#runHooks('PreRun');
      await this.#playOnce(trace, runs);
      if (signal.aborted) return;
      await this.#runHooks('PostRun');
      await this.#report({ completedRuns: runs + 1 });
    }
  }

  async #playOnce(trace: Trace, completedRuns: number): Promise<void> {
    const { simulation } = this;
    const { spec } = simulation;
    const replay = await openRemoteReplay(trace, this.#context, {
      name: simulation.metadata.name,
      owner: simulation,
      namespacePrefix: spec.driver?.virtualNsPrefix,
      speed: spec.speed ?? 1,
      duration: secondsOf(spec.duration, 'spec.duration'),
      nodeSelector: this.#settings.nodeSelector,
      podAnnotations: delayAnnotations(spec.lifecycleParams),
      rescheduleInterruptedBarePods: spec.rescheduleInterruptedBarePods ?? false,
    });
    try {
      this.#player = replay.player;
      if (this.#isPaused) replay.player.pause();
      await this.#report({ state: this.#state, completedRuns });
      await replay.player.play();
      for (const { object, reason } of replay.player.notes().refused) {
        this.#context.events.warning(simulation, 'ObjectRefused', `${object}: ${reason}`);
      }
    } finally {
      this.#player = undefined;
      await replay.cleanUp();
    }
  }

  async #runHooks(stage: HookStage): Promise<void> {
    const { clock, events, signal } = this.#context;
    const { hookEnv } = this.#settings;
    const hooks = this.simulation.spec.hooks?.[hookFieldOf(stage)] ?? [];
    if (hooks.length === 0) return;
    if (hookEnv === undefined) {
      return events.warning(
        this.simulation,
        `${stage}HooksSkipped`,
        'Hooks run only if the controller has --allow-hooks',
      );
    }
    try {
      // The last hooks undo the first, so they run even for a Simulation that was deleted.
      for (const hook of hooks)
        await clock.track(runHook(hook, this.simulation, hookEnv, stage === 'PostStop' ? undefined : signal));
      events.normal(this.simulation, `${stage}HooksSucceeded`, `Ran ${hooks.length} hooks`);
    } catch (error) {
      events.warning(this.simulation, `${stage}HookFailed`, messageOf(error));
      throw error;
    }
  }

  async #report(status: SimulationStatus): Promise<void> {
    if (this.#cancelled.signal.aborted) return;
    await this.#context.client
      .patch(Simulation, this.simulation.metadata, 'merge', { status }, { subresource: 'status' })
      .catch(ignoreNotFound);
  }
}

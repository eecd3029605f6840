// Follows every pod from creation to its end. It holds only the unfinished ones.
import { findCondition, isConditionTrue } from '../kube/conditions.ts';
import { compareText } from '../kube/json.ts';
import { controllerOf } from '../kube/owners.ts';
import { isTerminal } from '../kube/pods.ts';
import type { Pod } from '../kube/types.ts';
import { type Resources, requestsOf } from '../scheduler/state/resources.ts';
import { annotatedRunTime, type RunTimes } from '../trace/play/run-times.ts';
import { entryOf } from '../trace/trace.ts';
import { Gauge, type Timescale, tidy } from './gauge.ts';
import { ResourceGauges } from './resource-gauges.ts';
import type { NeverRan, ReplayResult } from './result.ts';

const WAIT_CLASSES = [1, 10, 30, 60, 120, 300, 900, 3600];
const NAMES_KEPT = 5;

type State = 'pending' | 'starting' | 'running';

interface Life {
  readonly since: number;
  pod: Pod;
  state: State | undefined;
  /** Set once it is bound. */
  requests: Resources | undefined;
  runningSince: number | undefined;
  /** Why the autoscaler adds no node for it. */
  advice?: string;
}

function stateOf({ spec, status }: Pod): State {
  if (!spec.nodeName) return 'pending';
  return status.phase === 'Running' ? 'running' : 'starting';
}

function obstacleOf({ pod: { spec, status }, advice }: Life): string {
  if (!spec.nodeName) {
    const said = findCondition(status.conditions, 'PodScheduled')?.message?.replace(
      / (no new claims|preemption:).*/,
      '',
    );
    return [said ?? 'no scheduler took it.', advice].filter(Boolean).join(' ');
  }
  const waiting = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
    .map(({ state }) => state.waiting)
    .find((each) => each !== undefined);
  return `it had a node, but did not start: ${status.message ?? waiting?.message ?? waiting?.reason ?? status.phase}`;
}

/** By nearest rank, so that the answer is a wait that some pod had. */
const percentile = (sorted: Float64Array, share: number): number =>
  tidy((sorted[Math.ceil(share * sorted.length) - 1] ?? 0) / 1000);

export class PodMeter {
  readonly states: Readonly<Record<State, Gauge>>;
  readonly requested: ResourceGauges;
  readonly #time: Timescale;
  readonly #runTimes: RunTimes;
  readonly #unfinished: Gauge;
  readonly #lives = new Map<string, Life>();
  readonly #waits: number[] = [];
  readonly #neverRan = new Map<string, NeverRan>();
  readonly #counts = { created: 0, neverScheduled: 0, cutShort: 0, succeeded: 0, failed: 0, evicted: 0 };

  constructor(time: Timescale, runTimes: RunTimes) {
    this.#runTimes = runTimes;
    this.#time = time;
    this.#unfinished = new Gauge(time);
    this.states = { pending: new Gauge(time), starting: new Gauge(time), running: new Gauge(time) };
    this.requested = new ResourceGauges(time);
  }

  readonly onPod = (pod: Pod | undefined, previous: Pod | undefined): void => {
    if (previous && isTerminal(previous)) return;
    if (pod && !previous) {
      this.#counts.created++;
      this.#unfinished.add(1);
      this.#lives.set(pod.metadata.uid, {
        since: this.#time.now(),
        pod,
        state: undefined,
        requests: undefined,
        runningSince: undefined,
      });
    }
    const life = this.#lives.get((pod ?? previous)?.metadata.uid ?? '');
    if (life === undefined) return;
    if (pod?.spec.nodeName && !life.requests) {
      life.requests = requestsOf(pod.spec);
      this.requested.replace(undefined, life.requests);
      this.#waits.push(this.#time.now() - life.since);
    }
    life.pod = pod ?? life.pod;
    const state = pod && !isTerminal(pod) ? stateOf(pod) : undefined;
    if (state !== life.state) {
      if (life.state) this.states[life.state].add(-1);
      if (state) this.states[state].add(1);
      life.state = state;
      if (state === 'running') life.runningSince ??= this.#time.now();
    }
    if (state === undefined) this.#end(life);
  };

  advise(uid: string, advice: string): void {
    const life = this.#lives.get(uid);
    if (life) life.advice = advice;
  }

  /** Call it once, at the end. */
  read(): ReplayResult['pods'] {
    for (const life of this.#lives.values()) {
      if (life.runningSince === undefined) this.#noteNeverRan(life, 'At the end');
      else if (this.#isOverdue(life)) this.#counts.cutShort++;
    }
    const waits = Float64Array.from(this.#waits).sort();
    const upTo = (bound = Infinity): number => waits.findLastIndex((wait) => wait <= bound * 1000) + 1;
    const { created, ...counts } = this.#counts;
    return {
      created,
      peak: this.#unfinished.read().peak,
      ...counts,
      waitSeconds: { p50: percentile(waits, 0.5), p95: percentile(waits, 0.95), max: percentile(waits, 1) },
      waits: [...WAIT_CLASSES, undefined].map((bound, at) => ({
        upTo: bound,
        pods: upTo(bound) - upTo(WAIT_CLASSES[at - 1] ?? -1),
      })),
      neverRan: [...this.#neverRan.values()].sort((a, b) => b.count - a.count || compareText(a.workload, b.workload)),
    };
  }

  #end(life: Life): void {
    const { metadata, status } = life.pod;
    this.#lives.delete(metadata.uid);
    this.#unfinished.add(-1);
    this.requested.replace(life.requests, undefined);
    const outcome = metadata.deletionTimestamp ? undefined : status.phase;
    if (isConditionTrue(status.conditions, 'DisruptionTarget')) this.#counts.evicted++;
    else if (outcome === 'Succeeded') this.#counts.succeeded++;
    else if (outcome === 'Failed') this.#counts.failed++;
    else if (this.#isCutShort(life)) this.#counts.cutShort++;
    // A controller may make a pod and take it back at once, and such a pod has not waited for anything.
    const wasFleeting = life.since === this.#time.now() && outcome !== 'Failed';
    const hasRun =
      life.runningSince !== undefined || status.containerStatuses?.some(({ state }) => state.terminated?.startedAt);
    if (!hasRun && !wasFleeting)
      this.#noteNeverRan(life, outcome === 'Failed' ? 'When it failed' : 'When it was deleted');
  }

  /** Deletions keep their recorded times, so a pod that starts late may not get to do all of its work. */
  #isCutShort({ pod, since, runningSince = since }: Life): boolean {
    if (runningSince === since) return false;
    const runTime = this.#runTimeOf(pod);
    return runTime !== Infinity && this.#time.now() < runningSince + runTime;
  }

  /** Whether a pod that still runs would have finished by now, had it not had to wait. */
  #isOverdue(life: Life): boolean {
    return this.#isCutShort(life) && life.since + this.#runTimeOf(life.pod) <= this.#time.now();
  }

  #runTimeOf(pod: Pod): number {
    return this.#runTimes.of(pod) ?? annotatedRunTime(pod) ?? Infinity;
  }

  #noteNeverRan(life: Life, moment: string): void {
    const { name, namespace = '' } = life.pod.metadata;
    const owner = controllerOf(life.pod) ?? { kind: 'Pod', name };
    const entry = { namespace, workload: `${owner.kind} ${owner.name}`, reason: `${moment}, ${obstacleOf(life)}` };
    // The number of nodes in a message changes over time, while its sense does not.
    const key = JSON.stringify([namespace, entry.workload, entry.reason.replace(/\d+/g, '')]);
    const { count, pods } = entryOf(this.#neverRan, key, () => ({ ...entry, count: 0, pods: [] }));
    this.#neverRan.set(key, { ...entry, count: count + 1, pods: [...pods, name].slice(0, NAMES_KEPT) });
    if (!life.requests) this.#counts.neverScheduled++;
  }
}

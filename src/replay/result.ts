// What a replay finds, as `--json` prints it. It holds no wall-clock value.
import type { PlayNotes } from '../trace/play/notes.ts';

/** One number for each step of the replay, from its start. */
export type Series = readonly number[];

export interface GroupResult {
  readonly name: string;
  readonly peak: number;
  readonly hours: number;
  /** Absent if the group has no price, and then it adds nothing to the cost. */
  readonly hourlyCost?: number;
  readonly cost: number;
}

/** Pods of one workload that never ran, for one reason. */
export interface NeverRan {
  readonly namespace: string;
  /** The pods' controller, such as `ReplicaSet web-5d9c`, or else the pod. */
  readonly workload: string;
  readonly reason: string;
  readonly count: number;
  /** The first few names. */
  readonly pods: readonly string[];
}

/** CPU is in cores, memory in bytes. */
export type ByResource<T> = Readonly<Record<'cpu' | 'memory' | 'gpu', T>>;

export interface ReplayResult {
  /** Of the config. */
  readonly name: string;
  /** The time of the first event. */
  readonly start: string;
  readonly traceSeconds: number;
  readonly simulatedSeconds: number;
  readonly pods: {
    readonly created: number;
    readonly peak: number;
    readonly neverScheduled: number;
    /** Started late, and so were deleted, or met the replay's end, before their run time was over. */
    readonly cutShort: number;
    readonly succeeded: number;
    readonly failed: number;
    /** Preempted, or evicted for any other reason. */
    readonly evicted: number;
    readonly waitSeconds: { readonly p50: number; readonly p95: number; readonly max: number };
    /** How many pods waited up to so many seconds, and longer than in the class before. The last has no bound. */
    readonly waits: readonly { readonly upTo?: number; readonly pods: number }[];
    readonly neverRan: readonly NeverRan[];
  };
  readonly nodes: {
    readonly peak: number;
    readonly hours: number;
    readonly groups: readonly GroupResult[];
    /** Where the recording counted nodes. */
    readonly recorded?: { readonly peak: number; readonly hours: number };
  };
  readonly cost: number;
  /** The share of what nodes offered that pods requested, over the whole replay. */
  readonly utilization: ByResource<number>;
  readonly notes: PlayNotes;
  /** Each number is the highest of its step, except that `cost` is the sum up to the step's start. */
  readonly series: {
    readonly stepSeconds: number;
    readonly pods: Readonly<Record<'pending' | 'starting' | 'running', Series>>;
    readonly nodes: Series;
    readonly groups: readonly { readonly name: string; readonly nodes: Series }[];
    readonly recordedNodes?: Series;
    readonly requested: ByResource<Series>;
    readonly available: ByResource<Series>;
    readonly cost: Series;
  };
}

/** What the summary and the page show. */
export interface Report {
  readonly trace: string;
  readonly warnings: readonly string[];
  readonly runs: readonly ReplayResult[];
}

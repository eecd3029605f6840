// Watches a cluster, and never writes to it. The history is on disk: only the cluster's present state is in memory.
import { type ComponentContext, onStop } from '../../client/component.ts';
import type { Informer } from '../../client/informer.ts';
import type { Timer } from '../../clock/clock.ts';
import { hasReason, messageOf, UsageError } from '../../kube/errors.ts';
import type { JsonObject } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import { minutes, seconds } from '../../kube/time.ts';
import { DaemonSet, type KubeObject, Node, Pod } from '../../kube/types.ts';
import { type JournalEntry, traceOfJournal } from '../format/journal.ts';
import { trackKinds } from '../format/tracer-config.ts';
import { gvkOf, splitGvk, splitId, type Trace, type TracerConfig } from '../trace.ts';
import { footprintOf, NodeCensus } from './baseline.ts';
import { JournalFile } from './journal-file.ts';
import { Lineage } from './lineage.ts';
import { WorkloadLog, type WorkloadOptions } from './workload.ts';

/** They have no pods, but decide how much room pods take, and which of them must give way. */
const POLICY_KINDS = [
  'scheduling.k8s.io/v1.PriorityClass',
  'node.k8s.io/v1.RuntimeClass',
  'v1.LimitRange',
  'policy/v1.PodDisruptionBudget',
];

export const DEFAULT_TRACER_CONFIG: TracerConfig = trackKinds(
  ['apps/v1.Deployment', 'apps/v1.StatefulSet', 'apps/v1.ReplicaSet', ...POLICY_KINDS],
  ['batch/v1.CronJob', 'batch/v1.Job', 'v1.Pod'],
);

export interface RecorderOptions extends WorkloadOptions {
  readonly journalPath: string;
  /** Stores the trace so far, and the baseline config. It is called now and then, and at the end. */
  save(trace: Trace, baseline: JsonObject): void;
}

const HEARTBEAT = minutes(1);
/** Saving rereads the whole journal, so it happens less often as that grows. */
const saveDelayAfter = (entries: number): number => Math.max(seconds(1), 10 * entries);

export class Recorder {
  /** Rejects if the recording cannot go on, for instance because the disk is full. */
  readonly failed: Promise<never>;
  readonly #context: ComponentContext;
  readonly #options: RecorderOptions;
  readonly #journal: JournalFile;
  readonly #census = new NodeCensus();
  #daemonSets: Informer<DaemonSet> | undefined;
  #work: Promise<void> = Promise.resolve();
  #fail: (error: unknown) => void = () => {};
  #saving: Timer | undefined;
  #entries = 0;
  #latest = 0;
  #finished = false;

  /** Resolves once the cluster's present state is on disk. Recording ends with `finish`. */
  static async start(context: ComponentContext, options: RecorderOptions): Promise<Recorder> {
    const tracked = await trackedKinds(context, options.config);
    await requireReadable(context, Pod);
    const extras: Kind<KubeObject>[] = [];
    for (const kind of [Node, DaemonSet]) if (await isReadable(context, kind)) extras.push(kind);
    for (const kind of [...tracked, Pod, ...extras]) context.informers.of<KubeObject>(kind);
    await context.informers.synced();
    const recorder = new Recorder(context, options);
    recorder.#watch(tracked, extras);
    await Promise.race([recorder.#work, recorder.failed]);
    recorder.#save();
    return recorder;
  }

  private constructor(context: ComponentContext, options: RecorderOptions) {
    this.#context = context;
    this.#options = options;
    this.#journal = new JournalFile(options.journalPath, options.config);
    this.failed = new Promise((_, reject) => {
      this.#fail = reject;
    });
  }

  /** All that has been recorded so far. */
  async trace(): Promise<Trace> {
    await this.#work;
    return traceOfJournal(this.#journal.read());
  }

  /** Saves for the last time. Only once that has worked does the journal go. */
  async finish(): Promise<Trace> {
    this.#enqueue((ts) => this.#append({ ts }));
    this.#finished = true;
    await this.#work;
    const trace = this.#save();
    this.#journal.remove();
    return trace;
  }

  #watch(tracked: readonly Kind<KubeObject>[], extras: readonly Kind<KubeObject>[]): void {
    const { informers, clock } = this.#context;
    const { entries: earlier } = this.#journal.read();
    this.#entries = earlier.length;
    this.#latest = earlier.at(-1)?.ts ?? 0;
    // The present state is one event, however long it takes to go through.
    let frozen: number | undefined = this.#now();
    const enqueue = (step: (ts: number) => Promise<void> | void): void => this.#enqueue(step, frozen);
    const lineage = new Lineage(this.#context);
    const log = new WorkloadLog(this.#options, lineage, earlier, frozen, (entry) => this.#append(entry));
    const pods = informers.of(Pod);
    const caches = new Map(tracked.map((kind) => [gvkOf(kind), informers.of(kind)]));

    this.#append({ ts: frozen });
    const exists = (id: string): boolean => caches.get(splitId(id).gvk)?.getByKey(splitId(id).key) !== undefined;
    log.catchUp(frozen, exists, new Set(pods.list().map(({ metadata }) => metadata.uid)));
    for (const cache of caches.values()) {
      cache.onChange((object, previous, key) => {
        if (object && cache.kind.kind !== 'Pod') lineage.learn(object);
        if (object?.metadata.name.startsWith('system-') && cache.kind.kind === 'PriorityClass') return;
        enqueue((ts) => log.objectChanged(ts, cache.kind, key, object, previous));
      });
    }
    pods.onChange((pod, previous) => enqueue((ts) => log.podChanged(ts, pod, previous)));
    if (extras.includes(Node)) this.#countNodes(enqueue);
    // DaemonSets that the trace holds must not run twice.
    if (extras.includes(DaemonSet) && !caches.has(gvkOf(DaemonSet))) this.#daemonSets = informers.of(DaemonSet);
    frozen = undefined;

    // Marks how far a quiet recording had come, should it be killed.
    const beat = (): Timer =>
      clock.after(HEARTBEAT, () => {
        this.#enqueue((ts) => {
          this.#journal.append({ ts });
          this.#journal.sync();
        });
        heartbeat = beat();
      });
    let heartbeat = beat();
    onStop(this.#context, () => heartbeat.cancel());
  }

  #countNodes(enqueue: (step: (ts: number) => void) => void): void {
    let isPending = false;
    this.#context.informers.of(Node).onChange((node, _, name) => {
      if (!this.#census.nodeChanged(name, node) || isPending) return;
      isPending = true;
      enqueue((ts) => {
        isPending = false;
        this.#append({ ts, groups: this.#census.counts() });
      });
    });
  }

  /** Never backwards, even if the machine's clock is set back. */
  #now(): number {
    return (this.#latest = Math.max(this.#latest, Math.floor(this.#context.clock.now() / 1000)));
  }

  /** A change keeps the time at which it was seen, though it may have to wait while an owner is looked up. */
  #enqueue(step: (ts: number) => Promise<void> | void, ts = this.#now()): void {
    if (this.#finished) return;
    this.#work = this.#context.clock.track(this.#work.then(() => step(ts))).catch(this.#fail);
  }

  #append(entry: JournalEntry): void {
    this.#journal.append(entry);
    this.#entries++;
    this.#saving ??= this.#context.clock.after(saveDelayAfter(this.#entries), () =>
      this.#enqueue(() => void this.#save()),
    );
  }

  #save(): Trace {
    this.#saving?.cancel();
    this.#saving = undefined;
    const trace = traceOfJournal(this.#journal.read());
    const daemonSets = this.#daemonSets?.list().map(footprintOf) ?? [];
    const nodeGroups = this.#census.nodeGroups(trace.nodeCounts);
    this.#options.save(trace, {
      nodeGroups: nodeGroups.length > 0 ? nodeGroups : undefined,
      daemonSets: daemonSets.length > 0 ? daemonSets : undefined,
    });
    return trace;
  }
}

/** Informers retry for ever, so a missing permission has to surface before they start. */
async function requireReadable({ client }: ComponentContext, kind: Kind): Promise<void> {
  await client.list(kind, { limit: 1 });
}

async function isReadable(context: ComponentContext, kind: Kind): Promise<boolean> {
  try {
    await requireReadable(context, kind);
    return true;
  } catch (error) {
    if (!hasReason(error, 'Forbidden')) throw error;
    context.logger.warn(`the baseline will lack ${kind.plural}: ${messageOf(error)}`);
    return false;
  }
}

async function trackedKinds(context: ComponentContext, config: TracerConfig): Promise<Kind<KubeObject>[]> {
  const kinds: Kind<KubeObject>[] = [];
  for (const gvk of config.keys()) {
    const { apiVersion, kind } = splitGvk(gvk);
    const served = await context.client.kindFor(apiVersion, kind);
    if (served === undefined) throw new UsageError(`the tracer config names ${gvk}, which the cluster does not serve`);
    await requireReadable(context, served);
    kinds.push(served);
  }
  return kinds;
}

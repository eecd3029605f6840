// Decides which changes in a cluster belong in its trace.
import { equal } from '../../kube/json.ts';
import { type Kind, keyOf, refOf } from '../../kube/kind.ts';
import { isTerminal } from '../../kube/pods.ts';
import { type KubeObject, type OwnerReference, Pod } from '../../kube/types.ts';
import { podHash, specHash } from '../format/hashes.ts';
import type { JournalEntry, PodRun } from '../format/journal.ts';
import { KNOWN_TEMPLATE_PATHS } from '../format/tracer-config.ts';
import { readAt } from '../places.ts';
import { hasEnded } from '../templates.ts';
import { gvkOf, idOf, joinId, type Run, splitGvk, splitId, type TracerConfig } from '../trace.ts';
import type { Lineage } from './lineage.ts';
import { type Disclosure, redacted } from './redact.ts';

export interface WorkloadOptions extends Disclosure {
  readonly config: TracerConfig;
  readonly excludedNamespaces?: readonly string[];
}

/** Their pods follow the nodes, so they belong to the baseline and not to the workload. */
const PER_NODE_OWNERS = ['DaemonSet', 'Node'];

const unixSeconds = (time: string | null | undefined): number[] => (time ? [Math.floor(Date.parse(time) / 1000)] : []);
const isGoing = (object: KubeObject | undefined): boolean => !object || Boolean(object.metadata.deletionTimestamp);

type Relative = Pick<OwnerReference, 'apiVersion' | 'kind' | 'name'>;

/**
 * Whether a workload has to be recorded in spite of its owner, which will not make it again in a replay from `start`.
 * A simulated pod runs no program that could, and a CronJob makes only the Jobs that it names for a later minute.
 */
function standsAlone(member: Relative, owner: Relative | undefined, start: number): boolean {
  if (owner === undefined || !KNOWN_TEMPLATE_PATHS.has(gvkOf(member))) return false;
  if (gvkOf(owner) !== 'batch/v1.CronJob') return gvkOf(owner) === gvkOf(Pod);
  const [, cronJob, minute] = /^(.+)-(\d{1,8})$/.exec(member.name) ?? [];
  return cronJob !== owner.name || Number(minute) * 60 <= start;
}

/** From the first container's start to the last one's end, or to the pod's deletion. */
function runOf(pod: Pod, deletedAt: number | undefined): Run | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status;
  const states = [...initContainerStatuses, ...containerStatuses].flatMap(({ state, lastState }) => [state, lastState]);
  const starts = states.flatMap((state) => unixSeconds((state?.running ?? state?.terminated)?.startedAt));
  if (starts.length === 0) return undefined;
  const ends = containerStatuses.flatMap(({ state }) => unixSeconds(state?.terminated?.finishedAt));
  return { start: Math.min(...starts), end: isTerminal(pod) && ends.length > 0 ? Math.max(...ends) : deletedAt };
}

/** Times are Unix seconds. Calls must not overlap. */
export class WorkloadLog {
  readonly #options: WorkloadOptions;
  readonly #lineage: Lineage;
  readonly #write: (entry: JournalEntry) => void;
  /** The hash of each live object's recorded spec. */
  readonly #recorded = new Map<string, bigint>();
  /** By uid: what has been recorded of each live pod, or null for one whose run is of no interest. */
  readonly #runs = new Map<string, PodRun | null>();
  readonly #start: number;

  /** `earlier` is what an interrupted recording has already written. */
  constructor(
    options: WorkloadOptions,
    lineage: Lineage,
    earlier: readonly JournalEntry[],
    now: number,
    write: (entry: JournalEntry) => void,
  ) {
    this.#options = options;
    this.#lineage = lineage;
    this.#write = write;
    this.#start = earlier[0]?.ts ?? now;
    for (const { apply, delete: deleted, run } of earlier) {
      if (apply) this.#recorded.set(idOf(apply), specHash(apply.spec));
      if (deleted) this.#recorded.delete(idOf(deleted));
      if (run) this.#runs.set(run.pod, run);
    }
  }

  /** Closes the record of whatever vanished while nobody was recording. */
  catchUp(ts: number, exists: (id: string) => boolean, podUids: ReadonlySet<string>): void {
    for (const id of this.#recorded.keys()) if (!exists(id)) this.#recordDeletion(ts, id);
    for (const [uid, run] of this.#runs) {
      if (podUids.has(uid)) continue;
      if (run && run.end === undefined) this.#write({ ts, run: { ...run, end: ts } });
      this.#runs.delete(uid);
    }
  }

  async objectChanged(ts: number, kind: Kind, key: string, object?: KubeObject, previous?: KubeObject): Promise<void> {
    const id = joinId(gvkOf(kind), key);
    if (object === undefined || isGoing(object)) return this.#recordDeletion(ts, id);
    if (previous && equal(readAt(previous, ['spec']), readAt(object, ['spec']))) return;
    if (ts === this.#start && hasEnded({ ...object, kind: kind.kind })) return;
    if ((await this.#subjectFor(kind, object)) !== id) return;
    const entry = redacted(kind, object, this.#options);
    const hash = specHash(entry.spec);
    if (this.#recorded.get(id) === hash) return;
    this.#recorded.set(id, hash);
    this.#write({ ts, apply: entry });
  }

  async podChanged(ts: number, object: Pod | undefined, previous: Pod | undefined): Promise<void> {
    const pod = object ?? previous;
    if (pod === undefined) return;
    const { uid } = pod.metadata;
    const known = this.#runs.get(uid);
    const run = known === null || known?.end !== undefined ? undefined : runOf(pod, isGoing(object) ? ts : undefined);
    if (run && (known === undefined || run.end !== undefined)) {
      const entry = known ? { ...known, end: run.end } : await this.#firstEntryFor(pod, run);
      this.#runs.set(uid, entry);
      if (entry) this.#write({ ts, run: entry });
    }
    if (object === undefined) this.#runs.delete(uid);
  }

  async #firstEntryFor(pod: Pod, { start, end }: Run): Promise<PodRun | null> {
    if (end !== undefined && end < this.#start) return null;
    const owner = await this.#subjectFor(Pod, pod);
    const line = [Pod, ...(await this.#lineage.ancestorsOf(pod))];
    const timedKinds = line.map(gvkOf).filter((gvk) => this.#options.config.get(gvk)?.trackLifecycle);
    // Tracking the run times of bare pods says nothing of those that have owners.
    const isTimed = timedKinds.some((gvk) => gvk !== gvkOf(Pod) || owner === idOf({ ...Pod, metadata: pod.metadata }));
    if (owner === undefined || !isTimed) return null;
    const hash = String(podHash(redacted(Pod, pod, this.#options).spec ?? {}));
    return { pod: pod.metadata.uid, owner, hash, start: Math.max(start, this.#start), end };
  }

  /** The id of the recorded object that stands for this one: the topmost tracked owner that makes it, or itself. */
  async #subjectFor(kind: Kind, object: KubeObject): Promise<string | undefined> {
    const { config, excludedNamespaces } = this.#options;
    const { name, namespace } = object.metadata;
    if (excludedNamespaces?.includes(kind.kind === 'Namespace' ? name : (namespace ?? ''))) return undefined;
    const ancestors = await this.#lineage.ancestorsOf(object);
    const line: Relative[] = [{ ...kind, name }, ...ancestors];
    const isTracked = (member: Relative, position: number): boolean => {
      const tracked = config.get(gvkOf(member));
      return tracked !== undefined && !(tracked.skipOwned && position < ancestors.length);
    };
    const top =
      line.find((member, at) => isTracked(member, at) && standsAlone(member, ancestors[at], this.#start)) ??
      line.findLast(isTracked);
    if (top === undefined || ancestors.some((owner) => PER_NODE_OWNERS.includes(owner.kind))) return undefined;
    return joinId(gvkOf(top), keyOf({ name: top.name, namespace }));
  }

  #recordDeletion(ts: number, id: string): void {
    const { gvk, key } = splitId(id);
    if (this.#recorded.delete(id)) this.#write({ ts, delete: { ...splitGvk(gvk), metadata: refOf(key) } });
  }
}

// Carries out one event of a trace.
import type { ComponentContext } from '../../client/component.ts';
import type { ServedKind } from '../../client/discovery.ts';
import { StatusError } from '../../kube/errors.ts';
import { isObject, type JsonObject } from '../../kube/json.ts';
import { splitApiVersion } from '../../kube/kind.ts';
import { KNOWN_TEMPLATE_PATHS } from '../format/tracer-config.ts';
import { EVERY, readAt, removeAt, textsAt, updateAt, valuesAt, writeAt } from '../places.ts';
import { hasEnded, templatesOf } from '../templates.ts';
import { gvkOf, idOf, type Run, type Trace, type TraceEvent, type TraceObject } from '../trace.ts';
import { claimNamesOf, withoutClaims, withoutClaimTemplates } from './claims.ts';
import { workloadsFor } from './custom-kinds.ts';
import { addLoads, type Load, loadOf, NO_LOAD, type Notebook } from './notes.ts';
import { asAuthored, originOf, provisionable, timed, unplaced, upgraded } from './prepare.ts';
import { runsOf } from './run-times.ts';
import { StandIns } from './stand-ins.ts';
import type { PodDraft, Venue } from './venue.ts';
import { Writer } from './writer.ts';

/** The trace's object on whose behalf something is written. */
interface Origin {
  readonly id: string;
  readonly namespace: string;
  readonly runs: readonly Run[];
}

/** What stands in the cluster for one object of the trace. */
interface Presence {
  readonly parts: readonly string[];
  readonly object: TraceObject;
}

class NotPlayed extends Error {}

/** Such an object is not confined by its namespace: it takes a load balancer, a node port, an address or a host name. */
function facesOutward(object: TraceObject): boolean {
  if (gvkOf(object) !== 'v1.Service') return /^(Ingress|Gateway|[A-Z]*Route)$/.test(object.kind);
  const type = readAt(object, ['spec', 'type']);
  return type === 'LoadBalancer' || type === 'NodePort' || textsAt(object, ['spec', 'externalIPs', EVERY]).length > 0;
}

function objectionTo(object: TraceObject, served: ServedKind, { shared }: Venue): string | undefined {
  const { kind, apiVersion } = object;
  if (kind === 'Node') return 'nodes come from the cluster, not from a trace';
  if (kind === 'HorizontalPodAutoscaler') return 'a replay has no usage to scale by, and keeps the recorded replicas';
  const callsOut =
    kind.endsWith('WebhookConfiguration') || splitApiVersion(apiVersion).group === 'apiregistration.k8s.io';
  if (callsOut) return 'it would make the cluster call a server that is not part of the replay';
  if (shared && !served.namespaced) return "it would act on the whole cluster, beyond the replay's namespaces";
  if (shared && kind === 'PersistentVolumeClaim') return 'it would claim real storage';
  if (shared && facesOutward(object)) return 'it could draw real traffic, or a real load balancer';
  return undefined;
}

export class Performer {
  readonly #context: ComponentContext;
  readonly #trace: Trace;
  readonly #venue: Venue;
  readonly #notes: Notebook;
  readonly #writer: Writer;
  readonly #standIns: StandIns;
  readonly #present = new Map<string, Presence>();

  constructor(context: ComponentContext, trace: Trace, venue: Venue, notes: Notebook) {
    this.#context = context;
    this.#trace = trace;
    this.#venue = venue;
    this.#notes = notes;
    this.#writer = new Writer(context.client);
    this.#standIns = new StandIns(context.client, trace, venue, notes);
  }

  /** A refusal is noted and passed over. Any other failure, such as a lost connection, is thrown. */
  async perform({ applied, deleted }: TraceEvent, signal: AbortSignal): Promise<void> {
    for (const object of this.#inOrder(applied)) {
      await this.#context.clock.turn();
      if (signal.aborted) return;
      await this.#apply(object).catch((error: unknown) => this.#noteRefusal(object, error, this.#loadAddedBy(object)));
    }
    for (const object of deleted) {
      await this.#delete(object).catch((error: unknown) => this.#noteRefusal(object, error, NO_LOAD));
    }
  }

  /** Whether the trace wants the object to exist just now. `id` names it as the cluster does. */
  holds(id: string): boolean {
    return this.#writer.uidOf(id) !== undefined;
  }

  /** Within an event the order is chance, so what others need goes first. */
  #inOrder(objects: readonly TraceObject[]): readonly TraceObject[] {
    if (objects.length <= 1) return objects;
    const ranked = objects.map((object) => ({ object, rank: this.#rankOf(object) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ object }) => object);
  }

  #rankOf(object: TraceObject): number {
    if (!object.metadata.namespace && !KNOWN_TEMPLATE_PATHS.has(gvkOf(object))) return 0;
    if (object.metadata.ownerReferences?.length) return 3;
    return templatesOf(object, this.#trace.config).length === 0 ? 1 : 2;
  }

  #loadAddedBy(object: TraceObject): Load {
    const loadOfObject = (each: TraceObject | undefined): Load =>
      each ? loadOf(templatesOf(upgraded(each), this.#trace.config)) : NO_LOAD;
    return addLoads(loadOfObject(object), loadOfObject(this.#present.get(idOf(object))?.object), -1);
  }

  #noteRefusal(object: TraceObject, error: unknown, load: Load): void {
    const isRefusal = error instanceof NotPlayed || (error instanceof StatusError && error.code !== 401);
    if (!isRefusal) throw error;
    this.#notes.refused(idOf(object), error.message, load);
  }

  async #apply(recorded: TraceObject): Promise<void> {
    const id = idOf(recorded);
    const origin = { id, namespace: recorded.metadata.namespace || 'default', runs: runsOf(this.#trace, id) };
    const object = upgraded(recorded);
    if (origin.runs.length === 0 && hasEnded(object)) return;
    if (this.#venue.shared && object.kind === 'Namespace') return this.#standIns.provideNamespace(object.metadata.name);

    const parts: string[] = [];
    for (const part of await this.#partsOf(object, origin)) parts.push(await this.#write(part, origin));
    for (const part of this.#present.get(id)?.parts ?? []) if (!parts.includes(part)) await this.#writer.delete(part);
    this.#present.set(id, { parts, object });
    this.#standIns.forget(object);
  }

  /** A shared cluster that serves a custom kind is taken to run its operator. */
  async #partsOf(object: TraceObject, { id, runs }: Origin): Promise<TraceObject[]> {
    const templates = KNOWN_TEMPLATE_PATHS.has(gvkOf(object)) ? [] : templatesOf(object, this.#trace.config);
    if (templates.length === 0 || (this.#venue.shared && (await this.#writer.kindOf(object)))) return [object];
    this.#notes.expanded.add(id);
    return workloadsFor(object, templates, runs);
  }

  async #write(part: TraceObject, origin: Origin): Promise<string> {
    const venue = this.#venue;
    const kind = await this.#writer.kindOf(part);
    if (kind === undefined)
      throw new NotPlayed(`the cluster does not serve ${gvkOf(part)}, and the trace has no pod template for it`);
    const objection = objectionTo(part, kind, venue);
    if (objection !== undefined) throw new NotPlayed(objection);
    if (kind.namespaced) await this.#standIns.provideNamespace(origin.namespace);

    let object = asAuthored(part, kind.namespaced ? venue.namespaceFor(origin.namespace) : undefined);
    object = writeAt(object, ['metadata', 'ownerReferences'], this.#ownersOf(part, origin));
    object = venue.shared ? withoutClaimTemplates(object) : provisionable(object);
    for (const { place } of templatesOf(object, this.#trace.config)) {
      object = updateAt(object, place, (pod) => (isObject(pod) ? this.#podFor(pod, part, origin) : pod));
    }
    for (const { spec } of templatesOf(object, this.#trace.config))
      await this.#standIns.provideForPod(spec, origin.namespace);
    if (!venue.shared) await this.#standIns.provideStorageClasses(object);
    await this.#writer.write(kind, venue.adaptObject(object));
    return idOf(object);
  }

  #podFor(recorded: PodDraft, { kind }: TraceObject, { id, namespace, runs }: Origin): PodDraft {
    let pod = timed(unplaced(recorded), id, runs);
    if (runs.length === 0 && kind !== 'Pod' && originOf(pod) !== undefined) this.#notes.untimed.add(id);
    const [scheduler] = textsAt(pod, ['spec', 'schedulerName']);
    if (scheduler !== undefined && !this.#venue.hasScheduler(scheduler)) {
      this.#notes.replacedSchedulers.add(scheduler);
      pod = removeAt(pod, ['spec', 'schedulerName']);
    }
    if (this.#venue.shared) {
      for (const name of claimNamesOf(pod)) this.#notes.standIn({ kind: 'PersistentVolumeClaim', namespace, name });
      pod = withoutClaims(pod);
    }
    return this.#venue.adaptPod(pod, namespace);
  }

  /** The garbage collector would delete an object whose owners do not exist under the uids that it names. */
  #ownersOf(object: TraceObject, { id, namespace }: Origin): JsonObject[] | undefined {
    const owners = valuesAt(object, ['metadata', 'ownerReferences', EVERY]).flatMap((owner) => {
      const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map(
        (field) => textsAt(owner, [field])[0],
      );
      const uidIn = (scope?: string): string | undefined =>
        this.#writer.uidOf(idOf({ apiVersion, kind, metadata: { name, namespace: scope } }));
      const uid = uidIn(this.#venue.namespaceFor(namespace)) ?? uidIn();
      if (uid === undefined) this.#notes.droppedOwner(id, `${gvkOf({ apiVersion, kind })} ${name}`);
      return uid === undefined ? [] : [{ apiVersion, kind, name, uid, controller: readAt(owner, ['controller']) }];
    });
    return owners.length > 0 ? owners : undefined;
  }

  async #delete(object: TraceObject): Promise<void> {
    if (gvkOf(object) === 'v1.Namespace') return this.#empty(object.metadata.name);
    const id = idOf(object);
    const parts = this.#present.get(id)?.parts ?? [];
    this.#present.delete(id);
    this.#standIns.forget(object);
    for (const part of parts) await this.#writer.delete(part);
  }

  /** The namespace itself stays. In the trace it has gone, while here it would be refusing new objects for a while. */
  async #empty(namespace: string): Promise<void> {
    for (const { object } of this.#present.values()) {
      if (object.metadata.namespace === namespace && object.kind !== 'Namespace') await this.#delete(object);
    }
  }
}

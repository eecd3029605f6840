// What has become of the owner that a reference names.
import type { Indexer } from '../../client/cache.ts';
import { EventRecorder } from '../../client/events.ts';
import { BoundedMap } from '../../kube/bounded-map.ts';
import { isNotFound, StatusError } from '../../kube/errors.ts';
import { quote } from '../../kube/json.ts';
import type { KubeObject, OwnerReference } from '../../kube/types.ts';
import type { ControllerContext } from '../controller.ts';
import { hasFinalizer } from '../metadata.ts';
import { type ServedKinds, type Source, sourceIdOf } from './served-kinds.ts';

export const FOREGROUND = 'foregroundDeletion';
export const ORPHAN = 'orphan';

/** An owner that is `waiting` is being deleted in the foreground. An `unknown` one keeps its dependents alive. */
export type OwnerState = 'present' | 'waiting' | 'absent' | 'unknown';

const REMEMBERED_OWNERS = 10_000;
const byUid: Indexer<KubeObject> = ({ metadata }) => metadata.uid;

export const isDeletingWith = (object: KubeObject | undefined, finalizer: string): boolean =>
  object?.metadata.deletionTimestamp !== undefined && hasFinalizer(object, finalizer);

const stateOf = (owner: KubeObject): OwnerState => (isDeletingWith(owner, FOREGROUND) ? 'waiting' : 'present');

export class Owners {
  readonly #context: ControllerContext;
  readonly #kinds: ServedKinds;
  readonly #events: EventRecorder;
  /** Those that the server has said it does not have, so that one answer serves all their dependents. */
  readonly #absent = new BoundedMap<string, true>(REMEMBERED_OWNERS);
  /** Those that have left a cache, which they also do when their version stops being served. */
  readonly #departed = new BoundedMap<string, true>(REMEMBERED_OWNERS);

  constructor(context: ControllerContext, kinds: ServedKinds) {
    this.#context = context;
    this.#kinds = kinds;
    this.#events = new EventRecorder(context, { component: 'garbage-collector-controller' });
  }

  noteDeparture({ metadata }: KubeObject): void {
    this.#departed.set(metadata.uid, true);
  }

  cached(reference: OwnerReference, dependent: KubeObject): KubeObject | undefined {
    const source = this.#kinds.get(sourceIdOf(reference));
    const namespace = source?.kind.namespaced ? dependent.metadata.namespace : undefined;
    const owner = source?.cache?.get({ name: reference.name, namespace });
    return owner?.metadata.uid === reference.uid ? owner : undefined;
  }

  /** A cache may lag, so only the server can say that an owner is absent. */
  async state(reference: OwnerReference, dependent: KubeObject): Promise<OwnerState> {
    const cached = this.cached(reference, dependent);
    if (cached) return stateOf(cached);
    const id = sourceIdOf(reference);
    const source = this.#kinds.get(id);
    if (source === undefined)
      return this.#departed.get(reference.uid) && !this.#kinds.isDefined(id) ? 'absent' : 'unknown';

    const { name, uid } = reference;
    const { namespace } = dependent.metadata;
    if (source.kind.namespaced) this.#reportMisplaced(source, reference, dependent);
    if ((source.kind.namespaced && !namespace) || !source.kind.verbs.includes('get')) return 'unknown';
    const key = `${id}/${namespace}/${name}/${uid}`;
    if (this.#absent.get(key)) return 'absent';
    try {
      const owner = await this.#context.client.get(source.kind, { name, namespace });
      if (owner.metadata.uid === uid) return stateOf(owner);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      // A 404 that names no object is about the path: the kind has moved to another version, or is gone.
      if (error instanceof StatusError && !error.details?.name) return 'unknown';
    }
    this.#absent.set(key, true);
    return 'absent';
  }

  #reportMisplaced({ cache }: Source, { apiVersion, kind, name, uid }: OwnerReference, dependent: KubeObject): void {
    const { namespace = '' } = dependent.metadata;
    if (this.#departed.get(uid) || !cache?.lookup(byUid, uid).some(({ metadata }) => metadata.namespace !== namespace))
      return;
    const owner = `[${apiVersion}/${kind}, namespace: ${namespace}, name: ${name}, uid: ${uid}]`;
    const message = `ownerRef ${owner} does not exist in namespace ${quote(namespace)}`;
    this.#events.warning(dependent, 'OwnerRefInvalidNamespace', message);
  }
}

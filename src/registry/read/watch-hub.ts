import { refOf } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Change, Collection } from '../../store/store.ts';
import type { Filter } from './filter.ts';

type Receiver = (change: Change<KubeObject>) => void;

const nodeOf = (object: KubeObject | undefined): string | undefined =>
  (object as { spec?: { nodeName?: string } } | undefined)?.spec?.nodeName;

/** Hands a collection's changes to the watchers that they may concern, without asking the others. */
export class WatchHub {
  readonly #byName = new Map<string, Set<Receiver>>();
  readonly #byNode = new Map<string, Set<Receiver>>();
  /** Watchers of all namespaces are under the empty name. */
  readonly #byNamespace = new Map<string, Set<Receiver>>();

  constructor(collection: Collection<KubeObject>) {
    collection.subscribe((change) => this.#dispatch(change));
  }

  /** The receiver may be told of objects in other namespaces than the filter's. Returns how to stop. */
  add({ name, nodeName, namespace }: Filter, receiver: Receiver): () => void {
    const [index, value] = name
      ? [this.#byName, name]
      : nodeName
        ? [this.#byNode, nodeName]
        : [this.#byNamespace, namespace];
    const receivers = index.get(value) ?? new Set();
    index.set(value, receivers.add(receiver));
    return () => {
      if (receivers.delete(receiver) && receivers.size === 0) index.delete(value);
    };
  }

  #dispatch(change: Change<KubeObject>): void {
    const everywhere = this.#byNamespace.get('');
    tell(everywhere, change);
    if (this.#byNamespace.size + this.#byName.size + this.#byNode.size === (everywhere ? 1 : 0)) return;
    const { entry, previous } = change;
    const { name, namespace } = (entry ?? previous)?.value.metadata ?? refOf(change.key);
    if (namespace) tell(this.#byNamespace.get(namespace), change);
    if (this.#byName.size > 0) tell(this.#byName.get(name), change);
    if (this.#byNode.size === 0) return;
    const node = nodeOf(entry?.value);
    const formerNode = nodeOf(previous?.value);
    if (node) tell(this.#byNode.get(node), change);
    if (formerNode && formerNode !== node) tell(this.#byNode.get(formerNode), change);
  }
}

function tell(receivers: Set<Receiver> | undefined, change: Change<KubeObject>): void {
  if (receivers) for (const receive of receivers) receive(change);
}

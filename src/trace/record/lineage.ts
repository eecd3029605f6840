import type { ComponentContext } from '../../client/component.ts';
import { BoundedMap } from '../../kube/bounded-map.ts';
import { StatusError } from '../../kube/errors.ts';
import { controllerOf } from '../../kube/owners.ts';
import type { KubeObject, OwnerReference } from '../../kube/types.ts';

/** Owners can form a ring. */
const LONGEST_LINE = 8;

const parentOf = (object: KubeObject): OwnerReference | undefined =>
  controllerOf(object) ?? object.metadata.ownerReferences?.[0];

/** Follows owner references through kinds of any sort, asking the server once for each owner. */
export class Lineage {
  readonly #context: Pick<ComponentContext, 'client'>;
  readonly #parents = new BoundedMap<string, { readonly parent?: OwnerReference }>(50_000);

  constructor(context: Pick<ComponentContext, 'client'>) {
    this.#context = context;
  }

  /** Spares a request, and answers for an owner that is gone by the time it is asked about. */
  learn(object: KubeObject): void {
    this.#parents.set(object.metadata.uid, { parent: parentOf(object) });
  }

  /** Nearest first. The line ends at an owner that is gone, or that may not be read. */
  async ancestorsOf(object: KubeObject): Promise<OwnerReference[]> {
    const line: OwnerReference[] = [];
    for (let owner = parentOf(object); owner && line.length < LONGEST_LINE; ) {
      line.push(owner);
      owner = (this.#parents.get(owner.uid) ?? (await this.#fetch(owner, object.metadata.namespace))).parent;
    }
    return line;
  }

  async #fetch(
    { apiVersion, kind, name, uid }: OwnerReference,
    namespace?: string,
  ): Promise<{ parent?: OwnerReference }> {
    const { client } = this.#context;
    try {
      const served = await client.kindFor(apiVersion, kind);
      const owner = served && (await client.find(served, { name, namespace }));
      return this.#parents.set(uid, { parent: owner && parentOf(owner) });
    } catch (error) {
      // A refusal will be repeated, but a lost connection may be back for the next pod.
      return error instanceof StatusError && error.code === 403 ? this.#parents.set(uid, {}) : {};
    }
  }
}

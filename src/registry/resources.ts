import { joinApiVersion, type Kind, kindOf } from '../kube/kind.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Catalog } from '../schema/catalog/catalog.ts';
import type { Shape } from '../schema/shape.ts';
import type { Store } from '../store/store.ts';
import { Resource, type ResourceDefinition } from './resource.ts';
import type { Strategy } from './strategy.ts';

type ResourceId = Pick<Kind, 'group' | 'version' | 'plural'>;

/** Everything that is served at the moment: the catalog's kinds, and those that come and go. */
export class Resources {
  /** Grows with every change, so that what is derived from the set can be cached. */
  generation = 0;
  readonly #store: Store<KubeObject>;
  /** By plural, which is nearly always unique, so that finding one builds no key. */
  readonly #byPlural = new Map<string, Resource[]>();

  constructor(catalog: Catalog, strategies: readonly Strategy[], store: Store<KubeObject>) {
    this.#store = store;
    const byKind = new Map(strategies.map((each) => [`${each.kind.apiVersion}/${each.kind.kind}`, each]));
    for (const info of catalog.resources) {
      const apiVersion = joinApiVersion(info.group, info.version);
      const strategy = byKind.get(`${apiVersion}/${info.kind}`) ?? {
        kind: kindOf<KubeObject>(apiVersion, info.kind, info.plural, info.namespaced),
      };
      const shape = (): Shape => catalog.kindShape(apiVersion, info.kind) as Shape;
      this.add({ info, strategy, shape, deprecation: strategy.deprecation });
    }
  }

  find({ group, version, plural }: ResourceId): Resource | undefined {
    for (const resource of this.#byPlural.get(plural) ?? []) {
      if (resource.info.group === group && resource.info.version === version) return resource;
    }
    return undefined;
  }

  ofKind(apiVersion: string, kind: string): Resource | undefined {
    return this.all().find((each) => each.kind.kind === kind && each.kind.apiVersion === apiVersion);
  }

  all(): Resource[] {
    return [...this.#byPlural.values()].flat();
  }

  /** Serves a resource, in place of any with the same group, version and plural. */
  add(definition: ResourceDefinition): Resource {
    this.remove(definition.info);
    const resource = new Resource(definition, this.#store);
    const { plural } = definition.info;
    this.#byPlural.set(plural, [...(this.#byPlural.get(plural) ?? []), resource]);
    this.generation++;
    return resource;
  }

  /** Its watches end; its objects stay in the store. */
  remove(id: ResourceId): void {
    const resource = this.find(id);
    if (resource === undefined) return;
    const others = (this.#byPlural.get(id.plural) ?? []).filter((each) => each !== resource);
    if (others.length > 0) this.#byPlural.set(id.plural, others);
    else this.#byPlural.delete(id.plural);
    this.generation++;
    for (const retire of resource.onRetire) retire();
  }
}

import { compareText } from '../../kube/json.ts';
import { checkUpgrade } from './checks.ts';
import { CloudError } from './errors.ts';
import type { Backing, Change, Resource } from './resource.ts';

/** By path. */
export type Resources = ReadonlyMap<string, Resource>;

/** Every resource of every cloud, as one call sees them. Its writes count only if the whole call succeeds. */
export class Inventory {
  readonly now: number;
  /** When the changes that this call makes will have finished. */
  readonly deadline: number;
  #resources: Resources;
  #copy: Map<string, Resource> | undefined;

  constructor(resources: Resources, now: number, delay: number) {
    this.#resources = resources;
    this.now = now;
    this.deadline = now + delay;
  }

  /** The same map as was given, until something is written. */
  get resources(): Resources {
    return this.#resources;
  }

  /** The resources whose paths match a pattern, in order of path. */
  matching<Document>(pattern: RegExp): Resource<Document>[] {
    const found = [...this.#resources.values()].filter(({ path }) => pattern.test(path));
    return found.sort((a, b) => compareText(a.path, b.path)) as Resource<Document>[];
  }

  put<Document>(resource: Resource<Document>): Resource<Document> {
    this.#writable().set(resource.path, resource);
    return resource;
  }

  /** Makes the change at once, unless changes take time. The result shows a deletion as still under way. */
  begin<Document>(resource: Resource<Document>, kind: Change['kind'], backing?: Backing): Resource<Document> {
    const changing = this.put({ ...resource, change: { kind, endsAt: this.deadline, backing } });
    return this.deadline > this.now ? changing : this.#finish(changing);
  }

  finishDueChanges(): void {
    for (const resource of this.#resources.values()) {
      if (resource.change && resource.change.endsAt <= this.now && this.#resources.has(resource.path)) {
        this.#finish(resource);
      }
    }
  }

  remove(path: string): void {
    const resources = this.#writable();
    for (const key of resources.keys()) if (key === path || key.startsWith(`${path}/`)) resources.delete(key);
  }

  #finish<Document>(resource: Resource<Document>): Resource<Document> {
    const { change, ...rest } = resource;
    if (change?.kind !== 'deleting') return this.put({ ...rest, backing: change?.backing });
    this.remove(resource.path);
    return resource;
  }

  #writable(): Map<string, Resource> {
    this.#copy ??= new Map(this.#resources);
    this.#resources = this.#copy;
    return this.#copy;
  }
}

/** A name as one segment of a path, which is also safe inside a pattern. */
export const segment = (name: string): string =>
  name.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

export interface CollectionOptions<Document> {
  readonly path: string;
  /** What messages call a member. */
  readonly noun: string;
  readonly ignoreCase?: boolean;
  /** Changes never take time, as with the real service's own. */
  readonly instant?: boolean;
  /** The cloud's own words, where clients are known to read them. */
  readonly missing?: (name: string) => CloudError;
  readonly taken?: (name: string) => string;
  /** Throws if the document asks for something that cannot run. */
  readonly backingOf?: (document: Document) => Backing;
}

function requireSettled({ name, change }: Resource, noun: string): void {
  if (change)
    throw new CloudError('busy', `The ${noun} ${name} is still ${change.kind}. Try again when that has ended.`);
}

/** The resources of one kind in one place, such as a cluster's node pools. */
export class Collection<Document> {
  readonly #inventory: Inventory;
  readonly #options: CollectionOptions<Document>;

  constructor(inventory: Inventory, options: CollectionOptions<Document>) {
    this.#inventory = inventory;
    this.#options = options;
  }

  list(): Resource<Document>[] {
    return this.#inventory.matching(new RegExp(`^${this.#options.path}/[^/]+$`));
  }

  find(name: string): Resource<Document> | undefined {
    return this.#inventory.resources.get(this.#pathOf(name)) as Resource<Document> | undefined;
  }

  get(name: string): Resource<Document> {
    const { noun, missing } = this.#options;
    const found = this.find(name);
    if (found) return found;
    throw missing?.(name) ?? new CloudError('notFound', `No ${noun} found for name: ${name}.`);
  }

  /** Like `get`, for a resource that is about to be changed or built upon. */
  getSettled(name: string): Resource<Document> {
    const found = this.get(name);
    requireSettled(found, this.#options.noun);
    return found;
  }

  create(name: string, document: Document): Resource<Document> {
    const { noun, taken } = this.#options;
    if (this.find(name)) throw new CloudError('exists', taken?.(name) ?? `The ${noun} ${name} already exists.`);
    return this.#write({ path: this.#pathOf(name), name, document }, 'creating');
  }

  update(name: string, document: Document): Resource<Document> {
    return this.#write({ ...this.getSettled(name), document }, 'updating');
  }

  save(name: string, document: Document): Resource<Document> {
    return this.find(name) ? this.update(name, document) : this.create(name, document);
  }

  /** Changes what is only recorded, such as tags. That takes no time, and may happen during another change. */
  amend(name: string, document: Document): Resource<Document> {
    return this.#inventory.put({ ...this.get(name), document });
  }

  delete(name: string): Resource<Document> {
    const resource = this.get(name);
    if (resource.change?.kind === 'deleting') return resource;
    requireSettled(resource, this.#options.noun);
    if (!this.#options.instant) return this.#inventory.begin(resource, 'deleting');
    this.#inventory.remove(resource.path);
    return resource;
  }

  #write(resource: Resource<Document>, kind: Change['kind']): Resource<Document> {
    const { instant, backingOf } = this.#options;
    const backing = backingOf?.(resource.document);
    if (resource.backing?.type === 'controlPlane' && backing?.type === 'controlPlane') {
      checkUpgrade(resource.backing.version, backing.version);
    }
    return instant ? this.#inventory.put({ ...resource, backing }) : this.#inventory.begin(resource, kind, backing);
  }

  #pathOf(name: string): string {
    const { path, ignoreCase } = this.#options;
    return `${path}/${segment(ignoreCase ? name.toLowerCase() : name)}`;
  }
}

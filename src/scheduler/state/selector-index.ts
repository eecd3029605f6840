import { type Labels, matches, type Requirement, type Selector } from '../../kube/selectors.ts';

export const isEquality = ({ operator }: Requirement): boolean => operator === '=' || operator === 'In';

/** Things that have a label selector, by id, and found from the labels that they match without trying each. */
export class SelectorIndex<T extends { readonly selector: Selector }> {
  readonly #byId = new Map<string, T>();
  readonly #byLabel = new Map<string, Map<string, T[]>>();
  #unindexed: T[] = [];

  get size(): number {
    return this.#byId.size;
  }

  get(id: string): T | undefined {
    return this.#byId.get(id);
  }

  values(): Iterable<T> {
    return this.#byId.values();
  }

  add(id: string, item: T): T {
    this.#byId.set(id, item);
    const crowd = ({ key, values }: Requirement): number =>
      values.reduce((sum, value) => sum + (this.#byLabel.get(key)?.get(value)?.length ?? 0), 0);
    const [rarest] = item.selector.filter(isEquality).sort((a, b) => crowd(a) - crowd(b));
    if (rarest === undefined) {
      this.#unindexed.push(item);
      return item;
    }
    const byValue = this.#byLabel.get(rarest.key) ?? new Map<string, T[]>();
    this.#byLabel.set(rarest.key, byValue);
    for (const value of new Set(rarest.values)) byValue.set(value, [...(byValue.get(value) ?? []), item]);
    return item;
  }

  matching(labels: Labels | undefined): T[] {
    const found = this.#unindexed.filter(({ selector }) => matches(selector, labels));
    for (const key in labels) {
      const items = this.#byLabel.get(key)?.get(labels[key] as string);
      if (items) for (const item of items) if (matches(item.selector, labels)) found.push(item);
    }
    return found;
  }

  retain(keep: (item: T) => boolean): void {
    const kept = [...this.#byId].filter(([, item]) => keep(item));
    this.#byId.clear();
    this.#byLabel.clear();
    this.#unindexed = [];
    for (const [id, item] of kept) this.add(id, item);
  }
}

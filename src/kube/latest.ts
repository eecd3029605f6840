import { BoundedMap } from './bounded-map.ts';
import { equal } from './json.ts';

/** Values that are made one after another are often equal, as the pods of one template are, and can then be one. */
export class Latest<T> {
  #value: T | undefined;

  share(value: T): T {
    if (this.#value === undefined || !equal(value, this.#value)) this.#value = value;
    return this.#value;
  }
}

const REMEMBERED_FAMILIES = 64;

/** The latest of something for each `generateName`. Several controllers' runs of like objects arrive interleaved. */
export class LatestByFamily<T> {
  readonly #values = new BoundedMap<unknown, T>(REMEMBERED_FAMILIES);
  /** It is filed with the others only when another family's takes its place. */
  #latest: { readonly family: unknown; readonly value: T } | undefined;

  get(object: unknown): T | undefined {
    const family = familyOf(object);
    return this.#latest !== undefined && this.#latest.family === family ? this.#latest.value : this.#values.get(family);
  }

  set(object: unknown, value: T): T {
    const family = familyOf(object);
    const latest = this.#latest;
    if (latest !== undefined && latest.family !== family) this.#values.set(latest.family, latest.value);
    this.#latest = { family, value };
    return value;
  }
}

function familyOf(object: unknown): unknown {
  return (object as { metadata?: { generateName?: unknown } | null } | null | undefined)?.metadata?.generateName;
}

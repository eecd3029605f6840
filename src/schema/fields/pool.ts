import { type FieldSet, isOneOff, MEMBER, type Steps } from './set.ts';

const SLOTS = 4096;
/** As many as V8 holds without a box on any machine. */
const HASH_BITS = 2 ** 30 - 1;

/** Makes equal field sets, and equal parts of them, one object, so that the pods of a template share theirs. */
export class FieldSetPool {
  /** A cache by hash, where a newcomer displaces whatever held its slot. So it is bounded, and needs no eviction. */
  readonly #slots = new Map<number, FieldSet>();
  /** The hashes of the sets in those slots, which need not be walked again. */
  readonly #hashes = new Map<FieldSet, number>();
  /** The hash of the set that `share` last returned, unless that holds one-off steps, and so is like no other. */
  #hash: number | undefined;

  share(set: FieldSet): FieldSet {
    if (set === MEMBER || isOneOff(set)) {
      this.#hash = set === MEMBER ? 0 : undefined;
      return set;
    }
    this.#hash = this.#hashes.get(set);
    if (this.#hash !== undefined) return set;
    let hash: number | undefined = 0;
    let size = 0;
    let copy: Steps | undefined;
    for (const step in set) {
      const child = set[step] as FieldSet;
      const shared = this.share(child);
      const below = this.#hash as number | undefined;
      if (shared !== child) (copy ??= { ...set })[step] = shared;
      hash = hash === undefined || below === undefined ? undefined : (hash + hashStep(step, below)) & HASH_BITS;
      size++;
    }
    this.#hash = hash;
    if (size === 0) return MEMBER;
    return hash === undefined ? (copy ?? set) : this.#pooled(copy ?? set, size, hash);
  }

  #pooled(set: FieldSet, size: number, hash: number): FieldSet {
    const slot = hash % SLOTS;
    const known = this.#slots.get(slot);
    if (known !== undefined && hasSameSteps(known, set, size)) return known;
    if (known !== undefined) this.#hashes.delete(known);
    this.#hashes.set(set, hash);
    this.#slots.set(slot, set);
    return set;
  }
}

/** Steps differ mostly near their ends, so only the tail is read. */
function hashStep(step: string, below: number): number {
  let hash = below + step.length;
  for (let i = Math.max(0, step.length - 6); i < step.length; i++)
    hash = Math.imul(hash ^ step.charCodeAt(i), 16777619);
  return hash ^ (hash >>> 15);
}

function hasSameSteps(a: FieldSet, b: FieldSet, sizeOfB: number): boolean {
  if (a === b) return true;
  let size = 0;
  for (const step in a) {
    if (a[step] !== b[step]) return false;
    size++;
  }
  return size === sizeOfB;
}

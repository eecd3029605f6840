import { type FieldSet, MEMBER, type Steps } from './set.ts';

const SLOTS = 4096;

/** Makes equal field sets, and equal parts of them, one object, so that the pods of a template share theirs. */
export class FieldSetPool {
  /** A cache by hash, where a newcomer displaces whatever held its slot. So it is bounded, and needs no eviction. */
  readonly #slots = new Map<number, FieldSet>();
  /** The hashes of the sets in those slots, which need not be walked again. */
  readonly #hashes = new Map<FieldSet, number>();
  /** The hash of the set that `share` last returned. */
  #hash = 0;

  share(set: FieldSet): FieldSet {
    const pooled = this.#hashes.get(set);
    if (pooled !== undefined) {
      this.#hash = pooled;
      return set;
    }
    let hash = 0;
    let size = 0;
    let copy: Steps | undefined;
    for (const step in set) {
      const child = set[step] as FieldSet;
      this.#hash = 0;
      const shared = child === MEMBER ? child : this.share(child);
      if (shared !== child) (copy ??= { ...set })[step] = shared;
      hash = (hash + hashStep(step, this.#hash)) | 0;
      size++;
    }
    this.#hash = hash;
    if (size === 0) return MEMBER;
    const candidate = copy ?? set;
    const slot = (hash >>> 0) % SLOTS;
    const known = this.#slots.get(slot);
    if (known !== undefined && hasSameSteps(known, candidate, size)) return known;
    if (known !== undefined) this.#hashes.delete(known);
    this.#hashes.set(candidate, hash);
    this.#slots.set(slot, candidate);
    return candidate;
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

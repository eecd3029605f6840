import { equal, isObject, type JsonObject, own } from '../../kube/json.ts';
import type { Shape } from '../shape.ts';
import { granularObject, isGranularList, shapeOfField } from './structure.ts';

/** A value that someone has created, to hold later ones against. */
export class Likeness {
  readonly #name: string;
  readonly #shape: Shape;
  readonly #value: unknown;
  /** What is in its place in the object in which nothing is set. */
  readonly #empty: unknown;
  #parts: readonly Likeness[] | undefined;

  constructor(shape: Shape, value: unknown, empty: unknown, name = '') {
    this.#name = name;
    this.#shape = shape;
    this.#value = value;
    this.#empty = empty;
  }

  /**
   * Whether the creator of `other` is sure to own the same fields: the two may differ in the values of their leaves,
   * unless that makes one of them the same as the empty one. Far cheaper than working the fields out.
   */
  hasSameFields(other: unknown): boolean {
    const value = this.#value;
    const empty = this.#empty;
    if (value === other) return true;
    if (value == null || other == null) return false;
    if (typeof value !== 'object') return typeof other !== 'object' && value !== empty && other !== empty;
    if (this.#parts !== undefined) return isObject(other) && this.#hasSameParts(this.#parts, other);
    const shape = this.#shape;
    if (isGranularList(shape)) return equal(value, other);
    const object = granularObject(shape, value);
    if (object === undefined)
      return !granularObject(shape, other) && typeof other === 'object' && equal(value, empty) === equal(other, empty);
    this.#parts = Object.keys(object).map(
      (name) =>
        new Likeness(shapeOfField(shape, name), object[name], isObject(empty) ? own(empty, name) : undefined, name),
    );
    return this.hasSameFields(other);
  }

  /** Fields in another order count as other fields, which is safe, and spares a look-up for each. */
  #hasSameParts(parts: readonly Likeness[], other: JsonObject): boolean {
    let count = 0;
    for (const name in other) {
      const part = parts[count++];
      if (part === undefined || part.#name !== name || !part.hasSameFields(other[name])) return false;
    }
    return count === parts.length;
  }
}

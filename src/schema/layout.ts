// What decoding and field management ask about each field of a struct, worked out once and kept in one place.
import type { FieldShape, Scalar, StructShape } from './shape.ts';

/** The scalars that are structs in Go. */
const STRUCT_SCALARS: readonly Scalar[] = ['time', 'microTime', 'duration', 'quantity', 'intOrString'];

/** Whether Go writes something for a field that was left out. `omitempty` has no effect on a struct. */
export function isAlwaysWritten({ shape, pointer, omitEmpty }: FieldShape): boolean {
  if (!omitEmpty) return true;
  if (pointer || shape.type === 'list' || shape.type === 'map') return false;
  if (shape.type !== 'scalar') return true;
  return STRUCT_SCALARS.includes(shape.scalar);
}

export interface Slot {
  readonly name: string;
  readonly field: FieldShape;
  /** Its name in a set of fields. */
  readonly step: string;
  /** Whether no object inherits something of this name, so that it can be read without a check. */
  readonly isPlainName: boolean;
  readonly isScalar: boolean;
  readonly isText: boolean;
  readonly isAlwaysWritten: boolean;
  /** The field that came after it last time. */
  next: Slot | undefined;
}

export class Layout {
  readonly alwaysWritten: readonly FieldShape[];
  readonly #slots = new Map<string, Slot>();
  readonly #start: Pick<Slot, 'next'> = { next: undefined };

  constructor({ fields }: StructShape) {
    this.alwaysWritten = [...fields.values()].filter(isAlwaysWritten);
    for (const [name, field] of fields) {
      const { shape } = field;
      this.#slots.set(name, {
        name,
        field,
        step: `f:${name}`,
        isPlainName: !(name in Object.prototype),
        isScalar: shape.type === 'scalar',
        isText: shape.type === 'scalar' && shape.scalar === 'string',
        isAlwaysWritten: isAlwaysWritten(field),
        next: undefined,
      });
    }
  }

  /** Objects of one type tend to list their fields in one order, so the field that came `before` nearly always tells. */
  slot(name: string, before: Slot | undefined): Slot | undefined {
    const link = before ?? this.#start;
    const { next } = link;
    return next !== undefined && next.name === name ? next : (link.next = this.#slots.get(name));
  }
}

export const layoutOf = (shape: StructShape): Layout => (shape.layout ??= new Layout(shape));

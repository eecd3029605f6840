// What a value becomes on its way through Go's typed structs and the real server's storage.
import { countKeys, equal, isEmpty, isObject, type JsonObject, own, setOwn } from '../kube/json.ts';
import { DecodeError } from './decode-error.ts';
import { isAlwaysWritten, layoutOf, type Slot } from './layout.ts';
import { normaliseScalar, ZERO_SCALARS } from './scalars.ts';
import type { FieldShape, ListShape, MapShape, Shape, StructShape } from './shape.ts';

export { DecodeError };

export interface NormaliseOptions {
  /** An earlier, normalised version of the value. The result shares every subtree that is equal to one of its. */
  readonly previous?: unknown;
  /** Receives the paths of the fields that were dropped, such as `spec.containers[0].foo`. */
  readonly unknownFields?: string[];
}

/** The real server stops listing unknown fields after this many. */
const MAX_UNKNOWN_FIELDS = 100;
const NO_FIELDS: JsonObject = Object.freeze({});

/**
 * Drops unknown fields, nulls and omitted zero values, adds the fields that Go always writes, and puts quantities and
 * times in canonical form. Copies only what changes. Throws `DecodeError` for a value of the wrong type.
 */
export function normalise<T = unknown>(
  shape: Shape,
  value: unknown,
  { previous, unknownFields }: NormaliseOptions = {},
): T {
  const unknown: string[] = [];
  const result = visit(shape, value, previous, unknown);
  for (const path of unknown) unknownFields?.push(path.replace(/^\./, ''));
  return result as T;
}

function visit(shape: Shape, value: unknown, previous: unknown, unknown: string[]): unknown {
  if (value === undefined || value === null) return zeroOf(shape, previous);
  if (value === previous) return previous;
  switch (shape.type) {
    case 'scalar':
      return shape.scalar === 'string' && typeof value === 'string' ? value : normaliseScalar(shape, value);
    case 'struct':
      if (!isObject(value)) throw DecodeError.mismatch(value, shape);
      return visitStruct(shape, value, isObject(previous) ? previous : undefined, unknown);
    case 'list':
      if (!Array.isArray(value)) throw DecodeError.mismatch(value, shape);
      return visitList(shape, value, Array.isArray(previous) ? previous : undefined, unknown);
    case 'map':
      if (!isObject(value)) throw DecodeError.mismatch(value, shape);
      return visitMap(shape, value, isObject(previous) ? previous : undefined, unknown);
    case 'any':
      return equal(value, previous) ? previous : value;
  }
}

function zeroOf(shape: Shape, previous: unknown): unknown {
  if (shape.type === 'scalar') return ZERO_SCALARS[shape.scalar];
  return shape.type === 'struct' ? visit(shape, NO_FIELDS, previous, []) : null;
}

/** Paths are built on the way back up, so that a value with no unknown field pays nothing for them. */
function prefixFrom(start: number, unknown: string[], step: string): void {
  for (let i = start; i < unknown.length; i++) unknown[i] = step + unknown[i];
}

function absentField(field: FieldShape, previous: unknown): unknown {
  if (!isAlwaysWritten(field)) return undefined;
  const { shape, pointer } = field;
  return pointer || (shape.type === 'scalar' && shape.scalar === 'bytes') ? null : zeroOf(shape, previous);
}

/** The field's value, or undefined if it is left out. Storage does not tell an empty list or map from an absent one. */
function visitField(field: FieldShape, value: unknown, previous: unknown, unknown: string[]): unknown {
  if (value === undefined || value === null) return absentField(field, previous);
  const { shape } = field;
  const result = visit(shape, value, previous, unknown);
  if (field.pointer) return result ?? absentField(field, previous);
  const isZero =
    shape.type === 'list'
      ? (result as readonly unknown[]).length === 0
      : shape.type === 'map'
        ? isEmpty(result as JsonObject)
        : shape.type === 'scalar' && !result && result === ZERO_SCALARS[shape.scalar];
  return isZero ? absentField(field, previous) : result;
}

/** Copies key by key, since `delete` would turn the object into a slow dictionary. */
function copyBefore(object: JsonObject, end: string | undefined): Record<string, unknown> {
  const copy: Record<string, unknown> = {};
  for (const key in object) {
    if (key === end) break;
    setOwn(copy, key, object[key]);
  }
  return copy;
}

function visitStruct(
  shape: StructShape,
  value: JsonObject,
  previous: JsonObject | undefined,
  unknown: string[],
): JsonObject {
  const layout = layoutOf(shape);
  let copy: Record<string, unknown> | undefined;
  let isSame = previous !== undefined;
  let kept = 0;
  let written = 0;
  let slot: Slot | undefined;
  let key = '';
  try {
    for (key in value) {
      const item = value[key];
      slot = layout.slot(key, slot);
      let result = item;
      if (slot?.isText === true && typeof item === 'string' && item !== '') {
        isSame &&= item === previous?.[key];
      } else {
        const before = previous === undefined ? undefined : slot?.isPlainName ? previous[key] : own(previous, key);
        if (item !== before) result = visitMember(shape, slot, key, item, before, unknown);
        if (result !== item || result === undefined) copy ??= copyBefore(value, key);
        if (result === undefined) continue;
        isSame &&= result === before;
      }
      if (copy !== undefined) setOwn(copy, key, result);
      if (slot?.isAlwaysWritten === true) written++;
      kept++;
    }
  } catch (error) {
    throw error instanceof DecodeError ? error.inField(shape, key) : error;
  }
  if (written < layout.alwaysWritten.length) {
    for (const field of layout.alwaysWritten) {
      if ((copy ?? value)[field.name] !== undefined) continue;
      const before = previous?.[field.name];
      const result = absentField(field, before);
      (copy ??= copyBefore(value, undefined))[field.name] = result;
      kept++;
      isSame &&= result === before;
    }
  }
  return isSame && previous !== undefined && countKeys(previous) === kept ? previous : (copy ?? value);
}

/** Like `visitField`, for a field that need not be declared. */
function visitMember(
  { rest }: StructShape,
  slot: Slot | undefined,
  key: string,
  value: unknown,
  previous: unknown,
  unknown: string[],
): unknown {
  const known = unknown.length;
  let result: unknown;
  if (slot !== undefined) result = visitField(slot.field, value, previous, unknown);
  else if (value !== undefined && rest !== undefined) result = visit(rest, value, previous, unknown);
  else if (value !== undefined && known < MAX_UNKNOWN_FIELDS) unknown.push('');
  if (unknown.length > known) prefixFrom(known, unknown, `.${key}`);
  return result;
}

function visitList(
  { items }: ListShape,
  value: readonly unknown[],
  previous: readonly unknown[] | undefined,
  unknown: string[],
): readonly unknown[] {
  let copy: unknown[] | undefined;
  let same = previous?.length === value.length;
  for (let i = 0; i < value.length; i++) {
    const before = previous?.[i];
    const known = unknown.length;
    const result = visit(items, value[i], before, unknown);
    if (unknown.length > known) prefixFrom(known, unknown, `[${i}]`);
    if (result !== value[i]) (copy ??= value.slice())[i] = result;
    same &&= result === before;
  }
  return same && previous !== undefined ? previous : (copy ?? value);
}

function visitMap(
  { values }: MapShape,
  value: JsonObject,
  previous: JsonObject | undefined,
  unknown: string[],
): JsonObject {
  let copy: Record<string, unknown> | undefined;
  let kept = 0;
  let same = previous !== undefined;
  for (const key in value) {
    const item = value[key];
    const before = own(previous, key);
    const known = unknown.length;
    const result = item === undefined ? undefined : visit(values, item, before, unknown);
    if (unknown.length > known) prefixFrom(known, unknown, `.${key}`);
    if (result !== item || result === undefined) copy ??= copyBefore(value, key);
    if (result === undefined) continue;
    if (copy !== undefined) setOwn(copy, key, result);
    kept++;
    same &&= result === before;
  }
  return same && previous !== undefined && countKeys(previous) === kept ? previous : (copy ?? value);
}

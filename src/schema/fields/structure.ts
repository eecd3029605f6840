// How field management divides a value into parts that can have different owners.
import { goEscaped, isObject, type JsonObject, own } from '../../kube/json.ts';
import { layoutOf } from '../layout.ts';
import type { ListShape, Shape } from '../shape.ts';

const UNDECLARED: Shape = { type: 'any', atomic: false };

/** The value, if its fields are owned one by one. */
export function granularObject(shape: Shape, value: unknown): JsonObject | undefined {
  return shape.type !== 'scalar' && shape.type !== 'list' && !shape.atomic && isObject(value) ? value : undefined;
}

export function isGranularList(shape: Shape): shape is ListShape {
  return shape.type === 'list' && shape.listType !== 'atomic';
}

export function shapeOfField(shape: Shape, name: string): Shape {
  if (shape.type === 'struct') return shape.fields.get(name)?.shape ?? shape.rest ?? UNDECLARED;
  return shape.type === 'map' ? shape.values : UNDECLARED;
}

export function isDeclared(shape: Shape, name: string): boolean {
  return shape.type === 'struct' && shape.fields.has(name);
}

export function stepOfField(shape: Shape, name: string): string {
  return (shape.type === 'struct' ? layoutOf(shape).slot(name, undefined)?.step : undefined) ?? `f:${name}`;
}

/** Text that JSON writes as it is, between quotes. */
const PLAIN_TEXT = /^[\w./:-]*$/;

const goJson = (value: unknown): string =>
  typeof value === 'string' && PLAIN_TEXT.test(value) ? `"${value}"` : goEscaped(JSON.stringify(value));

/** The step that names an item of a granular list. A key that the item leaves out takes its default. */
export function stepOfItem({ listType, keys, items }: ListShape, item: unknown): string {
  if (listType === 'set' || !isObject(item)) return `v:${goJson(item)}`;
  let text = '';
  for (const key of keys.length > 1 ? keys.toSorted() : keys) {
    const value = own(item, key) ?? (items.type === 'struct' ? items.fields.get(key)?.default : undefined);
    if (value !== undefined) text += `${text && ','}${goJson(key)}:${goJson(value)}`;
  }
  return `k:{${text}}`;
}

/** Stored lists may repeat a key (two variables of one name). Such items are owned together, as one value. */
export class Repeated {
  readonly items: unknown[];

  constructor(first: unknown) {
    this.items = [first];
  }
}

/** Each item by its step, or a `Repeated` where several share one. */
export function itemsByStep(shape: ListShape, list: readonly unknown[], stepOf = stepOfItem): Map<string, unknown> {
  const items = new Map<string, unknown>();
  for (const item of list) {
    const step = stepOf(shape, item);
    const earlier = items.get(step);
    if (earlier === undefined) {
      items.set(step, item);
      continue;
    }
    const repeated = earlier instanceof Repeated ? earlier : new Repeated(earlier);
    repeated.items.push(item);
    items.set(step, repeated);
  }
  return items;
}

export const listOrEmpty = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

import type { Field } from '../../kube/field.ts';
import { isObject, own } from '../../kube/json.ts';
import { childOf, correlate, fieldOf, itemsOf, type Schema } from './schema.ts';

/** A part of an object, with its schema and with what it was before the update. */
export interface Place {
  readonly value: unknown;
  readonly old: unknown;
  readonly schema: Schema;
  readonly at: Field;
  readonly parent?: Place;
}

/** The place and all below it, parents first, but only where the schema is among `wanted`. */
export function* walk(place: Place, wanted: ReadonlySet<Schema>): Generator<Place> {
  const { value, old, schema, at } = place;
  if (value === null || value === undefined || !wanted.has(schema)) return;
  yield place;
  const items = itemsOf(schema);
  if (Array.isArray(value) && items && wanted.has(items)) {
    const earlier = correlate(schema, old);
    for (const [index, item] of value.entries()) {
      yield* walk({ value: item, old: earlier(item), schema: items, at: at.index(index), parent: place }, wanted);
    }
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      const child = childOf(schema, key);
      if (!child || !wanted.has(child)) continue;
      const below = own(schema.properties, key) ? at.child(key) : at.index(key);
      yield* walk({ value: value[key], old: fieldOf(old, key), schema: child, at: below, parent: place }, wanted);
    }
  }
}

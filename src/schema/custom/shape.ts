import type { FieldShape, Scalar, Shape, StructShape } from '../shape.ts';
import { asResource, isEmbedded, isIntOrString, itemsOf, keepsUnknown, type Schema, valuesOf } from './schema.ts';

const ANY: Shape = { type: 'any', atomic: false };
const SCALARS: ReadonlyMap<string | undefined, Scalar> = new Map([
  ['string', 'string'],
  ['boolean', 'boolean'],
  ['integer', 'int64'],
  ['number', 'number'],
]);

const field = (name: string, shape: Shape, fallback?: unknown): [string, FieldShape] => [
  name,
  { name, shape, pointer: true, omitEmpty: true, default: fallback },
];

function structShape(schema: Schema, metadata: Shape): StructShape {
  const text: Shape = { type: 'scalar', scalar: 'string' };
  const fields = new Map([
    ...Object.entries(schema.properties ?? {}).map(([name, child]) =>
      field(name, shapeOf(child, metadata), child.default),
    ),
    ...(isEmbedded(schema) ? [field('apiVersion', text), field('kind', text), field('metadata', metadata)] : []),
  ]);
  const isOpen = keepsUnknown(schema) || schema.additionalProperties === true || fields.size === 0;
  const atomic = schema['x-kubernetes-map-type'] === 'atomic';
  return { type: 'struct', name: '', fields, atomic, rest: isOpen ? ANY : undefined };
}

function shapeOf(schema: Schema | undefined, metadata: Shape): Shape {
  if (!schema) return ANY;
  const scalar = isIntOrString(schema) ? 'intOrString' : SCALARS.get(schema.type);
  if (scalar) return { type: 'scalar', scalar };
  if (schema.type === 'array') {
    const { 'x-kubernetes-list-type': listType, 'x-kubernetes-list-map-keys': keys = [] } = schema;
    const items = shapeOf(itemsOf(schema), metadata);
    return { type: 'list', items, listType: listType === 'set' || listType === 'map' ? listType : 'atomic', keys };
  }
  if (schema.type !== 'object' && !schema.properties) return ANY;
  const values = valuesOf(schema);
  if (!values) return structShape(schema, metadata);
  return { type: 'map', values: shapeOf(values, metadata), atomic: schema['x-kubernetes-map-type'] === 'atomic' };
}

/** How patches and server-side apply see a custom kind. `metadata` is the shape of `ObjectMeta`. */
export function resourceShape(schema: Schema, metadata: Shape): StructShape {
  return structShape(asResource(schema), metadata);
}

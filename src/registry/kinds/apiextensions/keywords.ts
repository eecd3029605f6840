// The OpenAPI keywords and Kubernetes extensions of one node of a schema.
import type { Field } from '../../../kube/field.ts';
import { own } from '../../../kube/json.ts';
import { itemsOf, type Schema } from '../../../schema/custom/schema.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { requireValue } from './structural.ts';

export const UNSUPPORTED_KEYWORDS = [
  'id',
  'additionalItems',
  'patternProperties',
  'definitions',
  'dependencies',
  '$ref',
] as const;

const LIST_TYPE = 'x-kubernetes-list-type';
const MAP_TYPE = 'x-kubernetes-map-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';

export function checkOpenApiKeywords(schema: Schema, at: Field): void {
  const { type, additionalProperties } = schema;
  for (const keyword of UNSUPPORTED_KEYWORDS) {
    if (schema[keyword] !== undefined) at.child(keyword).forbidden(`${keyword} is not supported`);
  }
  if (type === 'null') at.child('type').forbidden('type cannot be set to null, use nullable as an alternative');
  if (Array.isArray(schema.items)) at.child('items').forbidden('items must be a schema object and not an array');
  checkOneOf(type, ['array', 'boolean', 'integer', 'number', 'object', 'string'], at.child('type'));
  if (schema.uniqueItems) {
    at.child('uniqueItems').forbidden(
      'uniqueItems cannot be set to true since the runtime complexity becomes quadratic',
    );
  }
  if (schema.properties && additionalProperties !== undefined && additionalProperties !== true) {
    at.child('additionalProperties').forbidden('additionalProperties and properties are mutual exclusive');
  }
}

function checkSetItems(items: Schema, at: Field): void {
  const detail = `must be atomic as item of a list with ${LIST_TYPE}=set`;
  const listType = items[LIST_TYPE];
  if (items.type === 'array' && listType !== undefined && listType !== 'atomic')
    at.child(LIST_TYPE).invalid(listType, detail);
  // The real message shows the list type here too.
  if (items.type === 'object' && items[MAP_TYPE] !== 'atomic') at.child(MAP_TYPE).invalid(listType, detail);
}

function checkMapList(schema: Schema, at: Field): void {
  const keys = schema[LIST_KEYS] ?? [];
  const items = itemsOf(schema);
  if (keys.length === 0) at.child(LIST_KEYS).required(`must not be empty if ${LIST_TYPE} is map`);
  if (!schema.items) return at.child('items').required(`must have a schema if ${LIST_TYPE} is map`);
  if (!items) return;
  const because = `if parent array's ${LIST_TYPE} is map`;
  if (items.type !== 'object')
    return at
      .child('items')
      .child('type')
      .invalid(items.type ?? '', `must be object ${because}`);
  for (const [index, key] of keys.entries()) {
    const field = own(items.properties, key);
    if (!field) at.child(LIST_KEYS).invalid(keys, 'entries must all be names of item properties');
    if (field?.type === 'array' || field?.type === 'object') {
      at.child('items')
        .child('properties')
        .index(key)
        .child('type')
        .invalid(items.type, `must be a scalar type ${because}`);
    }
    if (keys.indexOf(key) < index) at.child(LIST_KEYS).invalid(keys, 'must not contain duplicate entries');
  }
}

/** An item of a set or of a map list must always be identifiable. */
function checkIdentifiable(schema: Schema, items: Schema, at: Field): void {
  if (items.nullable) at.child('nullable').forbidden(`cannot be nullable when ${LIST_TYPE} is ${schema[LIST_TYPE]}`);
  for (const key of schema[LIST_TYPE] === 'map' ? (schema[LIST_KEYS] ?? []) : []) {
    const field = own(items.properties, key);
    const fieldAt = at.child('properties').index(key);
    if (field && field.default === undefined && !items.required?.includes(key)) {
      fieldAt
        .child('default')
        .required(`this property is in ${LIST_KEYS}, so it must have a default or be a required property`);
    }
    if (field?.nullable)
      fieldAt.child('nullable').forbidden(`this property is in ${LIST_KEYS}, so it cannot be nullable`);
  }
}

export function checkExtensions(schema: Schema, at: Field): void {
  const { type, [LIST_TYPE]: listType, [MAP_TYPE]: mapType } = schema;
  const items = itemsOf(schema);
  const preserve = 'x-kubernetes-preserve-unknown-fields';
  if (schema[preserve] === false) at.child(preserve).invalid(false, 'must be true or undefined');
  if (mapType !== undefined)
    requireValue(type, 'object', at.child('type'), `must be object if ${MAP_TYPE} is specified`);
  checkOneOf(mapType, ['atomic', 'granular'], at.child(MAP_TYPE));
  if (listType !== undefined)
    requireValue(type, 'array', at.child('type'), `must be array if ${LIST_TYPE} is specified`);
  if (listType === 'set' && type === 'array' && items) checkSetItems(items, at.child('items'));
  checkOneOf(listType, ['atomic', 'set', 'map'], at.child(LIST_TYPE));
  if (schema[LIST_KEYS]) requireValue(listType, 'map', at.child(LIST_TYPE), `must be map if ${LIST_KEYS} is non-empty`);
  if (listType === 'map') checkMapList(schema, at);
  if (items && (listType === 'set' || listType === 'map')) checkIdentifiable(schema, items, at.child('items'));
}

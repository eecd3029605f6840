// A structural schema gives every field a type, and says so outside `anyOf`, `oneOf`, `allOf` and `not`.
import type { Field } from '../../../kube/field.ts';
import { compareText, equal, isEmpty, omit, own } from '../../../kube/json.ts';
import {
  isEmbedded,
  isIntOrString,
  itemsOf,
  keepsUnknown,
  type Schema,
  valuesOf,
} from '../../../schema/custom/schema.ts';
import type { Validator } from '../../../schema/custom/validator.ts';

const TYPE_NEEDED = { root: 'at the root', item: 'for specified array items', field: 'for specified object fields' };
const INT_OR_STRING = [{ type: 'integer' }, { type: 'string' }];

const NOT_IN_ALTERNATIVES: readonly (readonly [keyof Schema, string])[] = [
  ['type', 'empty'],
  ['additionalProperties', 'undefined'],
  ['default', 'undefined'],
  ['title', 'empty'],
  ['description', 'empty'],
  ['nullable', 'false'],
  ['x-kubernetes-preserve-unknown-fields', 'false'],
  ['x-kubernetes-embedded-resource', 'false'],
  ['x-kubernetes-int-or-string', 'false'],
  ['x-kubernetes-list-map-keys', 'empty'],
  ['x-kubernetes-list-type', 'undefined'],
  ['x-kubernetes-map-type', 'undefined'],
  ['x-kubernetes-validations', 'empty'],
];

export type Located = readonly [schema: Schema, at: Field];

export function alternativesOf(schema: Schema, at: Field): Located[] {
  const listed = (['allOf', 'oneOf', 'anyOf'] as const).flatMap((keyword) =>
    (schema[keyword] ?? []).map((child, index): Located => [child, at.child(keyword).index(index)]),
  );
  return schema.not ? [[schema.not, at.child('not')], ...listed] : listed;
}

export function propertiesOf({ properties = {} }: Schema, at: Field): Located[] {
  return Object.entries(properties).map(([name, child]) => [child, at.child('properties').index(name)]);
}

/** For a keyword that must have one particular value: a missing one is reported differently from a wrong one. */
export function requireValue(value: string | undefined, wanted: string, at: Field, detail: string): void {
  if (!value) at.required(detail);
  else if (value !== wanted) at.invalid(value, detail);
}

function checkValidations(schema: Schema, at: Field, validator: Validator): void {
  for (const [child, childAt] of alternativesOf(schema, at)) checkAlternative(child, childAt, validator);
  const pattern = schema.pattern && validator.pattern(schema.pattern);
  if (typeof pattern === 'string') {
    at.child('pattern').invalid(schema.pattern, `must be a valid regular expression, but isn't: ${pattern}`);
  }
}

function checkAlternative(schema: Schema, at: Field, validator: Validator): void {
  checkValidations(schema, at, validator);
  const items = itemsOf(schema);
  if (items) checkAlternative(items, at.child('items'), validator);
  for (const [child, childAt] of propertiesOf(schema, at)) checkAlternative(child, childAt, validator);
  for (const [keyword, state] of NOT_IN_ALTERNATIVES) {
    const isSet = keyword === 'default' ? schema.default != null : Boolean(schema[keyword]);
    if (isSet) at.child(keyword).forbidden(`must be ${state} to be structural`);
  }
  if (schema.properties?.metadata)
    at.child('properties').index('metadata').forbidden('must not be specified in a nested context');
}

/** The two ways of spelling out "integer or string" are the only alternatives that may name types. */
function withoutIntOrString(schema: Schema): Schema {
  const bare = (node: Schema): Schema => (equal(node.anyOf, INT_OR_STRING) ? omit(node, 'anyOf') : node);
  return { ...bare(schema), allOf: schema.allOf?.map((child, index) => (index === 0 ? bare(child) : child)) };
}

function checkResourceFields({ properties = {} }: Schema, at: Field, isRoot: boolean): void {
  for (const [name, type] of Object.entries({ kind: 'string', apiVersion: 'string', metadata: 'object' })) {
    const field = properties[name];
    if (field && field.type !== type)
      at.index(name)
        .child('type')
        .invalid(field.type ?? '', `must be ${type}`);
  }
  if (!isRoot || !properties.metadata) return;
  const { properties: fields = {}, ...rest } = omit(properties.metadata, 'type', 'default');
  if (!isEmpty(rest) || !isEmpty(omit(fields, 'name', 'generateName'))) {
    at.index('metadata').forbidden(
      'must not specify anything other than name and generateName, but metadata is implicitly specified',
    );
  }
}

function checkNode(schema: Schema, level: keyof typeof TYPE_NEEDED, at: Field, validator: Validator): void {
  const { type, additionalProperties } = schema;
  const [items, values, isRoot] = [itemsOf(schema), valuesOf(schema), level === 'root'];
  if (items) checkNode(items, 'item', at.child('items'), validator);
  else if (type === 'array') at.child('items').required('must be specified');
  for (const [child, childAt] of propertiesOf(schema, at)) checkNode(child, 'field', childAt, validator);
  if (values) checkNode(values, 'field', at.child('additionalProperties'), validator);
  if (isRoot && additionalProperties !== undefined)
    at.child('additionalProperties').forbidden('must not be used at the root');

  for (const keyword of ['x-kubernetes-preserve-unknown-fields', 'x-kubernetes-embedded-resource'] as const) {
    if (isIntOrString(schema) && schema[keyword])
      at.child(keyword).invalid(true, 'must be false if x-kubernetes-int-or-string is true');
  }
  checkValidations(withoutIntOrString(schema), at, validator);

  if (isEmbedded(schema)) {
    requireValue(type, 'object', at.child('type'), 'must be object if x-kubernetes-embedded-resource is true');
    if (additionalProperties !== undefined)
      at.child('additionalProperties').forbidden('must not be used if x-kubernetes-embedded-resource is set');
    if (!keepsUnknown(schema) && !schema.properties) {
      at.child('properties').required(
        'must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields',
      );
    }
  } else if (!type && !isIntOrString(schema) && !keepsUnknown(schema)) {
    at.child('type').required(`must not be empty ${TYPE_NEEDED[level]}`);
  }
  if (isRoot && type && type !== 'object') at.child('type').invalid(type, 'must be object at the root');
  if (isRoot || isEmbedded(schema)) checkResourceFields(schema, at.child('properties'), isRoot);
}

/** Whatever an alternative speaks of must also be declared outside it. */
function checkDeclared([nested, nestedAt]: Located, declared: Schema | undefined, at: Field): void {
  if (!declared) return at.required(`because it is defined in ${nestedAt.path}`);
  for (const alternative of alternativesOf(nested, nestedAt)) checkDeclared(alternative, declared, at);
  const items = itemsOf(nested);
  if (items) checkDeclared([items, nestedAt.child('items')], itemsOf(declared), at.child('items'));
  for (const [name, child] of Object.entries(nested.properties ?? {})) {
    checkDeclared(
      [child, nestedAt.child('properties').index(name)],
      own(declared.properties, name),
      at.child('properties').index(name),
    );
  }
}

export function checkStructural(root: Schema, at: Field, validator: Validator): void {
  const before = at.errors.length;
  checkNode(root, 'root', at, validator);
  for (const alternative of alternativesOf(root, at)) checkDeclared(alternative, root, at);
  const found = at.errors.splice(before);
  at.errors.push(...found.sort((a, b) => compareText(`${a.field}: ${a.message}`, `${b.field}: ${b.message}`)));
}

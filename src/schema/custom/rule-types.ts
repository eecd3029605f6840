// How CEL rules see the values of a schema, and how large those can be.

import { own } from '../../kube/json.ts';
import {
  BOOL,
  BYTES,
  type CelField,
  type CelType,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  listOf,
  mapOf,
  STRING,
  TIMESTAMP,
} from '../cel/index.ts';
import { isEmbedded, isIntOrString, itemsOf, type Schema, valuesOf } from './schema.ts';

/** Where a schema sets no bound, the size of a request does. */
export const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
const MAX_CONTENT = MAX_REQUEST_BYTES - '""'.length;

export interface RuleType extends CelType {
  /** The length of the shortest JSON of this type. */
  readonly minBytes: number;
}

const sized = (type: CelType, minBytes: number, maxSize = 0): RuleType => ({
  ...type,
  minBytes,
  maxSize: Math.max(maxSize, 0),
});

const SCALARS: Readonly<Record<string, RuleType>> = {
  boolean: sized(BOOL, 4),
  integer: sized(INT, 1),
  number: sized(DOUBLE, 1),
};
const TIMES: Readonly<Record<string, RuleType>> = {
  duration: sized(DURATION, 3, 32),
  date: sized(TIMESTAMP, 12, 12),
  'date-time': sized(TIMESTAMP, 21, 32),
};

const KEYWORDS = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
);
const ESCAPES: Readonly<Record<string, string>> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };

/** The identifiers by which a rule can name a property. */
export function namesOf(key: string): string[] {
  if (KEYWORDS.has(key)) return [key, `__${key}__`];
  return /^[a-zA-Z_./-][\w./-]*$/.test(key) ? [key.replace(/__|[./-]/g, (found) => `__${ESCAPES[found]}__`)] : [];
}

/** A rule sees this much of any resource, and no more of its metadata. */
function withResourceFields(properties: Schema['properties'] = {}): NonNullable<Schema['properties']> {
  const { apiVersion, kind, metadata } = properties;
  const declared = [apiVersion, kind, metadata?.properties?.name, metadata?.properties?.generateName];
  if (declared.every((field) => field?.type === 'string')) return properties;
  const text = { type: 'string' };
  return {
    ...properties,
    apiVersion: text,
    kind: text,
    metadata: { type: 'object', properties: { name: text, generateName: text } },
  };
}

function stringType({ format = '', maxLength, enum: choices }: Schema): RuleType {
  if (format === 'byte') return sized(BYTES, 2, maxLength ?? MAX_CONTENT);
  const longest = choices?.reduce<number>((most, choice) => Math.max(most, Buffer.byteLength(String(choice))), 0);
  // `maxLength` counts characters, each of up to four bytes.
  return own(TIMES, format) ?? sized(STRING, 2, maxLength === undefined ? (longest ?? MAX_CONTENT) : maxLength * 4);
}

function structType(schema: Schema, name: string): RuleType {
  const fields = new Map<string, CelField>();
  let minBytes = '{}'.length;
  for (const [key, child] of Object.entries(
    (isEmbedded(schema) ? withResourceFields(schema.properties) : schema.properties) ?? {},
  )) {
    const type = ruleTypeOf(child, `${name}.${key}`);
    if (!type) continue;
    for (const identifier of namesOf(key)) fields.set(identifier, { key, type });
    if (schema.required?.includes(key) && child.default === undefined)
      minBytes += key.length + type.minBytes + '"":,'.length;
  }
  return sized({ name, params: [], fields }, minBytes);
}

/** Undefined for a schema with no type, whose values rules cannot reach. */
export function ruleTypeOf(schema: Schema | undefined, name = 'selfType'): RuleType | undefined {
  if (!schema) return undefined;
  if (isIntOrString(schema)) return sized(DYN, 1, schema.maxLength === undefined ? MAX_CONTENT : schema.maxLength * 4);
  if (schema.type === 'string') return stringType(schema);
  if (schema.type === 'array') {
    const item = ruleTypeOf(itemsOf(schema), `${name}.@idx`);
    if (!item) return undefined;
    const listKeys = schema['x-kubernetes-list-type'] === 'set' ? [] : schema['x-kubernetes-list-map-keys'];
    return sized({ ...listOf(item), listKeys }, 2, schema.maxItems ?? Math.floor(MAX_CONTENT / (item.minBytes + 1)));
  }
  if (schema.type !== 'object') return own(SCALARS, schema.type ?? '');
  if (!valuesOf(schema)) return structType(schema, name);
  const value = ruleTypeOf(valuesOf(schema), `${name}.@elem`);
  return (
    value &&
    sized(mapOf(sized(STRING, 2), value), 2, schema.maxProperties ?? Math.floor(MAX_CONTENT / (value.minBytes + 6)))
  );
}

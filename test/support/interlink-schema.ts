// Checks a message against interLink's OpenAPI documents.
import { readFileSync } from 'node:fs';
import type { Context } from './commands.ts';
import { needCorpus } from './programs.ts';

/** Go types that write their own JSON, and that the document takes for objects. */
const SCALARS = ['ResourceQuantity', 'IntstrIntOrString'];

const typeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;

export interface Protocol {
  request(path: string, body: unknown): string[];
  answer(path: string, body: unknown): string[];
}

/**
 * The API server's document is exact, so a key that it lacks is a breach. The plugins' lists only the keys that
 * their SDK reads, and under Python's names for them.
 */
export function protocolOf(context: Context, peer: 'interlink' | 'plugin'): Protocol {
  const document = JSON.parse(readFileSync(needCorpus(context, `interlink/openapi/${peer}.json`), 'utf8'));
  const spelling = (key: string) => (peer === 'plugin' ? key.toLowerCase().replaceAll('_', '') : key);

  function breaches(schema: any, value: any, at: string): string[] {
    const name = schema.$ref?.split('/').at(-1);
    if (SCALARS.includes(name)) return [];
    if (name) return breaches(document.components.schemas[name], value, at);
    if (schema.anyOf) {
      const attempts: string[][] = schema.anyOf.map((each: unknown) => breaches(each, value, at));
      return attempts.some(({ length }) => length === 0) ? [] : attempts[0]!;
    }
    // Go writes null for a time that is not set.
    if (value === null && (schema.nullable || at.endsWith('.lastProbeTime'))) return [];
    if (schema.type && schema.type !== typeOf(value)) return [`${at}: ${typeOf(value)} is no ${schema.type}`];
    if (Array.isArray(value)) return value.flatMap((item) => breaches(schema.items, item, `${at}[]`));
    if (schema.type !== 'object') return [];

    const properties = new Map(Object.entries(schema.properties ?? {}).map(([key, each]) => [spelling(key), each]));
    const given = Object.keys(value).map(spelling);
    const lacking: string[] = (schema.required ?? []).filter((key: string) => !given.includes(spelling(key)));
    return [
      ...lacking.map((key) => `${at}.${key}: is required`),
      ...Object.entries(value).flatMap(([key, each]) => {
        const property = properties.get(spelling(key)) ?? schema.additionalProperties;
        if (typeof property === 'object') return breaches(property, each, `${at}.${key}`);
        // The document describes an earlier Kubernetes, whose status has fewer fields.
        const isFree = peer === 'plugin' || properties.size === 0 || at.includes('.status');
        return isFree ? [] : [`${at}.${key}: is unknown`];
      }),
    ];
  }

  const check = (path: string, body: unknown, part: (operation: any) => any): string[] => {
    if (!document.paths[path]) return [`${path}: there is no such route`];
    const schema = part(Object.values(document.paths[path])[0])?.content?.['application/json']?.schema;
    return schema ? breaches(schema, body, path) : [];
  };
  return {
    request: (path, body) => check(path, body, ({ requestBody }) => requestBody),
    answer: (path, body) => check(path, body, ({ responses }) => responses['200']),
  };
}

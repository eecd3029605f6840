// Makes one value of an object slightly wrong.
import type { Random } from '../../../src/clock/random.ts';
import { equal, type Fields, isObject } from '../../parity/json.ts';
import { pick } from './builder.ts';

interface Place {
  readonly parent: Fields;
  readonly key: string;
  readonly path: string;
}

const TEXTS = [
  '',
  '',
  'Not Valid!',
  'UPPER',
  '-dash',
  'a'.repeat(64),
  'a'.repeat(254),
  '../up',
  '/abs',
  'a/b/c',
  '*',
  '-1',
  '150%',
];
const NUMBERS = [-1, -1, 0, 0, 101, 65_536, 2 ** 31 - 1];
const WRONG_TYPES = ['text', 7, 1.5, true, [], {}];
const WRONG_TYPE_SHARE = 0.06;

/** The places where `changed` differs from `base`. */
function placesIn(changed: object, base: unknown, prefix = ''): Place[] {
  return Object.entries(changed).flatMap(([key, value]: [string, unknown]) => {
    const before = (base as Fields | undefined)?.[key];
    if (equal(before, value)) return [];
    const place = { parent: changed as Fields, key, path: `${prefix}.${key}` };
    return typeof value === 'object' && value !== null ? [place, ...placesIn(value, before, place.path)] : [place];
  });
}

/** `undefined` removes the value. */
function wrongValues(value: unknown): unknown[] {
  if (typeof value === 'string') return [...TEXTS, value.toLowerCase(), `${value} `, undefined, undefined];
  if (typeof value === 'number') return [...NUMBERS, undefined];
  if (Array.isArray(value)) return [[], [...value, ...value.slice(0, 1)], undefined];
  if (isObject(value)) return [{}, { ...value, 'un known': 'x' }, undefined, null];
  return [!value, null];
}

/** Prefers what was added to the base, since that is what the sample is about. Gives the path that it changed. */
export function addFault(random: Random, object: Fields, base: Fields): string {
  const added = placesIn(object, base);
  const { parent, key, path } = pick(
    random,
    added.length > 0 && random.fraction() < 0.75 ? added : placesIn(object, undefined),
  );
  const value = structuredClone(
    pick(random, random.fraction() < WRONG_TYPE_SHARE ? WRONG_TYPES : wrongValues(parent[key])),
  );
  if (value !== undefined) parent[key] = value;
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
  return path;
}

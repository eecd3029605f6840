import { UsageError } from '../../kube/errors.ts';
import { isObject, type JsonObject } from '../../kube/json.ts';

/** A fault at a place in a file whose name is not known here. */
export class Malformed extends Error {
  constructor(place: string, problem: string) {
    super(`${place}: ${problem}`);
  }
}

/** Runs a decoder, and puts the source's name in front of its complaint. */
export function naming<T>(source: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw error instanceof Malformed ? new UsageError(`${source}, ${error.message}`, { cause: error }) : error;
  }
}

function describe(value: unknown): string {
  if (value == null) return 'nothing';
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') return String(value);
  return Array.isArray(value) ? 'a list' : 'a map';
}

export function unexpected(place: string, wanted: string, found: unknown): Malformed {
  return new Malformed(place, `expected ${wanted}, found ${describe(found)}`);
}

export function mapAt(value: unknown, place: string): JsonObject {
  if (!isObject(value) || value instanceof Map) throw unexpected(place, 'a map', value);
  return value;
}

/** A map whose keys may be of any type. An absent one is empty. */
export function entriesAt(value: unknown, place: string): (readonly [unknown, unknown])[] {
  return value instanceof Map ? [...value] : Object.entries(mapAt(value ?? {}, place));
}

export function listAt(value: unknown, place: string): readonly unknown[] {
  if (!Array.isArray(value)) throw unexpected(place, 'a list', value);
  return value;
}

export function textAt(value: unknown, place: string): string {
  if (typeof value !== 'string' || value === '') throw unexpected(place, 'a name', value);
  return value;
}

const END_OF_9999 = 253_402_300_799;

export function timeAt(value: unknown, place: string): number {
  if (typeof value === 'number' && value >= 0 && value <= END_OF_9999) return Math.floor(value);
  throw unexpected(place, 'a time in Unix seconds', value);
}

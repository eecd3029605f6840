// Positions in strings count code points.

import { fail } from '../errors.ts';
import { forEach, type Library, type Pricing, scan, times } from '../functions.ts';
import type { List } from '../values.ts';
import { interpolate, quoteText } from './interpolate.ts';

const traversal: Pricing = { cost: scan, size: (length) => length };
const rebuilding = (length: number): number => scan(length * 2);

function position(characters: readonly string[], index: bigint): number {
  return index < 0 || index > characters.length ? fail(`index out of range: ${index}`) : Number(index);
}

function search(method: 'indexOf' | 'lastIndexOf', text: string, part: string, from?: bigint): bigint {
  const characters = Array.from(text);
  const start = from === undefined ? undefined : characters.slice(0, position(characters, from)).join('').length;
  const found = text[method](part, start);
  return BigInt(found < 0 ? -1 : Array.from(text.slice(0, found)).length);
}

function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && start > end) fail(`invalid substring range. start: ${start}, end: ${end}`);
  const characters = Array.from(text);
  return characters.slice(position(characters, start), end === undefined ? end : position(characters, end)).join('');
}

function limited(parts: string[], separator: string, limit: bigint): string[] {
  if (limit < 0 || limit >= parts.length) return parts;
  const whole = Number(limit) - 1;
  return whole < 0 ? [] : [...parts.slice(0, whole), parts.slice(whole).join(separator)];
}

function split(text: string, separator: string, limit = -1n): string[] {
  return limited(separator === '' ? Array.from(text) : text.split(separator), separator, limit);
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : text.split(old);
  return limited(parts, old, limit < 0 ? limit : limit + 1n).join(replacement);
}

function join(list: List, separator = ''): string {
  return list.map((item) => (typeof item === 'string' ? item : fail('no such overload'))).join(separator);
}

function trim(text: string): string {
  const isSpace = (index: number): boolean => /\p{White_Space}/u.test(text.charAt(index));
  let [start, end] = [0, text.length];
  while (start < end && isSpace(start)) start++;
  while (start < end && isSpace(end - 1)) end--;
  return text.slice(start, end);
}

const replacedSize = (length: number, old: number, replacement: number): number =>
  replacement <= old ? length : times(Math.ceil(length / Math.max(old, 1)), replacement);

export const strings: Library = {
  'string#contains(string): bool': {
    run: (text: string, part: string) => text.includes(part),
    cost: (text, part) => times(scan(text), scan(part)),
  },
  ...forEach(['startsWith', 'endsWith'] as const, (method) => ({
    [`string#${method}(string): bool`]: {
      run: (text: string, part: string) => text[method](part),
      cost: (_, part) => scan(part),
    },
  })),
  ...forEach(['', ', int'], (extra) => ({
    ...forEach(['indexOf', 'lastIndexOf'] as const, (method) => ({
      [`string#${method}(string${extra}): int`]: { run: search.bind(undefined, method), cost: scan },
    })),
    [`string#substring(int${extra}): string`]: { ...traversal, run: substring },
    [`string#split(string${extra}): list<string>`]: { ...traversal, run: split, cost: rebuilding },
    [`string#replace(string, string${extra}): string`]: { run: replace, cost: rebuilding, size: replacedSize },
  })),
  'string#charAt(int): string': (text: string, index: bigint) => {
    const characters = Array.from(text);
    return characters[position(characters, index)] ?? '';
  },
  'string#lowerAscii(): string': {
    ...traversal,
    run: (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
  },
  'string#upperAscii(): string': {
    ...traversal,
    run: (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
  },
  'string#trim(): string': { ...traversal, run: trim },
  'list<string>#join(): string': { run: join, cost: rebuilding },
  'list<string>#join(string): string': { run: join, cost: rebuilding },
  'string#format(list<dyn>): string': { run: interpolate, cost: scan },
  'strings.quote(string): string': { run: quoteText, cost: scan, size: (length) => length * 2 + 2 },
};

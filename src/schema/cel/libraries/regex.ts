import { compilePattern, type Pattern } from '../../pattern.ts';
import { fail } from '../errors.ts';
import { type Library, scan, times } from '../functions.ts';
import type { Value } from '../values.ts';

/** Each call site keeps its last pattern, which is nearly always a constant. */
function withPattern(use: (pattern: Pattern, text: string, limit?: bigint) => Value): Library[string] {
  return {
    cost: (text, pattern) => times(scan(text + 1), Math.ceil(pattern / 4)),
    size: (text) => text,
    instantiate() {
      let last: { source: string; pattern: Pattern | string } | undefined;
      return (text: string, source: string, limit?: bigint) => {
        if (last?.source !== source) last = { source, pattern: compilePattern(source) };
        return typeof last.pattern === 'string' ? fail(last.pattern) : use(last.pattern, text, limit);
      };
    },
  };
}

function findAll(pattern: Pattern, text: string, limit = -1n): string[] {
  const matcher = pattern.matcher(text);
  const found: string[] = [];
  while (found.length !== Number(limit) && matcher.find()) found.push(matcher.group() ?? '');
  return found;
}

const matches = withPattern((pattern, text) => pattern.test(text));

export const regex: Library = {
  'matches(string, string): bool': matches,
  'string#matches(string): bool': matches,
  'string#find(string): string': withPattern((pattern, text) => findAll(pattern, text, 1n)[0] ?? ''),
  'string#findAll(string): list<string>': withPattern(findAll),
  'string#findAll(string, int): list<string>': withPattern(findAll),
};

// Constant arguments with which a call could only fail are refused before anything runs.

import { compilePattern } from '../pattern.ts';
import type { Expr } from './ast.ts';
import type { Issue } from './errors.ts';
import { CLAUSE, clauseProblem } from './libraries/interpolate.ts';
import { parseNanoseconds, parseTimestamp } from './time.ts';
import { type CelType, isDynamic } from './types.ts';

interface Check {
  readonly position: number;
  isValid(text: string): boolean;
}

const PATTERN: Check = { position: 1, isValid: (text) => typeof compilePattern(text) !== 'string' };

const CHECKS: ReadonlyMap<string, Check> = new Map<string, Check>([
  ['duration', { position: 0, isValid: (text) => parseNanoseconds(text) !== undefined }],
  ['timestamp', { position: 0, isValid: (text) => parseTimestamp(text) !== undefined }],
  ['matches', PATTERN],
  ['find', PATTERN],
  ['findAll', PATTERN],
]);

const textOf = (expr: Expr | undefined): string | undefined =>
  expr?.kind === 'literal' && typeof expr.value === 'string' ? expr.value : undefined;

function checkFormat([template, list]: readonly Expr[], typeOf: (expr: Expr) => CelType): Issue[] {
  const text = textOf(template);
  if (text === undefined || list?.kind !== 'list') return [];
  // The real error points at the bracket that opens the call.
  const at = list.at - 1;
  const verbs = Array.from(text.matchAll(CLAUSE), ([, , verb = '']) => verb).filter((verb) => verb !== '%');
  for (const [index, verb] of verbs.entries()) {
    const arg = list.items[index]?.value;
    if (!arg) return [{ at, message: `index ${index} out of range` }];
    const message = isDynamic(typeOf(arg)) ? undefined : clauseProblem(verb, typeOf(arg).name);
    if (message) return [{ at: arg.at, message }];
  }
  if (verbs.length === list.items.length) return [];
  return [
    {
      at,
      message: `too many arguments supplied to string.format (expected ${verbs.length}, got ${list.items.length})`,
    },
  ];
}

export function checkLiteralArguments(name: string, args: readonly Expr[], typeOf: (expr: Expr) => CelType): Issue[] {
  if (name === 'format') return checkFormat(args, typeOf);
  const check = CHECKS.get(name);
  const arg = check && args[check.position];
  const text = textOf(arg);
  return arg && text !== undefined && !check.isValid(text) ? [{ at: arg.at, message: `invalid ${name} argument` }] : [];
}

import { compilePattern } from '../pattern.ts';
import type { Expr } from './ast.ts';
import type { Issue } from './errors.ts';
import { parseNanoseconds, parseTimestamp } from './time.ts';

const CHECKS: ReadonlyMap<string, { readonly position: number; isValid(text: string): boolean }> = new Map([
  ['duration', { position: 0, isValid: (text: string) => parseNanoseconds(text) !== undefined }],
  ['timestamp', { position: 0, isValid: (text: string) => parseTimestamp(text) !== undefined }],
  ['matches', { position: 1, isValid: (text: string) => typeof compilePattern(text) !== 'string' }],
]);

/** Finds a constant argument with which the call could only fail. */
export function checkLiteralArgument(name: string, args: readonly Expr[]): Issue[] {
  const check = CHECKS.get(name);
  const arg = check && args[check.position];
  if (!check || arg?.kind !== 'literal' || typeof arg.value !== 'string' || check.isValid(arg.value)) return [];
  return [{ at: arg.at, message: `invalid ${name} argument` }];
}

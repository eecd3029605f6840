import { compilePattern } from '../../../schema/pattern.ts';
import { type Budget, fail } from './runtime.ts';

/** A pattern with counted repeats can take as long to compile as this many steps. */
const COMPILE_STEPS = 2000;
const LONGEST_PATTERN = 1000;

/** Whether a regular expression in Go's syntax is found anywhere in the text. */
export function matchesPattern(source: string, text: string, budget: Budget): boolean {
  if (source.length > LONGEST_PATTERN) fail('the pattern is too long');
  budget.spend(COMPILE_STEPS);
  const pattern = compilePattern(source);
  if (typeof pattern === 'string') fail(pattern);
  budget.reserve(pattern.programSize() * (text.length + 1));
  return pattern.matcher(text).find();
}

// Parsers for the values of flags. Commander names the flag in front of their messages.
import { InvalidArgumentError } from 'commander';
import { parseDuration } from '../kube/time.ts';

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 0 or more.');
  return Number(text);
}

export function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('It must be from 0 to 65535.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('It must be a number above 0.');
  return value;
}

/** In milliseconds. */
export function positiveDuration(text: string): number {
  const duration = parseDuration(text, { days: true }) ?? 0;
  if (duration <= 0) throw new InvalidArgumentError('It must be a duration such as 90s, 1h30m or 7d.');
  return duration;
}

/** For a flag that may be repeated. */
export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** For a flag that may be repeated, each time with names between commas. */
export function collectList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').filter((name) => name !== '')];
}

/** For a flag that may be repeated, each time with `KEY=VALUE`. */
export function collectPairs(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('It must hold a name, then "=", then a value.');
  return { ...earlier, [text.slice(0, split)]: text.slice(split + 1) };
}

export function count(_: string, earlier = 0): number {
  return earlier + 1;
}

// What the jq and template evaluators share: their errors, their tokens, and the bound on their work.
import { isObject } from '../../../kube/json.ts';

/** A program that is malformed, or uses a form that is not supported. */
export class FormError extends Error {}

/** A program that fails on this input. */
export class RunError extends Error {}

/** Unlike its parent, no program can catch it. */
export class ExhaustedError extends RunError {}

export function fail(message: string): never {
  throw new RunError(message);
}

export function refuse(message: string): never {
  throw new FormError(message);
}

const MOST_STEPS = 500_000;
const CHARACTERS_PER_STEP = 8;
/** Parsing and evaluation both recurse, so these bound the stack. */
const DEEPEST = 100;
const MOST_TOKENS = 1000;

export class Budget {
  #left = MOST_STEPS;

  spend(steps = 1): void {
    this.#left -= steps;
    if (!(this.#left >= 0)) throw new ExhaustedError('it takes too many steps');
  }

  /** For text that is about to be made. */
  reserve(characters: number): void {
    this.spend(Math.max(characters, 0) / CHARACTERS_PER_STEP);
  }

  /** Pays for all of a value, so that one built from shared parts cannot grow without limit. */
  weigh<T>(value: T, depth = 0): T {
    this.spend(depth > DEEPEST ? Infinity : 1);
    if (typeof value === 'string') this.reserve(value.length);
    else if (Array.isArray(value)) for (const item of value) this.weigh(item, depth + 1);
    else if (isObject(value)) for (const entry of Object.entries(value)) this.weigh(entry, depth);
    return value;
  }
}

/** The tokens of one expression, each as its text. */
export class Tokens {
  readonly #tokens: readonly string[];
  #at = 0;
  #depth = 0;

  constructor(tokens: readonly string[]) {
    if (tokens.length > MOST_TOKENS) refuse(`an expression may have at most ${MOST_TOKENS} parts`);
    this.#tokens = tokens;
  }

  /** Empty at the end. */
  peek(ahead = 0): string {
    return this.#tokens[this.#at + ahead] ?? '';
  }

  next(): string {
    return this.#tokens[this.#at++] ?? '';
  }

  accept(text: string): boolean {
    if (this.peek() !== text) return false;
    this.#at++;
    return true;
  }

  /** Give the empty text to expect the end. */
  expect(text: string): void {
    if (!this.accept(text)) unexpected(this.peek());
  }

  nested<T>(parse: () => T): T {
    checkDepth(++this.#depth);
    const result = parse();
    this.#depth--;
    return result;
  }
}

export function checkDepth(depth: number): void {
  if (depth > DEEPEST) refuse('it is nested too deeply');
}

export function unexpected(token: string): never {
  return refuse(token === '' ? 'it ends too early' : `unexpected ${token}`);
}

/** The text of a double-quoted string. */
export function unquote(token: string): string {
  try {
    return JSON.parse(token.replaceAll('\t', '\\t')) as string;
  } catch {
    return refuse(`the string ${token} is not closed, or has an escape that is not supported`);
  }
}

export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : fail('a list is needed'));

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : fail('a string is needed'));

export const numberOf = (value: unknown): number => (typeof value === 'number' ? value : fail('a number is needed'));

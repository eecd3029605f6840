// interLink's files and messages spell one key in several ways, so case and `_` are ignored in both.
import { UsageError } from '../../../kube/errors.ts';
import { isObject } from '../../../kube/json.ts';
import type { NameCheck } from '../../../kube/names.ts';
import { canonicalQuantity } from '../../../kube/quantity.ts';

export const fold = (key: string): string => key.toLowerCase().replaceAll('_', '');

/** Undefined also for null, and for what is no object. */
export function fieldOf(value: unknown, name: string): unknown {
  if (!isObject(value)) return undefined;
  return Object.entries(value).find(([key, each]) => each != null && fold(key) === fold(name))?.[1];
}

export const amountOf = (text: string): string | undefined =>
  text.startsWith('-') ? undefined : canonicalQuantity(text);

/** A part of a config file. Errors name it as the user spelt it, and it remembers which of its keys were read. */
export class Section {
  readonly value: unknown;
  readonly path: string;
  readonly #source: string;
  readonly #children = new Map<string | number, Section>();
  #ignored = false;

  constructor(value: unknown, source: string, path = '') {
    this.value = value ?? undefined;
    this.#source = source;
    this.path = path;
  }

  /** A sentence about this part, with its file and key. */
  say(problem: string): string {
    return `${this.#source}: ${this.path}: ${problem}`;
  }

  refuse(problem: string): never {
    throw new UsageError(this.say(problem));
  }

  keys(): string[] {
    if (this.value === undefined) return [];
    return isObject(this.value) ? Object.keys(this.value) : this.refuse('must be a map of keys');
  }

  at(name: string): Section {
    const [key = name, rival] = this.keys().filter((each) => fold(each) === fold(name));
    if (rival !== undefined) this.exactly(rival).refuse(`is the same key as ${key}`);
    return this.exactly(key);
  }

  exactly(key: string): Section {
    const value = isObject(this.value) && Object.hasOwn(this.value, key) ? this.value[key] : undefined;
    return this.#child(key, value, this.path ? `${this.path}.${key}` : key);
  }

  items(): Section[] {
    if (this.value === undefined) return [];
    if (!Array.isArray(this.value)) return this.refuse('must be a list');
    return this.value.map((item: unknown, at) => this.#child(at, item, `${this.path}[${at}]`));
  }

  /** Marks keys as known, with all that is under them, although they have no effect. */
  ignore(...names: readonly string[]): void {
    for (const name of names) this.at(name).#ignored = true;
  }

  /** Empty text counts as absent. */
  text(): string | undefined {
    const { value } = this;
    if (value === undefined) return undefined;
    const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
    return isScalar ? String(value).trim() || undefined : this.refuse('must be text or a number');
  }

  required(): string {
    return this.text() ?? this.refuse('is required');
  }

  checked(check: NameCheck, text = this.required()): string {
    const [problem] = check(text);
    return problem === undefined ? text : this.refuse(`"${text}" is not valid: ${problem}`);
  }

  flag(): boolean {
    const text = this.text() ?? 'false';
    return /^(true|false)$/i.test(text) ? /^true$/i.test(text) : this.refuse(`"${text}" is neither true nor false`);
  }

  quantity(): string | undefined {
    const text = this.text();
    return text && (amountOf(text) ?? this.refuse(`"${text}" is not a quantity such as 8, 500m or 64Gi`));
  }

  wholeNumber(low: number, high: number): number | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    const isInRange = /^\d+$/.test(text) && Number(text) >= low && Number(text) <= high;
    return isInRange ? Number(text) : this.refuse(`"${text}" is not a whole number from ${low} to ${high}`);
  }

  /** The parts that nobody has asked for. */
  unread(): Section[] {
    if (this.#ignored) return [];
    const unknown = isObject(this.value) ? this.keys().filter((key) => !this.#children.has(key)) : [];
    const deeper = [...this.#children.values()].flatMap((child) => child.unread());
    return [...unknown.map((key) => this.exactly(key)), ...deeper];
  }

  #child(key: string | number, value: unknown, path: string): Section {
    const child = this.#children.get(key) ?? new Section(value, this.#source, path);
    this.#children.set(key, child);
    return child;
  }
}

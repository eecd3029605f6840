import { goEscaped, quote } from './json.ts';

const LABELS = {
  FieldValueNotFound: 'Not found',
  FieldValueRequired: 'Required value',
  FieldValueDuplicate: 'Duplicate value',
  FieldValueInvalid: 'Invalid value',
  FieldValueNotSupported: 'Unsupported value',
  FieldValueForbidden: 'Forbidden',
  FieldValueTooLong: 'Too long',
  FieldValueTooMany: 'Too many',
  FieldValueTypeInvalid: 'Invalid value',
  InternalError: 'Internal error',
} as const;

export type FieldErrorReason = keyof typeof LABELS;

/** One cause of an `Invalid` status, in the form that goes on the wire. */
export interface FieldError {
  readonly reason: FieldErrorReason;
  readonly message: string;
  readonly field: string;
}

/** A bad value that is printed as it stands, for where the real server prints something other than its JSON. */
export class Verbatim {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Pass as the bad value to leave it out of the message. */
export const NO_VALUE: unique symbol = Symbol('no value');

function showValue(value: unknown): string {
  if (value instanceof Verbatim) return value.text;
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'bigint') return String(value);
  return goEscaped(JSON.stringify(value ?? null));
}

/** Nobody reads more, and a large object could otherwise make millions. */
const MAX_ERRORS = 10_000;

/**
 * A place in an object under validation. Every field below one root reports into the same list, in call order.
 * The path becomes text only when there is an error, so validating a sound object is cheap.
 */
export class Field {
  readonly errors: FieldError[];
  readonly #parent: Field | undefined;
  readonly #step: string | number;
  readonly #bracketed: boolean;

  private constructor(errors: FieldError[], parent: Field | undefined, step: string | number, bracketed: boolean) {
    this.errors = errors;
    this.#parent = parent;
    this.#step = step;
    this.#bracketed = bracketed;
  }

  static root(): Field {
    return new Field([], undefined, '', false);
  }

  /** The top of the object, for the real server's errors that carry a path from elsewhere. */
  get root(): Field {
    return this.#parent?.root ?? this;
  }

  child(name: string): Field {
    return new Field(this.errors, this, name, false);
  }

  /** A list position or a map key: `containers[0]`, `limits[cpu]`. */
  index(position: number | string): Field {
    return new Field(this.errors, this, position, true);
  }

  get path(): string {
    if (this.#parent === undefined) return '';
    const above = this.#parent.path;
    if (this.#bracketed) return `${above}[${this.#step}]`;
    return above === '' ? String(this.#step) : `${above}.${this.#step}`;
  }

  required(detail = ''): void {
    this.report('FieldValueRequired', NO_VALUE, detail);
  }

  invalid(value: unknown, detail: string): void {
    this.report('FieldValueInvalid', value, detail);
  }

  /** One error for each problem, as the checks in `names.ts` return them. */
  invalidIf(value: unknown, problems: readonly string[]): void {
    for (const problem of problems) this.invalid(value, problem);
  }

  typeInvalid(value: unknown, detail: string): void {
    this.report('FieldValueTypeInvalid', value, detail);
  }

  notSupported(value: unknown, supported: readonly string[]): void {
    const detail = supported.length > 0 ? `supported values: ${supported.map(quote).join(', ')}` : '';
    this.report('FieldValueNotSupported', value, detail);
  }

  forbidden(detail: string): void {
    this.report('FieldValueForbidden', NO_VALUE, detail);
  }

  duplicate(value: unknown, detail = ''): void {
    this.report('FieldValueDuplicate', value, detail);
  }

  notFound(value: unknown): void {
    this.report('FieldValueNotFound', value, '');
  }

  tooLong(maxBytes: number): void {
    this.report('FieldValueTooLong', NO_VALUE, `may not be more than ${maxBytes} ${maxBytes === 1 ? 'byte' : 'bytes'}`);
  }

  tooMany(count: number, max: number): void {
    this.report('FieldValueTooMany', count, `must have at most ${max} ${max === 1 ? 'item' : 'items'}`);
  }

  report(reason: FieldErrorReason, value: unknown, detail: string): void {
    if (this.errors.length >= MAX_ERRORS) return;
    let message: string = LABELS[reason];
    if (value !== NO_VALUE) message += `: ${showValue(value)}`;
    if (detail !== '') message += `: ${detail}`;
    this.errors.push({ reason, message, field: this.#parent === undefined ? '<nil>' : this.path });
  }
}

/** Go's aggregate error: repeats are dropped, and several are put in brackets. */
export function aggregate(messages: readonly string[]): string {
  const distinct = [...new Set(messages)];
  return distinct.length === 1 ? distinct.join('') : `[${distinct.join(', ')}]`;
}

export function describeFieldErrors(errors: readonly FieldError[]): string {
  return aggregate(errors.map(({ field, message }) => `${field}: ${message}`));
}

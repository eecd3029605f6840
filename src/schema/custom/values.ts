// Checks a value against the OpenAPI keywords of its schema, in the real server's words and order.

import { type Field, type FieldErrorReason, Verbatim } from '../../kube/field.ts';
import { equal, isObject, type JsonObject, own, quote } from '../../kube/json.ts';
import { formatFloat } from '../float.ts';
import { formatTest } from '../string-formats.ts';
import { childOf, correlate, fieldOf, isIntOrString, itemsOf, type Schema } from './schema.ts';

/** Whether the text matches a schema's `pattern`. */
export type PatternTest = (pattern: string, text: string) => boolean;

interface Fault {
  /** From the value that is being checked; empty for faults that the real server gives no path. */
  readonly path: string;
  readonly report: (at: Field) => void;
}

function jsonTypeOf(value: unknown): string {
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) <= 2 ** 63 ? 'integer' : 'number';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** The real server forgets every format but those that it knows for strings. */
const hasFormat = ({ type = 'string', format = '' }: Schema): boolean =>
  type === 'string' && formatTest(format) !== undefined;

function isMultiple(value: number, factor: number): boolean {
  const ratio = factor < 1 ? (1 / factor) * value : value / factor;
  return Math.abs(ratio - Math.round(ratio)) <= 1e-9 * Math.abs(ratio);
}

class ValueChecker {
  readonly faults: Fault[] = [];
  /** How much of the schema applied. Among alternatives that all fail, the one that got furthest is reported. */
  progress = 0;
  readonly #matches: PatternTest;

  constructor(matches: PatternTest) {
    this.#matches = matches;
  }

  /** A value that is as it was may stay, even if the schema has since become stricter. */
  check(value: unknown, schema: Schema, path: string, old?: unknown): void {
    if (value === old) return;
    const before = this.faults.length;
    this.progress++;
    this.#type(value, schema, path);
    if (value !== null) this.#alternatives(value, schema, path);
    if (typeof value === 'string') this.#string(value, schema, path);
    else if (typeof value === 'number') this.#number(value, schema, path);
    else if (Array.isArray(value)) this.#list(value, schema, path, old);
    this.#enum(value, schema, path);
    if (isObject(value)) this.#object(value, schema, path, old);
    if (this.faults.length > before && equal(value, old)) this.faults.length = before;
  }

  #fault(path: string, report: (at: Field) => void): void {
    this.faults.push({ path, report });
  }

  #invalid(path: string, value: unknown, problem: string, reason: FieldErrorReason = 'FieldValueInvalid'): void {
    this.#fault(path, (at) => at.report(reason, value, `${path} in body ${problem}`));
  }

  #wrongType(path: string, wanted: string, found: string): void {
    this.#invalid(path, found, `must be of type ${wanted}: ${quote(found)}`, 'FieldValueTypeInvalid');
  }

  #unplaced(message: string): void {
    this.#fault('', (at) => at.invalid('', message));
  }

  #type(value: unknown, schema: Schema, path: string): void {
    const found = jsonTypeOf(value);
    if (found === schema.type || (value === null && schema.nullable)) return;
    const wanted = isIntOrString(schema) ? ['integer', 'string'] : schema.type ? [schema.type] : [];
    if (wanted.length === 0 || wanted.includes(found) || (found === 'integer' && schema.type === 'number')) return;
    // A format lets a list through, as if it were a string.
    const format = value !== null && hasFormat(schema) ? schema.format : undefined;
    if (!format) this.#wrongType(path, wanted.join(), found);
    else if (found !== 'array') this.#wrongType(path, format, { integer: 'int64', number: 'float64' }[found] ?? '');
  }

  #alternatives(value: unknown, { anyOf, oneOf, allOf, not }: Schema, path: string): void {
    if (!(anyOf ?? oneOf ?? allOf ?? not)) return;
    const attempt = (schema: Schema): ValueChecker => {
      const checker = new ValueChecker(this.#matches);
      checker.check(value, schema, path);
      return checker;
    };
    const passed = (attempts: readonly ValueChecker[]): number =>
      attempts.filter(({ faults }) => faults.length === 0).length;
    const explain = (attempts: readonly ValueChecker[]): void => {
      this.faults.push(...attempts.reduce((best, next) => (next.progress > best.progress ? next : best)).faults);
    };
    const must = (demand: string): void => this.#unplaced(`${quote(path)} must ${demand}`);

    const [any = [], one = [], all = []] = [anyOf, oneOf, allOf].map((schemas) => schemas?.map(attempt));
    if (any.length > 0 && passed(any) === 0) {
      must('validate at least one schema (anyOf)');
      explain(any);
    }
    if (one.length > 0 && passed(one) !== 1) {
      must(
        `validate one and only one schema (oneOf). Found ${passed(one) ? `${passed(one)} valid alternatives` : 'none valid'}`,
      );
      if (passed(one) === 0) explain(one);
    }
    if (passed(all) < all.length) {
      this.faults.push(...all.flatMap(({ faults }) => faults));
      must(`validate all the schemas (allOf)${passed(all) === 0 ? '. None validated' : ''}`);
    }
    if (not && passed([attempt(not)]) > 0) must('not validate the schema (not)');
  }

  #string(value: string, schema: Schema, path: string): void {
    const { minLength = 0, maxLength = Infinity, pattern, format } = schema;
    const isNearLimit = value.length > maxLength || value.length < minLength * 2;
    const length = isNearLimit ? Array.from(value).length : value.length;
    if (length > maxLength) this.#fault(path, (at) => at.tooLong(maxLength));
    else if (length < minLength) this.#invalid(path, value, `should be at least ${minLength} chars long`);
    else if (pattern && !this.#matches(pattern, value)) this.#invalid(path, value, `should match '${pattern}'`);
    if (format && hasFormat(schema) && formatTest(format)?.(value) === false) this.#wrongType(path, format, value);
  }

  #number(value: number, schema: Schema, path: string): void {
    const { minimum, maximum, multipleOf } = schema;
    if (minimum === undefined && maximum === undefined && multipleOf === undefined) return;
    // A whole number is compared in integers, so the real server cuts the fractions off the limits.
    const isWhole = jsonTypeOf(value) === 'integer';
    const [limit, show] = isWhole ? [Math.trunc, String] : [Number, formatFloat];
    const refuse = (problem: string): void => this.#invalid(path, new Verbatim(show(value)), `should be ${problem}`);
    const checkBound = (bound: number, sign: number, relation: string, exclusive = false): void => {
      if (Math.sign(value - bound) === sign || (value === bound && !exclusive)) return;
      refuse(`${relation} ${exclusive ? '' : 'or equal to '}${show(bound)}`);
    };
    const factor = limit(multipleOf ?? Number.NaN);
    if (factor <= 0)
      this.#fault(path, (at) =>
        at.invalid(factor, `factor MultipleOf declared for ${path} must be positive: ${factor}`),
      );
    else if (factor > 0 && !(isWhole ? value % factor === 0 : isMultiple(value, factor)))
      refuse(`a multiple of ${show(factor)}`);
    if (minimum !== undefined) checkBound(limit(minimum), 1, 'greater than', schema.exclusiveMinimum);
    if (maximum !== undefined) checkBound(limit(maximum), -1, 'less than', schema.exclusiveMaximum);
  }

  #count(path: string, count: number, unit: string, least = 0, most = Infinity): void {
    if (count < least) this.#invalid(path, count, `should have at least ${least} ${unit}`);
    if (count > most) this.#fault(path, (at) => at.tooMany(count, most));
  }

  #list(list: readonly unknown[], schema: Schema, path: string, old: unknown): void {
    const items = itemsOf(schema);
    const earlier = correlate(schema, old);
    if (items) for (const [index, item] of list.entries()) this.check(item, items, `${path}[${index}]`, earlier(item));
    this.#count(path, list.length, 'items', schema.minItems, schema.maxItems);
  }

  #enum(value: unknown, { enum: allowed }: Schema, path: string): void {
    if (!allowed || (value !== null && allowed.some((choice) => equal(choice, value)))) return;
    const choices = allowed.map((choice) => (typeof choice === 'string' ? choice : JSON.stringify(choice)));
    this.#fault(path, (at) => at.notSupported(value, choices));
  }

  #object(object: JsonObject, schema: Schema, path: string, old: unknown): void {
    const below = (key: string): string => (path === '' ? key : `${path}.${key}`);
    const keys = Object.keys(object).filter((key) => object[key] !== undefined);
    this.#count(path, keys.length, 'properties', schema.minProperties, schema.maxProperties);
    for (const key of keys) {
      const child = childOf(schema, key);
      if (child) this.check(object[key], child, below(key), fieldOf(old, key));
      else if (schema.additionalProperties === false) {
        this.#fault(path, (at) => at.invalid(key, `${below(key)} in body is a forbidden property`));
      }
    }
    for (const key of schema.required ?? [])
      if (own(object, key) === undefined) this.#fault(below(key), (at) => at.required());
  }
}

export function checkValue(value: unknown, old: unknown, schema: Schema, at: Field, matches: PatternTest): void {
  const checker = new ValueChecker(matches);
  checker.check(value, schema, '', old);
  for (const { path, report } of checker.faults) report(path === '' ? at : at.child(path));
}

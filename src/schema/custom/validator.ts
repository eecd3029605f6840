import type { Clock } from '../../clock/clock.ts';
import { Field, type FieldErrorReason } from '../../kube/field.ts';
import type { Pattern } from '../pattern.ts';
import { checkDuplicates, isUniqueList } from './duplicates.ts';
import type { Rules } from './rules.ts';
import { hasRules, isEmbedded, pathsTo, type Schema, someSchema } from './schema.ts';
import { checkValue } from './values.ts';
import { type Place, walk } from './walk.ts';

/** After one of these, rules could meet values that their types rule out. */
const BLOCKING: ReadonlySet<FieldErrorReason> = new Set([
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
]);

/** The checks that a schema asks for. Each takes a place whose schema is the root or any node below it. */
export class Validator {
  readonly rules: Rules | undefined;
  readonly #compilePattern: ((source: string) => Pattern | string) | undefined;
  readonly #patterns = new Map<string, Pattern | string | undefined>();
  readonly #uniqueLists: ReadonlySet<Schema>;
  readonly #resources: ReadonlySet<Schema>;

  private constructor(
    root: Schema,
    rules: Rules | undefined,
    compilePattern: ((source: string) => Pattern | string) | undefined,
  ) {
    this.rules = rules;
    this.#compilePattern = compilePattern;
    this.#uniqueLists = pathsTo(root, isUniqueList);
    this.#resources = pathsTo(root, isEmbedded);
  }

  /** Loads CEL and the regular expression engine only if the schema needs them. */
  static async load(root: Schema, clock: Clock): Promise<Validator> {
    const rules = someSchema(root, hasRules) ? await clock.load(import('./rules.ts')) : undefined;
    const engine = someSchema(root, ({ pattern }) => Boolean(pattern))
      ? await clock.load(import('../pattern.ts'))
      : undefined;
    return new Validator(root, rules && new rules.Rules(root), engine?.compilePattern);
  }

  /** The compiled form of one of the schema's patterns, or what is wrong with it. */
  pattern(source: string): Pattern | string | undefined {
    if (!this.#patterns.has(source)) this.#patterns.set(source, this.#compilePattern?.(source));
    return this.#patterns.get(source);
  }

  checkValues({ value, old, schema, at }: Place): void {
    checkValue(value, old, schema, at, (source, text) => {
      const pattern = this.pattern(source);
      return typeof pattern === 'object' && pattern.test(text);
    });
  }

  /** An object that already had duplicates somewhere may keep them, and gain more. */
  checkLists(place: Place): void {
    const { errors } = place.at;
    const before = errors.length;
    for (const list of walk({ ...place, old: undefined }, this.#uniqueLists)) checkDuplicates(list);
    if (errors.length === before || place.old === undefined) return;
    const earlier = Field.root();
    this.checkLists({ ...place, value: place.old, old: undefined, at: earlier });
    if (earlier.errors.length > 0) errors.length = before;
  }

  embeddedResources(place: Place): Place[] {
    return [...walk({ ...place, old: undefined }, this.#resources)].filter(({ schema }) => isEmbedded(schema));
  }

  checkRules(place: Place, warn: (message: string) => void): void {
    if (!this.rules) return;
    if (!place.at.errors.some(({ reason }) => BLOCKING.has(reason))) return this.rules.check(place, warn);
    const advice = 'correct the existing errors to complete validation';
    place.at.root.invalid(null, `some validation rules were not checked because the object was invalid; ${advice}`);
  }
}

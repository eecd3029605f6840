// `x-kubernetes-validations`. This module brings in CEL, so load it lazily.

import type { Field } from '../../kube/field.ts';
import { equal } from '../../kube/json.ts';
import type { ValidationRule } from '../../kube/types.ts';
import { fromJson, optional, optionalOf, type Outcome, type Program, tryCompile } from '../cel/index.ts';
import { resolveFieldPath } from './field-path.ts';
import { MAX_REQUEST_BYTES, type RuleType, ruleTypeOf } from './rule-types.ts';
import { asResource, hasRules, keepsUnknown, pathsTo, type Schema } from './schema.ts';
import { type Place, walk } from './walk.ts';

/** What all the rules of one object may cost together. */
const OBJECT_BUDGET = 10_000_000;
const MAX_MESSAGE_BYTES = 5 * 1024;

export interface CompiledRule {
  readonly rule: ValidationRule;
  /** Each is the reason if it does not compile. */
  readonly test: Program | string;
  readonly message: Program | string | undefined;
}

export interface CompiledRules {
  readonly self: RuleType;
  readonly rules: readonly CompiledRule[];
  /** How many values of the schema fit in one request. */
  readonly mostValues: number;
}

function compileRule(rule: ValidationRule, self: RuleType): CompiledRule {
  const variables = { self, oldSelf: rule.optionalOldSelf ? optionalOf(self) : self };
  const compile = (source: string, type: string, failed: string, mistyped: string): Program | string => {
    const program = tryCompile(source, { variables });
    return typeof program === 'string' ? `${failed}: ${program}` : program.type.name === type ? program : mistyped;
  };
  const { messageExpression } = rule;
  return {
    rule,
    test: compile(rule.rule, 'bool', 'compilation failed', 'cel expression must evaluate to a bool'),
    message:
      messageExpression &&
      compile(
        messageExpression,
        'string',
        'messageExpression compilation failed',
        'messageExpression must evaluate to a string',
      ),
  };
}

/** The rules of one node of a schema, or why it can have none. */
function compileRules(schema: Schema): CompiledRules | string {
  const self = ruleTypeOf(schema);
  if (!self) {
    return `rule declared on schema that does not support validation rules type: '${schema.type ?? ''}' x-kubernetes-preserve-unknown-fields: '${keepsUnknown(schema)}'`;
  }
  const rules = (schema['x-kubernetes-validations'] ?? []).map((rule) => compileRule(rule, self));
  return { self, rules, mostValues: Math.floor(MAX_REQUEST_BYTES / (self.minBytes + 1)) };
}

/** Inside a list whose items have no identity, it is the nearest part that has one that counts. */
function isUnchanged({ value, old, parent }: Place): boolean {
  return old === undefined && parent ? isUnchanged(parent) : equal(value, old);
}

function reportFailure({ reason, fieldPath }: ValidationRule, message: string, { schema }: Place, base: Field): void {
  const path = resolveFieldPath(fieldPath ?? '', schema);
  const steps = typeof path === 'string' ? [] : path.steps;
  // The real server adds the whole path as one name, so a leading subscript comes after a dot.
  const at = steps.reduce(
    (above, { key, inMap }, i) => (inMap && i > 0 ? above.index(key) : above.child(inMap ? `[${key}]` : key)),
    base,
  );
  if (reason === 'FieldValueForbidden') at.forbidden(message);
  else if (reason === 'FieldValueRequired') at.required(message);
  else if (reason === 'FieldValueDuplicate') at.duplicate(schema.type ?? '');
  else at.invalid(schema.type ?? '', message);
}

const isOverLimit = ({ error }: Outcome): boolean => error?.startsWith('operation cancelled') === true;

function describeError(outcome: Outcome, rule: string): string {
  const { error = '' } = outcome;
  if (isOverLimit(outcome))
    return `'${error}': no further validation rules will be run due to call cost exceeds limit for rule: ${rule}`;
  if (!error.startsWith('no such overload')) return `${error} evaluating rule: ${rule}`;
  return `'${error}': call arguments did not match a supported operator, function or macro signature for rule: ${rule}`;
}

function usableMessage(value: unknown): string | undefined {
  const text = typeof value === 'string' ? value.trim() : '';
  return text === '' || text.includes('\n') || Buffer.byteLength(text) > MAX_MESSAGE_BYTES ? undefined : text;
}

/** Gives what the rule cost: infinite if no more rules may run. */
function applyRule(
  { rule, test, message }: CompiledRule,
  self: RuleType,
  place: Place,
  warn?: (text: string) => void,
): number {
  const { value, schema, at } = place;
  if (typeof test === 'string') {
    at.invalid(schema.type ?? '', `rule compile error: ${test}`);
    return 0;
  }
  const old = place.old ?? undefined;
  const isTransition = test.uses('oldSelf');
  if (isTransition && old === undefined && !rule.optionalOldSelf) return 0;
  const bindings = {
    self: value,
    get oldSelf(): unknown {
      return rule.optionalOldSelf ? optional(old === undefined ? old : fromJson(old, self)) : old;
    },
  };
  const outcome = test.evaluate(bindings);
  if (outcome.value === true) return outcome.cost;
  if (outcome.error !== undefined) {
    at.invalid(schema.type ?? '', describeError(outcome, (rule.message || rule.rule).trim()));
    return isOverLimit(outcome) ? Infinity : outcome.cost;
  }

  const explained = typeof message === 'object' ? message.evaluate(bindings) : undefined;
  const text = usableMessage(explained?.value) ?? (rule.message?.trim() || `failed rule: ${rule.rule.trim()}`);
  reportFailure(rule, text, place, at);
  const spared = warn && !isTransition && isUnchanged(place) ? at.errors.pop() : undefined;
  if (spared) warn?.(`${spared.field}: ${spared.message}`);
  return outcome.cost + (explained?.cost ?? 0);
}

/** All the rules in a schema. Each node's are compiled when a value first reaches it. */
export class Rules {
  readonly #root: Schema;
  readonly #wanted: ReadonlySet<Schema>;
  readonly #compiled = new Map<Schema, CompiledRules | string>();

  constructor(root: Schema) {
    this.#root = root;
    this.#wanted = pathsTo(root, hasRules);
  }

  at(schema: Schema): CompiledRules | string {
    const compiled = this.#compiled.get(schema) ?? compileRules(schema === this.#root ? asResource(schema) : schema);
    this.#compiled.set(schema, compiled);
    return compiled;
  }

  /** With `warn`, a value that is as it was may break a rule, and gets a warning instead. */
  check(start: Place, warn?: (message: string) => void): void {
    let budget = OBJECT_BUDGET;
    for (const place of walk(start, this.#wanted)) {
      const compiled = hasRules(place.schema) ? this.at(place.schema) : undefined;
      if (typeof compiled !== 'object') continue;
      for (const rule of compiled.rules) {
        budget -= applyRule(rule, compiled.self, place, warn);
        if (budget >= 0) continue;
        const exhausted =
          'validation failed due to running out of cost budget, no further validation rules will be run';
        if (Number.isFinite(budget)) place.at.invalid(place.schema.type ?? '', exhausted);
        return;
      }
    }
  }
}

// What a definition's CEL rules must satisfy: their own fields, compilation, and the cost limits.
import type { Field } from '../../../kube/field.ts';
import type { ValidationRule } from '../../../kube/types.ts';
import { resolveFieldPath } from '../../../schema/custom/field-path.ts';
import type { CompiledRules } from '../../../schema/custom/rules.ts';
import type { Schema } from '../../../schema/custom/schema.ts';
import { checkOneOf } from '../../validation/meta.ts';

const RULE_LIMIT = 10_000_000;
const SCHEMA_LIMIT = 100_000_000;
const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];

const hasLineBreak = (text: string): boolean => /[\n\r]/.test(text);

export function checkRuleFields(rule: ValidationRule, schema: Schema, at: Field): void {
  const { message = '', messageExpression = '', fieldPath = '' } = rule;
  if (rule.rule.trim() === '') at.child('rule').required('rule is not specified');
  else if (message && !message.trim()) at.child('message').invalid(message, 'must be non-empty if specified');
  else if (hasLineBreak(message.trim())) at.child('message').invalid(message, 'must not contain line breaks');
  else if (hasLineBreak(rule.rule.trim()) && !message)
    at.child('message').required('message must be specified if rule contains line breaks');
  if (messageExpression && !messageExpression.trim()) {
    at.child('messageExpression').required('messageExpression must be non-empty if specified');
  }
  checkOneOf(rule.reason, REASONS, at.child('reason'));
  if (fieldPath && !fieldPath.trim()) at.child('fieldPath').invalid(fieldPath, 'must be non-empty if specified');
  if (hasLineBreak(fieldPath)) at.child('fieldPath').invalid(fieldPath, 'must not contain line breaks');
  if (typeof resolveFieldPath(fieldPath, schema) === 'string')
    at.child('fieldPath').invalid(fieldPath, 'must be a valid path');
}

export interface Expense {
  readonly at: Field;
  readonly cost: number;
}

/** Where in the schema a node's rules are. */
export interface RulePosition {
  /** How many values the node can have in one object; infinite if a list or map above it has no bound. */
  readonly cardinality: number;
  /** The outermost list above it whose items have no identity, and so no earlier version. */
  readonly uncorrelated?: string;
}

function overBudget(subject: string, cost: number, limit: number): string {
  const ratio = cost / limit;
  const factor = ratio > 100 ? 'more than 100' : ratio.toFixed(ratio < 1.5 ? 6 : 1);
  const advice =
    'try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared';
  return `${subject} exceeds budget by factor of ${factor}x (${advice})`;
}

/** The real message prints the server's internal form of the rule. */
function shown({
  rule,
  message = '',
  messageExpression = '',
  reason,
  fieldPath = '',
  optionalOldSelf,
}: ValidationRule): object {
  return {
    Rule: rule,
    Message: message,
    MessageExpression: messageExpression,
    Reason: reason ?? null,
    FieldPath: fieldPath,
    OptionalOldSelf: optionalOldSelf ?? null,
  };
}

/** `at` is the list of rules. Gives what each expression may cost. */
export function checkCompiled(
  { rules, mostValues }: CompiledRules,
  { cardinality, uncorrelated }: RulePosition,
  at: Field,
): Expense[] {
  const expenses: Expense[] = [];
  const spend = (place: Field, subject: string, cost: number): void => {
    if (cost > RULE_LIMIT) place.forbidden(overBudget(`estimated ${subject} cost`, cost, RULE_LIMIT));
    expenses.push({ at: place, cost });
  };
  for (const [index, { rule, test, message }] of rules.entries()) {
    const [testAt, messageAt] = [at.index(index).child('rule'), at.index(index).child('messageExpression')];
    if (typeof test === 'string') testAt.invalid(shown(rule), test);
    else {
      spend(testAt, 'rule', test.estimateCost() * (Number.isFinite(cardinality) ? cardinality : mostValues));
      if (typeof message === 'string') messageAt.invalid(shown(rule), message);
      else if (message) spend(messageAt, 'messageExpression', message.estimateCost());
    }
    const isTransition = typeof test !== 'string' && test.uses('oldSelf');
    if (isTransition && uncorrelated !== undefined) {
      testAt.invalid(
        rule.rule,
        `oldSelf cannot be used on the uncorrelatable portion of the schema within ${uncorrelated}`,
      );
    } else if (!isTransition && rule.optionalOldSelf !== undefined) {
      at.index(index)
        .child('optionalOldSelf')
        .invalid(rule.optionalOldSelf, 'may not be set if oldSelf is not used in rule');
    }
  }
  return expenses;
}

export function checkTotalCost(expenses: readonly Expense[], at: Field): void {
  const total = expenses.reduce((sum, { cost }) => sum + cost, 0);
  if (!(total > SCHEMA_LIMIT)) return;
  const dearest = expenses.filter(({ cost }) => cost >= SCHEMA_LIMIT / 100).sort((a, b) => b.cost - a.cost);
  for (const expense of dearest.slice(0, 4)) {
    expense.at.forbidden('contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema');
  }
  at.forbidden(
    overBudget('x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema', total, SCHEMA_LIMIT),
  );
}

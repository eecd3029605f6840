// Label selectors, in their text form (`app=web,tier in (a,b)`) and their object form.
import { describeFieldErrors, Field } from './field.ts';
import { compareText, own } from './json.ts';
import { labelValueProblems, qualifiedNameProblems } from './names.ts';

export type Labels = Readonly<Record<string, string>>;

/** The operators of `matchExpressions`, and the three that only the text form and `matchLabels` produce. */
export type Operator = 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt' | '=' | '==' | '!=';

export interface Requirement {
  readonly key: string;
  readonly operator: Operator;
  readonly values: readonly string[];
}

/** All of its requirements must hold, so the empty selector matches everything. Sorted by key. */
export type Selector = readonly Requirement[];

interface Expression {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[] | null;
}

export interface SelectorFields {
  readonly matchLabels?: Labels | null;
  readonly matchExpressions?: readonly Expression[] | null;
}

const byKey = (a: Requirement, b: Requirement): number => compareText(a.key, b.key);
const isInteger = (text: string | undefined): text is string => /^[-+]?\d{1,19}$/.test(text ?? '');

export function selectorOfLabels(labels: Labels | null | undefined): Selector {
  const requirements: Requirement[] = [];
  for (const key in labels) requirements.push({ key, operator: '=', values: [labels[key] as string] });
  return requirements.length > 1 ? requirements.sort(byKey) : requirements;
}

/** Undefined for an absent selector, which matches nothing. So does a requirement with an unknown operator. */
export function selectorOf(selector: SelectorFields): Selector;
export function selectorOf(selector: SelectorFields | null | undefined): Selector | undefined;
export function selectorOf(selector: SelectorFields | null | undefined): Selector | undefined {
  if (!selector) return undefined;
  if (!selector.matchExpressions) return selectorOfLabels(selector.matchLabels);
  const expressions = selector.matchExpressions.map(
    ({ key, operator, values }): Requirement => ({ key, operator: operator as Operator, values: values ?? [] }),
  );
  return [...selectorOfLabels(selector.matchLabels), ...expressions].sort(byKey);
}

function holds({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case '=':
    case '==':
    case 'In':
      return value !== undefined && values.includes(value);
    case '!=':
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const [bound] = values;
      if (values.length !== 1 || !isInteger(value) || !isInteger(bound)) return false;
      return operator === 'Gt' ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
    }
    default:
      return false;
  }
}

export function matches(selector: Selector | undefined, labels: Labels | null | undefined): boolean {
  if (selector === undefined) return false;
  for (const requirement of selector) {
    if (!holds(requirement, labels ? own(labels, requirement.key) : undefined)) return false;
  }
  return true;
}

function formatRequirement({ key, operator, values }: Requirement): string {
  const list = values.toSorted().join(',');
  switch (operator) {
    case 'Exists':
      return key;
    case 'DoesNotExist':
      return `!${key}`;
    case 'In':
    case 'NotIn':
      return `${key} ${operator.toLowerCase()} (${list})`;
    case 'Gt':
      return `${key}>${list}`;
    case 'Lt':
      return `${key}<${list}`;
    default:
      return `${key}${operator}${list}`;
  }
}

export function formatSelector(selector: Selector | undefined): string {
  return selector?.map(formatRequirement).join(',') ?? '';
}

const OPERATORS: ReadonlyMap<string, Operator> = new Map([
  ['in', 'In'],
  ['notin', 'NotIn'],
  ['=', '='],
  ['==', '=='],
  ['!=', '!='],
  ['>', 'Gt'],
  ['<', 'Lt'],
]);

const END = '';
const isWord = (token: string): boolean => /^[^=!(),<>]/.test(token);

class Tokens {
  readonly #tokens: readonly string[];
  #position = 0;

  constructor(text: string) {
    this.#tokens = text.match(/[=!]=|[=!(),<>]|[^=!(),<> \t\r\n]+/g) ?? [];
  }

  peek(): string {
    return this.#tokens[this.#position] ?? END;
  }

  take(): string {
    return this.#tokens[this.#position++] ?? END;
  }

  get atRequirementEnd(): boolean {
    return this.peek() === END || this.peek() === ',';
  }
}

function unexpected(token: string, expected: string): never {
  throw new Error(`found '${token}', expected: ${expected}`);
}

/** A value may be left out anywhere in the list, and then stands for the empty string. */
function parseValueList(tokens: Tokens): readonly string[] {
  const opening = tokens.take();
  if (opening !== '(') throw new Error(`found '${opening}' expected: '('`);
  const first = tokens.peek();
  if (!isWord(first) && first !== ',' && first !== ')') unexpected(first, "',', ')' or identifier");
  const values = new Set<string>();
  for (;;) {
    const value = isWord(tokens.peek()) ? tokens.take() : '';
    values.add(value);
    const next = tokens.take();
    if (next === ')') return [...values].sort();
    if (next !== ',') unexpected(next, value === '' ? "',', or identifier" : "',' or ')'");
  }
}

function parseValue(tokens: Tokens): string {
  if (tokens.atRequirementEnd) return '';
  const value = tokens.take();
  return isWord(value) ? value : unexpected(value, 'identifier');
}

function throwIfInvalid(check: (at: Field) => void): void {
  const root = Field.root();
  check(root);
  if (root.errors.length > 0) throw new Error(describeFieldErrors(root.errors));
}

function parseRequirement(tokens: Tokens): Requirement {
  const negated = tokens.peek() === '!' && tokens.take() === '!';
  const key = tokens.take();
  if (!isWord(key)) unexpected(key, 'identifier');
  const keyProblems = qualifiedNameProblems(key).join('; ');
  if (keyProblems !== '') throwIfInvalid((at) => at.child('<nil>').invalid(key, keyProblems));
  if (negated || tokens.atRequirementEnd) return { key, operator: negated ? 'DoesNotExist' : 'Exists', values: [] };

  const symbol = tokens.take();
  const operator = OPERATORS.get(symbol) ?? unexpected(symbol, 'in, notin, =, ==, !=, gt, lt');
  const values = operator === 'In' || operator === 'NotIn' ? parseValueList(tokens) : [parseValue(tokens)];
  throwIfInvalid((root) => {
    for (const [i, value] of values.entries()) {
      const at = root.child('values').index(i);
      if ((operator === 'Gt' || operator === 'Lt') && !isInteger(value)) {
        at.invalid(value, "for 'Gt', 'Lt' operators, the value must be an integer");
      }
      const problems = labelValueProblems(value);
      if (problems.length > 0) at.index(key).invalid(value, problems.join('; '));
    }
  });
  return { key, operator, values };
}

/** Throws an `Error` with the real server's message if the text is malformed. */
export function parseLabelSelector(text: string): Selector {
  const tokens = new Tokens(text);
  const startsRequirement = (): boolean => tokens.peek() === '!' || isWord(tokens.peek());
  if (tokens.peek() === END) return [];
  if (!startsRequirement()) unexpected(tokens.peek(), "!, identifier, or 'end of string'");
  const requirements: Requirement[] = [];
  for (;;) {
    try {
      requirements.push(parseRequirement(tokens));
    } catch (error) {
      throw new Error(`unable to parse requirement: ${(error as Error).message}`, { cause: error });
    }
    const separator = tokens.take();
    if (separator === END) return requirements.sort(byKey);
    if (separator !== ',') unexpected(separator, "',' or 'end of string'");
    if (!startsRequirement()) unexpected(tokens.peek(), "identifier after ','");
  }
}

/** A selector as Go prints its struct, which some messages and columns hold. */
export function formatAsGoStruct({ matchLabels, matchExpressions }: SelectorFields = {}): string {
  const labels = Object.entries(matchLabels ?? {})
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, value]) => `${key}: ${value},`);
  const expressions = (matchExpressions ?? []).map(
    ({ key, operator, values }) =>
      `LabelSelectorRequirement{Key:${key},Operator:${operator},Values:[${(values ?? []).join(' ')}],},`,
  );
  return `&LabelSelector{MatchLabels:map[string]string{${labels.join('')}},MatchExpressions:[]LabelSelectorRequirement{${expressions.join('')}},}`;
}

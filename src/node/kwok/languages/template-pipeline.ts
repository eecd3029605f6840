// What stands inside one action of a Go template: `$a := .b.c | f "d" (g 1)`.
import { isObject, own } from '../../../kube/json.ts';
import { type Budget, fail, refuse, type Tokens, unexpected, unquote } from './runtime.ts';
import { FUNCTIONS, isTrue, type TemplateFunction } from './template-functions.ts';

/** The functions whose answers depend on the cluster. */
export const HOST_FUNCTIONS = [
  'Now',
  'StartTime',
  'Version',
  'NodeIP',
  'NodeName',
  'NodePort',
  'PodIP',
  'NodeIPWith',
  'NodeIPsWith',
  'PodIPWith',
  'PodIPsWith',
  'randInt',
] as const;

export type TemplateHost = Readonly<Record<(typeof HOST_FUNCTIONS)[number], TemplateFunction>>;

export interface Frame {
  readonly host: TemplateHost;
  readonly budget: Budget;
  /** The variables' values, by slot. */
  readonly slots: unknown[];
}

type Expression = (dot: unknown, frame: Frame) => unknown;

/** Gives each declaration a slot of its own while parsing, so that rendering needs no scopes. `$` has the first. */
export class Variables {
  #visible = new Map([['$', 0]]);
  #count = 1;

  declare(name: string): number {
    this.#visible.set(name, this.#count);
    return this.#count++;
  }

  slotOf(name: string): number {
    return this.#visible.get(name) ?? refuse(`the variable ${name} is not defined`);
  }

  scoped<T>(parse: () => T): T {
    const outer = new Map(this.#visible);
    const result = parse();
    this.#visible = outer;
    return result;
  }
}

export interface Pipeline {
  /** The slots of the variables that it declares or assigns. */
  readonly targets: readonly number[];
  readonly value: Expression;
}

const LITERALS = { true: true, false: false, nil: null };
const ENDS = ['', '|', ')'];

const isFunctionName = (token: string): boolean => /^[a-z_]/i.test(token) && !Object.hasOwn(LITERALS, token);

function fieldsOf(target: Expression, chain: string): Expression {
  const names = chain.split('.').filter((name) => name !== '');
  const step = (value: unknown, name: string): unknown =>
    value == null ? undefined : isObject(value) ? own(value, name) : fail(`cannot evaluate field ${name}`);
  return (dot, frame) => {
    frame.budget.spend(names.length + 1);
    return names.reduce(step, target(dot, frame));
  };
}

function call(name: string, operands: readonly Expression[]): Expression {
  if (name === 'and' || name === 'or') {
    return (dot, frame) => {
      let value: unknown;
      frame.budget.spend(operands.length);
      for (const operand of operands) if (isTrue((value = operand(dot, frame))) === (name === 'or')) break;
      return value;
    };
  }
  const ofHost = HOST_FUNCTIONS.find((each) => each === name);
  const known = own(FUNCTIONS, name);
  if (!ofHost && !known) refuse(`the template function "${name}" is not supported`);
  return (dot, frame) => {
    const { host, budget } = frame;
    const values = budget.weigh(operands.map((operand) => operand(dot, frame)));
    return budget.weigh((ofHost ? host[ofHost] : known)?.(values, budget));
  };
}

function operand(tokens: Tokens, variables: Variables): Expression {
  const token = tokens.next();
  if (token === '(') {
    const inner = tokens.nested(() => commands(tokens, variables));
    const end = tokens.next();
    return end.startsWith(')') ? fieldsOf(inner, end.slice(1)) : unexpected(end);
  }
  if (token.startsWith('.')) return fieldsOf((dot) => dot, token);
  if (token.startsWith('$')) {
    const [name = ''] = token.split('.', 1);
    const slot = variables.slotOf(name);
    return fieldsOf((_, { slots }) => slots[slot], token.slice(name.length));
  }
  if (isFunctionName(token)) return call(token, []);
  const value = literalOf(token);
  return () => value;
}

function literalOf(token: string): unknown {
  if (token.startsWith('"')) return unquote(token);
  if (/^`.*`$/s.test(token)) return token.slice(1, -1);
  if (/^-?\d/.test(token)) return Number(token);
  return Object.hasOwn(LITERALS, token) ? own(LITERALS, token) : unexpected(token);
}

function commands(tokens: Tokens, variables: Variables): Expression {
  let piped: Expression | undefined;
  do {
    if (piped === undefined && !isFunctionName(tokens.peek())) piped = operand(tokens, variables);
    else {
      const name = tokens.next();
      if (!isFunctionName(name)) unexpected(name);
      const operands: Expression[] = [];
      while (!ENDS.includes(tokens.peek().charAt(0))) operands.push(operand(tokens, variables));
      piped = call(name, piped ? [...operands, piped] : operands);
    }
  } while (tokens.accept('|'));
  return piped;
}

/** Takes the rest of the action. */
export function parsePipeline(tokens: Tokens, variables: Variables): Pipeline {
  const names: string[] = [];
  while (/^\$\w+$/.test(tokens.peek()) && [',', ':=', '='].includes(tokens.peek(1))) {
    names.push(tokens.next());
    if (!tokens.accept(',')) break;
  }
  const declares = names.length > 0 && tokens.accept(':=');
  if (names.length > 0 && !declares) tokens.expect('=');
  const value = commands(tokens, variables);
  tokens.expect('');
  return { value, targets: names.map((name) => (declares ? variables.declare(name) : variables.slotOf(name))) };
}

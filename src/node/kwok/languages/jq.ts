// The part of jq that selects and reads. A program is compiled straight into functions.
import { own } from '../../../kube/json.ts';
import { asText, FUNCTIONS } from './jq-functions.ts';
import {
  branch,
  collect,
  combining,
  computing,
  type Filter,
  identity,
  index,
  isTrue,
  iterate,
  OPERATORS,
  pipe,
  slice,
} from './jq-values.ts';
import { Budget, ExhaustedError, numberOf, RunError, refuse, Tokens, textOf, unexpected, unquote } from './runtime.ts';

export interface Query {
  /** Whether its numbers may be its own, and not just read from the input. */
  readonly counts: boolean;
  /** Nulls are dropped, and an error gives no output. */
  run(input: unknown, now: number): unknown[];
}

const TOKEN = /#.*|"(?:[^"\\]|\\.)*"?|\d+(?:\.\d+)?(?:e[+-]?\d+)?|[.$@]?[a-z_]\w*|\.\.|\/\/=?|[=!<>|+*/%-]=|\S/gi;
const UNSUPPORTED = /^(def|reduce|foreach|label|import|include|\.\.|@\w+|(\/\/|[|+*/%-])?=)$/;
const LITERALS = { null: null, true: true, false: false };
/** From the loosest to the tightest. */
const PRECEDENCE = [[','], ['//'], ['or'], ['and'], ['==', '!=', '<', '<=', '>', '>='], ['+', '-'], ['*', '/', '%']];
const AFTER_COMMA = 1;

const constant =
  (value: unknown): Filter =>
  () => [value];
const truthOf = (filter: Filter): Filter => branch(filter, constant(true), constant(false));
const indexed = (target: Filter, key: Filter): Filter => combining([target, key], ([value, at]) => index(value, at));
const isString = (token: string): boolean => token.startsWith('"');

function guarded(body: Filter, handler?: Filter): Filter {
  return function* (input, scope) {
    try {
      yield* body(input, scope);
    } catch (error) {
      if (!(error instanceof RunError) || error instanceof ExhaustedError) throw error;
      // An error is far dearer than any other step.
      scope.budget.spend(100);
      if (handler) yield* handler(error.message, scope);
    }
  };
}

function binary(operator: string, left: Filter, right: Filter): Filter {
  const apply = own(OPERATORS, operator);
  if (apply) return computing([left, right], ([a, b]) => apply(a, b));
  if (operator === 'or') return branch(left, constant(true), truthOf(right));
  if (operator === 'and') return branch(left, truthOf(right), constant(false));
  if (operator === '//') {
    return (input, scope) => {
      const found = [...guarded(left)(input, scope)].filter(isTrue);
      return found.length > 0 ? found : right(input, scope);
    };
  }
  return function* (input, scope) {
    scope.budget.spend();
    yield* left(input, scope);
    yield* right(input, scope);
  };
}

class Parser {
  readonly #tokens: Tokens;
  readonly #variables: string[];

  constructor(tokens: Tokens, variables: readonly string[] = []) {
    this.#tokens = tokens;
    this.#variables = [...variables];
  }

  /** A pipeline, and the token that must end it. */
  until(end: string): Filter {
    const filter = this.#pipeline();
    this.#tokens.expect(end);
    return filter;
  }

  #pipeline(): Filter {
    return this.#tokens.nested(() => {
      const first = this.#operation(0);
      return this.#tokens.accept('|') ? pipe(first, this.#pipeline()) : first;
    });
  }

  #operation(level: number): Filter {
    const operators = PRECEDENCE[level];
    if (operators === undefined) return this.#operand();
    let filter = this.#operation(level + 1);
    while (operators.includes(this.#tokens.peek())) {
      filter = binary(this.#tokens.next(), filter, this.#operation(level + 1));
    }
    return filter;
  }

  #operand(): Filter {
    const tokens = this.#tokens;
    const source = this.#path();
    if (!tokens.accept('as')) return source;
    const name = tokens.next();
    if (!/^\$\w/.test(name)) refuse('jq patterns after "as" are not supported');
    tokens.expect('|');
    this.#variables.push(name);
    const body = this.#pipeline();
    this.#variables.pop();
    return function* (input, scope) {
      for (const value of source(input, scope)) {
        scope.budget.spend(scope.variables.size + 1);
        yield* body(input, { ...scope, variables: new Map(scope.variables).set(name, value) });
      }
    };
  }

  #path(): Filter {
    const tokens = this.#tokens;
    let filter = /^\.\w/.test(tokens.peek()) ? identity : tokens.nested(() => this.#term());
    for (;;) {
      const token = tokens.peek();
      if (/^\.\w/.test(token)) filter = this.#step(filter, indexed(identity, constant(tokens.next().slice(1))));
      else if (tokens.accept('?')) filter = guarded(filter);
      else if (tokens.accept('[')) filter = this.#brackets(filter);
      else if (!tokens.accept('.')) return filter;
      else if (isString(tokens.peek())) filter = indexed(filter, this.#string(tokens.next()));
      else if (tokens.peek() !== '[') unexpected(tokens.peek());
    }
  }

  /** A `?` excuses only the step before it, so the other items still give their outputs. */
  #step(target: Filter, step: Filter): Filter {
    return pipe(target, this.#tokens.accept('?') ? guarded(step) : step);
  }

  #brackets(target: Filter): Filter {
    const tokens = this.#tokens;
    if (tokens.accept(']')) return this.#step(target, iterate);
    const from = tokens.peek() === ':' ? constant(null) : this.#pipeline();
    if (tokens.accept(']')) return indexed(target, from);
    tokens.expect(':');
    const to = tokens.accept(']') ? constant(null) : this.until(']');
    return computing([target, from, to], ([value, start, end]) => slice(value, start, end));
  }

  #term(): Filter {
    const tokens = this.#tokens;
    const token = tokens.next();
    if (token === '.') return isString(tokens.peek()) ? indexed(identity, this.#string(tokens.next())) : identity;
    if (token === '(') return this.until(')');
    if (token === '[') return tokens.accept(']') ? constant([]) : collect(this.until(']'));
    if (token === '{') return this.#object();
    if (token === '-') return combining([this.#path()], ([value]) => -numberOf(value));
    if (token === 'if') return this.#conditional();
    if (token === 'try') return guarded(this.#path(), tokens.accept('catch') ? this.#path() : undefined);
    if (isString(token)) return this.#string(token);
    if (/^\d/.test(token)) return constant(Number(token));
    if (Object.hasOwn(LITERALS, token)) return constant(own(LITERALS, token));
    if (this.#variables.includes(token)) return (_, { variables }) => [variables.get(token)];
    if (token.startsWith('$')) refuse(`the jq variable ${token} is not defined`);
    return /^\w/.test(token) ? this.#call(token) : unexpected(token);
  }

  #call(name: string): Filter {
    const filters: Filter[] = [];
    if (this.#tokens.accept('(')) {
      do filters.push(this.#pipeline());
      while (this.#tokens.accept(';'));
      this.#tokens.expect(')');
    }
    const id = `${name}/${filters.length}`;
    return own(FUNCTIONS, id)?.(...filters) ?? refuse(`the jq function ${id} is not supported`);
  }

  #conditional(): Filter {
    const tokens = this.#tokens;
    const [condition, whenTrue] = [this.until('then'), this.#pipeline()];
    if (tokens.accept('elif')) return tokens.nested(() => branch(condition, whenTrue, this.#conditional()));
    if (tokens.accept('else')) return branch(condition, whenTrue, this.until('end'));
    tokens.expect('end');
    return branch(condition, whenTrue, identity);
  }

  #object(): Filter {
    const tokens = this.#tokens;
    const pairs: Filter[] = [];
    while (!tokens.accept('}')) {
      if (pairs.length > 0) tokens.expect(',');
      const key = /^[a-z_]/i.test(tokens.peek()) ? constant(tokens.next()) : tokens.nested(() => this.#term());
      const value = tokens.accept(':') ? this.#operation(AFTER_COMMA) : indexed(identity, key);
      pairs.push(combining([key, value], ([name, item]) => [textOf(name), item]));
    }
    return computing(pairs, (entries) => Object.fromEntries(entries as [string, unknown][]));
  }

  /** What is inside `\(…)` may hold parentheses one deep, and no string. */
  #string(token: string): Filter {
    const parts = token.split(/(?<!\\)\\\(((?:[^()]|\([^()]*\))*)\)/);
    if (parts.length === 1) return constant(unquote(token));
    if (parts.length > 100 || !token.endsWith('"')) refuse('jq strings inside "\\(…)" are not supported');
    const filters = parts.map((part, at) => {
      if (at % 2 === 1) return new Parser(tokensOf(part), this.#variables).until('');
      return constant(unquote(`${at === 0 ? '' : '"'}${part}${at === parts.length - 1 ? '' : '"'}`));
    });
    return computing(filters, (values) => values.map(asText).join(''));
  }
}

function tokensOf(source: string): Tokens {
  const tokens = source.match(TOKEN)?.filter((token) => !token.startsWith('#')) ?? [];
  const unsupported = tokens.find((token) => UNSUPPORTED.test(token));
  if (unsupported !== undefined) refuse(`the jq form "${unsupported}" is not supported`);
  return new Tokens(tokens);
}

const NO_VARIABLES = new Map<string, unknown>();

/** Throws a `FormError`. */
export function compileQuery(source: string): Query {
  const filter = new Parser(tokensOf(source)).until('');
  return {
    counts: source.match(TOKEN)?.some((token) => token === 'length' || token === 'tonumber') === true,
    run(input, now) {
      try {
        return [...filter(input, { budget: new Budget(), now, variables: NO_VARIABLES })].filter(
          (each) => each !== null,
        );
      } catch (error) {
        if (error instanceof RunError) return [];
        throw error;
      }
    },
  };
}

import type { Call, Expr, Item } from './ast.ts';
import { CompileError } from './errors.ts';
import { type Token, tokenize, unquote } from './lexer.ts';
import { expandMacro } from './macros.ts';
import { uint, type Value } from './values.ts';

const MAX_LENGTH = 100_000;
const MAX_DEPTH = 250;

/** Loosest first. */
const BINARY_LEVELS = [
  ['<', '<=', '>', '>=', '==', '!=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];
const CONSTANTS: ReadonlyMap<string, Value> = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const RESERVED = new Set(
  'as break const continue else for function if import let loop package namespace return var void while'.split(' '),
);
const ANY_OPERAND =
  "{'[', '{', '(', '.', '-', '!', 'true', 'false', 'null', NUM_FLOAT, NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER}";

const isName = ({ kind, text }: Token): boolean => kind === 'word' && text !== 'in' && !CONSTANTS.has(text);
const startsOperand = ({ kind, text }: Token): boolean =>
  kind === 'symbol' ? '[{(.-!'.includes(text) : kind !== 'end' && text !== 'in';
const operator = (at: number, name: string, ...args: Expr[]): Call => ({ kind: 'call', at, name, args });

class Parser {
  readonly #source: string;
  readonly #tokens: readonly Token[];
  readonly #macros: { bind?: boolean };
  #position = 0;
  #depth = 0;

  constructor(source: string, macros: { bind?: boolean }) {
    this.#source = source;
    this.#tokens = tokenize(source);
    this.#macros = macros;
  }

  parse(): Expr {
    const expr = this.#expression();
    this.#expect('<EOF>');
    return expr;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? { kind: 'end', text: '<EOF>', at: this.#source.length };
  }

  #take(): Token {
    const token = this.#peek();
    this.#position++;
    return token;
  }

  #accept(text: string): Token | undefined {
    return this.#peek().text === text ? this.#take() : undefined;
  }

  readonly #refuse = (at: number, message: string): never => {
    throw new CompileError(this.#source, [{ at, message }]);
  };

  #unexpected(wanted: string, isWanted: (token: Token) => boolean): never {
    const { at, text, kind } = this.#peek();
    const fault = kind !== 'end' && isWanted(this.#peek(1)) ? 'extraneous' : 'mismatched';
    return this.#refuse(at, `Syntax error: ${fault} input '${text}' expecting ${wanted}`);
  }

  #expect(text: string): void {
    if (this.#accept(text)) return;
    const { kind, at } = this.#peek();
    if (kind === 'end' && text !== ':') this.#refuse(at, `Syntax error: missing '${text}' at '<EOF>'`);
    this.#unexpected(text === '<EOF>' ? text : `'${text}'`, (token) => token.text === text);
  }

  /** Bounds the height of the tree, which every later pass walks by recursion. */
  #descend(): void {
    if (++this.#depth > MAX_DEPTH) this.#refuse(this.#peek().at, `expression recursion limit exceeded: ${MAX_DEPTH}`);
  }

  #expression(): Expr {
    this.#descend();
    let expr = this.#logical('||');
    const question = this.#accept('?');
    if (question) {
      const whenTrue = this.#logical('||');
      this.#expect(':');
      expr = operator(question.at, '_?_:_', expr, whenTrue, this.#expression());
    }
    this.#depth--;
    return expr;
  }

  /** A chain of any length is one call, so it adds nothing to the height. */
  #logical(symbol: '||' | '&&'): Expr {
    const operand = (): Expr => (symbol === '||' ? this.#logical('&&') : this.#binary(0));
    const first = operand();
    const { at } = this.#peek();
    const args = [first];
    while (this.#accept(symbol)) args.push(operand());
    return args.length === 1 ? first : { kind: 'call', at, name: `_${symbol}_`, args };
  }

  #binary(level: number): Expr {
    const symbols = BINARY_LEVELS[level];
    if (!symbols) return this.#unary();
    const depth = this.#depth;
    let expr = this.#binary(level + 1);
    while (symbols.includes(this.#peek().text)) {
      this.#descend();
      const { at, text } = this.#take();
      expr = operator(at, text === 'in' ? '@in' : `_${text}_`, expr, this.#binary(level + 1));
    }
    this.#depth = depth;
    return expr;
  }

  #unary(): Expr {
    const { at, text } = this.#peek();
    if ((text !== '!' && text !== '-') || this.#atNegativeNumber()) return this.#member();
    let count = 0;
    while (this.#accept(text)) count++;
    const operand = this.#member();
    return count % 2 === 0 ? operand : operator(at, `${text}_`, operand);
  }

  #atNegativeNumber(): boolean {
    return this.#peek().text === '-' && ['int', 'double'].includes(this.#peek(1).kind);
  }

  #member(): Expr {
    const depth = this.#depth;
    let expr = this.#primary();
    while (this.#peek().text === '.' || this.#peek().text === '[') {
      this.#descend();
      const { at, text } = this.#take();
      const optional = this.#accept('?') !== undefined;
      if (text === '[') {
        expr = operator(at, optional ? '_[?_]' : '_[_]', expr, this.#expression());
        this.#expect(']');
        continue;
      }
      const field = this.#name();
      expr =
        !optional && this.#peek().text === '('
          ? this.#call(field, expr)
          : { kind: 'select', at, operand: expr, field, mode: optional ? 'optional' : 'value' };
    }
    this.#depth = depth;
    return expr;
  }

  #name(): string {
    const token = this.#take();
    if (isName(token)) return token.text;
    return this.#refuse(
      token.at,
      `Syntax error: no viable alternative at input '.${token.kind === 'end' ? '' : token.text}'`,
    );
  }

  #call(name: string, target?: Expr): Expr {
    const { at } = this.#take();
    const args = this.#sequence(')', () => this.#expression());
    return expandMacro({ kind: 'call', at, name, target, args }, this.#macros, this.#refuse);
  }

  #sequence<T>(closing: string, read: () => T): T[] {
    const items: T[] = [];
    if (this.#accept(closing)) return items;
    do items.push(read());
    while (this.#accept(',') && (closing === ')' || this.#peek().text !== closing));
    this.#expect(closing);
    return items;
  }

  #item(): Item {
    return { optional: this.#accept('?') !== undefined, value: this.#expression() };
  }

  #primary(): Expr {
    const token = this.#peek();
    const { at, text, kind } = token;
    if (this.#accept('(')) {
      const expr = this.#expression();
      this.#expect(')');
      return expr;
    }
    if (this.#accept('[')) return { kind: 'list', at, items: this.#sequence(']', () => this.#item()) };
    if (this.#accept('{')) {
      const entries = this.#sequence('}', () => {
        const { optional, value: key } = this.#item();
        this.#expect(':');
        return { optional, key, value: this.#expression() };
      });
      return { kind: 'map', at, entries };
    }
    if (isName(token) || this.#accept('.')) {
      const name = this.#name();
      if (RESERVED.has(name)) this.#refuse(at, `reserved identifier: ${name}`);
      return this.#peek().text === '(' ? this.#call(name) : { kind: 'identifier', at, name };
    }
    if (!startsOperand(token) || (kind === 'symbol' && !this.#atNegativeNumber())) {
      this.#unexpected(ANY_OPERAND, startsOperand);
    }
    const value = this.#literal();
    if (value !== undefined) return { kind: 'literal', at, value };
    return this.#refuse(at, `invalid ${this.#peek(-1).kind} literal${text.includes('\\') ? ' escape' : ''}`);
  }

  #literal(): Value | undefined {
    const sign = this.#accept('-') ? -1 : 1;
    const { kind, text } = this.#take();
    if (kind === 'string') return unquote(text);
    if (kind === 'word') return CONSTANTS.get(text);
    if (kind === 'double') return Number.isFinite(Number(text)) ? sign * Number(text) : undefined;
    const value = BigInt(sign) * BigInt(text.replace(/u$/i, ''));
    if (kind === 'uint') return BigInt.asUintN(64, value) === value ? uint(value) : undefined;
    return BigInt.asIntN(64, value) === value ? value : undefined;
  }
}

export function parse(source: string, macros: { bind?: boolean }): Expr {
  if (source.length > MAX_LENGTH) {
    const message = `expression code point size exceeds limit: size: ${source.length}, limit ${MAX_LENGTH}`;
    throw new CompileError('', [{ at: 0, message }]);
  }
  return new Parser(source, macros).parse();
}

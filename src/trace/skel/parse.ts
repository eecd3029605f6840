// SKEL, SimKube's language for editing traces.
import { UsageError } from '../../kube/errors.ts';
import { lineAt } from '../../schema/json.ts';
import { EVERY, type Pattern } from '../places.ts';

export interface Path {
  /** Where it starts, if not at the object. */
  readonly variable?: string;
  readonly pattern: Pattern;
}

export type Operand = Path | { readonly value: string | number | boolean };
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=';

export type Test =
  | { readonly is: 'exists'; readonly path: Path; readonly negated: boolean }
  | { readonly is: 'field'; readonly path: Path; readonly negated: boolean; readonly operand: Operand }
  | { readonly is: 'time'; readonly comparison: Comparison; readonly seconds: number; readonly relative: boolean }
  | { readonly is: 'binding'; readonly variable: string; readonly path: Path; readonly test: Test };

type Action =
  | { readonly verb: 'delete' }
  | { readonly verb: 'remove'; readonly target: Path }
  | { readonly verb: 'modify'; readonly target: Path; readonly operand: Operand };

export type Command = Action & {
  /** All of its tests must hold. */
  readonly selector: readonly Test[];
  /** The script and the line, for messages. */
  readonly origin: string;
};

const SPACE = /(?:\s|#[^\n]*)*/y;
const VARIABLE = /\$[\w-]+/y;
const FIELD = /[\w-]+|"[^"]*"/y;
const COMPARISON = /==|!=|<=|>=|<|>/y;
const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600 };

export function parseSkel(script: string, source: string): Command[] {
  return new Parser(script, source).script();
}

class Parser {
  readonly #text: string;
  readonly #source: string;
  readonly #variables = new Set<string>();
  #at = 0;

  constructor(text: string, source: string) {
    this.#text = text;
    this.#source = source;
  }

  script(): Command[] {
    const commands: Command[] = [];
    while (this.#token(/$/y) === undefined) commands.push(this.#command());
    return commands;
  }

  #command(): Command {
    const origin = this.#here();
    const verb = this.#expect(/(?:delete|remove|modify)\b/y, 'delete, remove or modify');
    this.#variables.clear();
    this.#expect(/\(/y, '"("');
    const hasSelector = verb === 'delete' || this.#startsSelector();
    const selector = hasSelector ? this.#selector() : [];
    if (hasSelector && verb !== 'delete') this.#expect(/,/y, '"&&" or ","');
    const action = this.#action(verb);
    this.#expect(/\)/y, '")"');
    this.#expect(/;/y, '";"');
    return { ...action, selector, origin };
  }

  #action(verb: string): Action {
    if (verb === 'delete') return { verb };
    const target = this.#path();
    if (verb === 'remove') return { verb, target };
    this.#expect(/=/y, '"="');
    return { verb: 'modify', target, operand: this.#operand() };
  }

  /** A selector and a target may both start with a path; only in a selector does a comparison follow it. */
  #startsSelector(): boolean {
    const start = this.#at;
    const found = this.#token(/[*!@$]|exists\s*\(/y) ?? (this.#path() && this.#token(COMPARISON));
    this.#at = start;
    return found !== undefined;
  }

  #selector(): Test[] {
    if (this.#token(/\*/y)) return [];
    const tests: Test[] = [];
    do tests.push(this.#binding() ?? this.#test());
    while (this.#token(/&&/y));
    return tests;
  }

  #binding(): Test | undefined {
    const variable = this.#token(/\$[\w-]+(?=\s*:=)/y);
    if (variable === undefined) return undefined;
    if (this.#variables.has(variable)) this.#fail(`${variable} is defined twice`);
    this.#token(/:=/y);
    const path = this.#path();
    this.#variables.add(variable);
    this.#expect(/\|/y, '"|" and a test');
    return { is: 'binding', variable, path, test: this.#test() };
  }

  #test(): Test {
    const exists = this.#token(/!?\s*exists\s*\(/y);
    if (exists) {
      const path = this.#path();
      this.#expect(/\)/y, '")"');
      return { is: 'exists', path, negated: exists.startsWith('!') };
    }
    if (this.#token(/@t\b/y)) {
      const comparison = this.#expect(COMPARISON, 'a comparison') as Comparison;
      const time = this.#expect(/\d+[smh]?\b/y, 'Unix seconds, or a time such as 10m');
      const unit = UNIT_SECONDS[time.slice(-1)];
      return { is: 'time', comparison, seconds: Number.parseInt(time, 10) * (unit ?? 1), relative: unit !== undefined };
    }
    const path = this.#path();
    const negated = this.#expect(/==|!=/y, '"==" or "!=" (only @t can be compared by size)') === '!=';
    return { is: 'field', path, negated, operand: this.#operand() };
  }

  #operand(): Operand {
    const literal = this.#token(/(?:\d+|true|false|"[^"]*")(?![\w.[-])/iy);
    if (literal === undefined) return this.#path();
    if (literal.startsWith('"')) return { value: literal.slice(1, -1) };
    return { value: /^\d/.test(literal) ? Number(literal) : literal.toLowerCase() === 'true' };
  }

  #path(): Path {
    const variable = this.#token(VARIABLE);
    if (variable !== undefined && !this.#variables.has(variable)) this.#fail(`${variable} is not defined`);
    const field = (): string => (this.#match(FIELD) ?? this.#expected('a field name')).replaceAll('"', '');
    const pattern: Pattern[number][] = variable === undefined ? [field()] : [];
    for (let step; (step = this.#match(/\.|\[(?:\*|\d+)\]/y)); ) {
      pattern.push(step === '.' ? field() : step === '[*]' ? EVERY : Number(step.slice(1, -1)));
    }
    return { variable, pattern };
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  #token(pattern: RegExp): string | undefined {
    this.#match(SPACE);
    return this.#match(pattern);
  }

  #expect(pattern: RegExp, wanted: string): string {
    return this.#token(pattern) ?? this.#expected(wanted);
  }

  #expected(wanted: string): never {
    const [found] = this.#text.slice(this.#at, this.#at + 20).split('\n');
    const end = this.#at < this.#text.length ? 'the end of the line' : 'the end of the script';
    return this.#fail(`expected ${wanted}, found ${found ? JSON.stringify(found) : end}`);
  }

  #here(): string {
    return `${this.#source}, line ${lineAt(this.#text, this.#at)}`;
  }

  #fail(problem: string): never {
    throw new UsageError(`${this.#here()}: ${problem}`);
  }
}

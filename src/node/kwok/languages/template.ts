// Go's text/template, without named templates.
import { isObject, withSortedKeys } from '../../../kube/json.ts';
import { showPlain } from '../../../schema/patch/errors.ts';
import { Budget, checkDepth, FormError, fail, refuse, Tokens, unexpected } from './runtime.ts';
import { countTo, isTrue } from './template-functions.ts';
import { type Frame, type Pipeline, parsePipeline, type TemplateHost, Variables } from './template-pipeline.ts';

/** Throws a `RunError`. */
export type Template = (data: unknown, host: TemplateHost) => string;

type Jump = 'break' | 'continue' | undefined;
type Part = (dot: unknown, frame: Frame, output: string[]) => Jump;

const TOKEN =
  /\s+-\}\}|\}\}|\s+|"(?:[^"\\\n]|\\.)*"?|`[^`]*`?|-?\d+(?:\.\d+)?|(?:\$\w*|\))(?:\.\w+)*|(?:\.\w+)+|\w+|:=|[^]/y;
const UNSUPPORTED = ['define', 'template', 'block'];

const sequence =
  (parts: readonly Part[]): Part =>
  (dot, frame, output) => {
    frame.budget.spend(parts.length + 1);
    for (const part of parts) {
      const jump = part(dot, frame, output);
      if (jump) return jump;
    }
    return undefined;
  };
const NOTHING = sequence([]);

const text =
  (content: string): Part =>
  (_, { budget }, output) =>
    void output.push(budget.weigh(content));

function evaluate({ value, targets }: Pipeline, dot: unknown, frame: Frame): unknown {
  const result = value(dot, frame);
  for (const slot of targets) frame.slots[slot] = result;
  return result;
}

function entriesOf(value: unknown, budget: Budget): (readonly [unknown, unknown])[] {
  if (isObject(value))
    return Object.entries(withSortedKeys(budget.weigh(value))).filter(([, each]) => each !== undefined);
  const items = typeof value === 'number' ? countTo(value, budget) : (value ?? []);
  if (!Array.isArray(items)) fail(`range cannot iterate over ${showPlain(value)}`);
  budget.spend(items.length);
  return [...items.entries()];
}

function loop({ value, targets }: Pipeline, body: Part, otherwise: Part): Part {
  return (dot, frame, output) => {
    const entries = entriesOf(value(dot, frame), frame.budget);
    for (const entry of entries) {
      // A lone variable takes the item, and the first of two takes its index.
      for (const [at, slot] of targets.entries()) frame.slots[slot] = entry[2 - targets.length + at];
      if (body(entry[1], frame, output) === 'break') break;
    }
    return entries.length === 0 ? otherwise(dot, frame, output) : undefined;
  };
}

class Parser {
  at = 0;
  readonly #source: string;
  readonly #variables = new Variables();
  #depth = 0;
  #loops = 0;

  constructor(source: string) {
    this.#source = source;
  }

  /** The parts up to an `else`, an `end` or the end of the source, and the tokens of the action that stopped them. */
  parts(): [Part, Tokens] {
    const parts: Part[] = [];
    for (;;) {
      parts.push(text(this.#text()));
      if (this.at >= this.#source.length) return [sequence(parts), new Tokens([])];
      if (this.#skipComment()) continue;
      const tokens = this.#tokens();
      if (['else', 'end'].includes(tokens.peek())) return [sequence(parts), tokens];
      parts.push(this.#action(tokens));
    }
  }

  /** Moves past the text, which the `-` of a neighbouring action trims. */
  #text(): string {
    const source = this.#source;
    const open = source.indexOf('{{', this.at);
    const end = open < 0 ? source.length : open;
    let content = source.slice(this.at, end);
    if (/\s-\}\}$/.test(source.slice(Math.max(this.at - 4, 0), this.at))) content = content.trimStart();
    if (/^\{\{-\s/.test(source.slice(end, end + 4))) content = content.trimEnd();
    this.at = end;
    return content;
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.#source)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  #skipComment(): boolean {
    return this.#match(/\{\{(?:-\s)?\/\*[^]*?\*\/(?:\s-)?\}\}/y) !== undefined;
  }

  #tokens(): Tokens {
    this.#match(/\{\{(?:-\s)?/y);
    const [pattern, tokens] = [new RegExp(TOKEN), new Array<string>()];
    for (;;) {
      const token = this.#match(pattern)?.trim() ?? refuse('an action is not closed');
      if (token === '}}' || token === '-}}') return new Tokens(tokens);
      if (token !== '') tokens.push(token);
    }
  }

  #action(tokens: Tokens): Part {
    const word = tokens.peek();
    if (UNSUPPORTED.includes(word)) refuse(`the template action "${word}" is not supported`);
    if (word === 'if' || word === 'with' || word === 'range') return this.#control(tokens);
    if (word === 'break' || word === 'continue') return this.#loops > 0 ? () => word : unexpected(word);
    const pipeline = parsePipeline(tokens, this.#variables);
    return (dot, frame, output) => {
      const value = evaluate(pipeline, dot, frame);
      if (pipeline.targets.length === 0) output.push(showPlain(frame.budget.weigh(value) ?? '<no value>'));
      return undefined;
    };
  }

  #control(tokens: Tokens): Part {
    const word = tokens.next();
    const loops = word === 'range' ? 1 : 0;
    checkDepth(++this.#depth);
    const [pipeline, body, otherwise] = this.#variables.scoped(() => {
      const head = parsePipeline(tokens, this.#variables);
      this.#loops += loops;
      const [parts, stop] = this.parts();
      this.#loops -= loops;
      return [head, parts, this.#alternative(stop)] as const;
    });
    this.#depth--;
    if (word === 'range') return loop(pipeline, body, otherwise);
    return (dot, frame, output) => {
      const value = evaluate(pipeline, dot, frame);
      return isTrue(value) ? body(word === 'with' ? value : dot, frame, output) : otherwise(dot, frame, output);
    };
  }

  #alternative(stop: Tokens): Part {
    const hasElse = stop.accept('else');
    if (hasElse && ['if', 'with'].includes(stop.peek())) return this.#control(stop);
    if (hasElse) stop.expect('');
    const [part, end] = hasElse ? this.parts() : [NOTHING, stop];
    end.expect('end');
    end.expect('');
    return part;
  }
}

/** Throws a `FormError` that names the line. */
export function compileTemplate(source: string): Template {
  const parser = new Parser(source);
  try {
    const [whole, stop] = parser.parts();
    stop.expect('');
    return (data, host) => {
      const output: string[] = [];
      whole(data, { host, budget: new Budget(), slots: [data] }, output);
      return output.join('');
    };
  } catch (error) {
    if (!(error instanceof FormError)) throw error;
    return refuse(`line ${source.slice(0, parser.at).split('\n').length}: ${error.message}`);
  }
}

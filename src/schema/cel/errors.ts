/** Something wrong with an expression, at an offset in its text. */
export interface Issue {
  readonly at: number;
  readonly message: string;
}

function describe(source: string, { at, message }: Issue): string {
  const lines = source.slice(0, at).split('\n');
  const column = Array.from(lines.at(-1) ?? '').length;
  const heading = `ERROR: <input>:${lines.length}:${column + 1}: ${message}`;
  if (source === '') return heading;
  const line = (source.split('\n')[lines.length - 1] ?? '').replaceAll('\t', ' ');
  return `${heading}\n | ${line}\n | ${'.'.repeat(column)}^`;
}

const MAX_ISSUES = 100;

/** An expression that does not parse or type-check. The message is laid out as the real server's is. */
export class CompileError extends Error {
  constructor(source: string, issues: readonly Issue[]) {
    const ordered = issues.slice(0, MAX_ISSUES).sort((a, b) => a.at - b.at);
    super(ordered.map((issue) => describe(source, issue)).join('\n'));
  }
}

/** A failure while evaluating, which `&&`, `||`, `all` and `exists` absorb when the result does not depend on it. */
export class EvaluationError extends Error {}

/** Nothing absorbs this one. */
export class CostLimitError extends Error {
  constructor() {
    super('operation cancelled: actual cost limit exceeded');
  }
}

export function fail(message: string): never {
  throw new EvaluationError(message);
}

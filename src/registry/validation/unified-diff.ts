// The diff that a refused update is shown with. Of the many valid diffs, clients see the one that difflib chooses.

/** Lines `a` up to `aEnd` of the old text, and `b` up to `bEnd` of the new. */
interface Span {
  readonly a: number;
  readonly aEnd: number;
  readonly b: number;
  readonly bEnd: number;
}

const CONTEXT = 3;
/** In a text of this many lines, those that make up over 1% of it cannot start a match. */
const LONG_TEXT = 200;
/** Matching takes quadratic time at worst, so longer texts are matched only at their ends. */
const MAX_MATCHED_LINES = 3000;

function positionsOf(lines: readonly string[]): Map<string, number[]> {
  const positions = new Map<string, number[]>();
  if (lines.length > MAX_MATCHED_LINES) return positions;
  for (const [i, line] of lines.entries()) positions.set(line, [...(positions.get(line) ?? []), i]);
  const limit = lines.length < LONG_TEXT ? lines.length : Math.floor(lines.length / 100) + 1;
  return new Map([...positions].filter(([, { length }]) => length <= limit));
}

/** The spans that differ: what is left after taking the longest common run, and then doing so on each side of it. */
function changesBetween(before: readonly string[], after: readonly string[]): Span[] {
  const positions = before.length > MAX_MATCHED_LINES ? new Map<string, number[]>() : positionsOf(after);
  const within = (span: Span): Span[] => {
    let { a, b } = span;
    let size = 0;
    let runs = new Map<number, number>();
    for (let i = span.a; i < span.aEnd; i++) {
      const candidates = positions.get(before[i] ?? '')?.filter((j) => j >= span.b && j < span.bEnd) ?? [];
      const previous = runs;
      runs = new Map(candidates.map((j) => [j, (previous.get(j - 1) ?? 0) + 1]));
      for (const [j, run] of runs) if (run > size) [a, b, size] = [i - run + 1, j - run + 1, run];
    }
    while (a > span.a && b > span.b && before[a - 1] === after[b - 1]) [a, b, size] = [a - 1, b - 1, size + 1];
    while (a + size < span.aEnd && b + size < span.bEnd && before[a + size] === after[b + size]) size++;
    if (size === 0) return span.a < span.aEnd || span.b < span.bEnd ? [span] : [];
    return [...within({ ...span, aEnd: a, bEnd: b }), ...within({ ...span, a: a + size, b: b + size })];
  };
  return within({ a: 0, aEnd: before.length, b: 0, bEnd: after.length });
}

const range = (start: number, end: number): string => (end - start === 1 ? `${end}` : `${start + 1},${end - start}`);

export function unifiedDiff(oldText: string, newText: string): string {
  const [before, after] = [oldText.split('\n'), newText.split('\n')];
  const marked = (mark: string, lines: readonly string[]): string => lines.map((line) => `${mark}${line}\n`).join('');
  const changes = changesBetween(before, after);
  let diff = '';
  let hunk = '';
  let start = { a: 0, b: 0 };
  for (const [i, { a, aEnd, b, bEnd }] of changes.entries()) {
    if (hunk === '') {
      const lead = Math.min(a, CONTEXT);
      start = { a: a - lead, b: b - lead };
      hunk = marked(' ', before.slice(start.a, a));
    }
    const next = changes[i + 1];
    const joins = next !== undefined && next.a - aEnd <= 2 * CONTEXT;
    const trail = before.slice(aEnd, joins ? next.a : aEnd + CONTEXT);
    hunk += marked('-', before.slice(a, aEnd)) + marked('+', after.slice(b, bEnd)) + marked(' ', trail);
    if (joins) continue;
    diff += `@@ -${range(start.a, aEnd + trail.length)} +${range(start.b, bEnd + trail.length)} @@\n${hunk}`;
    hunk = '';
  }
  return diff;
}

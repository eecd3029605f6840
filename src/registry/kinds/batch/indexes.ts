// Lists of completion indexes, written as `1,3-5,7`.
import { quote } from '../../../kube/json.ts';

export type Interval = readonly [first: number, last: number];

/** The intervals, or the real server's reason for refusing the text. */
export function readIndexes(text: string, completions: number): Interval[] | string {
  const intervals: Interval[] = [];
  let previous = -1;
  for (const fragment of text === '' ? [] : text.split(',')) {
    const ends = fragment.split('-');
    if (ends.length > 2) {
      return `the fragment ${quote(fragment)} violates the requirement that an index interval can have at most two parts separated by '-'`;
    }
    for (const end of ends) {
      if (!/^\+?\d+$/.test(end)) return `cannot convert string to integer for index: ${quote(end)}`;
      if (Number(end) >= completions) return `too large index: ${quote(end)}`;
      if (Number(end) <= previous) return `non-increasing order, previous: ${previous}, current: ${Number(end)}`;
      previous = Number(end);
    }
    intervals.push([Number(ends[0]), previous]);
  }
  return intervals;
}

export function firstCommonIndex(a: readonly Interval[], b: readonly Interval[]): number | undefined {
  let end = -1;
  for (const [first, last] of [...a, ...b].sort(([x], [y]) => x - y)) {
    if (first <= end) return first;
    end = last;
  }
  return undefined;
}

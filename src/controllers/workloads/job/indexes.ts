// Sets of completion indexes, which the API writes as `0-3,7,9`. Their cost follows their ranges, not their size.

type Range = readonly [first: number, last: number];

/** Sorted, and with a gap between any two ranges. */
export type Indexes = readonly Range[];

function merged(ranges: Range[]): Indexes {
  const result: [number, number][] = [];
  for (const [first, last] of ranges.sort(([a], [b]) => a - b)) {
    const previous = result.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}

/** Leaves out malformed parts, and indexes from `completions` on, since a Job can shrink. */
export function parseIndexes(text: string | undefined, completions: number): Indexes {
  if (!text) return [];
  const ranges = text.split(',').flatMap((part): Range[] => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    const range = [Number(first), Math.min(Number(last), completions - 1)] as const;
    return range[0] <= range[1] ? [range] : [];
  });
  return merged(ranges);
}

export function formatIndexes(indexes: Indexes): string {
  return indexes
    .map(([first, last]) => (first === last ? first : `${first}${last === first + 1 ? ',' : '-'}${last}`))
    .join(',');
}

export function withIndexes(indexes: Indexes, added: readonly number[]): Indexes {
  return added.length === 0 ? indexes : merged([...indexes, ...added.map((index): Range => [index, index])]);
}

export function union(a: Indexes, b: Indexes): Indexes {
  return merged([...a, ...b]);
}

export function countIndexes(indexes: Indexes): number {
  return indexes.reduce((count, [first, last]) => count + last - first + 1, 0);
}

export function hasIndex(indexes: Indexes, index: number): boolean {
  for (let low = 0, high = indexes.length; low < high; ) {
    const middle = (low + high) >> 1;
    const [first, last] = indexes[middle] as Range;
    if (index < first) high = middle;
    else if (index > last) low = middle + 1;
    else return true;
  }
  return false;
}

/** The lowest `count` indexes below `completions` that are not taken. */
export function firstFree(taken: Indexes, count: number, completions: number): number[] {
  const free: number[] = [];
  let index = 0;
  for (const [first, last] of [...taken, [completions, completions] as const]) {
    while (index < Math.min(first, completions) && free.length < count) free.push(index++);
    index = last + 1;
  }
  return free;
}

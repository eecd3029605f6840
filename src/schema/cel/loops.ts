import type { Loop } from './ast.ts';
import { EvaluationError, fail } from './errors.ts';
import { type Evaluate, type Frame, LIST_COST, MAP_COST } from './frame.ts';
import { BuiltMap, CelMap, isList, type Value } from './values.ts';

/** What the real macros spend on their accumulators: once, and for each item that passes the filter. */
export const LOOP_COSTS: Readonly<Record<Loop['result'], { readonly once: number; readonly each: number }>> = {
  all: { once: 1, each: 3 },
  exists: { once: 1, each: 4 },
  existsOne: { once: 2, each: 2 },
  list: { once: LIST_COST + 1, each: LIST_COST + 2 },
  map: { once: MAP_COST + 1, each: 3 },
  entries: { once: MAP_COST + 1, each: 2 },
};

export const truth = (value: Value): boolean => (typeof value === 'boolean' ? value : fail('no such overload'));

/** `decisive` as soon as any operand is, even if earlier ones failed. */
export function shortCircuit<T>(decisive: boolean, operands: readonly T[], evaluate: (operand: T) => Value): boolean {
  let failure: EvaluationError | undefined;
  for (const operand of operands) {
    try {
      if (truth(evaluate(operand)) === decisive) return decisive;
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return !decisive;
}

interface LoopParts {
  /** Where the first variable lives in the frame. */
  readonly slot: number;
  readonly range: Evaluate;
  readonly filter: Evaluate | undefined;
  readonly body: Evaluate;
}

type Row = readonly [first: Value, second: Value];

function rowsOf(range: Value, paired: boolean): Row[] {
  if (isList(range)) return range.map((item, index) => [paired ? BigInt(index) : item, item]);
  if (!(range instanceof CelMap)) return fail('no such overload');
  return paired ? range.entries() : range.keys().map((key) => [key, null]);
}

function collectEntries(maps: readonly Value[]): CelMap {
  const result = new BuiltMap();
  for (const map of maps) {
    for (const [key, value] of map instanceof CelMap ? map.entries() : fail('no such overload')) {
      if (result.get(key) !== undefined) fail('insert failed: key already exists');
      result.set(key, value);
    }
  }
  return result;
}

export function planLoop({ result, variables }: Loop, { slot, range, filter, body }: LoopParts): Evaluate {
  const { once, each } = LOOP_COSTS[result];
  const visit = (frame: Frame, row: Row, evaluate: Evaluate, cost: number): Value => {
    frame.charge(cost);
    [frame.slots[slot], frame.slots[slot + 1]] = row;
    return evaluate(frame);
  };
  return (frame) => {
    frame.charge(once);
    const all = rowsOf(range(frame), variables.length === 2);
    frame.work(all.length);
    const rows = filter ? all.filter((row) => truth(visit(frame, row, filter, 1))) : all;
    const compute = (row: Row): Value => visit(frame, row, body, each);
    switch (result) {
      case 'all':
      case 'exists':
        return shortCircuit(result === 'exists', rows, compute);
      case 'existsOne':
        return rows.filter((row) => truth(compute(row))).length === 1;
      case 'list':
        return frame.made(rows.map(compute));
      case 'map':
        return frame.made(new BuiltMap(rows.map((row) => [row[0], compute(row)])));
      case 'entries':
        return frame.made(collectEntries(rows.map(compute)));
    }
  };
}

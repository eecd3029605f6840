// The most that an expression can cost, reckoned as the real server does before it accepts a rule.

import type { Call, Expr, Item, Loop } from './ast.ts';
import type { Checked } from './checker.ts';
import { LIST_COST, MAP_COST } from './frame.ts';
import { scan, times } from './functions.ts';
import { LOOP_COSTS } from './loops.ts';
import { type CelType, DYN, isDynamic, paramOf } from './types.ts';
import { sizeOf } from './values.ts';

interface Estimate {
  readonly cost: number;
  /** Only the sizes in this type matter. */
  readonly bounds: CelType;
}

type Scope = ReadonlyMap<string, CelType>;

const sized = (maxSize: number | undefined, name = DYN.name, ...params: CelType[]): CelType => ({
  name,
  params,
  maxSize,
});
const total = (estimates: readonly Estimate[]): number => estimates.reduce((sum, { cost }) => sum + cost, 0);
const elementOf = (bounds: CelType): CelType => bounds.params.at(-1) ?? DYN;

function widest(all: readonly CelType[]): CelType {
  const size = ({ maxSize }: CelType): number => maxSize ?? Infinity;
  return all.reduce((a, b) => (size(b) > size(a) ? b : a), all[0] ?? sized(0));
}

/** Values of other types have no size to speak of. */
const UNBOUNDED = new Set(['string', 'bytes', 'list', 'map', 'dyn', 'optional_type']);
const TRAVERSALS = new Set(['isSorted', 'sum', 'max', 'min', 'indexOf', 'lastIndexOf']);

class Estimator {
  readonly #checked: Checked;

  constructor(checked: Checked) {
    this.#checked = checked;
  }

  estimate(expr: Expr, scope: Scope): Estimate {
    const variable = this.#checked.variables.get(expr);
    if (variable) return { cost: 1, bounds: variable.type };
    if (this.#checked.typeNames.has(expr)) return { cost: 1, bounds: DYN };
    const each = (items: readonly Item[]): Estimate[] => items.map(({ value }) => this.estimate(value, scope));
    const widestOf = (estimates: readonly Estimate[]): CelType => widest(estimates.map(({ bounds }) => bounds));
    switch (expr.kind) {
      case 'literal':
        return { cost: 0, bounds: sized(sizeOf(expr.value)) };
      case 'identifier':
        return { cost: 1, bounds: scope.get(expr.name) ?? DYN };
      case 'select': {
        const { cost, bounds } = this.estimate(expr.operand, scope);
        const free = expr.mode === 'presence' || isDynamic(this.#checked.typeOf(expr.operand));
        const field = bounds.fields?.get(expr.field)?.type ?? paramOf(bounds, 1);
        return { cost: cost + (free ? 0 : 1), bounds: expr.mode === 'value' ? field : DYN };
      }
      case 'call':
        return this.#call(expr, scope);
      case 'list': {
        const items = each(expr.items);
        return { cost: LIST_COST + total(items), bounds: sized(items.length, 'list', widestOf(items)) };
      }
      case 'map': {
        const [keys, values] = [expr.entries.map(({ key }) => this.estimate(key, scope)), each(expr.entries)];
        const bounds = sized(keys.length, 'map', widestOf(keys), widestOf(values));
        return { cost: MAP_COST + total(keys) + total(values), bounds };
      }
      case 'loop':
        return this.#loop(expr, scope);
      case 'let': {
        const value = this.estimate(expr.value, scope);
        const body = this.estimate(expr.body, new Map([...scope, [expr.variable, value.bounds]]));
        return { cost: LIST_COST + value.cost + body.cost, bounds: body.bounds };
      }
    }
  }

  #size(expr: Expr, { maxSize }: CelType): number {
    return maxSize ?? (UNBOUNDED.has(this.#checked.typeOf(expr).name) ? Infinity : 1);
  }

  #loop(loop: Loop, outer: Scope): Estimate {
    const range = this.estimate(loop.range, outer);
    const { params } = range.bounds;
    const bound = loop.variables.length === 2 && params.length === 1 ? [sized(1), ...params] : params;
    const scope = new Map([...outer, ...loop.variables.map((name, index) => [name, bound[index] ?? DYN] as const)]);
    const body = this.estimate(loop.body, scope);
    const filter = loop.filter ? this.estimate(loop.filter, scope).cost : 0;
    const { once, each } = LOOP_COSTS[loop.result];
    const count = this.#size(loop.range, range.bounds);
    const collects = loop.result === 'list' || loop.result === 'sorted';
    return {
      cost: range.cost + once + times(count, each + filter + body.cost),
      bounds: collects ? sized(count, 'list', body.bounds) : sized(count),
    };
  }

  #call(call: Call, scope: Scope): Estimate {
    const { overloads = [], args: operands = call.args } = this.#checked.calls.get(call) ?? {};
    const args = operands.map((operand) => this.estimate(operand, scope));
    const [first, second, third] = args as [Estimate, Estimate, Estimate];
    if (call.name === '_&&_' || call.name === '_||_') return { cost: total(args), bounds: DYN };
    if (call.name === '_?_:_') {
      return { cost: first.cost + Math.max(second.cost, third.cost), bounds: widest([second.bounds, third.bounds]) };
    }
    if (call.name === '_[_]') return { cost: total(args) + 1, bounds: elementOf(first.bounds) };

    const [a = 0, b = 0, c = 0] = operands.map((operand, index) => this.#size(operand, args[index]?.bounds ?? DYN));
    const receiver = operands[0] ? this.#checked.typeOf(operands[0]) : DYN;
    if (receiver.name === 'list' && (call.name === 'join' || TRAVERSALS.has(call.name))) {
      const isText = ['string', 'bytes'].includes(paramOf(receiver, 0).name);
      const item = isText ? (elementOf(first.bounds).maxSize ?? Infinity) : 0;
      if (call.name !== 'join') return { cost: total(args) + times(a, 1 + scan(item)), bounds: DYN };
      const length = times(a, item) + times(Math.max(a - 1, 0), b);
      return { cost: total(args) + scan(length), bounds: sized(length) };
    }
    const cost = Math.max(...overloads.map((overload) => (overload.estimate ?? overload.cost)?.(a, b, c) ?? 1));
    const sizes = overloads.flatMap((overload) => overload.size?.(a, b, c) ?? []);
    const items =
      call.name === '_+_' && receiver.name === 'list'
        ? [widest([first, second].map(({ bounds }) => elementOf(bounds)))]
        : [];
    return {
      cost: total(args) + cost,
      bounds: sized(sizes.length > 0 ? Math.max(...sizes) : undefined, DYN.name, ...items),
    };
  }
}

/** Infinite if the cost depends on a size that nothing bounds. */
export function estimateCost(checked: Checked): number {
  return new Estimator(checked).estimate(checked.root, new Map()).cost;
}

// The most that an expression can cost, reckoned as the real server does before it accepts a rule.

import type { Call, Expr, Loop } from './ast.ts';
import type { Checked } from './checker.ts';
import { LIST_COST, MAP_COST } from './frame.ts';
import { scan, times } from './functions.ts';
import { LOOP_COSTS } from './loops.ts';
import { type CelType, DURATION, DYN, paramOf, TIMESTAMP } from './types.ts';
import { sizeOf } from './values.ts';

interface Estimate {
  readonly cost: number;
  /** Only the sizes in this type matter. */
  readonly bounds: CelType;
}

type Scope = ReadonlyMap<string, CelType>;

const sized = (maxSize: number | undefined): CelType => ({ ...DYN, maxSize });
const total = (estimates: readonly Estimate[]): number => estimates.reduce((sum, { cost }) => sum + cost, 0);

/** Values of any other type have no bound unless a schema gives them one. */
const FIXED_SIZE = new Set(['bool', 'int', 'uint', 'double', DURATION.name, TIMESTAMP.name]);
const TRAVERSALS = new Set(['isSorted', 'sum', 'max', 'min', 'indexOf', 'lastIndexOf']);

class Estimator {
  readonly #checked: Checked;
  /**
   * The real server finds a size by following a path from `self`, and skips the path's first step. So whatever has a
   * path of one step, such as a type name or an item of a computed list, is taken to be as large as `self`.
   */
  readonly #self: CelType;

  constructor(checked: Checked, self: CelType) {
    this.#checked = checked;
    this.#self = self;
  }

  estimate(expr: Expr, scope: Scope): Estimate {
    const variable = this.#checked.variables.get(expr);
    if (variable) return { cost: 1, bounds: variable.type };
    if (this.#checked.typeNames.has(expr)) return { cost: 1, bounds: this.#self };
    const costOf = (parts: readonly Expr[]): number => total(parts.map((part) => this.estimate(part, scope)));
    switch (expr.kind) {
      case 'literal':
        return { cost: 0, bounds: sized(sizeOf(expr.value)) };
      case 'identifier':
        return { cost: 1, bounds: scope.get(expr.name) ?? DYN };
      case 'select': {
        const { cost, bounds } = this.estimate(expr.operand, scope);
        const { name, fields } = this.#checked.typeOf(expr.operand);
        const isCharged = expr.mode === 'optional' || (expr.mode === 'value' && (fields || name === 'map'));
        const field = bounds.fields?.get(expr.field)?.type ?? DYN;
        return { cost: cost + (isCharged ? 1 : 0), bounds: expr.mode === 'value' ? field : DYN };
      }
      case 'call':
        return this.#call(expr, scope);
      case 'list':
        return { cost: LIST_COST + costOf(expr.items.map(({ value }) => value)), bounds: sized(expr.items.length) };
      case 'map':
        return {
          cost: MAP_COST + costOf(expr.entries.flatMap(({ key, value }) => [key, value])),
          bounds: sized(expr.entries.length),
        };
      case 'loop':
        return this.#loop(expr, scope);
      case 'let': {
        const value = this.estimate(expr.value, scope);
        const body = this.estimate(expr.body, new Map([...scope, [expr.variable, value.bounds]]));
        // The optional macros ask whether there is a value, and then evaluate it again to unwrap it.
        const unwrapping = expr.macro === 'bind' ? 0 : value.cost + 3;
        return { cost: LIST_COST + value.cost + unwrapping + body.cost, bounds: DYN };
      }
    }
  }

  #size(expr: Expr, { maxSize }: CelType): number {
    return maxSize ?? (FIXED_SIZE.has(this.#checked.typeOf(expr).name) ? 1 : Infinity);
  }

  #loop(loop: Loop, outer: Scope): Estimate {
    const range = this.estimate(loop.range, outer);
    const { params } = range.bounds;
    const bound = loop.variables.length === 2 && params.length === 1 ? [sized(1), ...params] : params;
    const scope = new Map([
      ...outer,
      ...loop.variables.map((name, index) => [name, bound[index] ?? this.#self] as const),
    ]);
    const step = total([loop.body, loop.filter].flatMap((part) => (part ? this.estimate(part, scope) : [])));
    const { once, each } = LOOP_COSTS[loop.result];
    const count = this.#size(loop.range, range.bounds);
    return { cost: range.cost + once + times(count, each + step), bounds: sized(count) };
  }

  #call(call: Call, scope: Scope): Estimate {
    const { overloads = [], args: operands = call.args } = this.#checked.calls.get(call) ?? {};
    const args = operands.map((operand) => this.estimate(operand, scope));
    const [first, second, third] = args as [Estimate, Estimate, Estimate];
    const [a = 0, b = 0, c = 0] = operands.map((operand, index) => this.#size(operand, args[index]?.bounds ?? DYN));
    if (call.name === '_&&_' || call.name === '_||_') return { cost: total(args), bounds: DYN };
    if (call.name === '_?_:_')
      return { cost: first.cost + Math.max(second.cost, third.cost), bounds: sized(Math.max(b, c)) };
    if (call.name === '_[_]') return { cost: total(args) + 1, bounds: first.bounds.params.at(-1) ?? this.#self };

    const receiver = operands[0] ? this.#checked.typeOf(operands[0]) : DYN;
    if (receiver.name === 'list' && (call.name === 'join' || TRAVERSALS.has(call.name))) {
      const isText = ['string', 'bytes'].includes(paramOf(receiver, 0).name);
      const item = isText ? (paramOf(first.bounds, 0).maxSize ?? Infinity) : 0;
      if (call.name !== 'join') return { cost: total(args) + times(a, 1 + scan(item)), bounds: DYN };
      const length = times(a, item) + times(Math.max(a - 1, 0), b);
      return { cost: total(args) + scan(length), bounds: sized(length) };
    }
    // Kubernetes' own types, such as quantities, compare at a fixed cost.
    if (call.name === '_==_' && /^(kubernetes|net)\./.test(receiver.name))
      return { cost: total(args) + 1, bounds: DYN };
    const cost = Math.max(...overloads.map((overload) => overload.cost?.(a, b, c) ?? 1));
    const sizes = overloads.flatMap((overload) => overload.size?.(a, b, c) ?? []);
    return { cost: total(args) + cost, bounds: sized(sizes.length > 0 ? Math.max(...sizes) : undefined) };
  }
}

/** Infinite if the cost depends on a size that nothing bounds. */
export function estimateCost(checked: Checked, self = DYN): number {
  return new Estimator(checked, self).estimate(checked.root, new Map()).cost;
}

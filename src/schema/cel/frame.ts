import { type JsonObject, own } from '../../kube/json.ts';
import { CostLimitError, fail } from './errors.ts';
import { fromJson } from './json.ts';
import type { CelType } from './types.ts';
import { BuiltMap, isList, isOptional, type List, type Value } from './values.ts';

export const LIST_COST = 10;
export const MAP_COST = 30;

/** Some operations are charged far less than they do, so the cost limit alone would bound neither time nor memory. */
const MAX_WORK = 50_000_000;

export type Evaluate = (frame: Frame) => Value;

/** The state of one evaluation. */
export class Frame {
  cost = 0;
  /** The values of macro variables. */
  readonly slots: Value[] = [];
  readonly #limit: number;
  readonly #bindings: JsonObject;
  readonly #read = new Map<string, Value>();
  #weights: Map<Value, number> | undefined;
  #work = 0;

  constructor(bindings: JsonObject, limit: number) {
    this.#bindings = bindings;
    this.#limit = limit;
  }

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > this.#limit) throw new CostLimitError();
  }

  work(amount: number): void {
    this.#work += amount;
    if (this.#work > MAX_WORK) throw new CostLimitError();
  }

  /** Counts a new value at the size that it would have if it shared nothing, which is what comparing it takes. */
  made<T extends Value>(value: T): T {
    this.work(this.#weigh(value));
    return value;
  }

  #weigh(value: Value): number {
    if (typeof value === 'string' || value instanceof Uint8Array) return 1 + value.length / 10;
    if (isOptional(value)) return this.#weigh(value.value ?? null);
    if (!isList(value) && !(value instanceof BuiltMap)) return 1;
    let weight = this.#weights?.get(value);
    if (weight === undefined) {
      const parts: List = isList(value) ? value : value.entries().map(([, item]) => item);
      weight = parts.reduce<number>((sum, part) => sum + this.#weigh(part), 1);
      (this.#weights ??= new Map()).set(value, weight);
    }
    return weight;
  }

  variable(name: string, type: CelType): Value {
    this.charge(1);
    let value = this.#read.get(name);
    if (value !== undefined) return value;
    const json = own(this.#bindings, name);
    value = json === undefined ? fail(`no such attribute(s): ${name}`) : fromJson(json, type);
    this.#read.set(name, value);
    return value;
  }
}

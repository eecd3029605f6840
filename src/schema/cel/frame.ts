import { type JsonObject, own } from '../../kube/json.ts';
import { CostLimitError, fail } from './errors.ts';
import { fromJson } from './json.ts';
import type { CelType } from './types.ts';
import { isList, type Value } from './values.ts';

export const LIST_COST = 10;
export const MAP_COST = 30;

/** Some functions are charged less than they build, so the cost limit alone would not bound memory. */
const MAX_BUILT = 50_000_000;

export type Evaluate = (frame: Frame) => Value;

/** The state of one evaluation. */
export class Frame {
  cost = 0;
  /** The values of macro variables. */
  readonly slots: Value[] = [];
  readonly #limit: number;
  readonly #bindings: JsonObject;
  readonly #read = new Map<string, Value>();
  #built = 0;

  constructor(bindings: JsonObject, limit: number) {
    this.#bindings = bindings;
    this.#limit = limit;
  }

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > this.#limit) throw new CostLimitError();
  }

  made(value: Value): Value {
    if (typeof value === 'string' || isList(value)) this.#built += value.length;
    if (this.#built > MAX_BUILT) throw new CostLimitError();
    return value;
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

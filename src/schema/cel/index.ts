// The Common Expression Language, as Kubernetes v1.34 configures it. Load this module lazily:
//
//   const cel = await clock.load(import('../schema/cel/index.ts'));
//   const program = cel.compile('object.spec.replicas <= 5', { variables: { object: cel.DYN } });
//   const { value, error, cost } = program.evaluate({ object });

import type { JsonObject } from '../../kube/json.ts';
import { check } from './checker.ts';
import { CompileError, CostLimitError, EvaluationError } from './errors.ts';
import { estimateCost } from './estimate.ts';
import { Frame } from './frame.ts';
import { declareFunctions, type Library } from './functions.ts';
import { access } from './libraries/access.ts';
import { conversions } from './libraries/conversions.ts';
import { formats } from './libraries/formats.ts';
import { lists } from './libraries/lists.ts';
import { network } from './libraries/network.ts';
import { operators } from './libraries/operators.ts';
import { quantities } from './libraries/quantities.ts';
import { regex } from './libraries/regex.ts';
import { semver } from './libraries/semver.ts';
import { strings } from './libraries/strings.ts';
import { times } from './libraries/times.ts';
import { parse } from './parser.ts';
import { plan } from './planner.ts';
import type { CelType } from './types.ts';
import type { Value } from './values.ts';

export { fail } from './errors.ts';
export type { Library } from './functions.ts';
export { fromJson, toJson } from './json.ts';
export { QUANTITY, quantityValue } from './libraries/quantities.ts';
export { semverValue } from './libraries/semver.ts';
export type { CelField, CelType } from './types.ts';
export {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  formatType,
  INT,
  listOf,
  mapOf,
  namedType,
  objectType,
  optionalOf,
  STRING,
  TIMESTAMP,
} from './types.ts';
export { Opaque, optional, type Value } from './values.ts';

const BUILT_IN = declareFunctions([
  operators,
  access,
  conversions,
  times,
  strings,
  regex,
  lists,
  network,
  quantities,
  semver,
  formats,
]);

/** What the real server lets one evaluation cost. */
const COST_LIMIT = 1_000_000;

export interface Environment {
  /** A name may have dots, as `authorizer.requestResource` does. */
  readonly variables: Readonly<Record<string, CelType>>;
  /**
   * Further functions. To give a value methods, declare its variable as `namedType('my.Thing')`, bind it to
   * `new Opaque('my.Thing', state)` and add `'my.Thing#method(string): bool': (thing: Opaque<State>, text: string) => …`.
   * A function reports an error with `fail`.
   */
  readonly library?: Library;
  /** Allows `cel.bind`, which only device selectors have. */
  readonly bind?: boolean;
}

/** Booleans, strings and null are themselves; `toJson` converts any other value. */
export type Outcome =
  | { readonly value: Value; readonly error?: undefined; readonly cost: number }
  | { readonly value?: undefined; readonly error: string; readonly cost: number };

export interface Program {
  /** The type of the result: compare its `name` with `bool`, `string` or `dyn`. */
  readonly type: CelType;
  uses(variable: string): boolean;
  /** The most that an evaluation can cost, given the `maxSize` of the variables' types. */
  estimateCost(): number;
  /**
   * Bindings are plain JSON, with CEL values anywhere in it. A property is read only if the expression reaches it,
   * so a getter makes it lazy.
   */
  evaluate(bindings: JsonObject, costLimit?: number): Outcome;
}

/** Throws a `CompileError` if the expression does not parse or type-check. */
export function compile(source: string, { variables, library, bind }: Environment): Program {
  const functions = library ? declareFunctions([library], BUILT_IN) : BUILT_IN;
  const checked = check(source, parse(source, { bind }), { variables, functions });
  const run = plan(checked);
  const used = new Set(Array.from(checked.variables.values(), ({ name }) => name));
  return {
    type: checked.typeOf(checked.root),
    uses: (variable) => used.has(variable),
    estimateCost: () => estimateCost(checked, variables.self),
    evaluate(bindings, costLimit = COST_LIMIT) {
      const frame = new Frame(bindings, costLimit);
      try {
        return { value: run(frame), cost: frame.cost };
      } catch (error) {
        // A RangeError is a string or list that outgrew what the engine can hold.
        if (error instanceof RangeError) return { error: new CostLimitError().message, cost: costLimit };
        if (!(error instanceof EvaluationError || error instanceof CostLimitError)) throw error;
        return { error: error.message, cost: frame.cost };
      }
    },
  };
}

/** The program, or the message of its `CompileError`. */
export function tryCompile(source: string, environment: Environment): Program | string {
  try {
    return compile(source, environment);
  } catch (error) {
    if (error instanceof CompileError) return error.message;
    throw error;
  }
}

// Runs expressions about one request, within one budget.
import { serviceAccountGroups, serviceAccountUsername } from '../../../auth/users.ts';
import { aggregate } from '../../../kube/field.ts';
import { type JsonObject, quote } from '../../../kube/json.ts';
import type { User } from '../../../kube/request.ts';
import type { MatchCondition } from '../../../kube/types.ts';
import { fail, type Outcome } from '../../../schema/cel/index.ts';
import { authorizerValue, resourceCheckValue, type Rights } from '../../../schema/policy/authorizer.ts';
import { type Compiled, Compiler } from '../../../schema/policy/compiler.ts';
import type { Services } from '../../context.ts';
import type { AdmissionRequest } from '../admission.ts';
import type { Review } from './review.ts';

const CONDITIONS_BUDGET = 2_500_000;
const OVER_BUDGET = 'validation failed due to running out of cost budget, no further validation rules will be run';

export interface Expression {
  readonly source: string;
  readonly compiled: Compiled;
}

type Result = Pick<Outcome, 'value' | 'error'>;

function rightsOf(user: User, services: Services): Rights {
  return {
    decide: (verb, subject) => services.authorizer.decide({ ...subject, user, verb }),
    ofServiceAccount: (namespace, name) =>
      rightsOf(
        { username: serviceAccountUsername(namespace, name), groups: serviceAccountGroups(namespace) },
        services,
      ),
  };
}

export function bindingsOf(
  { context, target }: AdmissionRequest,
  { object, oldObject, ...request }: Review,
): JsonObject {
  const rights = rightsOf(context.user, context.services);
  return {
    object,
    oldObject,
    request,
    namespaceObject: null,
    authorizer: authorizerValue(rights),
    'authorizer.requestResource': resourceCheckValue(rights, target),
  };
}

export class Evaluation {
  readonly #bindings: JsonObject;
  #budget: number;

  /** Each variable is evaluated at most once, when an expression first reads it. */
  constructor(bindings: JsonObject, budget: number, variables: ReadonlyMap<string, Compiled> = new Map()) {
    const values = {};
    for (const [name, compiled] of variables) {
      let result: Result | undefined;
      const get = (): unknown => {
        result ??= this.#evaluate(compiled);
        return result.error === undefined
          ? result.value
          : fail(`composited variable ${quote(name)} fails to evaluate: ${result.error}`);
      };
      Object.defineProperty(values, name, { get, enumerable: true });
    }
    this.#bindings = { ...bindings, variables: values };
    this.#budget = budget;
  }

  run({ source, compiled }: Expression): Result {
    if (typeof compiled === 'string') return { error: `compilation error: ${compiled}` };
    const result = this.#evaluate(compiled);
    if (this.#budget < 0) return { error: OVER_BUDGET };
    return result.error === undefined ? result : { error: `expression '${source}' resulted in error: ${result.error}` };
  }

  #evaluate(compiled: Compiled): Result {
    if (typeof compiled === 'string') return { error: compiled };
    if (this.#budget < 0) return { error: OVER_BUDGET };
    const outcome = compiled.evaluate(this.#bindings);
    this.#budget -= outcome.cost;
    return outcome;
  }
}

export function compileConditions(conditions: readonly MatchCondition[], compiler = new Compiler()): Expression[] {
  return conditions.map(({ expression: source }) => ({ source, compiled: compiler.compile(source, 'condition') }));
}

/** Whether the conditions hold, or why that is not known. One that is false outweighs any error. */
export function testConditions(conditions: readonly Expression[], bindings: JsonObject): boolean | string {
  const evaluation = new Evaluation(bindings, CONDITIONS_BUDGET);
  const results = conditions.map((condition) => evaluation.run(condition));
  if (results.some(({ value }) => value === false)) return false;
  const errors = results.flatMap(({ error }) => error ?? []);
  return errors.length === 0 || aggregate(errors);
}

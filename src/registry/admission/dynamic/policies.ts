// ValidatingAdmissionPolicies at work.
import { StatusError } from '../../../kube/errors.ts';
import type { JsonObject } from '../../../kube/json.ts';
import { keyOf, splitApiVersion } from '../../../kube/kind.ts';
import { isLongerThan } from '../../../kube/names.ts';
import { matches, selectorOf } from '../../../kube/selectors.ts';
import {
  type KubeObject,
  Namespace,
  type ParamRef,
  ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
  type ValidatingAdmissionPolicySpec,
  type Validation,
} from '../../../kube/types.ts';
import { type Compiled, policyCompiler, type Purpose } from '../../../schema/policy/compiler.ts';
import type { Resource } from '../../resource.ts';
import { entriesIn } from '../../stored-objects.ts';
import type { AdmissionRequest } from '../admission.ts';
import { refusal } from '../plugin.ts';
import { bindingsOf, compileConditions, Evaluation, type Expression, testConditions } from './evaluation.ts';
import { match } from './matching.ts';
import { reviewOf } from './review.ts';

const BUDGET = 10_000_000;
const LONGEST_MESSAGE = 5 * 1024;
const CODES: Readonly<Record<string, number>> = { Forbidden: 403, RequestEntityTooLarge: 413 };

interface Rule extends Expression {
  readonly validation: Validation;
  readonly message: Expression | undefined;
}

interface CompiledPolicy {
  readonly conditions: readonly Expression[];
  readonly variables: ReadonlyMap<string, Compiled>;
  readonly rules: readonly Rule[];
  readonly annotations: readonly Expression[];
}

interface Finding {
  readonly message: string;
  readonly reason?: string;
  /** The policy could not decide, so its failure policy applies. */
  readonly isError?: boolean;
  /** It denies the request whatever the binding's actions are. */
  readonly isFatal?: boolean;
}

const compiledPolicies = (): WeakMap<ValidatingAdmissionPolicySpec, CompiledPolicy> => new WeakMap();

function compile(spec: ValidatingAdmissionPolicySpec): CompiledPolicy {
  const compiler = policyCompiler(spec.paramKind !== undefined, true);
  const expression = (source: string, purpose: Purpose): Expression => ({
    source,
    compiled: compiler.compile(source, purpose),
  });
  return {
    conditions: compileConditions(spec.matchConditions ?? [], compiler),
    variables: new Map(spec.variables?.map(({ name, expression: source }) => [name, compiler.declare(name, source)])),
    rules: (spec.validations ?? []).map((validation) => ({
      ...expression(validation.expression, 'condition'),
      validation,
      message: validation.messageExpression ? expression(validation.messageExpression, 'message') : undefined,
    })),
    annotations: (spec.auditAnnotations ?? []).map(({ valueExpression }) => expression(valueExpression, 'annotation')),
  };
}

function messageOf({ message, validation }: Rule, evaluation: Evaluation): string {
  const value = message && evaluation.run(message).value;
  const computed = typeof value === 'string' ? value.trim() : '';
  if (computed !== '' && !computed.includes('\n') && !isLongerThan(computed, LONGEST_MESSAGE)) return computed;
  return validation.message?.trim() || `failed expression: ${validation.expression.trim()}`;
}

function* evaluate(policy: CompiledPolicy, bindings: JsonObject, namespaceObject: Namespace | null): Iterable<Finding> {
  const applies = testConditions(policy.conditions, bindings);
  if (typeof applies === 'string') yield { message: applies, isError: true };
  if (applies !== true) return;
  const evaluation = new Evaluation({ ...bindings, namespaceObject }, BUDGET, policy.variables);
  for (const rule of policy.rules) {
    const { value, error } = evaluation.run(rule);
    if (error !== undefined) yield { message: error, isError: true };
    else if (value !== true) yield { message: messageOf(rule, evaluation), reason: rule.validation.reason };
  }
  for (const annotation of policy.annotations) {
    const { error } = evaluation.run(annotation);
    if (error !== undefined) yield { message: error, isError: true, isFatal: true };
  }
}

/** The objects to evaluate a policy with, one at a time, or why the binding cannot be used. */
async function paramsOf(
  resource: Resource,
  reference: ParamRef,
  { target }: AdmissionRequest,
): Promise<readonly KubeObject[] | string> {
  const { namespaced } = resource.kind;
  const namespace = namespaced ? reference.namespace || target.namespace : '';
  if (namespaced && namespace === '')
    return 'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources';
  if (!namespaced && reference.namespace)
    return 'paramRef.namespace must not be provided for a cluster-scoped `paramKind`';
  const { name, selector, parameterNotFoundAction } = reference;
  const entries = name
    ? [resource.collection.get(keyOf({ name, namespace }))]
    : [...entriesIn(resource.collection.view(), namespace)];
  const found = entries.flatMap((entry) =>
    entry && (name || matches(selectorOf(selector), entry.value.metadata.labels)) ? [entry.value] : [],
  );
  if (found.length === 0 && parameterNotFoundAction === 'Deny')
    return 'no params found for policy binding with `Deny` parameterNotFoundAction';
  return resource.allFromStored(found);
}

async function findingsOf(
  { spec }: ValidatingAdmissionPolicy,
  { spec: { paramRef } }: ValidatingAdmissionPolicyBinding,
  {
    request,
    matched,
    paramResource,
  }: { request: AdmissionRequest; matched: Resource; paramResource: Resource | undefined },
): Promise<Finding[]> {
  const { services } = request.context;
  const allParams = paramResource && paramRef ? await paramsOf(paramResource, paramRef, request) : [null];
  if (typeof allParams === 'string')
    return [{ message: `failed to configure binding: ${allParams}`, isError: true, isFatal: true }];
  const cache = services.once(compiledPolicies);
  const compiled = cache.get(spec) ?? compile(spec);
  cache.set(spec, compiled);
  const bindings = bindingsOf(request, await reviewOf(request, matched));
  const namespace = services.objects.get(Namespace, request.target.namespace) ?? null;
  return allParams.flatMap((params) => [...evaluate(compiled, { ...bindings, params }, namespace)]);
}

function denial(request: AdmissionRequest, denier: string, { message, reason = 'Invalid' }: Finding): StatusError {
  const cause = `${denier} denied request: ${message}`;
  const refused = refusal(request, cause, [{ message: cause }]);
  return new StatusError(CODES[reason] ?? 422, reason, refused.message, refused.details);
}

/** Every policy has its say, so that its warnings are sent, before the first denial is thrown. */
export async function enforcePolicies(
  request: AdmissionRequest,
  bindings: readonly ValidatingAdmissionPolicyBinding[],
): Promise<void> {
  const { objects, resources } = request.context.services;
  let first: StatusError | undefined;
  for (const binding of bindings) {
    const { policyName = '', matchResources = {}, validationActions: actions = [] } = binding.spec;
    const policy = objects.get(ValidatingAdmissionPolicy, policyName);
    const matched = policy && match(policy.spec.matchConstraints ?? {}, request);
    if (!matched) continue;
    const { paramKind: { apiVersion = '', kind = '' } = {}, failurePolicy } = policy.spec;
    const title = `ValidatingAdmissionPolicy '${policyName}'`;
    const paramResource = kind === '' ? undefined : resources.ofKind(apiVersion, kind);
    if (kind !== '' && !paramResource) {
      const { group, version } = splitApiVersion(apiVersion);
      const message = `failed to configure policy: failed to find resource referenced by paramKind: '${group}/${version}, Kind=${kind}'`;
      if (failurePolicy !== 'Ignore') first ??= denial(request, title, { message });
    } else if (match(matchResources, request)) {
      const bound = `${title} with binding '${binding.metadata.name}'`;
      for (const finding of await findingsOf(policy, binding, { request, matched, paramResource })) {
        if (finding.isError && failurePolicy === 'Ignore') continue;
        if (finding.isFatal || actions.includes('Deny')) first ??= denial(request, bound, finding);
        else if (actions.includes('Warn')) request.context.warn(`Validation failed for ${bound}: ${finding.message}`);
      }
    }
  }
  if (first) throw first;
}

// Which webhooks a request goes to, and in what order.
import { badRequest, forbidden, internalError, messageOf } from '../../../kube/errors.ts';
import { equal, quote } from '../../../kube/json.ts';
import type { KubeObject, MatchCondition, MutatingWebhook, MutatingWebhookConfiguration } from '../../../kube/types.ts';
import { applyJsonPatch } from '../../../schema/patch/json.ts';
import type { Services } from '../../context.ts';
import type { Resource } from '../../resource.ts';
import { withMetadata } from '../../write/body.ts';
import type { AdmissionRequest, Rounds } from '../admission.ts';
import type { Expression } from './evaluation.ts';
import { match } from './matching.ts';
import { convert, type Review, reviewOf } from './review.ts';
import { callWebhook } from './webhook-call.ts';

type Configurations = readonly MutatingWebhookConfiguration[];

/** What the second round of mutation must know of the first. */
interface Reinvocation {
  /** The webhooks that have been called, and want to be called again after a change. */
  readonly willing: Set<MutatingWebhook>;
  readonly due: Set<MutatingWebhook>;
  output: KubeObject | undefined;
}

const reinvocations = (): WeakMap<Rounds, Reinvocation> => new WeakMap();
const compiledConditions = (): WeakMap<readonly MatchCondition[], Expression[]> => new WeakMap();
const loadEvaluation = ({ clock }: Services): Promise<typeof import('./evaluation.ts')> =>
  clock.load(import('./evaluation.ts'));

const webhooksOf = (configurations: Configurations): MutatingWebhook[] =>
  configurations.flatMap(({ webhooks = [] }) => webhooks);

function matchOf(
  { rules = [], matchPolicy, namespaceSelector, objectSelector }: MutatingWebhook,
  request: AdmissionRequest,
): Resource | undefined {
  return match({ resourceRules: rules, matchPolicy, namespaceSelector, objectSelector }, request);
}

/** What to send to a webhook whose rules match. Undefined if its conditions rule the request out. */
async function reviewFor(
  webhook: MutatingWebhook,
  request: AdmissionRequest,
  matched: Resource,
): Promise<Review | undefined> {
  const review = await reviewOf(request, matched);
  const { matchConditions, failurePolicy } = webhook;
  if (!matchConditions) return review;
  const { services } = request.context;
  const { bindingsOf, compileConditions, testConditions } = await services.once(loadEvaluation);
  const cache = services.once(compiledConditions);
  const conditions = cache.get(matchConditions) ?? compileConditions(matchConditions);
  cache.set(matchConditions, conditions);
  const result = testConditions(conditions, bindingsOf(request, review));
  if (typeof result === 'string' && failurePolicy !== 'Ignore')
    throw forbidden(request.target, request.target.name, result);
  return result === true ? review : undefined;
}

/** A patch that does not fit fails the request, whatever the failure policy. */
async function patched(
  request: AdmissionRequest,
  matched: Resource,
  object: KubeObject,
  patch: readonly unknown[],
): Promise<KubeObject> {
  const { resource, target } = request;
  let result: KubeObject;
  try {
    const json = { ...applyJsonPatch(object, patch), apiVersion: object.apiVersion, kind: object.kind };
    const isConverted = matched !== resource && object.kind === matched.kind.kind;
    result = request.decode(isConverted ? await convert(matched.decode(json), matched, resource) : json);
  } catch (error) {
    throw internalError(messageOf(error));
  }
  if (request.operation === 'CONNECT' || (result.metadata.namespace ?? '') === target.namespace) return result;
  if (result.metadata.namespace && target.namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  return withMetadata(result, { namespace: target.namespace || undefined });
}

export async function mutateByWebhooks(
  first: AdmissionRequest,
  configurations: Configurations,
): Promise<KubeObject | undefined> {
  const { context, rounds } = first;
  const states = context.services.once(reinvocations);
  const state = states.get(rounds) ?? { willing: new Set(), due: new Set(), output: first.object };
  const noteChange = (): void => {
    for (const webhook of state.willing) state.due.add(webhook);
    rounds.again = true;
    states.set(rounds, state);
  };
  if (!equal(state.output, first.object)) noteChange();

  let request = first;
  for (const webhook of webhooksOf(configurations)) {
    const matched = rounds.repeating && !state.due.has(webhook) ? undefined : matchOf(webhook, request);
    const review = matched && (await reviewFor(webhook, request, matched));
    if (!review) continue;
    const patch = await callWebhook(context, webhook, review, 'mutating');
    if (patch.length > 0) {
      if (!review.object) {
        throw internalError(
          `admission webhook ${quote(webhook.name)} attempted to modify the object, which is not supported for this operation`,
        );
      }
      const object = await patched(request, matched, review.object, patch);
      if (!equal(object, request.object)) noteChange();
      request = { ...request, object };
    }
    if (webhook.reinvocationPolicy === 'IfNeeded') state.willing.add(webhook);
  }
  state.output = request.object;
  return request.object;
}

/** They are called all at once. Of several refusals, the first in order is reported. */
export async function validateByWebhooks(request: AdmissionRequest, configurations: Configurations): Promise<void> {
  const calls: [MutatingWebhook, Review][] = [];
  for (const webhook of webhooksOf(configurations)) {
    const matched = matchOf(webhook, request);
    const review = matched && (await reviewFor(webhook, request, matched));
    if (review) calls.push([webhook, review]);
  }
  const results = await Promise.allSettled(
    calls.map(([webhook, review]) => callWebhook(request.context, webhook, review, 'validating')),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

// One exchange with an admission webhook.
import { internalError, messageOf, StatusError } from '../../../kube/errors.ts';
import { isObject, quote } from '../../../kube/json.ts';
import { seconds } from '../../../kube/time.ts';
import type { AdmissionResponse, AdmissionReview, MutatingWebhook } from '../../../kube/types.ts';
import { parseJson } from '../../../schema/json.ts';
import { normalise } from '../../../schema/normalise.ts';
import type { Shape } from '../../../schema/shape.ts';
import type { RequestContext, Services } from '../../context.ts';
import { REVIEW_VERSIONS } from '../../kinds/admissionregistration/webhooks.ts';
import type { Review } from './review.ts';

const GROUP = 'admission.k8s.io';

export type Role = 'mutating' | 'validating';

interface Verdict {
  readonly response: AdmissionResponse;
  readonly patch: readonly unknown[];
}

/** `v1beta1` asks nothing more of an answer than that it is there. */
function v1Problem(
  { apiVersion, kind = '' }: AdmissionReview,
  response: AdmissionResponse,
  uid: string,
  role: Role,
): string | undefined {
  const { patch, patchType } = response;
  if (response.uid !== uid) return `expected response.uid=${quote(uid)}, got ${quote(response.uid)}`;
  if (apiVersion !== `${GROUP}/v1` || kind !== 'AdmissionReview') {
    return `expected webhook response of ${GROUP}/v1, Kind=AdmissionReview, got ${apiVersion || '/'}, Kind=${kind}`;
  }
  if (role === 'validating') {
    return (patch ?? patchType)
      ? `validating webhook may not return response.${patch ? 'patch' : 'patchType'}`
      : undefined;
  }
  if (patch && patchType === undefined) return 'webhook returned response.patch but not response.patchType';
  if (!patch && patchType !== undefined) return 'webhook returned response.patchType but not response.patch';
  return patch && patchType !== 'JSONPatch' ? `unsupported patch type ${quote(patchType ?? '')}` : undefined;
}

function decodePatch({ patch, allowed }: AdmissionResponse): readonly unknown[] {
  if (!patch || !allowed) return [];
  try {
    const operations = parseJson(Buffer.from(patch, 'base64').toString()) ?? [];
    if (Array.isArray(operations)) return operations;
    throw new Error('the patch is not a list of operations');
  } catch (error) {
    throw new Error(`received undecodable patch in webhook response: ${messageOf(error)}`);
  }
}

/** Throws what is wrong with the call or with the answer. */
async function exchange(
  { backends, catalog, random }: Services,
  webhook: MutatingWebhook,
  review: Review,
  role: Role,
): Promise<Verdict> {
  const version = webhook.admissionReviewVersions?.find((each) => REVIEW_VERSIONS.includes(each));
  const uid = random.uid();
  const sent = { kind: 'AdmissionReview', apiVersion: `${GROUP}/${version}`, request: { uid, ...review } };
  let answer: AdmissionReview;
  try {
    const body = await backends.post(webhook.clientConfig, sent, seconds(webhook.timeoutSeconds ?? 10));
    if (!isObject(body)) throw new Error('the answer is not a JSON object');
    if (typeof body.kind === 'string' && body.kind !== '' && body.kind !== sent.kind) {
      const scheme = 'pkg/util/webhook/client.go:71';
      throw new Error(
        `no kind ${quote(body.kind)} is registered for version "${sent.apiVersion}" in scheme "${scheme}"`,
      );
    }
    const shape = catalog.kindShape(`${GROUP}/v1`, sent.kind) as Shape;
    answer = normalise<AdmissionReview>(shape, { ...body, request: undefined });
  } catch (error) {
    throw new Error(`failed to call webhook: ${messageOf(error)}`);
  }
  const { response } = answer;
  const problem = !response
    ? 'webhook response was absent'
    : version === 'v1' && v1Problem(answer, response, uid, role);
  if (problem || !response) throw new Error(`received invalid webhook response: ${problem}`);
  return { response, patch: role === 'mutating' ? decodePatch(response) : [] };
}

function denial(name: string, { status }: AdmissionResponse): StatusError {
  const { code = 0, reason = '', message, details } = status ?? {};
  const explanation = message || reason ? `: ${message || reason}` : ' without explanation';
  const failing = code >= 400 && code < 1000 ? code : 400;
  return new StatusError(failing, reason, `admission webhook ${quote(name)} denied the request${explanation}`, details);
}

/** The operations of the webhook's patch. Throws its denial, or its failure unless that is to be ignored. */
export async function callWebhook(
  context: RequestContext,
  webhook: MutatingWebhook,
  review: Review,
  role: Role,
): Promise<readonly unknown[]> {
  const { services } = context;
  const { name, clientConfig, failurePolicy } = webhook;
  const waiver = services.backends.waive(clientConfig.service, 'webhook', name);
  if (waiver) {
    context.warn(waiver);
    return [];
  }
  let verdict: Verdict;
  try {
    verdict = await exchange(services, webhook, review, role);
  } catch (error) {
    const failure = `failed calling webhook ${quote(name)}: ${messageOf(error)}`;
    if (failurePolicy !== 'Ignore') throw internalError(failure);
    services.logger.debug(failure);
    return [];
  }
  for (const warning of verdict.response.warnings ?? []) context.warn(warning);
  if (!verdict.response.allowed) throw denial(name, verdict.response);
  return verdict.patch;
}

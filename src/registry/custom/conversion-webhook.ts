import { messageOf, StatusError } from '../../kube/errors.ts';
import { describeFieldErrors, Field } from '../../kube/field.ts';
import { isObject, withField } from '../../kube/json.ts';
import { seconds } from '../../kube/time.ts';
import type { ConversionReview, KubeObject, WebhookConversion } from '../../kube/types.ts';
import type { Services } from '../context.ts';
import { checkAnnotations, checkLabels } from '../validation/meta.ts';

const TIMEOUT = seconds(30);

const groupVersionKind = ({ apiVersion, kind }: KubeObject): string => `${apiVersion}, Kind=${kind}`;

/** Of the metadata, a webhook may change only labels and annotations. Throws what is wrong with the object. */
function accept(converted: unknown, original: KubeObject, apiVersion: string): KubeObject {
  const object = (isObject(converted) ? converted : {}) as KubeObject;
  if (object.apiVersion !== apiVersion) {
    throw new Error(`invalid groupVersion (expected ${apiVersion}, received ${object.apiVersion ?? ''})`);
  }
  if (object.kind !== original.kind)
    throw new Error(`invalid kind (expected ${original.kind}, received ${object.kind ?? ''})`);
  if (!isObject(object.metadata)) throw new Error('missing metadata in converted object');
  for (const [label, key] of [
    ['name', 'name'],
    ['namespace', 'namespace'],
    ['UID', 'uid'],
  ] as const) {
    const [before = '', after = ''] = [original.metadata[key], object.metadata[key]];
    if (before !== after) throw new Error(`must have the same ${label}: ${before} != ${after}`);
  }
  const { labels, annotations } = object.metadata;
  const at = Field.root().child('metadata');
  checkLabels(labels, at.child('labels'));
  checkAnnotations(annotations, at.child('annotations'));
  if (at.errors.length > 0) throw new Error(describeFieldErrors(at.errors));
  const metadata = withField(
    withField(original.metadata, 'labels', labels ?? undefined),
    'annotations',
    annotations ?? undefined,
  );
  return { ...object, metadata };
}

async function review(
  services: Services,
  webhook: WebhookConversion,
  objects: readonly KubeObject[],
  desiredAPIVersion: string,
): Promise<readonly unknown[]> {
  const version = webhook.conversionReviewVersions?.find((each) => each === 'v1' || each === 'v1beta1');
  const uid = services.random.uid();
  const sent = {
    kind: 'ConversionReview',
    apiVersion: `apiextensions.k8s.io/${version}`,
    request: { uid, desiredAPIVersion, objects },
  };
  const answer = ((await services.backends.post(webhook.clientConfig ?? {}, sent, TIMEOUT)) ?? {}) as ConversionReview;
  const { response } = answer;
  if (version === 'v1' && (answer.apiVersion !== sent.apiVersion || answer.kind !== sent.kind)) {
    throw new Error(
      `expected webhook response of ${sent.apiVersion}, Kind=${sent.kind}, got ${answer.apiVersion || '/'}, Kind=${answer.kind ?? ''}`,
    );
  }
  if (!response) throw new Error('no response provided');
  if (version === 'v1' && response.uid !== uid)
    throw new Error(`expected response.uid="${uid}", got "${response.uid ?? ''}"`);
  const { status = '', message } = response.result ?? {};
  if (status !== 'Success') throw new Error(message || `response.result.status was '${status}', not 'Success'`);
  return Array.isArray(response.convertedObjects) ? response.convertedObjects : [];
}

/** `objects` is not empty, and none of them is in the wanted version. */
export async function convertByWebhook(
  services: Services,
  webhook: WebhookConversion,
  objects: readonly KubeObject[],
  apiVersion: string,
): Promise<KubeObject[]> {
  const failure = (what: string): StatusError =>
    new StatusError(500, '', `conversion webhook for ${groupVersionKind(objects[0] as KubeObject)} ${what}`);
  let converted: readonly unknown[];
  try {
    converted = await review(services, webhook, objects, apiVersion);
  } catch (error) {
    throw failure(`failed: ${messageOf(error)}`);
  }
  if (converted.length !== objects.length)
    throw failure(`returned ${converted.length} objects, expected ${objects.length}`);
  return objects.map((original, index) => {
    try {
      return accept(converted[index], original, apiVersion);
    } catch (error) {
      throw failure(`returned invalid object at index ${index}: ${messageOf(error)}`);
    }
  });
}

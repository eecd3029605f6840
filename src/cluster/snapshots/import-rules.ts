// What becomes of another cluster's objects in ours. Pure functions.
import { isObject, omit, valueAt, withField, withValueAt } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { isTerminal } from '../../kube/pods.ts';
import type { KubeObject, Pod, Secret } from '../../kube/types.ts';

export interface ImportContext {
  readonly uids: ReadonlySet<string>;
  readonly nodes: ReadonlySet<string>;
  readonly secretValues: boolean;
  /** Counts something that the user should know of. */
  readonly note: (what: string) => void;
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const API_SERVER_KINDS = ['Service', 'Endpoints', 'EndpointSlice'];

/** By `group/Kind`: records of the other cluster's own machinery, which ours makes afresh or does without. */
export const LEFT_OUT_KINDS: readonly string[] = [
  '/Event',
  'events.k8s.io/Event',
  '/ComponentStatus',
  'networking.k8s.io/IPAddress',
  'networking.k8s.io/ServiceCIDR',
  'metrics.k8s.io/NodeMetrics',
  'metrics.k8s.io/PodMetrics',
];

export const groupKindOf = ({ apiVersion = '', kind }: { apiVersion?: string; kind?: string }): string =>
  `${apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))}/${kind}`;

export function isMachinery(object: KubeObject): boolean {
  const groupKind = groupKindOf(object);
  const { namespace } = object.metadata;
  if (groupKind === 'coordination.k8s.io/Lease') return namespace === 'kube-node-lease' || namespace === 'kube-system';
  if (groupKind === 'apiregistration.k8s.io/APIService') return !valueAt(object, ['spec', 'service']);
  const ofApiServer = API_SERVER_KINDS.includes(object.kind) && keyOf(object.metadata) === 'default/kubernetes';
  return ofApiServer || LEFT_OUT_KINDS.includes(groupKind);
}

/** The garbage collector would delete an object whose owners are all absent. */
function withPresentOwners(object: KubeObject, { uids, note }: ImportContext): KubeObject {
  const { ownerReferences = [] } = object.metadata;
  const present = ownerReferences.filter(({ uid }) => uids.has(uid));
  if (present.length === ownerReferences.length) return object;
  note('objects lost a reference to an owner that was not imported');
  return {
    ...object,
    metadata: withField(object.metadata, 'ownerReferences', present.length > 0 ? present : undefined),
  };
}

function withoutValues(secret: Secret, { secretValues, note }: ImportContext): KubeObject {
  // Such a token is good only in the cluster that signed it, and ours issues another.
  const isToken = secret.type === 'kubernetes.io/service-account-token';
  if (secretValues && !isToken) return secret;
  if (!isToken) note('Secrets have empty values; --secret-values keeps them');
  const data = isToken
    ? undefined
    : secret.data && Object.fromEntries(Object.keys(secret.data).map((key) => [key, '']));
  // kubectl keeps a copy of the values in an annotation.
  const annotations = secret.metadata.annotations && omit(secret.metadata.annotations, LAST_APPLIED);
  const metadata = withField(secret.metadata, 'annotations', annotations);
  return withField({ ...omit(secret, 'stringData'), metadata }, 'data', data);
}

/** A pod on a node that does not exist would be deleted. */
function onPresentNode(pod: Pod, { nodes, note }: ImportContext): Pod {
  if (!pod.spec.nodeName || nodes.has(pod.spec.nodeName) || isTerminal(pod)) return pod;
  note('pods will be scheduled anew, since their nodes were not imported');
  return { ...pod, spec: omit(pod.spec, 'nodeName'), status: { phase: 'Pending', qosClass: pod.status.qosClass } };
}

const DIALS_OUT = 'webhooks were left out, since they name a URL outside the cluster';

function withoutOutsideWebhooks(object: KubeObject, { note }: ImportContext): KubeObject {
  const { webhooks } = object as { webhooks?: unknown[] };
  const inside = webhooks?.filter((webhook) => valueAt(webhook, ['clientConfig', 'url']) === undefined);
  if (inside?.length === webhooks?.length) return object;
  note(DIALS_OUT);
  return withValueAt(object, ['webhooks'], inside);
}

function withoutOutsideConversion(object: KubeObject, { note }: ImportContext): KubeObject {
  if (!valueAt(object, ['spec', 'conversion', 'webhook', 'clientConfig', 'url'])) return object;
  note(DIALS_OUT);
  return withValueAt(object, ['spec', 'conversion'], { strategy: 'None' });
}

/** `object` is decoded and valid. */
export function adjusted(valid: KubeObject, context: ImportContext): KubeObject {
  const object = withPresentOwners(valid, context);
  switch (groupKindOf(object)) {
    case '/Secret':
      return withoutValues(object as Secret, context);
    case '/Pod':
      return onPresentNode(object as Pod, context);
    case '/Node':
      return withValueAt(object, ['metadata', 'annotations', 'kwok.x-k8s.io/node'], 'fake');
    case 'admissionregistration.k8s.io/MutatingWebhookConfiguration':
    case 'admissionregistration.k8s.io/ValidatingWebhookConfiguration':
      return withoutOutsideWebhooks(object, context);
    case 'apiextensions.k8s.io/CustomResourceDefinition':
      return withoutOutsideConversion(object, context);
    default:
      return object;
  }
}

export const isNamed = (object: KubeObject): boolean =>
  isObject(object.metadata) && typeof object.metadata.name === 'string';

// A ServiceAccount's `token` subresource.
import type { Bindings } from '../../../auth/service-account-tokens.ts';
import { badRequest, conflict, invalid, notFound } from '../../../kube/errors.ts';
import { Field } from '../../../kube/field.ts';
import { quote, withDefaults } from '../../../kube/json.ts';
import { type Kind, splitApiVersion } from '../../../kube/kind.ts';
import { timestamp } from '../../../kube/time.ts';
import {
  type BoundObjectReference,
  type KubeObject,
  Node,
  Pod,
  Secret,
  ServiceAccount,
  type TokenRequest,
} from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';

const TOKEN_REQUEST = { group: 'authentication.k8s.io', kind: 'TokenRequest', plural: 'TokenRequest' };
const DEFAULT_SECONDS = 3600;

function refuseIfInvalid(name: string, check: (at: Field) => void): void {
  const root = Field.root();
  check(root);
  if (root.errors.length > 0) throw invalid(TOKEN_REQUEST, name, root.errors);
}

function existing<T extends KubeObject>(kind: Kind<T>, name: string, { call, services }: RequestContext): T {
  const object = services.objects.get(kind, name, kind.namespaced ? call.namespace : undefined);
  if (object === undefined) throw notFound(kind, name);
  return object;
}

function bindingsOf(
  { kind = '', apiVersion = '', name = '', uid }: BoundObjectReference,
  context: RequestContext,
): Bindings {
  const { group, version } = splitApiVersion(apiVersion);
  const referenceTo = ({ metadata }: KubeObject): { name: string; uid: string } => {
    if (!uid || uid === metadata.uid) return { name, uid: metadata.uid };
    const cause = `the UID in the bound object reference (${uid}) does not match the UID in record. The object might have been deleted and then recreated`;
    throw conflict({ group, plural: kind }, name, cause);
  };
  if (group === '' && kind === 'Secret') return { secret: referenceTo(existing(Secret, name, context)) };
  if (group === '' && kind === 'Node') return { node: referenceTo(existing(Node, name, context)) };
  if (group !== '' || kind !== 'Pod')
    throw badRequest(`cannot bind token to object of type ${group}/${version}, Kind=${kind}`);

  const pod = existing(Pod, name, context);
  const { serviceAccountName, nodeName } = pod.spec;
  if (serviceAccountName !== context.call.name) {
    throw badRequest(
      `cannot bind token for serviceaccount ${quote(context.call.name)} to pod running with different serviceaccount name.`,
    );
  }
  const node = nodeName
    ? { name: nodeName, uid: context.services.objects.get(Node, nodeName)?.metadata.uid }
    : undefined;
  return { pod: referenceTo(pod), node };
}

export function withDefaultExpiry(request: TokenRequest): TokenRequest {
  return { ...request, spec: withDefaults(request.spec, { expirationSeconds: DEFAULT_SECONDS }) };
}

export function requestToken(request: TokenRequest, context: RequestContext): TokenRequest {
  const {
    call: { name, namespace },
    services: { tokens, clock },
  } = context;
  const { metadata, spec } = request;
  refuseIfInvalid(name, (at) => {
    if (metadata.name && metadata.name !== name) {
      at.child('metadata').child('name').invalid(metadata.name, 'must match the service account name if specified');
    }
  });
  const account = existing(ServiceAccount, name, context);
  const { uid } = account.metadata;
  if (metadata.uid && metadata.uid !== uid) {
    const cause = `the UID in the token request (${metadata.uid}) does not match the UID of the service account (${uid})`;
    throw conflict(TOKEN_REQUEST, name, cause);
  }
  const expirationSeconds = spec.expirationSeconds ?? DEFAULT_SECONDS;
  refuseIfInvalid('', (at) => {
    const field = at.child('spec').child('expirationSeconds');
    if (expirationSeconds < 600) field.invalid(expirationSeconds, 'may not specify a duration less than 10 minutes');
    if (expirationSeconds > 2 ** 32)
      field.invalid(expirationSeconds, 'may not specify a duration larger than 2^32 seconds');
  });

  const audiences = spec.audiences?.length ? spec.audiences : tokens.audiences;
  const bindings = spec.boundObjectRef ? bindingsOf(spec.boundObjectRef, context) : {};
  const { token, expiresAt } = tokens.issue({ account, audiences, expirationSeconds, ...bindings });
  return {
    ...request,
    metadata: { ...metadata, name, namespace, uid, creationTimestamp: clock.timestamp() },
    spec: { ...spec, audiences, expirationSeconds },
    status: { token, expirationTimestamp: timestamp(expiresAt) },
  };
}

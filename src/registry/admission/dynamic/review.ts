// A request as webhooks and policies see it.
import { splitApiVersion } from '../../../kube/kind.ts';
import type {
  AdmissionRequest as WireRequest,
  GroupVersionKind,
  GroupVersionResource,
  KubeObject,
} from '../../../kube/types.ts';
import type { Resource } from '../../resource.ts';
import type { AdmissionRequest } from '../admission.ts';
import { isNamespace } from './matching.ts';

export interface Review extends Omit<WireRequest, 'uid'> {
  readonly object: KubeObject | null;
  readonly oldObject: KubeObject | null;
}

/** A `Scale`, a `Binding` and the like are the same in every version of their resource. */
export async function convert<T extends KubeObject | undefined>(object: T, from: Resource, to: Resource): Promise<T> {
  if (from === to || object?.kind !== from.kind.kind) return object;
  return (await to.fromStored(await from.toStored(object))) as T;
}

function optionsOf({ operation, context: { call } }: AdmissionRequest): object | null {
  if (operation === 'CONNECT') return null;
  const {
    dryRun,
    fieldManager,
    fieldValidation,
    gracePeriodSeconds,
    preconditions,
    orphanDependents,
    propagationPolicy,
  } = call.parameters;
  const common = { apiVersion: 'meta.k8s.io/v1', dryRun: dryRun?.length ? dryRun : undefined };
  if (operation === 'DELETE') {
    return { kind: 'DeleteOptions', ...common, gracePeriodSeconds, preconditions, orphanDependents, propagationPolicy };
  }
  const kind = operation === 'CREATE' ? 'CreateOptions' : 'UpdateOptions';
  return { kind, ...common, fieldManager: fieldManager || undefined, fieldValidation: fieldValidation || undefined };
}

const resourceOf = ({ kind: { group, version, plural } }: Resource): GroupVersionResource => ({
  group,
  version,
  resource: plural,
});

function kindOf(object: KubeObject | undefined, resource: Resource): GroupVersionKind {
  const { apiVersion, kind } = object?.kind ? object : resource.kind;
  return { ...splitApiVersion(apiVersion), kind };
}

/** The request with its objects in the version of `matched`. */
export async function reviewOf(request: AdmissionRequest, matched: Resource): Promise<Review> {
  const { resource, target, operation, context } = request;
  const object = await convert(request.object, resource, matched);
  const subResource = target.subresource || undefined;
  return {
    kind: kindOf(object, matched),
    resource: resourceOf(matched),
    subResource,
    requestKind: kindOf(request.object, resource),
    requestResource: resourceOf(resource),
    requestSubResource: subResource,
    name: target.name || undefined,
    namespace: (isNamespace(request) ? target.name : target.namespace) || undefined,
    operation,
    userInfo: context.user,
    object: object ?? null,
    oldObject: (await convert(request.oldObject, resource, matched)) ?? null,
    dryRun: context.dryRun,
    options: optionsOf(request),
  };
}

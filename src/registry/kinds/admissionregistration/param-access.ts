// A policy can show its parameters in its messages, so whoever chooses them must be allowed to read them.
import type { Field } from '../../../kube/field.ts';
import { splitApiVersion } from '../../../kube/kind.ts';
import {
  type ParamKind,
  ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
} from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';

function mayRead(
  { services, user }: RequestContext,
  paramKind: ParamKind | undefined,
  namespace: string,
  name: string,
): boolean {
  const { apiVersion = '*/*', kind = '' } = paramKind ?? {};
  const plural = services.resources.ofKind(apiVersion, kind)?.kind.plural ?? '*';
  const target = { ...splitApiVersion(apiVersion), plural, subresource: '', namespace, name };
  return services.authorizer.decide({ ...target, user, verb: 'get' }).allowed;
}

const describeUser = ({ user: { username, uid = '', groups } }: RequestContext): string =>
  `&{${username} ${uid} [${groups.join(' ')}] map[]}`;

export function checkParamKindAccess(
  { spec: { paramKind } }: ValidatingAdmissionPolicy,
  at: Field,
  context: RequestContext,
): void {
  if (!paramKind || at.errors.length > 0 || mayRead(context, paramKind, '*', '*')) return;
  const subject = `paramKind (kind=${paramKind.kind}, apiVersion=${paramKind.apiVersion})`;
  at.child('spec')
    .child('paramKind')
    .forbidden(`user ${describeUser(context)} must have "get" permission on all objects of the referenced ${subject}`);
}

export function checkParamRefAccess(
  { spec }: ValidatingAdmissionPolicyBinding,
  at: Field,
  context: RequestContext,
): void {
  const { paramRef, policyName = '' } = spec;
  if (!paramRef || at.errors.length > 0) return;
  const policy = context.services.objects.get(ValidatingAdmissionPolicy, policyName);
  if (mayRead(context, policy?.spec.paramKind, paramRef.namespace ?? '', paramRef.name ?? '')) return;
  const lack = `user ${describeUser(context)} does not have "get" permission`;
  at.child('spec')
    .child('paramRef')
    .forbidden(
      policy
        ? `${lack} on the object referenced by paramRef`
        : `unable to get policy ${policyName} to determine minimum required permissions and ${lack} for all groups, versions and resources`,
    );
}

// The names that Kubernetes gives to users and groups.
import { dnsLabelProblems, dnsSubdomainProblems } from '../kube/names.ts';
import type { User } from '../kube/request.ts';

export const MASTERS = 'system:masters';
export const CREDENTIAL_ID = 'authentication.kubernetes.io/credential-id';
const AUTHENTICATED = 'system:authenticated';
const UNAUTHENTICATED = 'system:unauthenticated';

export const ANONYMOUS: User = { username: 'system:anonymous', groups: [UNAUTHENTICATED] };

export const serviceAccountUsername = (namespace: string, name: string): string =>
  `system:serviceaccount:${namespace}:${name}`;

export const serviceAccountGroups = (namespace: string): string[] => [
  'system:serviceaccounts',
  `system:serviceaccounts:${namespace}`,
];

export function parseServiceAccountUsername(username: string): { namespace: string; name: string } | undefined {
  const [, namespace = '', name = ''] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(username) ?? [];
  const valid = dnsLabelProblems(namespace).length === 0 && dnsSubdomainProblems(name).length === 0;
  return valid ? { namespace, name } : undefined;
}

/** Every user belongs to `system:authenticated` or to `system:unauthenticated`. */
export function withImplicitGroup(user: User): User {
  const implicit = user.username === ANONYMOUS.username ? UNAUTHENTICATED : AUTHENTICATED;
  if (user.groups.includes(implicit) || user.groups.includes(UNAUTHENTICATED)) return user;
  return { ...user, groups: [...user.groups, implicit] };
}

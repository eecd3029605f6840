import type { ResourceTarget, User } from '../kube/request.ts';
import type { Authorizer } from './rbac.ts';
import { parseServiceAccountUsername, serviceAccountGroups, withImplicitGroup } from './users.ts';

const EXTRA_PREFIX = 'impersonate-extra-';
const AUTHENTICATION = 'authentication.k8s.io';

/** Headers that make no sense together. The real server answers these in plain text. */
export class ImpersonationError extends Error {
  override readonly name = 'ImpersonationError';

  constructor(parts: readonly Partial<ResourceTarget>[]) {
    const references = parts.map(({ plural, name, group, subresource = '' }) => {
      const kind = plural === 'groups' ? 'Group' : plural === 'uids' ? 'UID' : 'UserExtra';
      return `{${kind}  ${name}  ${group ? `${group}/v1` : ''}  ${subresource}}`;
    });
    super(`requested [${references.join(' ')}] without impersonating a user`);
  }
}

/** The user that the `Impersonate-*` headers name, if `user` may act as it; without them, `user`. Names are in lower case. */
export function impersonate(
  user: User,
  headerValues: (name: string) => readonly string[],
  headerNames: readonly string[],
  authorizer: Pick<Authorizer, 'require'>,
): User {
  if (!headerNames.some((name) => name.startsWith('impersonate-'))) return user;
  const [username] = headerValues('impersonate-user');
  const groups = headerValues('impersonate-group');
  const uid = headerValues('impersonate-uid')[0] || undefined;
  const extra = headerNames
    .filter((name) => name.startsWith(EXTRA_PREFIX))
    .map((name) => [unescapeKey(name.slice(EXTRA_PREFIX.length)), headerValues(name)] as const);

  const account = parseServiceAccountUsername(username ?? '');
  const parts: Partial<ResourceTarget>[] = [
    ...groups.map((name) => ({ plural: 'groups', name })),
    ...extra.flatMap(([subresource, values]) =>
      values.map((name) => ({ group: AUTHENTICATION, version: 'v1', plural: 'userextras', subresource, name })),
    ),
    ...(uid ? [{ group: AUTHENTICATION, version: 'v1', plural: 'uids', name: uid }] : []),
  ];
  if (!username) {
    if (parts.length === 0) return user;
    throw new ImpersonationError(parts);
  }
  for (const part of [
    account ? { plural: 'serviceaccounts', ...account } : { plural: 'users', name: username },
    ...parts,
  ]) {
    authorizer.require({
      user,
      verb: 'impersonate',
      group: '',
      version: '',
      plural: '',
      subresource: '',
      namespace: '',
      name: '',
      ...part,
    });
  }
  return withImplicitGroup({
    username,
    uid,
    groups: account && groups.length === 0 ? serviceAccountGroups(account.namespace) : groups,
    extra: extra.length > 0 ? Object.fromEntries(extra) : undefined,
  });
}

function unescapeKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

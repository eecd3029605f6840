// Nobody may grant a right that they do not hold, unless they may `escalate` or `bind`.
import { rightsNotHeld } from '../../../auth/rules.ts';
import { MASTERS } from '../../../auth/users.ts';
import { forbidden, notFound, StatusError } from '../../../kube/errors.ts';
import { equal, omit, quote, quoteList } from '../../../kube/json.ts';
import { ClusterRole, type ClusterRoleBinding, type KubeObject, type PolicyRule, Role } from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';
import type { Strategy } from '../../strategy.ts';

const EVERYTHING: readonly PolicyRule[] = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
];

type Guard<T> = (object: T, context: RequestContext, old?: T) => void;

/** The real server checks for escalation before it validates, so the guard runs in the hooks that prepare. */
export function guardedBy<T extends KubeObject>(
  guard: Guard<T>,
): Pick<Strategy<T>, 'prepareForCreate' | 'prepareForUpdate'> {
  return {
    prepareForCreate(object, context) {
      if (!context.user.groups.includes(MASTERS)) guard(object, context);
      return object;
    },
    prepareForUpdate(object, old, context) {
      if (!context.user.groups.includes(MASTERS) && !equal(substanceOf(object), substanceOf(old)))
        guard(object, context, old);
      return object;
    },
  };
}

/** Without what the garbage collector changes, which it may do to any role. */
function substanceOf({ metadata, ...rest }: KubeObject): object {
  return { ...rest, metadata: omit(metadata, 'ownerReferences', 'finalizers', 'managedFields', 'resourceVersion') };
}

export const guardRole: Guard<ClusterRole> = (role, context, old) => {
  const { call, user, services } = context;
  if (services.authorizer.decide({ ...call, user, verb: 'escalate' }).allowed) return;
  requireHeld(role.rules ?? [], role, context);
  // An aggregated role can come to hold any rule at all.
  const aggregates = [role, old].some((version) => version?.aggregationRule?.clusterRoleSelectors?.length);
  if (aggregates && rightsNotHeld(services.authorizer.rulesFor(user, '').rules, EVERYTHING).length > 0) {
    throw forbidden(call, role.metadata.name, 'must have cluster-admin privileges to use the aggregationRule');
  }
};

export const guardBinding: Guard<ClusterRoleBinding> = (binding, context) => {
  const {
    call,
    user,
    services: { authorizer },
  } = context;
  const { apiGroup: group, kind, name } = binding.roleRef;
  const plural = [Role, ClusterRole].find((candidate) => candidate.kind === kind)?.plural;
  if (plural === undefined) throw new StatusError(500, '', `unsupported role reference kind: ${quote(kind)}`);
  if (authorizer.decide({ ...call, user, verb: 'bind', group, plural, name }).allowed) return;
  const role = authorizer.findRole(binding.roleRef, call.namespace);
  // The real server reports a missing role under the resource of the request.
  if (role === undefined) throw notFound(call, name);
  requireHeld(role.rules ?? [], binding, context);
};

function requireHeld(
  granted: readonly PolicyRule[],
  { metadata }: KubeObject,
  { call, user, services }: RequestContext,
): void {
  const { rules, missing } = services.authorizer.rulesFor(user, call.namespace);
  const excess = rightsNotHeld(rules, granted);
  if (excess.length === 0) return;
  const errors = missing.map(({ name }) => notFound(call, name).message);
  const who = `user ${quote(user.username)} (groups=${quoteList(user.groups)})`;
  const unresolved = errors.length > 0 ? `; resolution errors: [${errors.join(' ')}]` : '';
  const cause = `${who} is attempting to grant RBAC permissions not currently held:\n${excess.join('\n')}${unresolved}`;
  throw forbidden(call, metadata.name, cause);
}

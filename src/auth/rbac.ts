// May they: role-based access control.
import { forbidden, notFound, type StatusError } from '../kube/errors.ts';
import { aggregate } from '../kube/field.ts';
import { quote } from '../kube/json.ts';
import type { Access, User } from '../kube/request.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  type PolicyRule,
  Role,
  RoleBinding,
  type RoleRef,
  type Subject,
} from '../kube/types.ts';
import type { ObjectReader } from './objects.ts';
import { allows, resourceOf } from './rules.ts';
import { MASTERS, serviceAccountUsername } from './users.ts';

export interface Decision {
  readonly allowed: boolean;
  /** The binding that allows it, or the roles that are missing. Often empty. */
  readonly reason: string;
}

export interface HeldRules {
  readonly rules: readonly PolicyRule[];
  /** The roles that the user is bound to, but that do not exist. */
  readonly missing: readonly RoleRef[];
}

type Binding = RoleBinding | ClusterRoleBinding;

/** One binding, as it applies to one of its subjects. */
interface Grant {
  readonly binding: Binding;
  /** The decision for whatever its role allows. */
  readonly decision: Decision;
}

interface GrantIndex {
  readonly users: Map<string, Grant[]>;
  readonly groups: Map<string, Grant[]>;
}

const PRIVILEGED: Decision = { allowed: true, reason: '' };

export class Authorizer {
  readonly #objects: ObjectReader;
  readonly #alwaysAllow: boolean;
  /** By namespace, with '' for the cluster. Each is built when first asked for, and dropped when a binding changes. */
  readonly #indexes = new Map<string, GrantIndex>();

  constructor(objects: ObjectReader, { alwaysAllow = false } = {}) {
    this.#alwaysAllow = alwaysAllow;
    this.#objects = objects;
    for (const kind of [ClusterRoleBinding, RoleBinding]) {
      objects.subscribe(kind, (binding, previous) =>
        this.#indexes.delete((binding ?? previous)?.metadata.namespace ?? ''),
      );
    }
  }

  decide(access: Access): Decision {
    if (this.#alwaysAllow || access.user.groups.includes(MASTERS)) return PRIVILEGED;
    const missing: RoleRef[] = [];
    for (const { binding, decision } of this.#grantsOf(
      access.user,
      access.path === undefined ? access.namespace : '',
    )) {
      if (this.#rulesOf(binding, missing).some((rule) => allows(rule, access))) return decision;
    }
    return { allowed: false, reason: missing.length > 0 ? `RBAC: ${describeMissing(missing)}` : '' };
  }

  /** Throws 403 unless the access is allowed. */
  require(access: Access): void {
    const { allowed, reason } = this.decide(access);
    if (!allowed) throw refusal(access, reason);
  }

  /** What bindings give the user in a namespace, or ('') across the cluster. */
  rulesFor(user: User, namespace: string): HeldRules {
    const missing: RoleRef[] = [];
    const bindings = new Set(this.#grantsOf(user, namespace).map(({ binding }) => binding));
    return { rules: [...bindings].flatMap((binding) => this.#rulesOf(binding, missing)), missing };
  }

  /** The role that a binding in this namespace refers to. */
  findRole({ kind, name }: RoleRef, namespace?: string): Role | ClusterRole | undefined {
    return kind === Role.kind ? this.#objects.get(Role, name, namespace) : this.#objects.get(ClusterRole, name);
  }

  #rulesOf({ roleRef, metadata }: Binding, missing: RoleRef[]): readonly PolicyRule[] {
    const role = this.findRole(roleRef, metadata.namespace);
    if (role === undefined) missing.push(roleRef);
    return role?.rules ?? [];
  }

  #grantsOf({ username, groups }: User, namespace: string): Grant[] {
    const grants: Grant[] = [];
    for (const scope of namespace === '' ? [''] : ['', namespace]) {
      const index = this.#indexOf(scope);
      grants.push(...(index.users.get(username) ?? []));
      for (const group of groups) grants.push(...(index.groups.get(group) ?? []));
    }
    return grants;
  }

  #indexOf(namespace: string): GrantIndex {
    const known = this.#indexes.get(namespace);
    if (known !== undefined) return known;
    const bindings =
      namespace === '' ? this.#objects.list(ClusterRoleBinding) : this.#objects.list(RoleBinding, namespace);
    const index = indexGrants(bindings);
    // Anyone can name a namespace that does not exist, so empty indexes are not kept.
    if (bindings.length > 0) this.#indexes.set(namespace, index);
    return index;
  }
}

export function describeMissing(roles: readonly RoleRef[]): string {
  return aggregate(
    roles.map(({ kind, name }) => notFound({ group: Role.group, plural: kind.toLowerCase() }, name).message),
  );
}

function indexGrants(bindings: readonly Binding[]): GrantIndex {
  const index: GrantIndex = { users: new Map(), groups: new Map() };
  for (const binding of bindings) {
    for (const listed of binding.subjects ?? []) {
      const namespace = listed.kind === 'ServiceAccount' ? listed.namespace || binding.metadata.namespace : undefined;
      const grants = listed.kind === 'Group' ? index.groups : index.users;
      const key = namespace ? serviceAccountUsername(namespace, listed.name) : listed.name;
      const grant = { binding, decision: { allowed: true, reason: describeGrant(binding, { ...listed, namespace }) } };
      if (!grants.get(key)?.push(grant)) grants.set(key, [grant]);
    }
  }
  return index;
}

function describeGrant({ metadata, roleRef }: Binding, subject: Subject): string {
  const named = ({ name, namespace }: { name: string; namespace?: string }): string =>
    quote(namespace ? `${name}/${namespace}` : name);
  const { kind } = metadata.namespace ? RoleBinding : ClusterRoleBinding;
  return `RBAC: allowed by ${kind} ${named(metadata)} of ${roleRef.kind} ${named(roleRef)} to ${subject.kind} ${named(subject)}`;
}

function refusal(access: Access, reason: string): StatusError {
  const message = `User ${quote(access.user.username)} cannot ${access.verb} ${describeTarget(access)}`
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  const target = access.path === undefined ? access : { group: '', plural: '', name: '' };
  return forbidden(target, target.name, reason === '' ? message : `${message}: ${reason}`);
}

function describeTarget(access: Access): string {
  if (access.path !== undefined) return `path ${quote(access.path)}`;
  const scope = access.namespace === '' ? 'at the cluster scope' : `in the namespace ${quote(access.namespace)}`;
  return `resource ${quote(resourceOf(access))} in API group ${quote(access.group)} ${scope}`;
}

import { compareText } from '../kube/json.ts';
import type { Draft } from '../kube/kind.ts';
import { ClusterRole, type PolicyRule, Role } from '../kube/types.ts';
import type { RequestRecord } from './request-log.ts';

const resourceOf = ({ plural, subresource }: RequestRecord): string =>
  subresource ? `${plural}/${subresource}` : plural;

/** A Namespace counts as lying in itself, but only a ClusterRole is sure to reach it. */
const scopeOf = ({ namespace, plural, group }: RequestRecord): string =>
  plural === 'namespaces' && group === '' ? '' : namespace;

function grouped<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    if (groups.get(keyOf(item))?.push(item) === undefined) groups.set(keyOf(item), [item]);
  }
  return [...groups].sort(([a], [b]) => compareText(a, b)).map(([, group]) => group);
}

/** Resources of one API group that need the same verbs share a rule. */
function rulesFor(needs: readonly RequestRecord[]): PolicyRule[] {
  const targets = grouped(needs, (need) => need.path ?? `${need.group} ${resourceOf(need)}`).map((same) => ({
    need: same[0],
    verbs: [...new Set(same.map(({ verb }) => verb))].sort(),
  }));
  return grouped(targets, ({ need, verbs }) => `${need.path ? '~' : need.group} ${verbs.join()}`).map((same) => {
    const [{ need: first, verbs }] = same;
    return first.path
      ? { nonResourceURLs: same.map(({ need }) => need.path ?? ''), verbs }
      : { apiGroups: [first.group], resources: same.map(({ need }) => resourceOf(need)), verbs };
  });
}

/** A ClusterRole for what was asked of the whole cluster, and a Role for each namespace in which more was asked. */
export function smallestRoles(user: string, needs: readonly RequestRecord[]): (Draft<Role> | Draft<ClusterRole>)[] {
  const name = user.replace(/^system:serviceaccount:[^:]*:/, '').replace(/[/%]/g, '-');
  const permission = (need: RequestRecord): string => `${need.verb} ${need.group} ${resourceOf(need)}`;
  const everywhere = new Set(needs.filter((need) => scopeOf(need) === '').map(permission));
  const distinct = needs.filter((need) => scopeOf(need) === '' || !everywhere.has(permission(need)));
  return grouped(distinct, scopeOf).map((same) => {
    const namespace = scopeOf(same[0]) || undefined;
    const { apiVersion, kind } = namespace ? Role : ClusterRole;
    return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) }, rules: rulesFor(same) };
  });
}

import { compareText, equal } from '../../kube/json.ts';
import { matches, selectorOf } from '../../kube/selectors.ts';
import { ClusterRole, type PolicyRule } from '../../kube/types.ts';
import { defineController } from '../controller.ts';

const NAME = 'clusterrole-aggregation-controller';

const byAggregation = ({ aggregationRule }: ClusterRole): string | undefined => aggregationRule && 'aggregated';

function gatheredRules({ metadata, aggregationRule }: ClusterRole, roles: readonly ClusterRole[]): PolicyRule[] {
  const rules = (aggregationRule?.clusterRoleSelectors ?? [])
    .map((selector) => selectorOf(selector))
    .flatMap((selector) =>
      roles
        .filter((role) => role.metadata.name !== metadata.name && matches(selector, role.metadata.labels))
        .sort((a, b) => compareText(a.metadata.name, b.metadata.name)),
    )
    .flatMap((role) => role.rules ?? []);
  return rules.filter((rule, index) => rules.findIndex((earlier) => equal(earlier, rule)) === index);
}

export const aggregateClusterRoles = defineController({
  name: NAME,
  for: ClusterRole,
  cares: ({ aggregationRule }) => aggregationRule !== undefined,
  setUp(context) {
    const roles = context.informers.of(ClusterRole);
    context.watch(ClusterRole, () => {
      for (const { metadata } of roles.lookup(byAggregation, 'aggregated')) context.enqueue(metadata);
    });
  },
  async reconcile(role, { client, informers }) {
    if (role.aggregationRule === undefined) return;
    const rules = gatheredRules(role, informers.of(ClusterRole).list());
    if (equal(rules, role.rules ?? [])) return;
    const applied = { metadata: { name: role.metadata.name }, ...(rules.length > 0 && { rules }) };
    await client.apply(ClusterRole, applied, { fieldManager: NAME, force: true });
  },
});

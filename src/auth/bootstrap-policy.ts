// The roles and bindings that every cluster starts with. `scripts/bootstrap-policy.ts` extracts their data.
import type { JsonObject } from '../kube/json.ts';
import type { Kind } from '../kube/kind.ts';
import { ClusterRole, ClusterRoleBinding, type ObjectMeta, Role, RoleBinding } from '../kube/types.ts';
import policy from './bootstrap-policy.json' with { type: 'json' };

/** An object without what all of them share. */
type Entry = Pick<ObjectMeta, 'name' | 'namespace' | 'labels'> & JsonObject;

const LABELS = { 'kubernetes.io/bootstrapping': 'rbac-defaults' };
const ANNOTATIONS = { 'rbac.authorization.kubernetes.io/autoupdate': 'true' };

function ownedKeys(record: object): JsonObject {
  return Object.fromEntries([['.', {}], ...Object.keys(record).map((key) => [`f:${key}`, {}])]);
}

function managedFieldsOf(labels: object, content: JsonObject, time: string | undefined): ObjectMeta['managedFields'] {
  const fieldsV1 = {
    ...(content.aggregationRule ? { 'f:aggregationRule': ownedKeys(content.aggregationRule) } : {}),
    'f:metadata': { 'f:annotations': ownedKeys(ANNOTATIONS), 'f:labels': ownedKeys(labels) },
    ...Object.fromEntries(
      ['roleRef', 'rules', 'subjects'].filter((key) => content[key]).map((key) => [`f:${key}`, {}]),
    ),
  };
  return [
    {
      manager: 'kube-apiserver',
      operation: 'Update',
      apiVersion: Role.apiVersion,
      time,
      fieldsType: 'FieldsV1',
      fieldsV1,
    },
  ];
}

function expand({ kind, apiVersion }: Kind, entries: readonly Entry[], time: string | undefined): object[] {
  // Most entries have the same fields, and so can share one record of who owns them.
  const ownership = new Map<string, ObjectMeta['managedFields']>();
  return entries.map(({ name, namespace, labels: ownLabels, ...content }) => {
    const labels = ownLabels ? { ...LABELS, ...ownLabels } : LABELS;
    const layout = Object.keys(labels).concat(Object.keys(content)).join();
    const managedFields = ownership.get(layout) ?? managedFieldsOf(labels, content, time);
    ownership.set(layout, managedFields);
    const metadata = { name, ...(namespace && { namespace }), labels, annotations: ANNOTATIONS, managedFields };
    return { kind, apiVersion, metadata, ...content };
  });
}

/** In stored form, but for `uid`, `creationTimestamp` and `resourceVersion`. `time` dates their `managedFields`. */
export function bootstrapPolicy(time?: string): readonly object[] {
  const entries = policy as unknown as Readonly<Record<string, readonly Entry[]>>;
  return [ClusterRole, ClusterRoleBinding, Role, RoleBinding].flatMap((kind) =>
    expand(kind, entries[kind.plural] ?? [], time),
  );
}

// Short ways to write objects. Overrides are merged over a small valid object; `null` removes a field.
import { type Fields, merged } from './json.ts';
import { resource } from './kinds.ts';
import { type Script, scriptPath } from './webhook.ts';

export interface Metadata extends Fields {
  name?: string;
  namespace?: string;
}

export interface Manifest extends Fields {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** A name, or all of the metadata. */
type Named = string | Metadata;

export const ns = '{{ns}}';
export const group = `${ns}.parity.test`;

export const object = (kind: string, metadata: Named, fields?: Fields): Manifest => ({
  apiVersion: resource(kind).apiVersion,
  kind,
  metadata: typeof metadata === 'string' ? { name: metadata } : metadata,
  ...fields,
});

const withSpec =
  (kind: string, base: (name: string) => unknown) =>
  (metadata: Named, spec: Fields = {}): Manifest =>
    object(kind, metadata, {
      spec: merged(base(typeof metadata === 'string' ? metadata : (metadata.name ?? '')), spec),
    });

export const container = (more?: Fields): Fields => ({ name: 'app', image: 'example.test/app:1', ...more });
/** A pod spec's `containers`, from each one's overrides. */
export const containers = (...overrides: Fields[]): Fields => ({ containers: overrides.map(container) });
export const requesting = (requests?: Fields, limits?: Fields): Fields =>
  containers({ resources: { requests, limits } });

/** No scheduler has this name, so these pods change only when a case changes them. */
const podSpec = { ...containers({}), schedulerName: 'manual', automountServiceAccountToken: false };
/** Hands a pod to the real scheduler, for this case's nodes only. */
export const scheduled = { schedulerName: null, nodeSelector: { case: ns } };
export const template = (app: string, spec: Fields = {}): Fields => ({
  metadata: { labels: { app } },
  spec: merged(podSpec, spec),
});
const workload = (app: string): Fields => ({ selector: { matchLabels: { app } }, template: template(app) });
const jobSpec = { template: { spec: { ...podSpec, restartPolicy: 'Never' } } };
const volume = { accessModes: ['ReadWriteOnce'], storageClassName: ns };

export const pod = withSpec('Pod', () => podSpec);
export const deployment = withSpec('Deployment', workload);
export const replicaSet = withSpec('ReplicaSet', workload);
export const daemonSet = withSpec('DaemonSet', (app) =>
  merged(workload(app), { template: { spec: { nodeSelector: { case: ns } } } }),
);
export const statefulSet = withSpec('StatefulSet', (app) => ({ ...workload(app), serviceName: app }));
export const replicationController = withSpec('ReplicationController', (app) => ({ template: template(app) }));
export const job = withSpec('Job', () => jobSpec);
export const cronJob = withSpec('CronJob', () => ({ schedule: '0 0 29 2 *', jobTemplate: { spec: jobSpec } }));
export const service = withSpec('Service', () => ({ ports: [{ port: 80 }] }));
export const claim = withSpec('PersistentVolumeClaim', () => ({
  ...volume,
  resources: { requests: { storage: '1Gi' } },
}));
export const persistentVolume = withSpec('PersistentVolume', () => ({
  ...volume,
  capacity: { storage: '1Gi' },
  hostPath: { path: '/data' },
}));
export const budget = withSpec('PodDisruptionBudget', (app) => ({ selector: { matchLabels: { app } } }));
export const configMap = (metadata: Named, data?: Fields, more?: Fields): Manifest =>
  object('ConfigMap', metadata, { data, ...more });
export const secret = (metadata: Named, fields?: Fields): Manifest => object('Secret', metadata, fields);
export const widget = (metadata: Named, spec?: unknown, more?: Fields): Manifest =>
  object('Widget', metadata, { spec, ...more });
export const labelled = (name: string, labels: Fields): Metadata => ({ name, labels });
export const ownedBy = (name: string, kind: string, owner: string, uid: string, more?: Fields): Metadata => ({
  name,
  ownerReferences: [{ apiVersion: resource(kind).apiVersion, kind, name: owner, uid, ...more }],
});

export function node(name: string, overrides: Fields = {}): Manifest {
  const resources = { cpu: '2', memory: '4Gi', pods: '10' };
  return merged(
    object('Node', labelled(`${ns}-${name}`, { case: ns, 'kubernetes.io/hostname': `${ns}-${name}` }), {
      status: { capacity: resources, allocatable: resources, conditions: [{ type: 'Ready', status: 'True' }] },
    }),
    overrides,
  ) as Manifest;
}

const RBAC = 'rbac.authorization.k8s.io';
export const rule = (verbs: string, resources: string, apiGroup = '', more?: Fields): Fields => ({
  verbs: verbs.split(' '),
  resources: resources.split(' '),
  apiGroups: [apiGroup],
  ...more,
});
export const role = (name: string, ...rules: Fields[]): Manifest => object('Role', name, { rules });
export const clusterRole = (name: string, ...rules: Fields[]): Manifest => object('ClusterRole', name, { rules });
/** The subject is a user's name, or a whole subject. */
export const binding = (
  name: string,
  roleKind: string,
  roleName: string,
  subject: string | Fields,
  kind = 'RoleBinding',
): Manifest =>
  object(kind, name, {
    roleRef: { apiGroup: RBAC, kind: roleKind, name: roleName },
    subjects: [typeof subject === 'string' ? { kind: 'User', name: subject } : subject],
  });

export const string = { type: 'string' };
export const integer = { type: 'integer' };
export const boolean = { type: 'boolean' };
export const struct = (properties: Fields, more?: Fields): Fields => ({ type: 'object', properties, ...more });
export const listOf = (items: Fields, more?: Fields): Fields => ({ type: 'array', items, ...more });
export const cel = (...rules: Fields[]): Fields => ({ 'x-kubernetes-validations': rules });
export const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
export const crdName = `widgets.${group}`;
export const crdVersion = (name: string, spec: Fields, more?: Fields): Fields => ({
  name,
  served: true,
  storage: name === 'v1',
  schema: { openAPIV3Schema: struct({ spec, status: anything }) },
  ...more,
});

/** Widget's definition, from the schema of `.spec`, overrides of v1, and overrides of the definition's spec. */
export const crd = (spec: Fields, version?: Fields, overrides: Fields = {}): Manifest =>
  object('CustomResourceDefinition', crdName, {
    spec: merged(
      {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [crdVersion('v1', spec, version)],
      },
      overrides,
    ),
  });

/** A ValidatingAdmissionPolicy on one resource and its binding, both confined to the case's namespace. */
export const policy = (apiGroup: string, plural: string, spec: Fields, bindingSpec?: Fields): Manifest[] => [
  object('ValidatingAdmissionPolicy', ns, {
    spec: {
      matchConstraints: {
        resourceRules: [
          { apiGroups: [apiGroup], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: [plural] },
        ],
      },
      ...spec,
    },
  }),
  object('ValidatingAdmissionPolicyBinding', ns, {
    spec: {
      policyName: ns,
      validationActions: ['Deny'],
      matchResources: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns } } },
      ...bindingSpec,
    },
  }),
];

/** A webhook for the case's namespace, which the tool itself serves as the script says. */
export const webhook = (name: string, resources: string[], script: Script, more?: Fields): Fields => ({
  name: `${name}.example.test`,
  clientConfig: { url: `https://{{webhook}}${scriptPath(script)}`, caBundle: '{{caBundle}}' },
  rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources }],
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns } },
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  ...more,
});

// Plausible values, by `Type.field` or else by field name. For a list they are its items. Enums come from the catalog.
import type { Primitive } from '../../../src/schema/catalog/records.ts';

type Pool = readonly unknown[];

const words = (text: string): string[] => text.split(' ');
const base64 = (text: string): string => Buffer.from(text).toString('base64');

const SIGNING_REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIHZMIGAAgEAMB4xDTALBgNVBAMMBGphbmUxDTALBgNVBAoMBHRlYW0wWTATBgcq
hkjOPQIBBggqhkjOPQMBBwNCAATq2Hu/RIPoMXFX9l0oW0q/eOGgINeyKEoxr9Xy
WtNq8bv1hOxcokGXfN+Wq5J/WPovkP9WOflR7mIrwVA51lgnoAAwCgYIKoZIzj0E
AwIDSAAwRQIgN+6Q34thiGJyT+9VVZNlpKSuNu3mL4zjss2I3kB0Kx4CIQD67V/Y
bcmax7/lYewO3eLtjE+2o4e38+7jW/NYc5a2IA==
-----END CERTIFICATE REQUEST-----
`;

export const BY_PRIMITIVE: Readonly<Record<Primitive, Pool>> = {
  string: words('alpha beta gamma delta web cache one-2 x'),
  strings: [['alpha'], ['alpha', 'beta']],
  boolean: [true, true, false],
  int32: [0, 1, 1, 2, 3, 10, 30],
  int64: [0, 1, 1, 2, 10, 60, 1000],
  number: [0, 1, 2.5, 100],
  bytes: [base64('hello'), base64('{}')],
  time: ['2024-01-02T03:04:05Z', '2023-06-01T12:00:00+02:00'],
  microTime: ['2024-01-02T03:04:05.000006Z'],
  duration: ['90s', '1h'],
  quantity: ['1', '2', '500m', '0.5', '1Gi', '1024Mi', '1e3', 2],
  intOrString: [1, 2, '25%', '50%'],
  rawExtension: [{ size: 1 }, { apiVersion: 'example.test/v1', kind: 'Settings', on: true }],
  fieldsV1: [{ 'f:metadata': { 'f:labels': { 'f:tier': {} } } }],
  json: [{}, 'a', 1],
  schemaOrArray: [{ type: 'string' }],
  schemaOrBool: [{ type: 'string' }, true],
  schemaOrStrings: [['alpha']],
};

const LABELS = [{ app: 'web' }, { app: 'web', 'example.test/tier': 'front' }];
const COMPUTE = [{ cpu: '1' }, { cpu: '1000m', memory: '1Gi' }, { memory: '1024Mi', 'ephemeral-storage': '2G' }];
const DOMAINS = words('one.example.test two.example.test');
const KEYS = words('tier example.test/team');
const IPS = words('192.0.2.1 192.0.2.77 2001:db8::1');

/** Each key lists the fields that share a pool. */
const POOLS: Readonly<Record<string, Pool>> = {
  'labels matchLabels nodeSelector ServiceSpec.selector ReplicationControllerSpec.selector': LABELS,
  annotations: [{ note: 'any text' }, { 'example.test/owner': 'team' }],
  finalizers: words('example.test/hold example.test/other orphan plain'),
  'NamespaceSpec.finalizers': words('kubernetes example.test/hold'),
  'ObjectMeta.name ObjectMeta.namespace': ['{{ns}}'],
  'ObjectMeta.generateName': ['made-'],
  'ObjectMeta.resourceVersion': ['', '1'],
  uid: ['6ba7b810-9dad-11d1-80b4-00c04fd430c8'],
  apiVersion: ['v1', 'apps/v1'],
  kind: words('Deployment Widget'),
  'apiGroup apiGroups group': words('apps example.test'),
  'ManagedFieldsEntry.operation': words('Update Apply'),
  fieldsType: ['FieldsV1'],
  'key topologyKey topologyKeys conditionType': KEYS,
  'KeyToPath.key ConfigMapKeySelector.key SecretKeySelector.key FileKeySelector.key AuditAnnotation.key':
    words('mode LEVEL'),
  operator: words('In NotIn'),
  'NodeSelectorTerm.matchFields': [{ key: 'metadata.name', operator: 'In', values: ['node-1'] }],
  'ip hostIP nameservers externalIPs loadBalancerIP': IPS,
  'podCIDR podCIDRs cidr cidrs loadBalancerSourceRanges': ['198.51.100.0/24', '2001:db8:1::/112'],
  'host hosts searches externalName hostnameOverride driver driverName attacher provisioner': DOMAINS,
  'controller signerName managedBy loadBalancerClass extendedResourceName matchAttribute distinctAttribute reportingController reportingComponent':
    ['example.test/thing'],
  'OwnerReference.controller': [true, false],
  'port containerPort hostPort number': [80, 443, 8080],
  'ServicePort.targetPort HTTPGetAction.port TCPSocketAction.port NetworkPolicyPort.port': [80, 8080, 'http'],
  'nodePort healthCheckNodePort': [30080, 31000],
  'clusterIP clusterIPs': ['None', '10.96.0.50'],
  trafficDistribution: words('PreferClose PreferSameZone PreferSameNode'),
  'EndpointSlice.addressType': ['IPv4', 'IPv4', 'IPv4', 'FQDN', 'IPv6'],
  'Endpoint.addresses': ['192.0.2.1', '192.0.2.77'],

  'image reference': words('example.test/app:1 example.test/app example.test/app:latest'),
  'Container.name': words('app side init helper proxy agent setup logs'),
  'Container.restartPolicy EphemeralContainer.restartPolicy': ['Always'],
  'ContainerResizePolicy.restartPolicy': words('NotRequired RestartContainer'),
  resourceName: words('cpu memory'),
  'ContainerRestartRule.action': ['Restart'],
  'limits requests overhead podFixed max min default defaultRequest maxLimitRequestRatio allocatable NodeStatus.capacity':
    COMPUTE,
  'VolumeResourceRequirements.requests VolumeResourceRequirements.limits PersistentVolumeSpec.capacity': [
    { storage: '1Gi' },
    { storage: '2000M' },
  ],
  hard: [{ pods: '10' }, { 'requests.cpu': '500m', 'count/jobs.batch': '3' }],
  'LimitRangeItem.type': words('Container Container Pod PersistentVolumeClaim'),
  'ScopedResourceSelectorRequirement.operator': ['Exists'],
  'path mountPath devicePath workingDir': words('/data /var/lib/app /mnt/a'),
  'KeyToPath.path DownwardAPIVolumeFile.path ServiceAccountTokenProjection.path FileKeySelector.path':
    words('a b/c.txt d'),
  'VolumeMount.name VolumeDevice.name ResourceClaim.name': ['data'],
  recursiveReadOnly: words('Disabled IfPossible Enabled'),
  'mode defaultMode': [0o400, 0o644, 0],
  medium: ['Memory', ''],
  'ObjectFieldSelector.apiVersion': ['v1'],
  'ObjectFieldSelector.fieldPath': ['metadata.name', 'metadata.namespace', "metadata.labels['app']"],
  'ResourceFieldSelector.resource': words('limits.cpu requests.memory'),
  'ResourceFieldSelector.divisor': ['1', '1', '1Mi'],
  'Volume.name': words('data config scratch certs shared tmp'),
  'LimitResponse.type': words('Reject Queue'),
  expirationSeconds: [600, 3600],
  iqn: ['iqn.2001-04.test.example:storage'],
  initiatorName: ['iqn.2001-04.test.example:host'],
  'targetPortal portals monitors QuobyteVolumeSource.registry': ['192.0.2.1:3260'],
  diskURI: ['https://disks.example.test/a.vhd'],
  'AzureDiskVolumeSource.kind': words('Shared Dedicated'),
  accessModes: words('ReadWriteOnce ReadOnlyMany ReadWriteMany'),
  'Sysctl.name': words('net.core.somaxconn kernel.shm_rmid_forced'),
  seLinuxChangePolicy: words('Recursive MountOption'),
  'PodOS.name': words('linux linux windows'),
  'PodSpec.priorityClassName': ['system-node-critical', 'absent'],
  'serviceAccountName PodSpec.serviceAccount': ['default', 'default', 'absent'],
  'PodSpec.priority successThreshold': [0, 0, 1],
  'weight maxSkew minDomains activeDeadlineSeconds leaseDurationSeconds timeoutSeconds periodSeconds maxReplicas versionPriority groupPriorityMinimum resourceSliceCount averageUtilization targetCPUUtilizationPercentage HPAScalingPolicy.value':
    [2, 10, 30],
  'minReplicas succeededCount PodFailurePolicyOnExitCodesRequirement.values': [1, 2],
  'ServiceAccountSubject.name GroupSubject.name': ['alpha', '*'],
  'whenDeleted whenScaled': words('Retain Delete'),
  schedule: ['*/5 * * * *', '0 3 * * MON', '@daily', '@every 1h'],
  timeZone: ['Europe/Paris', 'Etc/UTC'],
  succeededIndexes: ['0', '0-1'],
  'PodFailurePolicyOnExitCodesRequirement.containerName ResourceFieldSelector.containerName': ['app'],
  'PodFailurePolicyOnPodConditionsPattern.status': words('True False'),
  'PodFailurePolicyRule.action': words('FailJob Ignore Count'),

  'Secret.type': words('Opaque example.test/custom kubernetes.io/basic-auth kubernetes.io/tls'),
  'Event.type': words('Normal Warning'),
  'EventSeries.count': [2, 5],
  'ResourceMetricSource.name ContainerResourceMetricSource.name': words('cpu memory'),
  selectPolicy: words('Max Min Disabled'),
  'HPAScalingPolicy.type': words('Pods Percent'),
  'CertificateSigningRequestSpec.request': [base64(SIGNING_REQUEST)],
  'IngressClassParametersReference.scope': ['Cluster'],
  verbs: words('get list create'),
  'PolicyRule.resources ResourcePolicyRule.resources RuleWithOperations.resources NamedRuleWithOperations.resources':
    words('pods deployments'),
  nonResourceURLs: ['/healthz', '/logs/*'],
  'RoleRef.apiGroup rbac.Subject.apiGroup': ['rbac.authorization.k8s.io'],
  'RoleRef.kind': ['ClusterRole', 'ClusterRole', 'Role'],
  'rbac.Subject.kind': words('User Group'),
  'ResourceAttributes.namespace': ['{{ns}}'],
  rawSelector: ['a=b'],
  volumeLifecycleModes: words('Persistent Ephemeral'),
  fsGroupPolicy: words('File None ReadWriteOnceWithFSType'),
  nodeAllocatableUpdatePeriodSeconds: [10, 60],
  'LeaseSpec.strategy': ['OldestEmulationVersion'],

  // Only ever sent in dry runs, so nothing calls it.
  url: ['https://hook.example.test/check'],
  'MutatingWebhook.name ValidatingWebhook.name': DOMAINS,
  sideEffects: words('None NoneOnDryRun'),
  'admissionReviewVersions conversionReviewVersions apiVersions': words('v1 v1beta1'),
  reinvocationPolicy: words('Never IfNeeded'),
  operations: words('CREATE UPDATE DELETE'),
  scope: words('Namespaced Cluster'),
  expression: ['true', "object.metadata.name != 'a'", 'has(object.spec) && object.spec.replicas <= 5'],
  'valueExpression messageExpression': ["'text'"],
  'Validation.reason': words('Invalid Forbidden'),
  'Variable.name': words('alpha beta'),
  parameterNotFoundAction: words('Allow Deny'),
  validationActions: words('Deny Audit'),
  'APIServiceSpec.group CustomResourceDefinitionSpec.group': ['{{ns}}.parity.test'],
  'APIServiceSpec.version CustomResourceDefinitionVersion.name': words('v1 v1 v2beta1'),
  'CustomResourceDefinitionNames.plural': ['widgets'],
  'JSONSchemaProps.type CustomResourceColumnDefinition.type': words('string integer boolean'),
  format: words('date-time int32 byte'),
  pattern: ['^[a-z]+$', '(?i)a.b'],
  'JSONSchemaProps.not JSONSchemaProps.allOf JSONSchemaProps.anyOf JSONSchemaProps.oneOf': [{ required: ['size'] }],
  'JSONSchemaProps.properties': [{ spec: { type: 'object' } }],
  'x-kubernetes-map-type': words('atomic granular'),
  rule: ['self == self', 'self == oldSelf'],
  'jsonPath ValidationRule.fieldPath': ['.spec', '.spec.size'],
  specReplicasPath: ['.spec.replicas'],
  'statusReplicasPath labelSelectorPath': ['.status.replicas'],

  'CELDeviceSelector.expression': ['true', "device.driver == 'one.example.test'"],
  allocationMode: words('ExactCount All'),
  'DeviceRequest.name DeviceConstraint.requests DeviceClaimConfiguration.requests': ['gpu'],
  'DeviceAttribute.version': ['1.2.3'],
  'FlowDistinguisherMethod.type': words('ByUser ByNamespace'),
  'matchingPrecedence queues': [16, 64],
};

export const BY_FIELD: Readonly<Record<string, Pool>> = Object.fromEntries(
  Object.entries(POOLS).flatMap(([fields, pool]) => words(fields).map((field) => [field, pool])),
);

// What the catalog does not say about valid objects. These need not be complete: the reference judges each sample.
import type { Fields } from '../../parity/json.ts';

/** Fields that validation demands, beyond those that the schema requires. `a|b` is either one. */
export const NEEDED: Readonly<Record<string, string>> = {
  Container: 'image',
  LabelSelectorRequirement: 'values',
  FieldSelectorRequirement: 'values',
  NodeSelectorRequirement: 'values',
  Toleration: 'key',
  DeviceToleration: 'key',
  Probe: 'exec|httpGet|tcpSocket|grpc',
  LifecycleHandler: 'exec|httpGet|sleep',
  ExecAction: 'command',
  EnvFromSource: 'configMapRef|secretRef',
  EnvVarSource: 'fieldRef|secretKeyRef',
  DownwardAPIVolumeFile: 'fieldRef',
  ResourceFieldSelector: 'containerName',
  PodResourceClaim: 'resourceClaimName|resourceClaimTemplateName',
  SecretVolumeSource: 'secretName',
  FCVolumeSource: 'wwids',
  FlockerVolumeSource: 'datasetName',
  EphemeralVolumeSource: 'volumeClaimTemplate',
  ImageVolumeSource: 'reference',
  PersistentVolumeClaim: 'spec',
  PersistentVolumeClaimSpec: 'accessModes resources',
  VolumeResourceRequirements: 'requests',
  PersistentVolumeSpec: 'accessModes capacity csi|nfs',
  VolumeNodeAffinity: 'required',
  SecretReference: 'name namespace',
  TypedLocalObjectReference: 'apiGroup',
  TypedObjectReference: 'apiGroup',
  ManagedFieldsEntry: 'manager operation apiVersion fieldsType fieldsV1',
  EndpointSubset: 'addresses',
  CertificateSigningRequestSpec: 'usages',
  ServiceCIDRSpec: 'cidrs',
  LimitedPriorityLevelConfiguration: 'limitResponse',
  CrossVersionObjectReference: 'apiVersion',
  HPAScalingRules: 'policies',
  PodFailurePolicyRule: 'onExitCodes|onPodConditions',
  SuccessPolicyRule: 'succeededIndexes|succeededCount',
  IngressBackend: 'service|resource',
  IngressServiceBackend: 'port',
  ServiceBackendPort: 'name|number',
  HTTPIngressPath: 'path',
  NetworkPolicyPeer: 'podSelector|namespaceSelector|ipBlock',
  PolicyRule: 'apiGroups resources',
  AggregationRule: 'clusterRoleSelectors',
  TopologySelectorTerm: 'matchLabelExpressions',
  VolumeAttachmentSource: 'persistentVolumeName',
  WebhookClientConfig: 'url|service',
  'apiregistration.ServiceReference': 'namespace name',
  ParamKind: 'apiVersion kind',
  ParamRef: 'name|selector parameterNotFoundAction',
  WebhookConversion: 'clientConfig',
  DeviceSelector: 'cel',
  DeviceRequest: 'exactly',
  DeviceConstraint: 'matchAttribute',
  DeviceAttribute: 'int|bool|string|version',
  PolicyRulesWithSubjects: 'resourceRules|nonResourceRules',
  ResourcePolicyRule: 'namespaces',
  ...shared('RuleWithOperations NamedRuleWithOperations', 'operations apiGroups apiVersions resources'),
  ...shared('StorageOSVolumeSource StorageOSPersistentVolumeSource', 'volumeName'),
  ...shared('ScaleIOVolumeSource ScaleIOPersistentVolumeSource', 'volumeName'),
  ...shared('DeviceClassConfiguration DeviceClaimConfiguration', 'opaque'),
  ...shared(
    'LocalObjectReference ConfigMapVolumeSource ConfigMapProjection SecretProjection PodDNSConfigOption',
    'name',
  ),
  ...shared('ConfigMapEnvSource SecretEnvSource ConfigMapKeySelector SecretKeySelector', 'name'),
};

const VOLUME_SOURCES = `hostPath emptyDir gcePersistentDisk awsElasticBlockStore gitRepo secret nfs iscsi glusterfs
  persistentVolumeClaim rbd flexVolume cinder cephfs flocker downwardAPI fc azureFile configMap vsphereVolume quobyte
  azureDisk photonPersistentDisk projected portworxVolume scaleIO storageos csi ephemeral image local`;

/** Fields of which only one may be set. */
export const EXCLUSIVE: Readonly<Record<string, string>> = {
  ...shared('Volume PersistentVolumeSpec', VOLUME_SOURCES),
  ...shared('Probe LifecycleHandler', 'exec httpGet tcpSocket grpc sleep'),
  ...shared('SubjectAccessReviewSpec SelfSubjectAccessReviewSpec', 'resourceAttributes nonResourceAttributes'),
  ...shared('FieldSelectorAttributes LabelSelectorAttributes', 'rawSelector requirements'),
  ...shared('EnvVarSource DownwardAPIVolumeFile', 'fieldRef resourceFieldRef configMapKeyRef secretKeyRef fileKeyRef'),
  VolumeProjection: 'secret downwardAPI configMap serviceAccountToken clusterTrustBundle podCertificate',
  EnvVar: 'value valueFrom',
  EnvFromSource: 'configMapRef secretRef',
  VolumeMount: 'subPath subPathExpr',
  FCVolumeSource: 'wwids targetWWNs',
  FlockerVolumeSource: 'datasetName datasetUUID',
  PodResourceClaim: 'resourceClaimName resourceClaimTemplateName',
  PodAffinityTerm: 'matchLabelKeys mismatchLabelKeys',
  PersistentVolumeClaimSpec: 'dataSource dataSourceRef',
  NodeSpec: 'podCIDR podCIDRs',
  PodFailurePolicyRule: 'onExitCodes onPodConditions',
  PodDisruptionBudgetSpec: 'minAvailable maxUnavailable',
  MetricSpec: 'object pods resource containerResource external',
  MetricTarget: 'value averageValue averageUtilization',
  IngressBackend: 'service resource',
  ServiceBackendPort: 'name number',
  NetworkPolicyPeer: 'podSelector namespaceSelector ipBlock',
  VolumeAttachmentSource: 'persistentVolumeName inlineVolumeSpec',
  WebhookClientConfig: 'url service',
  ParamRef: 'name selector',
  DeviceRequest: 'exactly firstAvailable',
  DeviceAttribute: 'int bool string version',
  ResourceSliceSpec: 'nodeName nodeSelector allNodes perDeviceNodeSelection',
  'flowcontrol.Subject': 'user group serviceAccount',
  PriorityLevelConfigurationSpec: 'limited exempt',
};

const INDEXED = { completionMode: 'Indexed', completions: 3 };
const BALANCED = { type: 'LoadBalancer' };
const AVERAGE = { target: { type: 'AverageValue', averageValue: '1' } };
const ARRAY = { type: 'array', items: { type: 'string' } };

/**
 * What goes with a field: one of these is merged into the struct before `Type.field` is set, or before `field` is set
 * anywhere below it for `Type..field`. A fragment that holds the field itself decides its value.
 */
export const COMPANIONS: Readonly<Record<string, readonly Fields[]>> = {
  ...shared('PodSpec..volumeMounts PodSpec..volumeDevices', [
    { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
  ]),
  'PodSpec..claims': [{ resourceClaims: [{ name: 'data', resourceClaimName: 'data' }] }],
  'PersistentVolumeClaim.spec': [{ metadata: { name: 'data' } }],
  'VolumeAttachmentSource.inlineVolumeSpec': [
    { inlineVolumeSpec: { accessModes: ['ReadWriteOnce'], csi: { driver: 'one.example.test', volumeHandle: 'a' } } },
  ],
  ...shared('ISCSIVolumeSource.chapAuthDiscovery ISCSIVolumeSource.chapAuthSession', [
    { secretRef: { name: 'chap' } },
    {},
  ]),
  'PodSpec..procMount': [{ hostUsers: false }, {}],
  'PodSpec.dnsPolicy': [{}, { dnsConfig: { nameservers: ['192.0.2.1'] } }],
  ...shared('SeccompProfile.localhostProfile AppArmorProfile.localhostProfile', [{ type: 'Localhost' }]),
  ...shared(
    'PodAffinityTerm.matchLabelKeys PodAffinityTerm.mismatchLabelKeys TopologySpreadConstraint.matchLabelKeys',
    [{ labelSelector: { matchLabels: { app: 'web' } } }],
  ),
  'TopologySpreadConstraint.minDomains': [{ whenUnsatisfiable: 'DoNotSchedule' }],
  'Toleration.tolerationSeconds': [{ effect: 'NoExecute' }],
  'VolumeMount.recursiveReadOnly': [{ readOnly: true }],
  'FCVolumeSource.targetWWNs': [{ lun: 1 }],
  ...shared('LabelSelectorRequirement.operator NodeSelectorRequirement.operator', [
    {},
    { operator: 'Exists', values: null },
    { operator: 'NotIn' },
  ]),
  'PersistentVolumeSpec.local': [
    {
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: 'tier', operator: 'Exists' }] }] } },
    },
  ],
  'ScopedResourceSelectorRequirement.values': [{ scopeName: 'PriorityClass', operator: 'In' }],
  ...shared('ServiceSpec..nodePort ServiceSpec.externalTrafficPolicy', [{ type: 'NodePort' }, BALANCED]),
  ...shared(
    'ServiceSpec.loadBalancerSourceRanges ServiceSpec.loadBalancerClass ServiceSpec.allocateLoadBalancerNodePorts',
    [BALANCED],
  ),
  'ServiceSpec.healthCheckNodePort': [{ ...BALANCED, externalTrafficPolicy: 'Local' }],
  'ServiceSpec.externalName': [{ type: 'ExternalName' }],
  'ServiceSpec.sessionAffinityConfig': [{ sessionAffinity: 'ClientIP' }],
  'ServiceSpec.clusterIPs': [{ clusterIP: 'None', clusterIPs: ['None'] }, {}],
  ...shared(
    'DeploymentStrategy.rollingUpdate DaemonSetUpdateStrategy.rollingUpdate StatefulSetUpdateStrategy.rollingUpdate',
    [{ type: 'RollingUpdate' }],
  ),
  'RollingUpdateDaemonSet.maxSurge': [{ maxUnavailable: 0 }],
  ...shared('JobSpec.completionMode JobSpec.successPolicy JobSpec.backoffLimitPerIndex', [INDEXED, INDEXED, {}]),
  'JobSpec.maxFailedIndexes': [{ ...INDEXED, backoffLimitPerIndex: 1 }],
  ...shared('JobSpec.selector JobSpec.manualSelector', [
    { manualSelector: true, selector: { matchLabels: { app: 'web' } } },
    {},
  ]),
  'MetricSpec.type': [
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } },
  ],
  'MetricSpec.object': [{ type: 'Object' }],
  'MetricSpec.pods': [{ type: 'Pods', pods: { ...AVERAGE, metric: { name: 'load' } } }],
  'MetricSpec.containerResource': [{ type: 'ContainerResource' }],
  'MetricSpec.external': [{ type: 'External' }],
  'MetricTarget.type': [AVERAGE.target],
  'MetricTarget.value': [{ type: 'Value' }],
  'MetricTarget.averageUtilization': [{ type: 'Utilization' }],
  'IngressClassParametersReference.namespace': [{ scope: 'Namespace' }],
  'NetworkPolicyPort.endPort': [{ port: 80, endPort: 90 }],
  'IPBlock.except': [{ cidr: '198.51.100.0/24', except: ['198.51.100.0/28'] }],
  'PolicyRule.nonResourceURLs': [{ apiGroups: null, resources: null, resourceNames: null }],
  'rbac.Subject.namespace': [{ kind: 'ServiceAccount', apiGroup: null }],
  'CustomResourceDefinitionVersion.deprecationWarning': [{ deprecated: true }],
  'CustomResourceConversion.strategy': [{ strategy: 'None' }],
  'CustomResourceConversion.webhook': [{ strategy: 'Webhook' }],
  'JSONSchemaProps.items': [ARRAY],
  'JSONSchemaProps.x-kubernetes-list-type': [{ ...ARRAY, 'x-kubernetes-list-type': 'set' }],
  'flowcontrol.Subject.kind': [{ kind: 'User', user: { name: 'jane' } }],
  'flowcontrol.Subject.group': [{ kind: 'Group' }],
  'flowcontrol.Subject.serviceAccount': [{ kind: 'ServiceAccount' }],
  'PriorityLevelConfigurationSpec.exempt': [{ type: 'Exempt' }],
  'LimitResponse.queuing': [{ type: 'Queue' }],
};

function shared<T>(keys: string, value: T): Record<string, T> {
  return Object.fromEntries(keys.split(' ').map((key) => [key, value]));
}

// A small valid object of each kind; required fields that it leaves out are generated.
// `--updates` really creates these, so none may act on other requests or make the server call anything.
import type { Fields } from '../../parity/json.ts';
import { pod } from '../../parity/objects.ts';
import type { Step } from '../../parity/step.ts';
import { given } from '../../parity/steps.ts';

const labels = { app: 'web' };
const podSpec = { containers: [{ name: 'app', image: 'example.test/app:1' }] };
const template = { metadata: { labels }, spec: podSpec };
const workload = { spec: { selector: { matchLabels: labels }, template } };
const job = { spec: { template: { ...template, spec: { ...podSpec, restartPolicy: 'Never' } } } };
const review = { resourceAttributes: { namespace: '{{ns}}', verb: 'get', resource: 'pods' } };
const binding = { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'absent' } };
const devices = { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } };
const involved = { kind: 'Pod', namespace: '{{ns}}', name: 'web' };
const group = '{{ns}}.parity.test';
const webhooks = [
  {
    name: 'one.example.test',
    clientConfig: { service: { namespace: '{{ns}}', name: 'absent' } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  },
];

/** By `Kind`, or by `package.Kind`. */
export const BASES: Readonly<Record<string, Fields>> = {
  Binding: { target: { kind: 'Node', name: 'node-1' } },
  'core.Event': { involvedObject: involved },
  'events.Event': {
    regarding: involved,
    reportingController: 'example.test/thing',
    reportingInstance: 'one',
    action: 'Run',
    reason: 'Ran',
    type: 'Normal',
  },
  PersistentVolume: {
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      csi: { driver: 'one.example.test', volumeHandle: 'a' },
    },
  },
  Pod: { spec: podSpec },
  PodTemplate: { template },
  ReplicationController: { spec: { template } },
  Service: { spec: { ports: [{ port: 80 }] } },
  APIService: {
    metadata: { name: `v1.${group}` },
    spec: { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 10 },
  },
  ControllerRevision: { data: { size: 1 } },
  DaemonSet: workload,
  Deployment: workload,
  ReplicaSet: workload,
  StatefulSet: workload,
  Job: job,
  CronJob: { spec: { schedule: '0 0 29 2 *', jobTemplate: job } },
  HorizontalPodAutoscaler: {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 5 },
  },
  SelfSubjectReview: { metadata: {} },
  TokenReview: { metadata: {}, spec: { token: 'not-a-token' } },
  LocalSubjectAccessReview: { metadata: {}, spec: { ...review, user: 'jane' } },
  SubjectAccessReview: { metadata: {}, spec: { ...review, user: 'jane' } },
  SelfSubjectAccessReview: { metadata: {}, spec: review },
  SelfSubjectRulesReview: { metadata: {}, spec: { namespace: '{{ns}}' } },
  IngressClass: { spec: { controller: 'example.test/thing' } },
  Ingress: { spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } } },
  IPAddress: { metadata: { name: '192.0.2.9' }, spec: { parentRef: { resource: 'widgets', name: 'web' } } },
  ServiceCIDR: { spec: { cidrs: ['198.51.100.0/24'] } },
  RoleBinding: binding,
  ClusterRoleBinding: binding,
  VolumeAttributesClass: { parameters: { speed: 'fast' } },
  MutatingWebhookConfiguration: { webhooks },
  ValidatingWebhookConfiguration: { webhooks },
  ValidatingAdmissionPolicy: {
    spec: {
      matchConstraints: {
        resourceRules: [{ apiGroups: [group], apiVersions: ['v1'], operations: ['CREATE'], resources: ['widgets'] }],
      },
      validations: [{ expression: 'true' }],
    },
  },
  ValidatingAdmissionPolicyBinding: { spec: { policyName: 'absent', validationActions: ['Deny'] } },
  CustomResourceDefinition: {
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object' } } } },
        },
      ],
    },
  },
  EndpointSlice: { addressType: 'IPv4', endpoints: [{ addresses: ['192.0.2.1'] }] },
  ResourceClaim: { spec: devices },
  ResourceClaimTemplate: { spec: { spec: devices } },
  ResourceSlice: {
    spec: {
      driver: 'one.example.test',
      pool: { name: 'all', generation: 1, resourceSliceCount: 1 },
      nodeName: 'node-1',
    },
  },
  FlowSchema: { spec: { priorityLevelConfiguration: { name: 'global-default' } } },
  PriorityLevelConfiguration: { spec: { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } } },
};

/** Added to a base that is stored. A changed copy would drop the token's mount, and always be refused for that. */
export const WHEN_STORED: Readonly<Record<string, Fields>> = {
  Pod: { spec: { automountServiceAccountToken: false, schedulerName: 'manual' } },
};

/** The API server itself gives these a status, a moment after they are created. */
export const SETTLED_CONDITIONS: Readonly<Record<string, readonly string[]>> = {
  APIService: ['Available'],
  CustomResourceDefinition: ['NamesAccepted', 'Established'],
};

/** What must exist before objects of a kind can be created. */
export const PREREQUISITES: Readonly<Record<string, readonly Step[]>> = {
  Binding: given(pod('{{ns}}-a')),
};

/** What cannot be compared: the administrator's credentials differ between servers, and rules come in any order. */
export const LEEWAY: Readonly<Record<string, Pick<Step, 'omit' | 'unordered'>>> = {
  CertificateSigningRequest: { omit: ['spec.username', 'spec.uid', 'spec.groups', 'spec.extra'] },
  SelfSubjectReview: { omit: ['status.userInfo'] },
  SelfSubjectRulesReview: { unordered: ['status.resourceRules', 'status.nonResourceRules'] },
};

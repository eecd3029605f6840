// The default FlowSchemas and PriorityLevelConfigurations. They are served, but no request is queued by them.
import { isObject, type JsonObject } from '../../kube/json.ts';
import {
  type FlowcontrolSubject,
  FlowSchema,
  type FlowSchemaSpec,
  type PolicyRulesWithSubjects,
  PriorityLevelConfiguration,
  type PriorityLevelConfigurationSpec,
} from '../../kube/types.ts';
import { conditionBy, leaves, type Seed, seed, updatedBy } from './seed.ts';

type Rules = Omit<PolicyRulesWithSubjects, 'subjects'>;

const PRODUCER = 'api-priority-and-fairness-config-producer-v1';
const CONSUMER = 'api-priority-and-fairness-config-consumer-v1';
const annotations = { 'apf.kubernetes.io/autoupdate-spec': 'true' };
const OWNED_METADATA = { 'f:annotations': leaves('.', ...Object.keys(annotations)) };

const queued = (
  nominalConcurrencyShares: number,
  lendablePercent: number,
  queues: number,
  handSize = 6,
): PriorityLevelConfigurationSpec => ({
  type: 'Limited',
  limited: {
    nominalConcurrencyShares,
    limitResponse: { type: 'Queue', queuing: { queues, handSize, queueLengthLimit: 50 } },
    lendablePercent,
  },
});

export const PRIORITY_LEVELS: Readonly<Record<string, PriorityLevelConfigurationSpec>> = {
  system: queued(30, 33, 64),
  'node-high': queued(40, 25, 64),
  'leader-election': queued(10, 0, 16, 4),
  'workload-high': queued(40, 50, 128),
  'workload-low': queued(100, 90, 128),
  'global-default': queued(20, 50, 128),
  'catch-all': {
    type: 'Limited',
    limited: { nominalConcurrencyShares: 5, limitResponse: { type: 'Reject' }, lendablePercent: 0 },
  },
  exempt: { type: 'Exempt', exempt: { nominalConcurrencyShares: 0, lendablePercent: 0 } },
};

const ALL = ['*'];
const group = (name: string): FlowcontrolSubject => ({ kind: 'Group', group: { name } });
const user = (name: string): FlowcontrolSubject => ({ kind: 'User', user: { name } });
const EVERYONE = [group('system:unauthenticated'), group('system:authenticated')];
const NODES = group('system:nodes');
const CONTROLLER_MANAGER = user('system:kube-controller-manager');
const SCHEDULER = user('system:kube-scheduler');
const SYSTEM_ACCOUNTS = { kind: 'ServiceAccount', serviceAccount: { namespace: 'kube-system', name: '*' } };
const LEASES = { verbs: ALL, apiGroups: ['coordination.k8s.io'], resources: ['leases'], namespaces: ALL };
const EVERYTHING: Rules = {
  resourceRules: [{ verbs: ALL, apiGroups: ALL, resources: ALL, clusterScope: true, namespaces: ALL }],
  nonResourceRules: [{ verbs: ALL, nonResourceURLs: ALL }],
};

const flow = (
  level: string,
  matchingPrecedence: number,
  by: string | undefined,
  subjects: readonly FlowcontrolSubject[],
  rules = EVERYTHING,
): FlowSchemaSpec => ({
  priorityLevelConfiguration: { name: level },
  matchingPrecedence,
  ...(by && { distinguisherMethod: { type: by } }),
  rules: [{ subjects, ...rules }],
});

export const FLOW_SCHEMAS: Readonly<Record<string, FlowSchemaSpec>> = {
  'system-nodes': flow('system', 500, 'ByUser', [NODES]),
  'system-node-high': flow('node-high', 400, 'ByUser', [NODES], {
    resourceRules: [
      { verbs: ALL, apiGroups: [''], resources: ['nodes', 'nodes/status'], clusterScope: true, namespaces: ALL },
      LEASES,
    ],
  }),
  probes: flow('exempt', 2, undefined, EVERYONE, {
    nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/healthz', '/readyz', '/livez'] }],
  }),
  'system-leader-election': flow('leader-election', 100, 'ByUser', [CONTROLLER_MANAGER, SCHEDULER, SYSTEM_ACCOUNTS], {
    resourceRules: [{ ...LEASES, verbs: ['get', 'create', 'update'] }],
  }),
  'kube-controller-manager': flow('workload-high', 800, 'ByNamespace', [CONTROLLER_MANAGER]),
  'kube-scheduler': flow('workload-high', 800, 'ByNamespace', [SCHEDULER]),
  'kube-system-service-accounts': flow('workload-high', 900, 'ByNamespace', [SYSTEM_ACCOUNTS]),
  'service-accounts': flow('workload-low', 9000, 'ByUser', [group('system:serviceaccounts')]),
  'global-default': flow('global-default', 9900, 'ByUser', EVERYONE),
  exempt: flow('exempt', 1, undefined, [group('system:masters')]),
  'catch-all': flow('catch-all', 10_000, 'ByUser', EVERYONE),
};

/** The structs of these specs that Go holds by value. Their creator does not come to own them, only their fields. */
const ALWAYS_PRESENT = ['spec', 'priorityLevelConfiguration'];

function ownedFields(name: string, value: unknown): JsonObject {
  if (!isObject(value)) return {};
  const fields: Record<string, unknown> = ALWAYS_PRESENT.includes(name) ? {} : { '.': {} };
  for (const key of Object.keys(value).sort()) fields[`f:${key}`] = ownedFields(key, value[key]);
  return fields;
}

const ownedWith = (spec: object): JsonObject => ({ 'f:metadata': OWNED_METADATA, 'f:spec': ownedFields('spec', spec) });

export function flowControlDefaults(time: string): Seed[] {
  const levels = Object.entries(PRIORITY_LEVELS).map(([name, spec]) => {
    const managedFields = [updatedBy(PRODUCER, PriorityLevelConfiguration, time, ownedWith(spec))];
    return seed(PriorityLevelConfiguration, { name, generation: 1, annotations, managedFields }, { spec, status: {} });
  });
  const consumer = conditionBy(CONSUMER, FlowSchema, time, 'Dangling', 'reason');
  const schemas = Object.entries(FLOW_SCHEMAS).map(([name, spec]) => {
    const managedFields = [consumer, updatedBy(PRODUCER, FlowSchema, time, ownedWith(spec))];
    const message = `This FlowSchema references the PriorityLevelConfiguration object named "${spec.priorityLevelConfiguration.name}" and it exists`;
    const conditions = [{ type: 'Dangling', status: 'False', lastTransitionTime: time, reason: 'Found', message }];
    return seed(FlowSchema, { name, generation: 1, annotations, managedFields }, { spec, status: { conditions } });
  });
  return [...levels, ...schemas];
}

// The parts of a KubeSchedulerConfiguration that can be honoured. Any other key is refused by name.
import { z } from 'zod';

const percentage = z.int().min(0).max(100);
const weight = z.int().min(0).max(100).optional();
const strings = z.array(z.string());
const typeFields = { apiVersion: z.string().optional(), kind: z.string().optional() };

const resources = z
  .array(
    z.strictObject({ name: z.string(), weight }).transform((each) => ({ name: each.name, weight: each.weight || 1 })),
  )
  .transform((list) => (list.length > 0 ? list : undefined))
  .optional();

const shape = z
  .array(z.strictObject({ utilization: percentage, score: z.int().min(0).max(10) }))
  .min(1)
  .refine((points) => points.every(({ utilization }, i) => utilization > (points[i - 1]?.utilization ?? -1)), {
    error: 'utilization values must be sorted in increasing order',
  });

const scoringStrategy = z
  .strictObject({
    type: z.enum(['LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio']),
    resources,
    requestedToCapacityRatio: z.strictObject({ shape }).optional(),
  })
  .refine(({ type, requestedToCapacityRatio }) => type !== 'RequestedToCapacityRatio' || requestedToCapacityRatio, {
    error: 'RequestedToCapacityRatio needs requestedToCapacityRatio.shape',
  });

const requirements = z
  .array(
    z.strictObject({
      key: z.string(),
      operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
      values: strings.optional(),
    }),
  )
  .optional();
const nodeTerm = z.strictObject({ matchExpressions: requirements, matchFields: requirements });
const addedAffinity = z.strictObject({
  requiredDuringSchedulingIgnoredDuringExecution: z.strictObject({ nodeSelectorTerms: z.array(nodeTerm) }).optional(),
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(z.strictObject({ weight: percentage, preference: nodeTerm }))
    .optional(),
});

const inclusion = z.enum(['Honor', 'Ignore']).optional();
const spreadConstraint = z.strictObject({
  maxSkew: z.int().min(1),
  topologyKey: z.string().min(1),
  whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
  minDomains: z.int().min(1).optional(),
  nodeAffinityPolicy: inclusion,
  nodeTaintsPolicy: inclusion,
});

const entry = <Name extends string, Args extends z.ZodType>(
  name: Name,
  args: Args,
): z.ZodObject<{ name: z.ZodLiteral<Name>; args: z.ZodOptional<Args> }, z.core.$strict> =>
  z.strictObject({ name: z.literal(name), args: args.optional() });

const pluginConfig = z.discriminatedUnion('name', [
  entry('NodeAffinity', z.strictObject({ ...typeFields, addedAffinity: addedAffinity.optional() })),
  entry(
    'NodeResourcesFit',
    z.strictObject({
      ...typeFields,
      ignoredResources: strings.optional(),
      ignoredResourceGroups: strings.optional(),
      scoringStrategy: scoringStrategy.optional(),
    }),
  ),
  entry('NodeResourcesBalancedAllocation', z.strictObject({ ...typeFields, resources })),
  entry(
    'PodTopologySpread',
    z
      .strictObject({
        ...typeFields,
        defaultingType: z.enum(['System', 'List']).default('System'),
        defaultConstraints: z.array(spreadConstraint).default([]),
      })
      .refine(
        ({ defaultingType, defaultConstraints }) => defaultingType === 'List' || defaultConstraints.length === 0,
        {
          error: 'defaultConstraints need defaultingType: List',
        },
      )
      .transform(({ defaultingType, defaultConstraints }) => (defaultingType === 'List' ? { defaultConstraints } : {})),
  ),
  entry(
    'InterPodAffinity',
    z.strictObject({
      ...typeFields,
      hardPodAffinityWeight: weight,
      ignorePreferredTermsOfExistingPods: z.boolean().optional(),
    }),
  ),
  entry(
    'DefaultPreemption',
    z.strictObject({
      ...typeFields,
      minCandidateNodesPercentage: percentage.optional(),
      minCandidateNodesAbsolute: z.int().min(0).optional(),
    }),
  ),
  entry('VolumeBinding', z.strictObject({ ...typeFields, bindTimeoutSeconds: z.int().min(0).optional() })),
  entry('DynamicResources', z.strictObject({ ...typeFields, filterTimeout: z.string().optional() })),
]);

const pluginList = z.array(z.strictObject({ name: z.string(), weight: z.int().min(0).optional() })).default([]);
const pluginSet = z.strictObject({ enabled: pluginList, disabled: pluginList });

const point = z.enum([
  'multiPoint',
  'preEnqueue',
  'queueSort',
  'preFilter',
  'filter',
  'postFilter',
  'preScore',
  'score',
  'reserve',
  'permit',
  'preBind',
  'bind',
  'postBind',
]);

const profile = z.strictObject({
  schedulerName: z.string().min(1).optional(),
  percentageOfNodesToScore: percentage.optional(),
  plugins: z.partialRecord(point, pluginSet).default({}),
  pluginConfig: z.array(pluginConfig).default([]),
});

/** These concern the scheduler as a process, and have no bearing on where pods go. */
const noBearing = z.unknown().optional();

export const configSchema = z.strictObject({
  apiVersion: z.literal('kubescheduler.config.k8s.io/v1'),
  kind: z.literal('KubeSchedulerConfiguration'),
  percentageOfNodesToScore: percentage.default(0),
  profiles: z.array(profile).default([]),
  extenders: z.array(z.unknown()).max(0, 'extenders are not supported').optional(),
  clientConnection: noBearing,
  leaderElection: noBearing,
  parallelism: noBearing,
  enableProfiling: noBearing,
  enableContentionProfiling: noBearing,
  delayCacheUntilActive: noBearing,
  podInitialBackoffSeconds: noBearing,
  podMaxBackoffSeconds: noBearing,
});

export type ProfileDocument = z.output<typeof profile>;
export type Point = z.output<typeof point>;

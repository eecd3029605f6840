// The `autoscaler` key of a configuration.
import * as z from 'zod';
import { EXPANDERS } from '../../autoscaler/settings.ts';
import { dnsLabelProblems } from '../../kube/names.ts';
import { quantityValue } from '../../kube/quantity.ts';
import { duration, named, quantity, scalar } from './values.ts';

const count = z.int().min(0);
const pace = z.int().min(1);
const share = z.number().min(0).max(1);
const flag = z.boolean();

const range = (amount: z.ZodType<number>): z.ZodType<{ min?: number; max?: number }> =>
  z
    .strictObject({ min: amount, max: amount })
    .partial()
    .refine(({ min = 0, max = Infinity }) => min <= max, { path: ['max'], message: 'must not be below min' });

const chain = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(',').map((name) => name.trim()) : value),
  z.array(z.enum(EXPANDERS)),
);

export const autoscaler = z
  .strictObject({
    enabled: flag,
    kwokProviderNamespace: named(dnsLabelProblems),
    scanInterval: duration.refine((time) => time >= 1, 'must be above 0'),
    maxTotalUnreadyPercentage: z.number().min(0).max(100),
    okTotalUnreadyCount: count,
    expendablePodsPriorityCutoff: z.int(),
    newPodScaleUpDelay: duration,
    expander: chain,
    priorities: z.record(z.string().regex(/^-?\d+$/, 'must be a whole number'), z.array(scalar)),
    maxNodesTotal: count,
    coresTotal: range(count),
    memoryTotal: range(quantity.transform(quantityValue)),
    maxNodesPerScaleUp: pace,
    enforceNodeGroupMinSize: flag,
    maxNodeProvisionTime: duration,
    scaleDownEnabled: flag,
    scaleDownUtilizationThreshold: share,
    scaleDownGpuUtilizationThreshold: share,
    ignoreDaemonSetsUtilization: flag,
    scaleDownUnneededTime: duration,
    scaleDownUnreadyTime: duration,
    scaleDownDelayAfterAdd: duration,
    scaleDownDelayAfterDelete: duration,
    scaleDownDelayAfterFailure: duration,
    unremovableNodeRecheckTimeout: duration.refine((time) => time >= 1, 'must be above 0'),
    maxScaleDownParallelism: pace,
    maxDrainParallelism: pace,
    maxGracefulTermination: duration,
    skipNodesWithSystemPods: flag,
    skipNodesWithLocalStorage: flag,
    skipNodesWithCustomControllerPods: flag,
  })
  .partial();

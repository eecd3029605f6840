// The cluster autoscaler's flags, with their defaults. Times are milliseconds.
import { minutes, seconds } from '../kube/time.ts';

export const EXPANDERS = ['least-waste', 'most-pods', 'least-nodes', 'price', 'priority', 'random'] as const;
export type ExpanderName = (typeof EXPANDERS)[number];

export interface Range {
  readonly min?: number;
  readonly max?: number;
}

export const DEFAULT_SETTINGS = {
  scanInterval: seconds(10),
  maxTotalUnreadyPercentage: 45,
  okTotalUnreadyCount: 3,
  expendablePodsPriorityCutoff: -10,

  newPodScaleUpDelay: 0,
  expander: ['least-waste'] as readonly ExpanderName[],
  /** Patterns for the names of groups, by priority. They count over the ConfigMap's. */
  priorities: undefined as Readonly<Record<string, readonly string[]>> | undefined,
  /** 0 means no limit. */
  maxNodesTotal: 0,
  coresTotal: {} as Range,
  /** In bytes. */
  memoryTotal: {} as Range,
  maxNodesPerScaleUp: 1000,
  enforceNodeGroupMinSize: false,
  maxNodeProvisionTime: minutes(15),

  scaleDownEnabled: true,
  scaleDownUtilizationThreshold: 0.5,
  scaleDownGpuUtilizationThreshold: 0.5,
  ignoreDaemonSetsUtilization: false,
  scaleDownUnneededTime: minutes(10),
  scaleDownUnreadyTime: minutes(20),
  scaleDownDelayAfterAdd: minutes(10),
  scaleDownDelayAfterDelete: 0,
  scaleDownDelayAfterFailure: minutes(3),
  unremovableNodeRecheckTimeout: minutes(5),
  maxScaleDownParallelism: 10,
  maxDrainParallelism: 1,
  maxGracefulTermination: minutes(10),
  skipNodesWithSystemPods: true,
  skipNodesWithLocalStorage: true,
  skipNodesWithCustomControllerPods: true,
};

export type Settings = Readonly<typeof DEFAULT_SETTINGS>;

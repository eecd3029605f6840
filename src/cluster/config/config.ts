// kubetwin.yaml, as users write it. Library options of the same names take the same form.

/** Such as `90s`, `1h30m` or `7d`. */
type Duration = string;
type Quantity = string | number;
type Pairs<Value> = Readonly<Record<string, Value>>;

export interface NodeGroupConfig {
  readonly name: string;
  /** Fixes the size. */
  readonly count?: number;
  /** These two turn autoscaling on. */
  readonly min?: number;
  readonly max?: number;
  readonly resources?: Pairs<Quantity>;
  readonly allocatable?: Pairs<Quantity>;
  readonly accelerators?: readonly {
    readonly resourceType: string;
    readonly model?: string;
    readonly available: Quantity;
  }[];
  readonly zones?: readonly string[];
  readonly labels?: Pairs<string>;
  readonly annotations?: Pairs<string>;
  readonly taints?: readonly { readonly key: string; readonly value?: string; readonly effect: string }[];
  readonly bootTime?: Duration;
  readonly hourlyCost?: number;
  readonly provider?: 'simulated' | 'docker';
}

/** Besides `match`, each key means what the annotation `kubetwin.dev/…` of that name does. */
export interface PodRuleConfig {
  readonly match?: {
    readonly namespace?: string;
    readonly name?: string;
    readonly labels?: Pairs<string>;
    readonly image?: string;
    readonly container?: string;
  };
  readonly startAfter?: Duration;
  readonly readyAfter?: Duration;
  readonly runFor?: Duration;
  readonly stopAfter?: Duration;
  readonly exitCode?: number;
  readonly fail?: 'ImagePull' | 'OOMKilled' | 'Readiness' | 'Liveness' | 'Evicted';
  readonly usage?: string | { readonly cpu?: Quantity; readonly memory?: Quantity };
  readonly logs?: string;
  readonly exec?: Pairs<string | { readonly stdout?: string; readonly stderr?: string; readonly exitCode?: number }>;
}

/** Each key means what the cluster autoscaler's flag of that name does. */
export interface AutoscalerConfig {
  readonly enabled?: boolean;
  /** Takes further groups from the `kwok` provider's ConfigMaps in this namespace. */
  readonly kwokProviderNamespace?: string;
  readonly scanInterval?: Duration;
  readonly maxTotalUnreadyPercentage?: number;
  readonly okTotalUnreadyCount?: number;
  readonly expendablePodsPriorityCutoff?: number;
  readonly newPodScaleUpDelay?: Duration;
  readonly expander?: string | readonly string[];
  /** For the `priority` expander: patterns for the names of groups, by priority. */
  readonly priorities?: Pairs<readonly string[]>;
  readonly maxNodesTotal?: number;
  readonly coresTotal?: { readonly min?: number; readonly max?: number };
  readonly memoryTotal?: { readonly min?: Quantity; readonly max?: Quantity };
  readonly maxNodesPerScaleUp?: number;
  readonly enforceNodeGroupMinSize?: boolean;
  readonly maxNodeProvisionTime?: Duration;
  readonly scaleDownEnabled?: boolean;
  readonly scaleDownUtilizationThreshold?: number;
  readonly scaleDownGpuUtilizationThreshold?: number;
  readonly ignoreDaemonSetsUtilization?: boolean;
  readonly scaleDownUnneededTime?: Duration;
  readonly scaleDownUnreadyTime?: Duration;
  readonly scaleDownDelayAfterAdd?: Duration;
  readonly scaleDownDelayAfterDelete?: Duration;
  readonly scaleDownDelayAfterFailure?: Duration;
  readonly unremovableNodeRecheckTimeout?: Duration;
  readonly maxScaleDownParallelism?: number;
  readonly maxDrainParallelism?: number;
  readonly maxGracefulTermination?: Duration;
  readonly skipNodesWithSystemPods?: boolean;
  readonly skipNodesWithLocalStorage?: boolean;
  readonly skipNodesWithCustomControllerPods?: boolean;
}

export interface FleetConfig {
  /** One or more config files, ours or KWOK's. Options that are given beside them count over their keys. */
  readonly config?: string | readonly string[];
  /** The size of the default group, `sim-node`: 3, or none where there are `nodeGroups`. */
  readonly nodes?: number;
  readonly nodeCpu?: Quantity;
  readonly nodeMemory?: Quantity;
  readonly nodePods?: number;
  /** How many, or their names. */
  readonly zones?: number | readonly string[];
  /** What runs the pods of groups that do not say. */
  readonly provider?: 'simulated' | 'docker';
  /** Lets pods in Docker use `hostPath`, `privileged`, host namespaces and other ways to this machine. */
  readonly allowHostAccess?: boolean;
  readonly nodeGroups?: readonly NodeGroupConfig[];
  readonly podRules?: readonly PodRuleConfig[];
  readonly autoscaler?: AutoscalerConfig;
}

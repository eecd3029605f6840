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

export interface FleetConfig {
  /** A config file. Options that are given beside it count over its keys. */
  readonly config?: string;
  /** The size of the default group, `sim-node`: 3, or none where there are `nodeGroups`. */
  readonly nodes?: number;
  readonly nodeCpu?: Quantity;
  readonly nodeMemory?: Quantity;
  readonly nodePods?: number;
  /** How many, or their names. */
  readonly zones?: number | readonly string[];
  /** What runs the pods of groups that do not say. */
  readonly provider?: 'simulated' | 'docker';
  readonly nodeGroups?: readonly NodeGroupConfig[];
  readonly podRules?: readonly PodRuleConfig[];
}

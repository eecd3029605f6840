// What the three clouds have in common. An adapter keeps its own document, and says what stands behind it.
import type { Labels } from '../../kube/selectors.ts';
import type { Taint } from '../../kube/types.ts';

export type CloudName = 'eks' | 'gke' | 'aks';

export interface ControlPlane {
  readonly type: 'controlPlane';
  readonly cloud: CloudName;
  /** Never reused, so that an old kubeconfig cannot reach a new cluster of the same name. */
  readonly clusterId: string;
  readonly name: string;
  /** The version that was asked for. */
  readonly version: string;
  readonly site: Site;
}

export interface Bounds {
  readonly min: number;
  readonly max: number;
}

export interface Accelerator {
  readonly model: string;
  readonly count: number;
}

/** Where nodes stand, in the cloud's own words. */
export interface Site {
  /** The project on GKE, and the id of the nodes' resource group on AKS. */
  readonly owner?: string;
  readonly region: string;
  readonly zones: readonly string[];
}

export interface NodePool {
  readonly type: 'nodePool';
  readonly clusterId: string;
  readonly name: string;
  /** Over all zones. */
  readonly count: number;
  readonly autoscaling?: Bounds;
  readonly machineType: string;
  /** In place of the machine type's own. */
  readonly accelerator?: Accelerator;
  readonly diskGiB: number;
  readonly maxPods?: number;
  readonly site: Site;
  readonly labels: Labels;
  readonly taints: readonly Taint[];
}

export interface FargateProfile {
  readonly type: 'fargateProfile';
  readonly clusterId: string;
  readonly name: string;
  readonly site: Site;
  readonly selectors: readonly { readonly namespace: string; readonly labels?: Labels }[];
}

export type Backing = ControlPlane | NodePool | FargateProfile;

export interface Change {
  readonly kind: 'creating' | 'updating' | 'deleting';
  readonly endsAt: number;
  /** Takes over when the change ends. */
  readonly backing?: Backing;
}

/** Immutable JSON. A resource whose path extends another's is deleted with it. */
export interface Resource<Document = unknown> {
  readonly path: string;
  readonly name: string;
  readonly document: Document;
  /** What runs now. */
  readonly backing?: Backing;
  readonly change?: Change;
}

/** A cloud's word for each state of a resource. */
export type StateNames = Readonly<Record<Change['kind'] | 'settled', string>>;

export const stateOf = ({ change }: Resource, names: StateNames): string => names[change?.kind ?? 'settled'];

// What a plugin is. The scheduling loop knows no policy but through these.
import type { ComponentContext } from '../client/component.ts';
import type { Kind } from '../kube/kind.ts';
import type { KubeObject } from '../kube/types.ts';
import type { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo, PodInfo } from './state/node-info.ts';

export const MAX_SCORE = 100;

/** Why a pod cannot go on a node. Make each once where possible: refusals are counted by identity first. */
export interface Refusal {
  readonly reasons: readonly string[];
  readonly preemptionMayHelp: boolean;
}

/** A refusal that no eviction could lift. */
export const unsuitable = (...reasons: string[]): Refusal => ({ reasons, preemptionMayHelp: false });
/** A refusal on account of other pods. */
export const occupied = (...reasons: string[]): Refusal => ({ reasons, preemptionMayHelp: true });

/** Reads the state as it is when called: preemption counts pods out and in between calls. */
export type NodeFilter = (node: NodeInfo) => Refusal | undefined;

export type Change =
  | { readonly type: 'node' }
  | { readonly type: 'pod-placed' | 'pod-leaving' | 'pod-left'; readonly other: PodInfo }
  | {
      readonly type: 'object';
      readonly kind: Kind;
      readonly object: KubeObject | undefined;
      readonly previous: KubeObject | undefined;
    };

/** What a plugin has set aside for a pod that is about to be bound. */
export interface Reservation {
  /** Tells the API. A throw sends the pod back to the queue. */
  commit(): Promise<void>;
  /** The uid of an object that must change before the pod is bound, if there is one. A throw gives up. */
  awaited?(): string | undefined;
  /** Called once, when the pod has been bound or given up. */
  release(bound: boolean): Promise<void> | void;
}

/** What a plugin can do, or say, about a pod that fits nowhere. */
export interface Remedy {
  /** Goes into the pod's message. */
  readonly note: string;
  /** Set if preemption must not be tried. */
  readonly final?: boolean;
  readonly apply?: () => Promise<void>;
}

export interface Plugin {
  readonly name: string;
  /** Kinds besides nodes and pods that it looks at. Their changes are offered to `mayHelp`. */
  readonly reads?: readonly Kind<KubeObject>[];
  /** Set if its filter depends only on the node, its pods, and the template's `nodeRules`, `requests` and `hostPorts`. */
  readonly local?: boolean;
  /** Set if its filter depends on nothing but the Node object and what `Template.nodeRules` covers. */
  readonly steady?: boolean;
  /** Set if, for a pod that asks only for CPU and memory, its filter decides as `NodeInfo.hasRoomFor` does. */
  readonly needsRoom?: boolean;
  /** Loads code that it has come to need. Undefined if there is nothing to wait for. */
  load?(): Promise<void> | undefined;
  /** Whether the pod must not be tried yet. Asked again when the pod or a kind that the plugin reads changes. */
  holdsBack?(pod: PodInfo): boolean;
  /** The only nodes worth a look, if it can tell from the pod's template. */
  candidates?(pod: PodInfo): readonly string[] | undefined;
  /** Does the work that is the same for every node. Gives the test for one, a refusal of all, or no opinion. */
  filter?(pod: PodInfo): NodeFilter | Refusal | undefined;
  /** From 0 to `MAX_SCORE` for each node; undefined if all are alike. */
  score?(pod: PodInfo, nodes: readonly NodeInfo[]): readonly number[] | undefined;
  /** Whether a change could lift its refusal of the pod. A node that changes or loses a pod is tried again anyway. */
  mayHelp?(change: Change, pod: PodInfo): boolean;
  remedy?(pod: PodInfo, vetoedBy: Plugin | undefined): Remedy;
  reserve?(pod: PodInfo, node: NodeInfo): Reservation | undefined;
}

export interface PluginContext extends ComponentContext {
  readonly state: ClusterState;
}

/** Scales so that the highest becomes `MAX_SCORE`. Undefined if all are zero. */
export function scaledToHighest(scores: readonly number[]): number[] | undefined {
  let highest = 0;
  for (let i = 0; i < scores.length; i++) if ((scores[i] as number) > highest) highest = scores[i] as number;
  return highest === 0 ? undefined : scores.map((score) => Math.floor((MAX_SCORE * score) / highest));
}

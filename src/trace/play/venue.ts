import type { JsonObject } from '../../kube/json.ts';
import type { TraceObject } from '../trace.ts';

/** The `metadata` and `spec` of a pod or of a template. */
export type PodDraft = JsonObject;

/** How a trace's objects must change to fit the cluster in which they are played. */
export interface Venue {
  /** Whether the cluster has other users, so that nothing may reach beyond our namespaces or claim real storage. */
  readonly shared: boolean;
  namespaceFor(original: string): string;
  /** The last change to everything that is written, stand-ins included. */
  adaptObject(object: TraceObject): TraceObject;
  adaptPod(pod: PodDraft, originalNamespace: string): PodDraft;
  hasScheduler(name: string): boolean;
}

/** A cluster that exists for this replay alone. `schedulers` are those that run beside the default one. */
export function ownCluster(schedulers: readonly string[] = []): Venue {
  return {
    shared: false,
    namespaceFor: (original) => original,
    adaptObject: (object) => object,
    adaptPod: (pod) => pod,
    hasScheduler: (name) => name === 'default-scheduler' || schedulers.includes(name),
  };
}

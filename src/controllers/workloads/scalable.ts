import { type Kind, splitApiVersion } from '../../kube/kind.ts';
import { Deployment, ReplicaSet, ReplicationController, StatefulSet } from '../../kube/types.ts';

export type Scalable = Deployment | ReplicaSet | ReplicationController | StatefulSet;

export const SCALABLE_KINDS: readonly Kind<Scalable>[] = [Deployment, ReplicaSet, ReplicationController, StatefulSet];

/** Goes by the group alone, so that a reference to a version that is no longer served still resolves. */
export function scalableKind(apiVersion: string, kind: string): Kind<Scalable> | undefined {
  const { group } = splitApiVersion(apiVersion);
  return SCALABLE_KINDS.find((each) => each.kind === kind && each.group === group);
}

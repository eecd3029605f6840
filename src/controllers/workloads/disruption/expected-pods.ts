// How many pods a PodDisruptionBudget should see, and how many of them must stay healthy.
import { isNotFound } from '../../../kube/errors.ts';
import { scaledValue } from '../../../kube/int-or-percent.ts';
import { quote } from '../../../kube/json.ts';
import { qualified } from '../../../kube/kind.ts';
import { controllerOf } from '../../../kube/owners.ts';
import {
  type OwnerReference,
  type Pod,
  type PodDisruptionBudget,
  ReplicaSet,
  type Scale,
} from '../../../kube/types.ts';
import type { ReconcileContext } from '../../controller.ts';
import { type Scalable, scalableKind } from '../scalable.ts';

export interface Expectation {
  readonly expectedPods: number;
  readonly desiredHealthy: number;
}

/** Why the pods' controllers could not be counted. */
export class UncountableError extends Error {}

/** Only a plain `minAvailable` can do without the sizes of the pods' controllers. */
export const needsControllers = ({ spec }: PodDisruptionBudget): boolean =>
  spec.maxUnavailable !== undefined || typeof spec.minAvailable === 'string';

export async function expectationOf(
  context: ReconcileContext,
  budget: PodDisruptionBudget,
  pods: readonly Pod[],
): Promise<Expectation> {
  const { minAvailable, maxUnavailable } = budget.spec;
  if (minAvailable === undefined && maxUnavailable === undefined) return { expectedPods: 0, desiredHealthy: 0 };
  const expectedPods = needsControllers(budget) ? await totalReplicas(context, pods) : pods.length;
  const desiredHealthy =
    maxUnavailable === undefined
      ? scaledValue(minAvailable, expectedPods, 'up')
      : Math.max(expectedPods - scaledValue(maxUnavailable, expectedPods, 'up'), 0);
  return { expectedPods, desiredHealthy };
}

async function totalReplicas(context: ReconcileContext, pods: readonly Pod[]): Promise<number> {
  const asked = new Set<string>();
  const replicasByUid = new Map<string, number>();
  for (const pod of pods) {
    const owner = controllerOf(pod);
    if (owner === undefined || asked.has(owner.uid)) continue;
    asked.add(owner.uid);
    const workload = await findWorkload(context, pod.metadata.namespace, owner);
    if (workload === undefined) throw new UncountableError(`found no controllers for pod ${quote(pod.metadata.name)}`);
    replicasByUid.set(workload.metadata.uid, workload.spec.replicas ?? 0);
  }
  return [...replicasByUid.values()].reduce((sum, replicas) => sum + replicas, 0);
}

/** A Deployment stands for all of its ReplicaSets. Kinds that are not built in answer through `/scale`. */
async function findWorkload(
  context: ReconcileContext,
  namespace: string | undefined,
  owner: OwnerReference,
): Promise<Scalable | Scale | undefined> {
  const kind = scalableKind(owner.apiVersion, owner.kind);
  const found = kind
    ? context.informers.of(kind).get({ namespace, name: owner.name })
    : await findScale(context, namespace, owner);
  if (found?.metadata.uid !== owner.uid) return undefined;
  const parent = kind === ReplicaSet ? controllerOf(found) : undefined;
  return parent?.kind === 'Deployment' ? findWorkload(context, namespace, parent) : found;
}

async function findScale(
  { client }: ReconcileContext,
  namespace: string | undefined,
  { apiVersion, kind, name }: OwnerReference,
): Promise<Scale | undefined> {
  const served = await client.kindFor(apiVersion, kind);
  if (served === undefined)
    throw new UncountableError(`no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`);
  try {
    return await client.subresource<Scale>('get', served, { namespace, name }, 'scale');
  } catch (error) {
    if (!isNotFound(error)) throw error;
    if (!(await client.find(served, { namespace, name }))) return undefined;
    throw new UncountableError(`${qualified(served.plural, served.group)} does not implement the scale subresource`);
  }
}

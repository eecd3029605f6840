// The ControllerRevisions of StatefulSets and DaemonSets, in the form that `kubectl rollout` reads.
import { ignoreNotFound, isAlreadyExists } from '../../kube/errors.ts';
import { templateHash } from '../../kube/hash.ts';
import { canonicalJson, equal, omit, valueAt } from '../../kube/json.ts';
import { controllerReference } from '../../kube/owners.ts';
import { ControllerRevision, type DaemonSet, type PodTemplateSpec, type StatefulSet } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { claim, oldestFirst, type OwnerKind } from './ownership.ts';

/** On a pod, names the revision that it was made from. */
export const REVISION_LABEL = 'controller-revision-hash';
const LONGEST_PREFIX = 223;

type Revised = StatefulSet | DaemonSet;

export interface History {
  /** The revision of the present template. */
  readonly latest: ControllerRevision;
  /** The others, oldest first. */
  readonly old: readonly ControllerRevision[];
  readonly collisionCount: number | undefined;
}

export function templateOf({ data }: ControllerRevision): PodTemplateSpec {
  return omit((valueAt(data, ['spec', 'template']) ?? {}) as PodTemplateSpec & { $patch?: string }, '$patch');
}

/** Makes the present template the latest revision, by creating one or by renumbering an earlier one. */
export async function recordTemplate<T extends Revised>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  owner: T,
  hashLabel: string,
): Promise<History> {
  const { client } = context;
  const revisions = await claim(context, owners, owner, ControllerRevision);
  revisions.sort((a, b) => a.revision - b.revision || oldestFirst(a, b));
  const isPresent = (revision: ControllerRevision): boolean => equal(templateOf(revision), owner.spec.template);
  const known = revisions.findLast(isPresent);
  const old = revisions.filter((each) => each !== known);
  const revision = (old.at(-1)?.revision ?? 0) + 1;
  let { collisionCount } = owner.status;
  if (known) {
    const latest = known.revision < revision ? await client.update(ControllerRevision, { ...known, revision }) : known;
    return { latest, old, collisionCount };
  }
  for (; ; collisionCount = (collisionCount ?? 0) + 1) {
    const { metadata, spec } = owner;
    const hash = templateHash(spec.template, collisionCount);
    const ref = { name: `${metadata.name.slice(0, LONGEST_PREFIX)}-${hash}`, namespace: metadata.namespace };
    const labels = { ...spec.template.metadata.labels, [hashLabel]: hash };
    try {
      const latest = await client.create(ControllerRevision, {
        metadata: { ...ref, labels, annotations: metadata.annotations, ownerReferences: [controllerReference(owner)] },
        // kubectl compares these bytes with a patch of its own making, whose keys are sorted.
        data: JSON.parse(canonicalJson({ spec: { template: { $patch: 'replace', ...spec.template } } })),
        revision,
      });
      return { latest, old, collisionCount };
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      const taken = await client.get(ControllerRevision, ref);
      if (isPresent(taken)) return { latest: taken, old, collisionCount };
    }
  }
}

export async function deleteRevisions(
  { client }: ReconcileContext,
  revisions: readonly ControllerRevision[],
): Promise<void> {
  for (const { metadata } of revisions) await client.delete(ControllerRevision, metadata).catch(ignoreNotFound);
}

/** How many of so many old revisions are past `revisionHistoryLimit`. */
export function surplusRevisions({ spec }: Revised, count: number): number {
  return Math.max(count - (spec.revisionHistoryLimit ?? count), 0);
}

// How a Deployment's history is kept in its ReplicaSets.
import { templateHash } from '../../../kube/hash.ts';
import { equal, omit, own, withField } from '../../../kube/json.ts';
import type { Draft } from '../../../kube/kind.ts';
import { controllerReference } from '../../../kube/owners.ts';
import type { Labels } from '../../../kube/selectors.ts';
import type { Deployment, ReplicaSet } from '../../../kube/types.ts';
import { DESIRED_REPLICAS, MAX_REPLICAS, oldestFirst, REVISION, revisionOf, sizeAnnotations, sizeOf } from './sizes.ts';

const REVISION_HISTORY = 'deployment.kubernetes.io/revision-history';
const HASH_LABEL = 'pod-template-hash';
const LONGEST_HISTORY = 2000;
const LONGEST_NAME = 253;
const NOT_INHERITED = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'deprecated.deployment.rollback.to',
  REVISION,
  REVISION_HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
];

const nextRevision = (old: readonly ReplicaSet[]): number => Math.max(0, ...old.map(revisionOf)) + 1;

function includesLabels(labels: Labels | undefined, wanted: Labels | undefined): boolean {
  for (const key in wanted) if (key !== HASH_LABEL && own(labels, key) !== wanted[key]) return false;
  return true;
}

export function hasTemplateOf({ spec: { template: wanted } }: Deployment, { spec: { template } }: ReplicaSet): boolean {
  const { labels } = template.metadata;
  return (
    equal(wanted.spec, template.spec) &&
    includesLabels(labels, wanted.metadata.labels) &&
    includesLabels(wanted.metadata.labels, labels) &&
    equal(withField(wanted.metadata, 'labels', labels), template.metadata)
  );
}

function hasInherited({ metadata: { annotations } }: Deployment, { metadata }: ReplicaSet): boolean {
  for (const key in annotations) {
    if (own(metadata.annotations, key) !== annotations[key] && !NOT_INHERITED.includes(key)) return false;
  }
  return true;
}

const inheritedAnnotations = ({ metadata }: Deployment): Labels => omit(metadata.annotations ?? {}, ...NOT_INHERITED);

export function newReplicaSet(
  deployment: Deployment,
  old: readonly ReplicaSet[],
  replicas: number,
): Draft<ReplicaSet> & Pick<ReplicaSet, 'spec'> & { metadata: { name: string } } {
  const { metadata, spec, status } = deployment;
  const hash = templateHash(spec.template, status.collisionCount);
  const labels = { ...spec.template.metadata.labels, [HASH_LABEL]: hash };
  return {
    metadata: {
      name: `${metadata.name.slice(0, LONGEST_NAME - hash.length - 1)}-${hash}`,
      namespace: metadata.namespace,
      labels,
      annotations: {
        ...inheritedAnnotations(deployment),
        ...sizeAnnotations(deployment),
        [REVISION]: String(nextRevision(old)),
      },
      ownerReferences: [controllerReference(deployment)],
    },
    spec: {
      replicas,
      minReadySeconds: spec.minReadySeconds,
      selector: { ...spec.selector, matchLabels: { ...spec.selector?.matchLabels, [HASH_LABEL]: hash } },
      template: { ...spec.template, metadata: { ...spec.template.metadata, labels } },
    },
  };
}

/** The ReplicaSet as the latest revision, which it is not yet after an undo. The same object if nothing changes. */
export function asLatestRevision(deployment: Deployment, set: ReplicaSet, old: readonly ReplicaSet[]): ReplicaSet {
  const { minReadySeconds } = deployment.spec;
  const revision = nextRevision(old);
  if (revisionOf(set) >= revision && minReadySeconds === set.spec.minReadySeconds && hasInherited(deployment, set))
    return set;
  const annotations = { ...set.metadata.annotations, ...inheritedAnnotations(deployment) };
  if (revisionOf(set) < revision) {
    const history = [...(annotations[REVISION_HISTORY]?.split(',') ?? []), annotations[REVISION]];
    while (history.join(',').length > LONGEST_HISTORY) history.shift();
    if (revisionOf(set) > 0) annotations[REVISION_HISTORY] = history.join(',');
    annotations[REVISION] = String(revision);
  }
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, minReadySeconds } };
}

export const exceedsHistory = ({ spec }: Deployment, old: readonly ReplicaSet[]): boolean =>
  old.length > (spec.revisionHistoryLimit ?? Infinity);

/** The empty ReplicaSets that are past `revisionHistoryLimit`. */
export function expiredRevisions({ spec }: Deployment, old: readonly ReplicaSet[]): ReplicaSet[] {
  const kept = old.filter(({ metadata }) => !metadata.deletionTimestamp);
  return kept
    .sort((a, b) => revisionOf(a) - revisionOf(b) || oldestFirst(a, b))
    .slice(0, Math.max(kept.length - (spec.revisionHistoryLimit ?? Infinity), 0))
    .filter(
      (set) =>
        sizeOf(set) === 0 && set.status.replicas === 0 && set.status.observedGeneration === set.metadata.generation,
    );
}

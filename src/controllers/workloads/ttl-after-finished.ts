import { ignoreNotFound } from '../../kube/errors.ts';
import { seconds } from '../../kube/time.ts';
import { Job } from '../../kube/types.ts';
import { defineController, revisitIn, settled } from '../controller.ts';
import { finalCondition } from './job/verdict.ts';

/** Helm fails if a Job is gone before its watch has begun. A real pod takes long enough for that; a simulated one does not. */
const SHORTEST_LIFE_UNDER_HELM = seconds(30);
const HELM_ANNOTATIONS = ['helm.sh/hook', 'meta.helm.sh/release-name'];

function keptUntil({ metadata: { annotations = {}, creationTimestamp } }: Job): number {
  return HELM_ANNOTATIONS.some((key) => key in annotations)
    ? Date.parse(creationTimestamp) + SHORTEST_LIFE_UNDER_HELM
    : 0;
}

/** Infinity for a Job that is running, or that is kept for ever. */
function expiryOf(job: Job): number {
  const { ttlSecondsAfterFinished: ttl } = job.spec;
  const finishedAt = finalCondition(job)?.lastTransitionTime;
  return ttl === undefined || !finishedAt || job.metadata.deletionTimestamp
    ? Infinity
    : Math.max(Date.parse(finishedAt) + seconds(ttl), keptUntil(job));
}

export const ttlAfterFinishedController = defineController({
  name: 'ttl-after-finished-controller',
  for: Job,
  cares: (job) => expiryOf(job) < Infinity,
  async reconcile(job, { client, clock }) {
    const remaining = expiryOf(job) - clock.now();
    if (remaining > 0) return remaining === Infinity ? settled : revisitIn(remaining);
    // The precondition spares a Job whose time has just been extended.
    const { uid, resourceVersion } = job.metadata;
    await client
      .delete(Job, job.metadata, { propagationPolicy: 'Foreground', preconditions: { uid, resourceVersion } })
      .catch(ignoreNotFound);
    return settled;
  },
});

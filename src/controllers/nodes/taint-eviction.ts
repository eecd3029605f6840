// Deletes the pods that do not tolerate their node's NoExecute taints, or no longer do.
import { byNodeName } from '../../client/indexes.ts';
import { ignoreNotFound } from '../../kube/errors.ts';
import { tolerates } from '../../kube/fit.ts';
import { equal } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { seconds } from '../../kube/time.ts';
import { Node, Pod, type Taint } from '../../kube/types.ts';
import { defineController, revisitIn, settled } from '../controller.ts';
import { disruptedStatus } from './disruption.ts';
import { isInherited } from './inherited.ts';

const evictingTaints = (node: Node | undefined): readonly Taint[] =>
  node?.spec.taints?.filter(({ effect }) => effect === 'NoExecute') ?? [];

/** How long the pod may stay. For each taint, the first toleration that matches counts. */
function patienceOf({ spec }: Pod, taints: readonly Taint[]): number {
  const limits = taints.map((taint) => {
    const toleration = spec.tolerations?.find((each) => tolerates(each, taint));
    return toleration ? seconds(toleration.tolerationSeconds ?? Infinity) : 0;
  });
  return Math.min(...limits);
}

/** Infinity if no taint says when it was added. */
function taintedSince({ metadata }: Pod, taints: readonly Taint[]): number {
  const added = taints.map(({ timeAdded }) => Date.parse(timeAdded ?? '') || Infinity);
  return Math.max(Math.min(...added), Date.parse(metadata.creationTimestamp));
}

export const taintEvictionController = defineController({
  name: 'taint-eviction-controller',
  for: Pod,
  cares: () => false,
  setUp({ watch, enqueue, informers }) {
    /** By pod: when its patience began to run. */
    const waitingSince = new Map<string, number>();
    const nodes = informers.of(Node);
    watch(Node, (node, previous) => {
      if (node?.spec.taints === previous?.spec.taints || equal(evictingTaints(node), evictingTaints(previous))) return;
      for (const { metadata } of informers.of(Pod).lookup(byNodeName, (node ?? previous)?.metadata.name ?? ''))
        enqueue(metadata);
    });
    watch(Pod, (pod, previous, key) => {
      if (!pod) waitingSince.delete(key);
      if (!pod?.spec.nodeName || pod.spec === previous?.spec) return;
      if (evictingTaints(nodes.getByKey(pod.spec.nodeName)).length > 0) enqueue(key);
    });
    return waitingSince;
  },
  async reconcile(pod, context, waitingSince) {
    const { client, informers, events, clock } = context;
    const { metadata } = pod;
    const key = keyOf(metadata);
    if (metadata.deletionTimestamp) return settled;
    const node = informers.of(Node).getByKey(pod.spec.nodeName ?? '');
    const taints = evictingTaints(node);
    const patience = patienceOf(pod, taints);
    if (patience === Infinity) {
      if (waitingSince.delete(key)) events.normal(pod, 'TaintManagerEviction', `Cancelling deletion of Pod ${key}`);
      return settled;
    }
    const waitedInParent = node && isInherited(context, node) && isInherited(context, pod);
    const since = waitingSince.get(key) ?? Math.min(clock.now(), waitedInParent ? taintedSince(pod, taints) : Infinity);
    waitingSince.set(key, since);
    if (since + patience > clock.now()) return revisitIn(since + patience - clock.now());

    events.normal(pod, 'TaintManagerEviction', `Marking for deletion Pod ${key}`);
    const message = 'Taint manager: deleting due to NoExecute taint';
    const mark = (latest: Pod): Pod =>
      latest.metadata.uid === metadata.uid
        ? { ...latest, status: disruptedStatus(latest, 'DeletionByTaintManager', message, clock.now()) }
        : latest;
    await client.modify(Pod, metadata, mark, { subresource: 'status' }).catch(ignoreNotFound);
    await client.delete(Pod, metadata, { preconditions: { uid: metadata.uid } }).catch(ignoreNotFound);
    return settled;
  },
});

// Removes the pods that no kubelet will: those of nodes that are gone or out of service, and too many finished ones.
import { byNodeName } from '../../client/indexes.ts';
import { ignoreNotFound } from '../../kube/errors.ts';
import { keyOf } from '../../kube/kind.ts';
import { isTerminal } from '../../kube/pods.ts';
import { seconds } from '../../kube/time.ts';
import { Node, Pod, type PodStatus } from '../../kube/types.ts';
import { defineController, type ReconcileContext, revisitIn, settled } from '../controller.ts';
import { disruptedStatus } from './disruption.ts';
import { isNodeReady } from './health.ts';

const FINISHED_POD_LIMIT = 12_500;
/** The real controller looks this often, so other controllers always get to a pod first. */
const PERIOD = seconds(20);
/** Time for a node to register again. */
const QUARANTINE = seconds(40);

interface Ledger {
  /** The keys of finished pods, in the order in which they finished. */
  readonly finished: Set<string>;
  /** Those of them that are over the limit. */
  readonly surplus: Set<string>;
  /** By pod: when its node was found missing. */
  readonly orphanedAt: Map<string, number>;
}

const isOutOfService = (node: Node | undefined): boolean =>
  (node?.spec.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service') ?? false) && !isNodeReady(node);

const isAbandoned = ({ metadata, spec }: Pod, node: Node | undefined): boolean =>
  metadata.deletionTimestamp !== undefined && (!spec.nodeName || isOutOfService(node));

function keepLedger({ watch, enqueue, informers }: ReconcileContext): Ledger {
  const ledger: Ledger = { finished: new Set(), surplus: new Set(), orphanedAt: new Map() };
  const { finished, surplus } = ledger;
  const nodes = informers.of(Node);
  watch(Pod, (pod, previous, key) => {
    if (pod === undefined) {
      finished.delete(key);
      surplus.delete(key);
      return void ledger.orphanedAt.delete(key);
    }
    if (isTerminal(pod) && !(previous && isTerminal(previous))) finished.add(key);
    if (finished.size > FINISHED_POD_LIMIT) {
      const [oldest = ''] = finished;
      finished.delete(oldest);
      surplus.add(oldest);
      enqueue(oldest, PERIOD);
    }
    const { nodeName } = pod.spec;
    if (nodeName === previous?.spec.nodeName && pod.metadata.deletionTimestamp === undefined) return;
    const node = nodeName ? nodes.getByKey(nodeName) : undefined;
    if (isAbandoned(pod, node)) enqueue(pod.metadata, PERIOD);
    else if (nodeName && !node && nodeName !== previous?.spec.nodeName) enqueue(pod.metadata);
  });
  watch(Node, (node, previous) => {
    const name = (node ?? previous)?.metadata.name ?? '';
    const cameOrWent = !node || (!previous && ledger.orphanedAt.size > 0);
    if (cameOrWent || isOutOfService(node))
      for (const { metadata } of informers.of(Pod).lookup(byNodeName, name)) enqueue(metadata);
  });
  return ledger;
}

/** A pod that is still running ends as Failed, so that its Job can count it. */
async function remove({ client }: ReconcileContext, pod: Pod, status: PodStatus): Promise<void> {
  const { uid, generation } = pod.metadata;
  if (!isTerminal(pod))
    await client.updateStatus(Pod, { ...pod, status: { ...status, phase: 'Failed', observedGeneration: generation } });
  await client.delete(Pod, pod.metadata, { gracePeriodSeconds: 0, preconditions: { uid } }).catch(ignoreNotFound);
}

export const podGarbageCollector = defineController({
  name: 'pod-garbage-collector-controller',
  for: Pod,
  cares: () => false,
  setUp: keepLedger,
  async reconcile(pod, context, { surplus, orphanedAt }) {
    const { client, informers, clock } = context;
    const key = keyOf(pod.metadata);
    const { nodeName: name } = pod.spec;
    const node = informers.of(Node).getByKey(name ?? '');
    if (surplus.has(key) || isAbandoned(pod, node)) return remove(context, pod, pod.status);
    if (node || !name) return void orphanedAt.delete(key);

    const since = orphanedAt.get(key) ?? clock.now();
    orphanedAt.set(key, since);
    if (since + QUARANTINE > clock.now()) return revisitIn(since + QUARANTINE - clock.now());
    if (await client.find(Node, { name })) return settled;
    return remove(context, pod, disruptedStatus(pod, 'DeletionByPodGC', 'PodGC: node no longer exists', clock.now()));
  },
});

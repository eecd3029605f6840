// Notices nodes that have fallen silent, and turns their conditions into taints.
import { byNodeName } from '../../client/indexes.ts';
import { findCondition, withCondition } from '../../kube/conditions.ts';
import { ignoreNotFound } from '../../kube/errors.ts';
import { equal, isEmpty, own } from '../../kube/json.ts';
import { isPodReady } from '../../kube/pods.ts';
import { Node, Pod } from '../../kube/types.ts';
import { defineController, type ReconcileContext, settled } from '../controller.ts';
import { orNull } from '../metadata.ts';
import { revisitAt } from '../workloads/status.ts';
import { EvictionPace } from './eviction-pace.ts';
import { hasEvictingTaint, isNodeReady, readyCondition, silentConditions, taintsFor } from './health.ts';
import { Heartbeats } from './heartbeats.ts';
import { isInherited } from './inherited.ts';

const LEGACY_LABELS = ['kubernetes.io/os', 'kubernetes.io/arch'];

/** Each node as it was at the last look. */
type Known = Map<string, Node>;

function missingLegacyLabels({ metadata: { labels } }: Node): Record<string, string> {
  return Object.fromEntries(
    LEGACY_LABELS.flatMap((key) => {
      const value = own(labels, key);
      return value === undefined || own(labels, `beta.${key}`) === value ? [] : [[`beta.${key}`, value]];
    }),
  );
}

async function markPodsNotReady({ client, informers, events, clock }: ReconcileContext, node: string): Promise<void> {
  const notReady = (pod: Pod): Pod => {
    const ready = findCondition(pod.status.conditions, 'Ready');
    if (ready?.status !== 'True') return pod;
    const conditions = withCondition(pod.status.conditions, {
      ...ready,
      status: 'False',
      lastTransitionTime: clock.timestamp(),
    });
    return { ...pod, status: { ...pod.status, conditions } };
  };
  for (const pod of informers.of(Pod).lookup(byNodeName, node).filter(isPodReady)) {
    await client.modify(Pod, pod.metadata, notReady, { subresource: 'status' }).catch(ignoreNotFound);
    events.warning(pod, 'NodeNotReady', 'Node is not ready');
  }
}

async function announce(context: ReconcileContext, node: Node, known: Known): Promise<void> {
  const { name, uid } = node.metadata;
  const last = known.get(name);
  const before = last?.metadata.uid === uid ? last : undefined;
  if (!before && !isInherited(context, node))
    context.events.normal(node, 'RegisteredNode', `Node ${name} event: Registered Node ${name} in Controller`);
  if (!isNodeReady(node) && readyCondition(node) && (!before || isNodeReady(before))) {
    if (before) context.events.normal(node, 'NodeNotReady', `Node ${name} status is now: NodeNotReady`);
    await markPodsNotReady(context, name);
  }
  known.set(name, node);
}

/** Gives the time for the next look. */
async function updateTaints({ client, clock }: ReconcileContext, node: Node, pace: EvictionPace): Promise<number> {
  const isFailed = readyCondition(node) !== undefined && !isNodeReady(node) && !pace.suspended;
  const wait = isFailed ? (hasEvictingTaint(node) ? 0 : pace.wait(node)) : Infinity;
  const taints = taintsFor(node, wait === 0, clock.timestamp());
  const labels = missingLegacyLabels(node);
  if (!equal(taints, node.spec.taints ?? []) || !isEmpty(labels)) {
    const metadata = { resourceVersion: node.metadata.resourceVersion, ...(!isEmpty(labels) && { labels }) };
    await client.patch(Node, node.metadata, 'merge', { metadata, spec: { taints: orNull(taints) } });
  }
  if (wait > 0) return clock.now() + wait;
  pace.served(node);
  return Infinity;
}

export const nodeLifecycleController = defineController({
  name: 'node-lifecycle-controller',
  component: 'node-controller',
  for: Node,
  reads: [Pod],
  setUp: (context) => ({
    heartbeats: new Heartbeats(context),
    pace: new EvictionPace(context),
    known: new Map<string, Node>(),
  }),
  async reconcile(node, context, { heartbeats, pace, known }) {
    const { client, clock } = context;
    await announce(context, node, known);
    const deadline = heartbeats.deadlineOf(node);
    const isSilent = deadline <= clock.now();
    const conditions = isSilent ? silentConditions(node, clock.timestamp()) : node.status.conditions;
    if (conditions !== node.status.conditions) {
      // The taints follow at the next look, by when the nodes that failed together have all been counted.
      await client.updateStatus(Node, { ...node, status: { ...node.status, conditions } });
      return settled;
    }
    return revisitAt(context, Math.min(await updateTaints(context, node, pace), isSilent ? Infinity : deadline));
  },
  gone({ name }, { events }, { known }) {
    const node = known.get(name);
    known.delete(name);
    if (node) events.normal(node, 'RemovingNode', `Node ${name} event: Removing Node ${name} from Controller`);
  },
});

// Whatever is done to a cluster, it comes to rest in a sound state.
import { expect, test } from 'vitest';
import { Random } from '../src/clock/random.ts';
import { findCondition } from '../src/kube/conditions.ts';
import { StatusError } from '../src/kube/errors.ts';
import type { Kind } from '../src/kube/kind.ts';
import { isControlledBy } from '../src/kube/owners.ts';
import { isPodActive, isPodReady, isTerminal, podRequests } from '../src/kube/pods.ts';
import { quantityOf } from '../src/kube/quantity.ts';
import {
  DaemonSet,
  Deployment,
  EndpointSlice,
  Job,
  type KubeObject,
  Node,
  Pod,
  ReplicaSet,
  Service,
  StatefulSet,
} from '../src/kube/types.ts';
import { startWhole } from './support/whole-cluster.ts';
import { jobTemplate, type Stage, selecting } from './support/workloads.ts';

const SEEDS = Array.from({ length: Number(process.env.INVARIANT_SEEDS ?? 8) }, (_, i) => i + 1);
const CHANGES = 60;
const NODES = 4;

function changesOf({ cluster }: Stage, random: Random): (() => Promise<unknown>)[] {
  const { client } = cluster;
  const pick = <T>(list: readonly T[]): T => list[random.below(list.length)] as T;
  const containers = () => [
    {
      name: 'app',
      image: `example.test/app:${random.below(3)}`,
      resources: { requests: { cpu: pick(['100m', '500m', '1500m']) } },
    },
  ];
  const create = (kind: Kind<object>, spec: (name: string) => object) => () => {
    const name = `${kind.kind.toLowerCase()}-${random.below(3)}`;
    return client.create(kind, { metadata: { name }, spec: spec(name) });
  };
  const onSome =
    (kinds: Kind<KubeObject>[], act: (kind: Kind, ref: { name: string }) => Promise<unknown>) => async () => {
      const kind = pick(kinds);
      const { items } = await client.list(kind);
      if (items.length > 0) await act(kind, pick(items).metadata);
    };
  const patch = (kinds: Kind<KubeObject>[], body: () => object) =>
    onSome(kinds, (kind, ref) => client.patch(kind, ref, 'merge', body()));
  const workload = (name: string) => selecting(name, { containers: containers() });
  const volumeClaimTemplates = [
    {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    },
  ];
  return [
    create(Deployment, (name) => ({ replicas: random.below(8), ...workload(name) })),
    create(StatefulSet, (name) => ({ replicas: random.below(4), volumeClaimTemplates, ...workload(name) })),
    create(DaemonSet, (name) => selecting(name)),
    create(Job, () => ({ completions: 3, parallelism: 2, ...jobTemplate({ containers: containers() }) })),
    create(Service, () => ({ selector: { app: `deployment-${random.below(3)}` }, ports: [{ port: 80 }] })),
    patch([Deployment, StatefulSet], () => ({ spec: { replicas: random.below(10) } })),
    patch([Deployment, StatefulSet], () => ({ spec: { template: { spec: { containers: containers() } } } })),
    patch([Pod], () => ({ metadata: { labels: { app: 'stray' } } })),
    patch([Node], () => ({ spec: { unschedulable: random.below(3) === 0 } })),
    patch([Node], () => ({ metadata: { annotations: { 'kubetwin.dev/fail': String(random.below(3) === 0) } } })),
    onSome([Pod, ReplicaSet, EndpointSlice], (kind, ref) => client.delete(kind, ref)),
    onSome([Deployment, StatefulSet, DaemonSet, Job, Service], (kind, ref) =>
      client.delete(kind, ref, { propagationPolicy: pick(['Background', 'Foreground', 'Orphan']) }),
    ),
    () => cluster.settle(),
    () => cluster.advance(pick(['1s', '1m', '7m'])),
  ];
}

async function everything({ cluster: { client } }: Stage): Promise<KubeObject[]> {
  const kinds = (await client.kinds()).filter(({ verbs, kind }) => verbs.includes('watch') && kind !== 'Lease');
  return (await Promise.all(kinds.map((kind) => client.list(kind)))).flatMap(({ items }) => items);
}

async function expectNoOvercommitment(stage: Stage): Promise<void> {
  const pods = (await stage.list(Pod)).filter((pod) => !isTerminal(pod));
  for (const { metadata, status } of await stage.list(Node)) {
    const here = pods.filter(({ spec }) => spec.nodeName === metadata.name);
    const cpu = here.reduce((sum, { spec }) => sum + (podRequests(spec).get('cpu')?.nanos ?? 0n), 0n);
    expect(cpu, metadata.name).toBeLessThanOrEqual(quantityOf(status.allocatable?.cpu).nanos);
  }
}

/** A pod that does not run must say why, and only such a pod may hold up a StatefulSet. */
async function expectCountsMetOrExplained(stage: Stage): Promise<void> {
  const pods = (await stage.list(Pod)).filter(isPodActive);
  const waiting = pods.filter((pod) => !isPodReady(pod));
  for (const { metadata, status } of waiting) {
    expect(findCondition(status.conditions, 'PodScheduled')?.reason, metadata.name).toBe('Unschedulable');
  }
  const sets = await stage.list(ReplicaSet);
  for (const set of sets)
    expect(
      pods.filter((pod) => isControlledBy(pod, set)),
      set.metadata.name,
    ).toHaveLength(set.spec.replicas ?? 1);
  for (const { metadata, spec, status } of await stage.list(Deployment)) {
    if (waiting.some((pod) => pod.metadata.labels?.app === metadata.name)) continue;
    expect([status.updatedReplicas ?? 0, status.replicas ?? 0], metadata.name).toEqual([spec.replicas, spec.replicas]);
  }
  for (const set of await stage.list(StatefulSet)) {
    const { metadata, spec, status } = set;
    const isHeldUp = pods.some(
      (pod) => pod.metadata.name.startsWith(metadata.name) && (waiting.includes(pod) || !isControlledBy(pod, set)),
    );
    if (!isHeldUp) expect(status.readyReplicas ?? 0, metadata.name).toBe(spec.replicas);
  }
}

async function expectEndpointsTrue(stage: Stage): Promise<void> {
  const [pods, slices] = [await stage.list(Pod), await stage.list(EndpointSlice)];
  for (const service of (await stage.list(Service)).filter(({ spec }) => spec.selector)) {
    const listed = slices.filter((slice) => isControlledBy(slice, service)).flatMap(({ endpoints }) => endpoints ?? []);
    const serving = pods.filter((pod) => isPodReady(pod) && pod.metadata.labels?.app === service.spec.selector?.app);
    expect(listed.map(({ targetRef }) => targetRef?.name).sort()).toEqual(serving.map(({ metadata }) => metadata.name));
  }
}

test.for(SEEDS)('random changes leave a sound and quiet cluster (seed %i)', async (seed) => {
  const stage = await startWhole({ seed, nodes: NODES, nodeCpu: 4 });
  const random = new Random(seed);
  const changes = changesOf(stage, random);
  for (let made = 0; made < CHANGES; made++) {
    await changes[random.below(changes.length)]?.().catch((error) => {
      if (!(error instanceof StatusError) || !['AlreadyExists', 'NotFound'].includes(error.reason)) throw error;
    });
    await expectNoOvercommitment(stage);
  }
  for (const name of await stage.names(Node))
    await stage.patch(Node, name, { metadata: { annotations: { 'kubetwin.dev/fail': null } } });
  await stage.cluster.advance('3h');

  await expectNoOvercommitment(stage);
  await expectCountsMetOrExplained(stage);
  await expectEndpointsTrue(stage);
  const objects = await everything(stage);
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const isAdrift = ({ metadata }: KubeObject) =>
    metadata.deletionTimestamp || metadata.ownerReferences?.some(({ uid }) => !uids.has(uid));
  expect(objects.filter(isAdrift)).toEqual([]);

  // Events expire, and are repeated for whatever is still refused.
  const lasting = (list: KubeObject[]) => list.filter(({ kind }) => kind !== 'Event');
  await stage.cluster.advance('24h');
  expect(lasting(await everything(stage))).toEqual(lasting(objects));
});

import { describe, expect, test } from 'vitest';
import {
  addNode,
  addPod,
  HOST,
  needing,
  nodeOf,
  podCounts,
  removePod,
  startScheduling,
  whyPending,
  ZONE,
} from '../../test/support/scheduling.ts';
import { type Stage, selecting } from '../../test/support/workloads.ts';
import { Random } from '../clock/random.ts';
import { Deployment, Event, Node, Pod, PriorityClass, Service } from '../kube/types.ts';

const term = (app: string, topologyKey: string) => ({ labelSelector: { matchLabels: { app } }, topologyKey });
const required = (app: string, key: string) => ({ requiredDuringSchedulingIgnoredDuringExecution: [term(app, key)] });

describe('a pod that fits nowhere', () => {
  test('moves as soon as a node arrives or a pod finishes, with no time passing', async () => {
    const stage = await startScheduling();
    await addPod(stage, 'first', needing('3'));
    await addPod(stage, 'second', needing('3'));
    expect(await whyPending(stage, 'first')).toBe('no nodes available to schedule pods');

    await addNode(stage, 'a');
    expect(await nodeOf(stage, 'first')).toBe('a');
    expect(await whyPending(stage, 'second')).toMatch(/^0\/1 nodes are available: 1 Insufficient cpu\./);

    await stage.exit(0, [await stage.get(Pod, 'first')]);
    expect(await nodeOf(stage, 'second')).toBe('a');
  });

  test('moves when it gains a toleration', async () => {
    const stage = await startScheduling();
    await addNode(stage, 'a');
    await stage.patch(Node, 'a', { spec: { taints: [{ key: 'team', effect: 'NoSchedule' }] } });
    await addPod(stage, 'web');
    expect(await nodeOf(stage, 'web')).toBeUndefined();
    const { tolerations = [] } = (await stage.get(Pod, 'web')).spec;
    await stage.patch(Pod, 'web', { spec: { tolerations: [...tolerations, { key: 'team', operator: 'Exists' }] } });
    expect(await nodeOf(stage, 'web')).toBe('a');
  });

  test('follows the pods that it wants to be near, or apart from', async () => {
    const stage = await startScheduling();
    await addNode(stage, 'a');
    await addNode(stage, 'b');
    await addPod(stage, 'loner', { nodeName: 'a', affinity: { podAntiAffinity: required('web', ZONE) } });
    await addPod(stage, 'fan', { affinity: { podAffinity: required('web', HOST) } });
    await addPod(stage, 'web', { nodeSelector: { [HOST]: 'b' } });
    expect(await podCounts(stage)).toEqual({ a: 1, pending: 2 });
    await removePod(stage, 'loner');
    expect(await podCounts(stage)).toEqual({ b: 2 });
  });

  test('is left alone while nothing changes, and so are its like when one of them gets in', async () => {
    const stage = await startScheduling();
    await addNode(stage, 'a');
    await addPod(stage, 'old', needing('4'));
    await stage.create(Deployment, 'web', { replicas: 60, ...selecting('web', needing('4')) });
    expect(await stage.messages('FailedScheduling')).toHaveLength(60);

    await stage.cluster.advance('30m');
    await removePod(stage, 'old');
    expect(await podCounts(stage)).toEqual({ a: 1, pending: 59 });
    expect(await stage.messages('FailedScheduling')).toHaveLength(60);
  });
});

test("a Deployment's pods spread over zones without being asked to", async () => {
  const stage = await startScheduling();
  for (const name of ['a', 'b', 'c']) await addNode(stage, name, name);
  await stage.create(Deployment, 'web', { replicas: 9, ...selecting('web') });
  expect(await podCounts(stage)).toEqual({ a: 3, b: 3, c: 3 });
});

test('a zone that is relabelled is counted afresh', async () => {
  const stage = await startScheduling();
  await addNode(stage, 'a');
  await addNode(stage, 'b');
  await stage.create(Deployment, 'web', {
    replicas: 3,
    ...selecting('web', { affinity: { podAntiAffinity: required('web', ZONE) } }),
  });
  expect((await podCounts(stage)).pending).toBe(2);
  await stage.patch(Node, 'a', { metadata: { labels: { [ZONE]: 'west' } } });
  expect(await podCounts(stage)).toEqual({ a: 1, b: 1, pending: 1 });
});

describe('what was worked out for one pod is not held against the next of its kind', () => {
  const scale = (stage: Stage, replicas: number) => stage.patch(Deployment, 'web', { spec: { replicas } });

  test('when a pod with an anti-affinity has arrived', async () => {
    const stage = await startScheduling();
    await addNode(stage, 'a');
    await stage.create(Deployment, 'web', { replicas: 1, ...selecting('web') });
    await addPod(stage, 'loner', { nodeName: 'a', affinity: { podAntiAffinity: required('web', HOST) } });
    await scale(stage, 2);
    expect(await podCounts(stage)).toEqual({ a: 2, pending: 1 });
  });

  test('when a taint has taken a node out of a spread', async () => {
    const stage = await startScheduling();
    for (const name of ['a', 'b']) await addNode(stage, name, name);
    const rule = { ...term('web', ZONE), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor' };
    await stage.create(Deployment, 'web', { replicas: 2, ...selecting('web', { topologySpreadConstraints: [rule] }) });
    await stage.patch(Node, 'b', { spec: { taints: [{ key: 'team', effect: 'NoSchedule' }] } });
    await scale(stage, 5);
    expect(await podCounts(stage)).toEqual({ a: 4, b: 1 });
    await stage.patch(Node, 'b', { spec: { taints: null } });
    await scale(stage, 8);
    expect(await podCounts(stage)).toEqual({ a: 4, b: 4 });
  });

  test('when a Service has made the two siblings', async () => {
    const stage = await startScheduling();
    for (const name of ['a', 'b']) await addNode(stage, name, name);
    await addPod(stage, 'big', { ...needing('1'), nodeName: 'b' });
    for (const name of ['one', 'two']) await addPod(stage, name, {}, 'web');
    expect(await podCounts(stage)).toEqual({ a: 2, b: 1 });
    await stage.create(Service, 'web', { selector: { app: 'web' }, ports: [{ port: 80 }] });
    await addPod(stage, 'three', {}, 'web');
    expect(await nodeOf(stage, 'three')).toBe('b');
  });

  test('when a node refuses it for another reason, or has been replaced', async () => {
    const stage = await startScheduling();
    await addNode(stage, 'a');
    await addPod(stage, 'one', needing('5'));
    expect(await whyPending(stage, 'one')).toContain('1 Insufficient cpu');
    await stage.patch(Node, 'a', { spec: { unschedulable: true } });
    await addPod(stage, 'two', needing('5'));
    expect(await whyPending(stage, 'two')).toContain('1 node(s) were unschedulable');
    await stage.delete(Node, 'a');
    await addNode(stage, 'b');
    await addPod(stage, 'three', needing('5'));
    expect(await whyPending(stage, 'three')).toContain('1 Insufficient cpu');
  });
});

test('preemptors evict no more than they need, and keep the room that they make', async () => {
  const stage = await startScheduling();
  await stage.cluster.client.create(PriorityClass, { metadata: { name: 'high' }, value: 100 });
  await addNode(stage, 'a');
  for (const name of ['one', 'two', 'three', 'four']) await addPod(stage, name, needing('1'));
  await addPod(stage, 'waiting', needing('1'));
  await stage.create(Deployment, 'urgent', {
    replicas: 2,
    ...selecting('urgent', { ...needing('1'), priorityClassName: 'high' }),
  });

  const leaving = (await stage.list(Pod)).filter(({ metadata }) => metadata.deletionTimestamp);
  expect(leaving).toHaveLength(2);
  expect(await stage.messages('Preempted')).toHaveLength(2);
  for (const { metadata } of leaving) await removePod(stage, metadata.name);
  expect(await podCounts(stage)).toEqual({ a: 4, pending: 1 });
  expect(await nodeOf(stage, 'waiting')).toBeUndefined();
});

test('a pod that names another scheduler waits, unless ours adopts all pods', async () => {
  for (const adoptsAllPods of [false, true]) {
    const stage = await startScheduling({ adoptsAllPods });
    await addNode(stage, 'a');
    await addPod(stage, 'foreign', { schedulerName: 'other' });
    expect(await nodeOf(stage, 'foreign')).toBe(adoptsAllPods ? 'a' : undefined);
  }
});

test.each([1, 2, 3])('after random changes no node is overfull and no waiting pod fits (seed %i)', async (seed) => {
  const stage = await startScheduling();
  const random = new Random(seed);
  const cpuOf = ({ spec }: Pod) => Number(spec.containers?.[0]?.resources.requests?.cpu);
  const isShy = ({ metadata }: Pod) => metadata.labels?.app === 'shy';
  const nodes: string[] = [];
  for (let step = 0; step < 80; step++) {
    const roll = random.below(10);
    const doomed = (await stage.names(Pod)).at(random.below(step + 1));
    if (roll === 0) {
      nodes.push(`node-${step}`);
      await addNode(stage, `node-${step}`, `zone-${random.below(3)}`);
    } else if (roll < 5 && doomed) await removePod(stage, doomed);
    else if (roll < 7)
      await addPod(
        stage,
        `pod-${step}`,
        { ...needing('1'), affinity: { podAntiAffinity: required('shy', ZONE) } },
        'shy',
      );
    else await addPod(stage, `pod-${step}`, needing(String(1 + random.below(3))), 'plain');

    const pods = await stage.list(Pod);
    const zones = new Map((await stage.list(Node)).map(({ metadata }) => [metadata.name, metadata.labels?.[ZONE]]));
    for (const node of nodes) {
      const room = pods.reduce((left, pod) => (pod.spec.nodeName === node ? left - cpuOf(pod) : left), 4);
      const shyInZone = pods.filter(
        (pod) => isShy(pod) && zones.get(pod.spec.nodeName ?? '') === zones.get(node),
      ).length;
      expect(room).toBeGreaterThanOrEqual(0);
      expect(shyInZone).toBeLessThanOrEqual(1);
      expect(pods.filter((pod) => !pod.spec.nodeName && cpuOf(pod) <= room && !(isShy(pod) && shyInZone))).toEqual([]);
    }
  }
});

test.each(['-', '.'])('a pod whose long name is cut at a "%s" still gets its Event', async (separator) => {
  const stage = await startScheduling();
  const name = `${'a'.repeat(235)}${separator}${'b'.repeat(17)}`;
  await addNode(stage, 'a');
  await addPod(stage, name, {}, 'web');
  const events = (await stage.list(Event)).filter(({ involvedObject }) => involvedObject.name === name);
  expect(events.map(({ reason }) => reason)).toContain('Scheduled');
});

import { expect, onTestFinished, test } from 'vitest';
import { aNode, needing } from '../../test/support/scheduling.ts';
import { startCluster } from '../cluster/start.ts';
import { Node, Pod } from '../kube/types.ts';
import { WhatIf } from './what-if.ts';

async function clusterWithANode() {
  const { client, clock, components, lifetime } = await startCluster({
    clock: 'virtual',
    bare: true,
    scheduler: false,
  });
  onTestFinished(() => lifetime.end());
  await client.create(Node, aNode('real'));
  const real = await client.patch(Node, { name: 'real' }, 'merge', { spec: { taints: null } });
  return { client, clock, components, real };
}

test('imagined nodes and pods count like real ones, and leave no trace', async () => {
  const { client, clock, components, real } = await clusterWithANode();
  const resident = await client.create(Pod, {
    metadata: { name: 'resident' },
    spec: { ...needing('3'), nodeName: 'real' },
  });
  const waiting = await client.create(Pod, { metadata: { name: 'waiting' }, spec: needing('3') });
  await clock.settle();
  const whatIf = new WhatIf(components.contextFor('test'));

  await whatIf.imagine((scenario) => {
    const firstFit = (pod: Pod) => [...scenario.nodes.values()].find((node) => scenario.attempt(pod).fits(node))?.name;
    expect(firstFit(waiting)).toBeUndefined();
    scenario.addNode({ ...real, metadata: { ...real.metadata, name: 'new' } });
    expect(firstFit(waiting)).toBe('new');

    const undo = scenario.checkpoint();
    scenario.addPod(waiting, 'new');
    scenario.removeNode('real');
    expect(firstFit(resident)).toBeUndefined();
    undo();
    expect(firstFit(resident)).toBe('new');
    scenario.addPod(resident, 'new');
    expect(firstFit(waiting)).toBe('real');
  });
  expect(
    await whatIf.imagine(({ nodes }) => [...nodes.values()].map(({ name, requested }) => [name, requested.cpu])),
  ).toEqual([['real', 3000]]);
});

test('a custom filter sees each pod that is moved, and sees it without a node', async () => {
  const { client, clock, components } = await clusterWithANode();
  for (const name of ['one', 'two']) {
    await client.create(Pod, { metadata: { name }, spec: { ...needing('1'), nodeName: 'real' } });
  }
  await clock.settle();
  const seen: string[] = [];
  const filter = ({ metadata, spec }: Pod): undefined => void seen.push(`${metadata.name} on ${spec.nodeName}`);
  const whatIf = new WhatIf(components.contextFor('test'), { plugins: [{ name: 'Spy', filter }] });

  await whatIf.imagine((scenario) => {
    for (const node of scenario.nodes.values()) {
      for (const info of node.pods.slice())
        scenario.relocate(info, (attempt) => (attempt.fits(node) ? node : undefined));
    }
  });
  expect(seen).toEqual(['one on undefined', 'two on undefined']);
});

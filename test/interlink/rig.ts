// A cluster on the virtual clock, with an interLink node that can be stopped and started.
import { text } from 'node:stream/consumers';
import { expect, type TestContext } from 'vitest';
import type { VirtualClock } from '../../src/clock/virtual.ts';
import { startCluster } from '../../src/cluster/start.ts';
import { findCondition } from '../../src/kube/conditions.ts';
import type { Draft } from '../../src/kube/kind.ts';
import { Lifetime } from '../../src/kube/lifetime.ts';
import { seconds } from '../../src/kube/time.ts';
import { type Container, Node, Pod, type PodSpec } from '../../src/kube/types.ts';
import { Kubelet } from '../../src/node/kubelet/kubelet.ts';
import type { LogOptions } from '../../src/node/provider.ts';
import { parseInterlinkConfig } from '../../src/node/providers/interlink/config.ts';
import { templateOf } from '../../src/node/providers/interlink/node.ts';
import { InterlinkProvider } from '../../src/node/providers/interlink/provider.ts';
import { type SiteOptions, startSite } from '../support/interlink-site.ts';

export const JOB = { namespace: 'default', name: 'job' };
const NODE = { name: 'remote' };
/** On the virtual clock a lease is renewed once in each step. */
const STEP = seconds(30);

export const shell = (script: string, name = 'app'): Draft<Container> => ({
  name,
  image: 'shell',
  command: ['sh', '-c', script],
});

export async function startRig(context: TestContext, siteOptions: SiteOptions = {}) {
  const site = await startSite(context, siteOptions);
  // While no node at all is ready, nothing is evicted.
  const cluster = await startCluster({ nodes: 1, clock: 'virtual', seed: 1 });
  const { client } = cluster;
  let life = new Lifetime();
  let kubelet: Kubelet;
  context.onTestFinished(async () => {
    await life.end();
    await cluster.lifetime.end();
  });

  async function advance(duration: number): Promise<void> {
    const clock = cluster.clock as VirtualClock;
    for (let left = duration; left > 0; left -= STEP) await clock.advance(Math.min(left, STEP));
  }
  const pod = () => client.find(Pod, JOB);
  const node = () => client.get(Node, NODE);
  return {
    site,
    client,
    advance,
    pod,
    node,
    condition: async (type: string) => findCondition((await node()).status.conditions, type),
    stopNode: () => life.end(),
    startNode: async (keys: object = {}): Promise<void> => {
      const config = parseInterlinkConfig({ ...site.config, ...keys }, 'test', NODE);
      const shared = cluster.components.contextFor('kubelet');
      life = new Lifetime();
      life.defer(() => kubelet.closeProviders());
      const own = { ...shared, signal: life.signal() };
      kubelet = new Kubelet(own);
      await kubelet.add(templateOf(config.node, { metadata: NODE }), new InterlinkProvider(own, config));
    },
    create: (spec: Draft<PodSpec> = {}, annotations: Record<string, string> = {}) =>
      client.create(Pod, {
        metadata: { ...JOB, annotations },
        spec: { nodeName: NODE.name, restartPolicy: 'Never', containers: [shell('read line; exit 0')], ...spec },
      }),
    /** Processes keep real time, so the clock is moved until they have been seen. */
    reaches: (phase: string) =>
      expect.poll(() => advance(seconds(5)).then(async () => (await pod())?.status.phase)).toBe(phase),
    logs: (options: Partial<LogOptions> = {}) =>
      text(kubelet.accessTo(NODE.name)!.logs(JOB, 'app', { signal: context.signal, ...options })),
  };
}

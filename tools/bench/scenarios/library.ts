// The library in a warm process, as built. The reference has no such thing, so its figure is its start-up time.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type * as Kubetwin from '../../../src/index.ts';
import { ROOT } from '../../support/programs.ts';
import type { Scenario, Side, Survey } from '../scenario.ts';
import { startup } from './startup.ts';

const WARM_UPS = 20;
const PODS = 10_000;
const PODS_PER_NODE = 100;
const CLUSTERS = 1000;

const library = (): Promise<typeof Kubetwin> => import(pathToFileURL(join(ROOT, 'dist/index.js')).href);
const referenceStart = async (side: Side): Promise<number> => (await startup.measure(side, 1)) * 1000;

function deployment(replicas: number): object {
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'example.test/web' }] } };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec };
}

/** Milliseconds for each start, without its stop. */
async function meanStart(count: number, start: () => Promise<Kubetwin.Cluster>): Promise<number> {
  let total = 0;
  for (let done = 0; done < count; done++) {
    const started = performance.now();
    const cluster = await start();
    total += performance.now() - started;
    await cluster.stop();
  }
  return total / count;
}

export const warmCluster: Scenario = {
  name: 'warm-cluster',
  title: 'A new cluster in a warm process',
  unit: 'ms',
  atLeast: 100,
  aim: 200,
  async measure(side) {
    if (side.name === 'reference') return referenceStart(side);
    const { createCluster } = await library();
    await meanStart(WARM_UPS, createCluster);
    return meanStart(WARM_UPS, createCluster);
  },
};

export const fork: Scenario = {
  name: 'fork',
  title: 'A fork of 10,000 pods',
  unit: 'ms',
  atLeast: 10,
  aim: 20,
  async measure(side, scale) {
    if (side.name === 'reference') return referenceStart(side);
    const { createCluster, Deployment } = await library();
    const pods = Math.ceil(PODS * scale);
    const parent = await createCluster({ clock: 'virtual', nodes: Math.ceil(pods / PODS_PER_NODE) });
    await parent.apply(deployment(pods));
    await parent.waitFor(Deployment, 'web', ({ status }) => status.readyReplicas === pods, { timeout: '5m' });
    const from = await parent.snapshot();
    await parent.stop();
    return meanStart(3, () => createCluster({ from }));
  },
};

function heapMiB(): number {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

export const manyClusters: Survey = {
  name: 'many-clusters',
  only: 'kubetwin',
  async report(_side, scale) {
    const { createCluster } = await library();
    const cycle = async (count: number): Promise<{ heap: number; handles: number }> => {
      for (let done = 0; done < count; done++) {
        const cluster = await createCluster({ clock: done % 2 === 0 ? 'real' : 'virtual' });
        await cluster.apply(deployment(2));
        await cluster.settle();
        await cluster.stop();
      }
      // A closed socket is let go of a turn later.
      await new Promise((resolve) => setTimeout(resolve, 100));
      return { heap: heapMiB(), handles: process.getActiveResourcesInfo().length };
    };
    const count = Math.ceil(CLUSTERS * scale);
    const before = await cycle(5 * WARM_UPS);
    const after = await cycle(count);
    const heap = `${before.heap.toFixed(1)} MiB before and ${after.heap.toFixed(1)} MiB after`;
    return `${count} clusters, each made, given a Deployment and stopped: ${after.handles - before.handles} timers or sockets left, and a heap of ${heap}.`;
  },
};

export const churn: Survey = {
  name: 'churn',
  only: 'kubetwin',
  async report(_side, scale) {
    const { createCluster, CronJob, Deployment } = await library();
    const cluster = await createCluster({
      clock: 'virtual',
      nodes: 10,
      podRules: [{ match: { name: 'work-*' }, runFor: '10s..50s' }],
    });
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'work', image: 'example.test/work' }] } };
    const jobTemplate = { spec: { parallelism: 10, completions: 10, template } };
    await cluster.client.create(CronJob, { metadata: { name: 'work' }, spec: { schedule: '* * * * *', jobTemplate } });
    await cluster.apply(deployment(50));
    const heaps: string[] = [];
    for (let minute = 1; minute <= Math.ceil(10 * scale) * 60; minute++) {
      const restart = { spec: { template: { metadata: { annotations: { minute: String(minute) } } } } };
      await cluster.client.patch(Deployment, { name: 'web' }, 'merge', restart);
      await cluster.advance('1m');
      if (minute % 60 === 0) heaps.push(heapMiB().toFixed(1));
    }
    await cluster.stop();
    return `With 60 pods replaced every virtual minute, the heap after each hour: ${heaps.join(', ')} MiB.`;
  },
};

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { clientsFor, eventsAbout, virtualCluster } from '../../../../test/support/clusters.ts';
import { providerContract } from '../../../../test/support/provider-contract.ts';
import { type Cluster, Pod, PodMetrics } from '../../../index.ts';
import { SimulatedProvider } from './provider.ts';

providerContract('simulated', {
  create: (context) => new SimulatedProvider(context),
  containerFor: ({ name }) => ({ name, image: 'app:1' }),
  annotationsFor: ({ name, output, exitCode }) => ({
    [`kubetwin.dev/logs.${name}`]: output,
    ...(exitCode !== undefined && { [`kubetwin.dev/exit-code.${name}`]: String(exitCode) }),
  }),
  restarts: true,
});

async function run(cluster: Cluster, settings: Record<string, string>, spec = {}, name = 'web') {
  const annotations = Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [`kubetwin.dev/${key}`, value]),
  );
  await cluster.client.create(Pod, {
    metadata: { name, annotations },
    spec: { containers: [{ name: 'app', image: 'shop/web:1' }], ...spec },
  });
  await cluster.settle();
  return async () => (await cluster.client.get(Pod, { name })).status;
}

test('the examples in the manual give the statuses that it shows', async (context) => {
  const page = readFileSync('docs/simulation.md', 'utf8');
  const block = (language: string, start: string) => page.split(`\`\`\`${language}\n${start}`)[1]!.split('```')[0]!;
  const cluster = await virtualCluster(context);
  const { kubectl } = clientsFor(context, cluster);
  await cluster.apply(block('yaml', '# failures.yaml'));
  await kubectl('delete', 'pod', 'slow-to-stop', '--wait=false');
  await cluster.advance('20s');
  const columns = (table: string) =>
    table
      .trim()
      .split('\n')
      .map((row) => row.split(/ +/).slice(0, 4).join(' '));
  expect(columns(await kubectl('get', 'pods'))).toEqual(columns(block('console', '$ kubectl get pods')));
});

test('restarts back off from ten seconds up to five minutes', async (context) => {
  const cluster = await virtualCluster(context);
  const status = await run(cluster, { 'exit-code': '1' });
  const restarts = [];
  for (const step of ['9s', '1s', '20s', '40s', '80s', '160s', '299s', '1s']) {
    await cluster.advance(step);
    restarts.push((await status()).containerStatuses![0]!.restartCount);
  }
  expect(restarts).toEqual([1, 2, 3, 4, 5, 6, 6, 7]);
  expect((await status()).containerStatuses![0]!.state.waiting!.message).toMatch(
    /^back-off 5m0s restarting failed container=app/,
  );
});

test('a pod starts, becomes ready and ends at the times that it is given', async (context) => {
  const cluster = await virtualCluster(context);
  const status = await run(
    cluster,
    { 'start-after': '5s', 'ready-after': '10s', 'run-for': '1h' },
    { restartPolicy: 'Never' },
  );
  const seen = [];
  for (const step of ['4s', '1s', '10s', '59m49s', '1s']) {
    await cluster.advance(step);
    const { phase, containerStatuses } = await status();
    seen.push(`${phase} ${containerStatuses![0]!.ready}`);
  }
  expect(seen).toEqual(['Pending false', 'Running false', 'Running true', 'Running true', 'Succeeded false']);
});

test('a range gives each pod a time of its own within it', async (context) => {
  const cluster = await virtualCluster(context, { podRules: [{ match: { image: '*/web:*' }, runFor: '10m..20m' }] });
  for (let i = 0; i < 20; i++) await run(cluster, {}, { restartPolicy: 'Never' }, `web-${i}`);
  const finished = async (step: string) => {
    await cluster.advance(step);
    return (await cluster.client.list(Pod, { fieldSelector: 'status.phase=Succeeded' })).items.length;
  };
  expect(await finished('9m59s')).toBe(0);
  expect(await finished('5m')).toSatisfy((count: number) => count > 3 && count < 17);
  expect(await finished('5m1s')).toBe(20);
});

test('annotations that are changed on a running pod take effect', async (context) => {
  const cluster = await virtualCluster(context);
  const status = await run(cluster, {});
  const readyWith = async (fail: string | null) => {
    await cluster.client.patch(Pod, { name: 'web' }, 'merge', {
      metadata: { annotations: { 'kubetwin.dev/fail': fail } },
    });
    await cluster.settle();
    return (await status()).containerStatuses![0]!.ready;
  };
  expect([await readyWith('Readiness'), await readyWith(null)]).toEqual([false, true]);
});

test('a failing liveness probe restarts the container after its threshold', async (context) => {
  const cluster = await virtualCluster(context);
  const livenessProbe = { tcpSocket: { port: 80 }, periodSeconds: 5, failureThreshold: 2 };
  const status = await run(
    cluster,
    { fail: 'Liveness' },
    { containers: [{ name: 'app', image: 'web:1', livenessProbe }] },
  );
  await cluster.advance('10s');
  expect((await status()).containerStatuses![0]!.restartCount).toBe(1);
  expect(await eventsAbout(cluster, 'web')).toContain(
    'Killing: Container app failed liveness probe, will be restarted',
  );
});

test('an annotation that cannot be read holds the pod back and is named', async (context) => {
  const cluster = await virtualCluster(context);
  const status = await run(cluster, { 'run-for': 'soon' });
  expect((await status()).phase).toBe('Pending');
  expect((await eventsAbout(cluster, 'web')).at(-1)).toContain('annotation kubetwin.dev/run-for: "soon" is neither');
});

test('an evicted pod is marked as disrupted, and a failed node gives no Events', async (context) => {
  const cluster = await virtualCluster(context);
  const eviction = { fail: 'Evicted', 'run-for': '10s' };
  const status = await run(cluster, eviction, { nodeName: 'sim-node-1' });
  await run(cluster, eviction, { nodeName: 'sim-node-2' }, 'unheard');
  await cluster.inject({ node: 'sim-node-2' });
  await cluster.advance('10s');
  expect((await status()).conditions![0]).toMatchObject({ type: 'DisruptionTarget', reason: 'TerminationByKubelet' });
  expect((await eventsAbout(cluster, 'unheard')).join()).not.toContain('Evicted');
});

test.for([
  [{ fail: 'OOMKilled' }, 'web is Failed: OOMKilled: app exited with 137'],
  [{ fail: 'Readiness' }, 'web is Running: ContainersNotReady'],
] as const)('a wait for a pod with %j names the cause', async ([settings, cause], context) => {
  const cluster = await virtualCluster(context);
  await run(cluster, settings, { restartPolicy: 'Never' });
  await expect(cluster.waitFor(Pod, 'web', 'Ready', { timeout: 1 })).rejects.toThrow(cause);
});

test('usage reaches the metrics API', async (context) => {
  const cluster = await virtualCluster(context);
  await run(cluster, { usage: 'cpu=250m,memory=1Gi' });
  const { containers } = await cluster.client.get(PodMetrics, { name: 'web' });
  expect(containers).toEqual([{ name: 'app', usage: { cpu: '250m', memory: '1Gi' } }]);
});

test.for([
  [{}, 'Running'],
  [{ strict: true }, 'Pending'],
  [{ strict: true, allow: ['default/tls'] }, 'Running'],
] as const)('with %j, a pod that lacks its Secret is %s', async ([options, phase], context) => {
  const cluster = await virtualCluster(context, options);
  const status = await run(cluster, {}, { volumes: [{ name: 'certificates', secret: { secretName: 'tls' } }] });
  expect((await status()).phase).toBe(phase);
  expect((await eventsAbout(cluster, 'web')).join()).toContain('volume "certificates" : secret "tls" not found');
});

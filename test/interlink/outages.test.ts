import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { hours, minutes, seconds } from '../../src/kube/time.ts';
import { ConfigMap, Pod } from '../../src/kube/types.ts';
import { readDocuments } from '../../src/schema/files.ts';
import type { Mishap, TestSite } from '../support/interlink-site.ts';
import { ROOT } from '../support/programs.ts';
import { JOB, startRig } from './rig.ts';

async function withNode(context: TestContext) {
  const rig = await startRig(context);
  await rig.startNode();
  const records = async () =>
    (await rig.client.list(ConfigMap, { labelSelector: 'kubetwin.dev/interlink-node' })).items;
  return { ...rig, records };
}

async function withJob(context: TestContext) {
  const rig = await withNode(context);
  await rig.create();
  await rig.reaches('Running');
  return rig;
}

function atFirstCreate(site: TestSite, mishap: Mishap, afterwards?: Mishap): void {
  site.mishap = ({ path }) => {
    if (path !== '/create') return undefined;
    site.mishap = () => afterwards;
    return mishap;
  };
}

test.for([
  ['the site', 'not-ready'],
  ['the node', 'unreachable'],
])('a job outlives two hours without %s', async ([absent, taint], context) => {
  const rig = await withJob(context);
  const { site } = rig;
  if (absent === 'the site') site.goAway();
  else await rig.stopNode();
  await rig.advance(hours(2));
  expect((await rig.condition('Ready'))?.status).not.toBe('True');
  const evicting = { key: `node.kubernetes.io/${taint}`, effect: 'NoExecute' };
  expect((await rig.node()).spec.taints).toContainEqual(expect.objectContaining(evicting));
  expect((await rig.pod())?.metadata.deletionTimestamp).toBeUndefined();

  if (absent === 'the site') site.comeBack();
  else await rig.startNode();
  await rig.advance(seconds(30));
  expect((await rig.condition('Ready'))?.status).toBe('True');
  expect(site.started).toMatchObject([{ isRunning: true }]);
  site.started[0]!.release();
  await rig.reaches('Succeeded');
  expect([site.callsTo('/create').length, site.callsTo('/delete').length]).toEqual([1, 0]);
});

test('a pod that comes during an outage is submitted as soon as the site is back', async (context) => {
  const { site, advance, create, condition } = await withNode(context);
  site.goAway();
  await advance(seconds(10));
  expect(await condition('InterlinkConnectivity')).toMatchObject({ status: 'False', reason: 'InterlinkPingFailed' });
  await create();
  await advance(minutes(12));
  site.comeBack();
  await advance(seconds(11));
  expect([site.callsTo('/create').length, site.started.length]).toEqual([1, 1]);
});

test.for(['lose-answer', 'lose-request', 401, 503] as const)(
  'after a create that meets %s, there is one job',
  async (mishap, context) => {
    const { site, create, reaches, pod } = await withNode(context);
    atFirstCreate(site, mishap);
    await create();
    await reaches('Running');
    expect(site.started).toHaveLength(1);
    expect((await pod())?.metadata.annotations).toEqual({ JobID: '1' });
  },
);

test('a create whose answer was lost is not repeated after a restart', async (context) => {
  const { site, create, advance, reaches, stopNode, startNode } = await withNode(context);
  atFirstCreate(site, 'lose-answer', 'lose-request');
  await create();
  await advance(minutes(2));
  await stopNode();
  site.comeBack();
  await startNode();
  await reaches('Running');
  expect(site.callsTo('/create')).toHaveLength(1);
});

test('a 500 is an outage if the ping fails too', async (context) => {
  const { site, create, advance, reaches, pod } = await withNode(context);
  atFirstCreate(site, 500, 500);
  await create();
  await advance(minutes(2));
  expect((await pod())?.status.phase).toBe('Pending');
  site.comeBack();
  await reaches('Running');
  expect(site.started).toHaveLength(1);
});

test.for([422, 500])('a pod that a healthy site refuses with %i fails', async (status, context) => {
  const { site, create, reaches, pod, records } = await withNode(context);
  atFirstCreate(site, status);
  await create();
  await reaches('Failed');
  expect((await pod())?.status).toMatchObject({
    reason: 'ProviderFailed',
    message: `the site answered /create with ${status}: the queue is closed`,
    containerStatuses: [{ state: { terminated: { exitCode: 1 } } }],
  });
  expect(await records()).toEqual([]);
});

test("a JobID that was copied with a manifest does not count as the pod's own", async (context) => {
  const { create, reaches, pod } = await withNode(context);
  await create({}, { JobID: '77' });
  await reaches('Running');
  expect((await pod())?.metadata.annotations).toEqual({ JobID: '1' });
});

test.for([
  { how: 'graceful', gracePeriodSeconds: 30, failure: 500 },
  { how: 'forced', gracePeriodSeconds: 0, failure: 500 },
  { how: 'graceful', gracePeriodSeconds: 30, failure: 404 },
])('a $how deletion that meets $failure is retried, also across a restart', async (each, context) => {
  const { site, client, advance, pod, records, stopNode, startNode } = await withJob(context);
  site.mishap = ({ path }) => (path === '/delete' || each.failure === 404 ? each.failure : undefined);
  await client.delete(Pod, JOB, { gracePeriodSeconds: each.gracePeriodSeconds });
  await advance(minutes(2));
  expect(site.callsTo('/delete').length).toBeGreaterThan(3);
  await stopNode();
  site.comeBack();
  expect(site.jobs()).toHaveLength(1);

  await startNode();
  await advance(seconds(30));
  expect([site.jobs(), await pod(), await records()]).toEqual([[], undefined, []]);
});

test("a record of version 1 leads to its job's deletion, and another node's does not", async (context) => {
  const { site, client, advance, records } = await withNode(context);
  const [record] = (await readDocuments(join(ROOT, 'test/fixtures/interlink/job-record-v1.yaml'))) as ConfigMap[];
  const labels = { 'kubetwin.dev/interlink-node': 'other' };
  await client.create(ConfigMap, { ...record, metadata: { ...record!.metadata, name: 'interlink-job-other', labels } });
  await advance(seconds(30));
  expect(site.callsTo('/delete')).toEqual([]);
  await client.create(ConfigMap, record!);
  await advance(seconds(30));
  expect(site.callsTo('/delete')).toMatchObject([{ body: { metadata: { name: 'forgotten' } } }]);
  expect(await records()).toHaveLength(1);
});

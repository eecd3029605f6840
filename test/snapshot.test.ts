import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createCluster } from '../src/index.ts';
import { ConfigMap } from '../src/kube/types.ts';
import { runKubetwin, startKubetwin } from './support/cli.ts';
import { type Context, temporaryFolder } from './support/commands.ts';
import { widgetDefinition } from './support/definitions.ts';
import { startEtcd } from './support/etcd.ts';
import { ROOT } from './support/programs.ts';

type Server = Awaited<ReturnType<typeof startKubetwin>>;
const FIXTURE = join(ROOT, 'test/fixtures/storage/snapshot-v1');
/** Its keys and values, without the note that holds private keys. */
const ETCD_FIXTURE = join(ROOT, 'test/fixtures/storage/etcd-v1.json');

async function snapshot(context: Context, ...args: string[]) {
  const { code, stderr } = await runKubetwin(context, ['snapshot', ...args]);
  expect(code, stderr).toBe(0);
  return stderr;
}

async function startWithWorkload(context: Context) {
  const server = await startKubetwin(context);
  const widgets = widgetDefinition();
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { password: 'hunter2' } };
  await server.kubectl('create', 'deployment', 'web', '--image=web', '--replicas=2');
  await server.kubectl('expose', 'deployment', 'web', '--port=80', '--type=NodePort');
  for (const object of [widgets, secret, { apiVersion: 'example.test/v1', kind: 'Widget', metadata: { name: 'w' } }]) {
    expect(await server.run('kubectl', ['apply', '-f-'], { input: JSON.stringify(object) })).toMatchObject({ code: 0 });
  }
  await server.kubectl('rollout', 'status', 'deployment/web');
  return server;
}

async function stateOf({ kubectl }: Server) {
  const { items } = JSON.parse(
    await kubectl('get', 'deployments,replicasets,pods,widgets,services,secrets', '-o=json'),
  );
  const own = items.filter(({ metadata }: any) => metadata.name !== 'kubernetes');
  return {
    objects: own.map((object: any) => ({ ...object, metadata: { ...object.metadata, resourceVersion: '' } })),
    revisions: own.map(({ metadata }: any) => Number(metadata.resourceVersion)),
  };
}

test('a cluster moves from memory to etcd, to a data directory and back, with ever higher revisions', async (context) => {
  const folder = temporaryFolder(context);
  const [file, dataDir] = [join(folder, 'cluster'), join(folder, 'data')];
  const source = await startWithWorkload(context);
  const { objects, revisions } = await stateOf(source);
  let highest = Math.max(...revisions);
  await snapshot(context, 'save', file, '--kubeconfig', source.kubeconfig);
  await source.stop();

  for (const place of [
    ['--etcd-servers', await startEtcd(context)],
    ['--data-dir', dataDir],
  ]) {
    await snapshot(context, 'restore', file, ...place);
    expect((await runKubetwin(context, ['snapshot', 'restore', file, ...place])).stderr).toContain(
      '--force replaces it',
    );
    const target = await startKubetwin(context, place);
    const extra = JSON.parse(await target.kubectl('create', 'secret', 'generic', 'extra', '-o=json'));
    expect(Number(extra.metadata.resourceVersion)).toBeGreaterThan(highest);
    await target.stop();

    await snapshot(context, 'restore', file, '--force', ...place);
    const restored = await startKubetwin(context, place);
    const state = await stateOf(restored);
    expect(state.objects).toEqual(objects);
    expect(Math.min(...state.revisions)).toBeGreaterThan(Number(extra.metadata.resourceVersion));
    highest = Math.max(...state.revisions);
    await restored.stop();
    await snapshot(context, 'save', file, ...place);
  }
  expect((await stateOf(await startKubetwin(context, ['--from-snapshot', file]))).objects).toEqual(objects);
});

test("an import keeps uids and owners, and leaves out Secrets' values unless asked", async (context) => {
  const folder = temporaryFolder(context);
  const [file, dump] = [join(folder, 'cluster'), join(folder, 'dump.yaml')];
  const source = await startWithWorkload(context);
  const { objects } = await stateOf(source);
  const identities = (all: any[]) =>
    all.map(({ metadata, spec }) => [metadata.uid, metadata.ownerReferences, spec?.clusterIP]);

  await snapshot(context, 'import', file, '--kubeconfig', source.kubeconfig);
  expect(readFileSync(file, 'latin1')).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));
  const copy = await stateOf(await startKubetwin(context, ['--from-snapshot', file]));
  expect(copy.objects.slice(0, -1)).toEqual(objects.slice(0, -1));
  expect(copy.objects.at(-1).data).toEqual({ password: '' });

  writeFileSync(dump, await source.kubectl('get', 'widgets,all,secrets,crds', '-o=yaml'));
  expect(await snapshot(context, 'import', file, '-f', dump, '--secret-values')).toContain('scheduled anew');
  const fromFile = await startKubetwin(context, ['--from-snapshot', file]);
  await fromFile.kubectl('wait', '--for=condition=Ready', 'pods', '--all');
  const imported = (await stateOf(fromFile)).objects;
  expect(identities(imported)).toEqual(identities(objects));
  expect(imported.at(-1).data).toEqual({ password: btoa('hunter2') });
});

test('an import drops the references to an owner that it has had to leave out', async (context) => {
  const folder = temporaryFolder(context);
  const [file, dump] = [join(folder, 'cluster'), join(folder, 'dump.json')];
  const type = { apiVersion: 'example.test/v1', kind: 'Widget' };
  const owner = { name: 'undefined-kind', uid: '00000000-0000-4000-8000-000000000001' };
  const items = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'owned', ownerReferences: [{ ...type, ...owner }] } },
    { ...type, metadata: owner },
  ];
  writeFileSync(dump, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  expect(await snapshot(context, 'import', file, '-f', dump)).toMatch(/^.*1 Widget .*\n.*1 objects lost a reference/);
  const cluster = await createCluster({ fromSnapshot: file, apiOnly: true });
  context.onTestFinished(() => cluster.stop());
  expect((await cluster.client.get(ConfigMap, { name: 'owned' })).metadata.ownerReferences).toBeUndefined();
});

test('a cluster in etcd in the first format opens', async (context) => {
  const etcd = await startEtcd(context);
  for (const [key, value] of Object.entries(JSON.parse(readFileSync(ETCD_FIXTURE, 'utf8')))) {
    const body = JSON.stringify({ key: btoa(key), value: Buffer.from(value).toString('base64') });
    expect((await fetch(`${etcd}/v3/kv/put`, { method: 'POST', body })).status).toBe(200);
  }
  const file = join(temporaryFolder(context), 'cluster');
  await snapshot(context, 'save', file, '--etcd-servers', etcd);
  const cluster = await createCluster({ fromSnapshot: file, apiOnly: true });
  context.onTestFinished(() => cluster.stop());
  const { data, metadata } = await cluster.client.get(ConfigMap, { name: 'in-etcd' });
  expect(data).toEqual({ greeting: 'héllo' });
  expect(Number(metadata.resourceVersion)).toBeGreaterThan(1000);
});

test('a snapshot in the first format opens; a cut one, or bad objects, are refused in one line', async (context) => {
  const cluster = await createCluster({ fromSnapshot: FIXTURE, apiOnly: true });
  context.onTestFinished(() => cluster.stop());
  expect(await cluster.client.get(ConfigMap, { name: 'in-log' })).toMatchObject({ data: { greeting: 'héllo' } });

  const folder = temporaryFolder(context);
  const [bad, target] = [join(folder, 'bad'), join(folder, 'target')];
  for (const [content, args, message] of [
    [readFileSync(FIXTURE).subarray(0, -1), ['restore', bad, '--data-dir', target], 'is damaged at byte'],
    ['kubetwin snapshot 9\n', ['restore', bad, '--data-dir', target], 'has format version 9'],
    ['{apiVersion: v1, kind: Pod, metadata: {name: p}}', ['import', target, '-f', bad], 'spec.containers: Required'],
  ] as const) {
    writeFileSync(bad, content);
    const { code, stderr } = await runKubetwin(context, ['snapshot', ...args]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^kubetwin: ${bad}.*${message}.*\n$`))]);
    expect(existsSync(target)).toBe(false);
  }
});

import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../src/client/connect.ts';
import { Random } from '../src/clock/random.ts';
import { createCluster } from '../src/index.ts';
import { ConfigMap } from '../src/kube/types.ts';
import { runKubetwin, startKubetwin } from './support/cli.ts';
import { clientsOf, outputOf, temporaryFolder } from './support/commands.ts';
import { LONG_RUN, startKubetwinAsEtcd } from './support/etcd.ts';
import { needProgram, ROOT } from './support/programs.ts';

async function kill({ process }: Awaited<ReturnType<typeof startKubetwin>>) {
  if (process.kill('SIGKILL')) await once(process, 'exit');
}

test('after kill -9, the old kubeconfig finds the same pods and addresses, and the controllers carry on', async (context) => {
  const flags = ['--data-dir', temporaryFolder(context), '--seed=1'];
  const first = await startKubetwin(context, flags);
  const { kubectl } = first;
  await kubectl('create', 'deployment', 'web', '--image=web', '--replicas=4');
  await kubectl('expose', 'deployment', 'web', '--port=80', '--type=NodePort');
  await kubectl('rollout', 'status', 'deployment/web');
  const token = (await kubectl('create', 'token', 'default')).trim();
  const before = JSON.parse(await kubectl('get', 'pods,services', '-o=json')).items;
  expect((await runKubetwin(context, ['up', ...flags])).stderr).toMatch(/^kubetwin: .* is in use by process \d+\n$/);

  await kill(first);
  await startKubetwin(context, flags);
  expect(JSON.parse(await kubectl('get', 'pods,services', '-o=json')).items).toEqual(before);
  expect(await kubectl('auth', 'whoami', `--token=${token}`)).toContain('system:serviceaccount:default:default');
  const { nodePort } = before.at(-1).spec.ports[0];
  await expect(
    kubectl('create', 'service', 'nodeport', 'rival', '--tcp=80', `--node-port=${nodePort}`),
  ).rejects.toThrow('already allocated');
  await kubectl('scale', 'deployment/web', '--replicas=8');
  await kubectl('rollout', 'status', 'deployment/web');
  const pods = JSON.parse(await kubectl('get', 'pods', '-o=json')).items;
  expect(new Set(pods.map(({ status }: any) => status.podIP)).size).toBe(8);
});

const ROUNDS = LONG_RUN ? 50 : 4;

test(`${ROUNDS} rounds of kill -9, half of them in a checkpoint, lose no acknowledged write`, {
  timeout: 900_000,
}, async (context) => {
  const dataDir = temporaryFolder(context);
  const random = new Random(1);
  const acknowledged = new Map<string, string>();
  const revisions = new Set<string>();
  const ballast = { data: { ballast: 'x'.repeat(900_000) } };
  let interrupted = 0;
  for (let round = 0; ; round++) {
    const server = await startKubetwin(context, ['--data-dir', dataDir, '--api-only']);
    const client = await connect({ kubeconfig: server.kubeconfig });
    const { items } = await client.list(ConfigMap, { labelSelector: 'kept' });
    const found = new Map(items.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
    expect([...acknowledged].filter(([name, revision]) => found.get(name) !== revision)).toEqual([]);
    if (round === ROUNDS) break;

    const inCheckpoint = round % 2 === 1;
    const watcher = watch(
      dataDir,
      (_, name) => inCheckpoint && /^checkpoint.*draft$/.test(name ?? '') && server.process.kill('SIGKILL'),
    );
    const enough = acknowledged.size + random.between(10, 100);
    const writer = async (_: unknown, number: number) => {
      for (let i = 0; ; i++) {
        const name = `r${round}-w${number}-${i}`;
        if (inCheckpoint && number < 3)
          await client.apply(ConfigMap, { metadata: { name: `ballast-${number}`, labels: { name } }, ...ballast });
        const { metadata } = await client.create(ConfigMap, { metadata: { name, labels: { kept: '' } } });
        expect(revisions.has(metadata.resourceVersion)).toBe(false);
        revisions.add(metadata.resourceVersion);
        acknowledged.set(name, metadata.resourceVersion);
        if (!inCheckpoint && acknowledged.size >= enough) server.process.kill('SIGKILL');
      }
    };
    const endings = await Promise.allSettled(Array.from({ length: inCheckpoint ? 4 : 8 }, writer));
    expect(endings.filter((each) => each.status === 'rejected' && /Assertion|Status/.test(each.reason.name))).toEqual(
      [],
    );
    watcher.close();
    client.close();
    await server.stop();
    if (readdirSync(dataDir).some((name) => name.endsWith('.draft'))) interrupted++;
  }
  if (LONG_RUN) expect(interrupted).toBeGreaterThan(0);
  if (LONG_RUN) console.log(`${acknowledged.size} writes kept; ${interrupted} checkpoints cut short`);
});

test("etcdctl reads the cluster's objects, and its own keys, leases and compaction outlive the process", async (context) => {
  const etcdctl = needProgram(context, 'etcdctl');
  const flags = ['--data-dir', temporaryFolder(context), '--api-only'];
  let server = await startKubetwinAsEtcd(context, flags);
  const ask = (...args: string[]) => outputOf(etcdctl, [`--endpoints=${server.etcd}`, ...args]);
  const { metadata } = JSON.parse(await server.kubectl('create', 'configmap', 'c', '-o=json'));
  const [stored] = JSON.parse(await ask('get', '/registry/configmaps/default/c', '-w=json')).kvs;
  expect(String(stored.mod_revision)).toBe(metadata.resourceVersion);
  expect(JSON.parse(atob(stored.value)).metadata.uid).toBe(metadata.uid);

  const lease = (await ask('lease', 'grant', '900')).split(' ')[1] ?? '';
  await ask('put', 'k', 'old');
  await ask('put', 'k', 'new', `--lease=${lease}`);
  await ask('compact', String(stored.mod_revision + 1));
  await kill(server);
  server = await startKubetwinAsEtcd(context, flags);
  expect(await ask('get', 'k', `--rev=${stored.mod_revision + 1}`)).toBe('k\nold\n');
  await expect(ask('get', 'k', `--rev=${stored.mod_revision}`)).rejects.toThrow('has been compacted');
  expect(await ask('lease', 'timetolive', '--keys', lease)).toContain('attached keys([k])');
  expect(await ask('lock', 'door', 'echo', 'inside')).toBe('inside\n');
  expect(await ask('member', 'list')).toContain(server.etcd);
  expect(await ask('endpoint', 'status')).toContain('3.5.16');
});

test('a directory in the first format opens, and a damaged one is left as it is', async (context) => {
  const dataDir = temporaryFolder(context);
  cpSync(join(ROOT, 'test/fixtures/storage/data-dir-v1'), dataDir, { recursive: true });
  const cluster = await createCluster({ dataDir, apiOnly: true });
  const kubeconfig = join(temporaryFolder(context), 'kubeconfig');
  writeFileSync(kubeconfig, cluster.kubeconfig);
  const names = await clientsOf(context, kubeconfig)
    .kubectl('get', 'configmaps', '-o=name')
    .finally(() => cluster.stop());
  expect(names).toBe('configmap/in-checkpoint\nconfigmap/in-log\n');

  const log = join(dataDir, 'log-00000002');
  const damaged = readFileSync(log).fill('?', 40, 41);
  writeFileSync(log, damaged);
  await expect(createCluster({ dataDir })).rejects.toThrow(`${log} is damaged at byte 15`);
  expect([readdirSync(dataDir), damaged.equals(readFileSync(log))]).toEqual([
    ['checkpoint-00000002', 'log-00000002'],
    true,
  ]);
  await expect(createCluster({ dataDir: log })).rejects.toThrow('it is not a directory');
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../src/client/connect.ts';
import { createCluster } from '../src/index.ts';
import { ConfigMap, Deployment, Lease, Pod, ServiceAccount } from '../src/kube/types.ts';
import { createAuthority, issueClient, issueServing } from '../src/transport/certificates.ts';
import { buildKubetwin, KUBETWIN } from './support/cli.ts';
import { clientsOf, outputOf, temporaryFolder } from './support/commands.ts';
import { startEtcd, startKubetwinAsEtcd } from './support/etcd.ts';
import { needProgram } from './support/programs.ts';

const REPLICAS = 12;

test("a rollout and a watch survive the death of etcd's leader and then of the leading replica", {
  timeout: 300_000,
}, async (context) => {
  const directory = temporaryFolder(context);
  const PATH = [dirname(needProgram(context, 'etcd')), process.env.PATH].join(delimiter);
  await buildKubetwin();
  const all = spawn(process.execPath, [KUBETWIN, 'replicated', directory], {
    env: { ...process.env, PATH, KUBETWIN_HOME: directory },
  });
  const exited = once(all, 'exit');
  context.onTestFinished(async () => {
    all.kill();
    await exited;
  });
  let output = '';
  all.stderr.on('data', (text) => (output += text));
  await expect.poll(() => output).toContain('The cluster is ready');
  const pidOf = (name: string) => Number(readFileSync(join(directory, `${name}.pid`), 'utf8'));
  const kubeconfigs = [1, 2].map((number) => join(directory, `replica-${number}.kubeconfig`));
  const [first, second] = [
    await connect({ kubeconfig: kubeconfigs[0] }),
    await connect({ kubeconfig: kubeconfigs[1] }),
  ];
  context.onTestFinished(() => [first, second].forEach((client) => client.close()));

  for (let i = 0; i < 10; i++) {
    const written = await first.create(ConfigMap, { metadata: { name: `c${i}` } });
    expect(await second.get(ConfigMap, written.metadata)).toEqual(written);
  }
  await first.create(ServiceAccount, { metadata: { name: 'robot' } });
  const robot = (await clientsOf(context, kubeconfigs[0] ?? '').kubectl('create', 'token', 'robot')).trim();
  expect(await clientsOf(context, kubeconfigs[1] ?? '').kubectl('auth', 'whoami', `--token=${robot}`)).toContain(
    'default:robot',
  );
  const annotations = {
    'kubetwin.dev/ready-after': '300ms',
    'kubetwin.dev/logs': 'hello',
    'kubetwin.dev/exec': '{"whoami": "nobody"}',
  };
  const template = (image: string) => ({
    metadata: { labels: { app: 'web' }, annotations },
    spec: { containers: [{ name: 'web', image }] },
  });
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const deploy = (image: string) =>
    second.apply(Deployment, {
      metadata: { name: 'web' },
      spec: { replicas: REPLICAS, strategy, selector: { matchLabels: { app: 'web' } }, template: template(image) },
    });
  const status = async () => (await second.get(Deployment, { name: 'web' })).status;
  await deploy('web:1');
  await expect.poll(status).toMatchObject({ availableReplicas: REPLICAS });
  for (const kubeconfig of kubeconfigs) {
    const { kubectl } = clientsOf(context, kubeconfig);
    expect(await kubectl('logs', 'deployment/web')).toBe('hello\n');
    expect(await kubectl('exec', 'deployment/web', '--', 'whoami')).toContain('nobody');
  }
  const [token, otherToken] = kubeconfigs.map((file) => /token\W+(\w+)/.exec(readFileSync(file, 'utf8'))?.[1]);
  expect(token ?? 'none').toBe(otherToken);

  const { resourceVersion } = (await first.list(Pod)).metadata;
  const [resumed, whole]: [string[], string[]] = [[], []];
  const into = (events: string[]) => ({
    event: ({ type, object }: any) =>
      void events.push(`${object.metadata.resourceVersion} ${type} ${object.metadata.name}`),
    end: () => {},
  });
  await first.watch(Pod, { resourceVersion }, into(resumed));
  await second.watch(Pod, { resourceVersion }, into(whole));
  const members = [...output.matchAll(/(etcd-\d): .*(http\S+)/g)];
  const statuses = JSON.parse(
    await outputOf(needProgram(context, 'etcdctl'), [
      'endpoint',
      'status',
      '-w=json',
      `--endpoints=${members.map((each) => each[2]).join()}`,
    ]),
  );
  const etcdLeader =
    members[statuses.findIndex(({ Status }: any) => Status.leader === Status.header.member_id)]?.[1] ?? '';
  const lease = await second.get(Lease, { namespace: 'kube-system', name: 'kubetwin' });
  expect(lease.spec.holderIdentity).toContain(`_${pidOf('replica-1')}_`);

  const added = () => whole.filter((event) => event.includes('ADDED')).length;
  await deploy('web:2');
  await expect.poll(added, { interval: 10 }).toBeGreaterThan(1);
  process.kill(pidOf(etcdLeader), 'SIGKILL');
  const before = added();
  await expect.poll(added, { interval: 10 }).toBeGreaterThan(before + 1);
  process.kill(pidOf('replica-1'), 'SIGKILL');
  expect(added()).toBeLessThan(REPLICAS);
  first.close();
  await second.watch(Pod, { resourceVersion: resumed.at(-1)?.split(' ')[0] ?? resourceVersion }, into(resumed));

  await expect
    .poll(status, { timeout: 120_000 })
    .toMatchObject({ replicas: REPLICAS, updatedReplicas: REPLICAS, availableReplicas: REPLICAS });
  const images = async () => (await second.list(Pod)).items.map(({ spec }) => spec.containers?.[0]?.image);
  await expect.poll(images).toEqual(Array(REPLICAS).fill('web:2'));
  await expect.poll(() => resumed.join('\n') === whole.join('\n')).toBe(true);
  expect(added()).toBe(REPLICAS);
});

test('both sides of TLS want a certificate from the given authority', async (context) => {
  const folder = temporaryFolder(context);
  const ca = createAuthority('etcd');
  const file = (name: string, content: string) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const filesOf = (name: string, { cert, key }: typeof ca) => ({
    etcdCafile: file('ca', ca.cert),
    etcdCertfile: file(`${name}.crt`, cert),
    etcdKeyfile: file(`${name}.key`, key),
  });
  const [server, client] = [
    filesOf('server', issueServing(ca, ['127.0.0.1'])),
    filesOf('client', issueClient(ca, 'kubetwin', [])),
  ];
  const stranger = filesOf('stranger', issueClient(createAuthority('other'), 'stranger', []));

  const realFlags = [
    '--client-cert-auth',
    `--trusted-ca-file=${server.etcdCafile}`,
    `--cert-file=${server.etcdCertfile}`,
    `--key-file=${server.etcdKeyfile}`,
  ];
  const cluster = await createCluster({
    etcdServers: [await startEtcd(context, realFlags, 'https')],
    ...client,
    apiOnly: true,
  });
  await cluster.client.create(ConfigMap, { metadata: { name: 'c' } }).finally(() => cluster.stop());

  const ours = await startKubetwinAsEtcd(context, [
    '--api-only',
    `--etcd-cafile=${server.etcdCafile}`,
    `--etcd-certfile=${server.etcdCertfile}`,
    `--etcd-keyfile=${server.etcdKeyfile}`,
  ]);
  const etcdctl = (...flags: string[]) =>
    outputOf(needProgram(context, 'etcdctl'), [
      `--endpoints=${ours.etcd}`,
      `--cacert=${server.etcdCafile}`,
      ...flags,
      'put',
      'a',
      'b',
    ]);
  expect(await etcdctl(`--cert=${client.etcdCertfile}`, `--key=${client.etcdKeyfile}`)).toBe('OK\n');
  await expect(etcdctl(`--cert=${stranger.etcdCertfile}`, `--key=${stranger.etcdKeyfile}`)).rejects.toThrow(
    'client certificate is required',
  );
  await expect(etcdctl()).rejects.toThrow('client certificate is required');
  await expect(createCluster({ etcdListen: '0.0.0.0:0' })).rejects.toThrow('is not a loopback address');
});

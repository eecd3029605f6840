// What holds for a cluster of any cloud.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { ADAPTERS } from '../../src/cloud/adapters.ts';
import { runKubetwin } from '../support/cli.ts';
import { call, createEksCluster, eksToken, expectRollout, startCloud } from '../support/cloud.ts';
import { widgetDefinition } from '../support/definitions.ts';
import { needCorpus, needProgram, ROOT } from '../support/programs.ts';

const CRD = widgetDefinition({ description: 'A thing of ours.' });

async function startBackend(context: TestContext) {
  const backend = { address: '', requests: 0 };
  const server = createServer((_, response) => {
    backend.requests++;
    response.end('from the backend');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => void server.close());
  backend.address = `127.0.0.1:${server.address().port}`;
  return backend;
}

test('a chart installs on one cluster, and is not seen from another', async (context) => {
  const chart = needCorpus(context, 'charts/podinfo.tgz');
  const cloud = await startCloud(context, ['--default-nodes=2']);
  const [one, other] = [await createEksCluster(context, cloud, 'one'), await createEksCluster(context, cloud, 'other')];
  await one.helm('install', 'shop', chart, '--wait');
  expect(await one.helm('list', '--short')).toBe('shop\n');
  expect(await other.helm('list', '--short')).toBe('');
  expect(await other.kubectl('get', 'deployments', '-o=name')).toBe('');
});

test('apply, explain, logs and port-forward work under the path prefix, and end with the cluster', async (context) => {
  const backend = await startBackend(context);
  const cloud = await startCloud(context, ['--default-nodes=2', `--route=default/talker=${backend.address}`]);
  const [one, other] = [await createEksCluster(context, cloud, 'one'), await createEksCluster(context, cloud, 'other')];
  expect(await one.run('kubectl', ['apply', '-f', '-'], { input: JSON.stringify(CRD) })).toMatchObject({ code: 0 });
  await one.kubectl('wait', '--for=condition=Established', 'crd/widgets.example.test');
  expect(await one.kubectl('explain', 'widgets')).toContain('A thing of ours.');
  await expect(other.kubectl('explain', 'widgets')).rejects.toThrow('widgets');
  const { body } = await call(cloud, 'GET', `${one.endpoint}/openapi/v3`, undefined, {
    authorization: `Bearer ${eksToken(cloud, 'KEY')}`,
  });
  expect(cloud.tlsUrl + JSON.parse(body).paths['api/v1'].serverRelativeURL).toContain(
    `${one.endpoint}/openapi/v3/api/v1`,
  );

  await expectRollout(one);
  await one.kubectl(
    'run',
    'talker',
    '--image=example.test/web',
    '--port=80',
    '--expose',
    '--annotations=kubetwin.dev/logs=hello',
  );
  await one.kubectl('wait', '--for=condition=Ready', 'pod/talker');
  expect(await one.kubectl('logs', 'talker')).toContain('hello');

  const background = async (...args: string[]) => {
    const child = spawn(needProgram(context, 'kubectl'), args, { env: { ...process.env, ...one.env } });
    context.onTestFinished(() => void child.kill());
    const ended = once(child, 'close');
    return { firstOutput: String(await once(child.stdout, 'data')), ended };
  };
  const forwarding = await background('port-forward', 'pod/talker', ':80');
  const following = await background('logs', '--follow', 'talker');
  expect(await call(cloud, 'GET', `http://${/127\.0\.0\.1:\d+/.exec(forwarding.firstOutput)[0]}/`)).toMatchObject({
    body: 'from the backend',
  });

  await call(cloud, 'DELETE', `${cloud.url}/clusters/one`);
  await Promise.all([forwarding.ended, following.ended]);
});

test('a cluster accepts only credentials that its cloud has seen or issued', async (context) => {
  const cloud = await startCloud(context);
  const eks = (await createEksCluster(context, cloud, 'demo')).endpoint;
  const clusters = `${cloud.url}/v1/projects/p/locations/us-east1-b/clusters`;
  await call(cloud, 'POST', clusters, { cluster: { name: 'demo' } }, { authorization: 'Bearer google' });
  const gke = `https://${(await call(cloud, 'GET', `${clusters}/demo`)).body.endpoint}`;
  const createAks = async (name: string) => {
    const url = `${cloud.tlsUrl}/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/${name}`;
    await call(cloud, 'PUT', url, { location: 'eastus' }, { authorization: 'Bearer azure' });
    const kubeconfig = atob((await call(cloud, 'POST', `${url}/listClusterAdminCredential`)).body.kubeconfigs[0].value);
    return { url: /server: (.*)/.exec(kubeconfig)[1], token: /token: (.*)/.exec(kubeconfig)[1] };
  };
  const [aks, otherAks] = [await createAks('one'), await createAks('other')];

  const tokens = [
    eksToken(cloud, 'KEY'),
    'google',
    aks.token,
    otherAks.token,
    eksToken(cloud, 'UNSEEN'),
    'KEY',
    'azure',
    'k8s-aws-v1.',
    undefined,
  ];
  for (const [index, url] of [eks, gke, aks.url].entries()) {
    const answers = tokens.map((token) =>
      call(cloud, 'GET', `${url}/api/v1/secrets`, undefined, token && { authorization: `Bearer ${token}` }),
    );
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual(
      tokens.map((_, at) => (at === index ? 200 : 401)),
    );
  }
});

test('the URL in an EKS token is never fetched', async (context) => {
  const sts = await startBackend(context);
  const cloud = await startCloud(context);
  const { endpoint } = await createEksCluster(context, cloud, 'demo');
  const token = eksToken({ ...cloud, url: `http://${sts.address}` }, 'KEY');
  expect(await call(cloud, 'GET', `${endpoint}/api`, undefined, { authorization: `Bearer ${token}` })).toMatchObject({
    status: 200,
  });
  expect(sts.requests).toBe(0);
});

test('requests that a web page could send are refused', async (context) => {
  const cloud = await startCloud(context, ['--tls-san=twin.test']);
  const { endpoint } = await createEksCluster(context, cloud, 'demo');
  const authorization = `Bearer ${eksToken(cloud, 'KEY')}`;
  const urls = [
    `${cloud.url}/clusters`,
    `${cloud.url}/v1/projects/p/locations/-/clusters`,
    `${cloud.tlsUrl}/subscriptions`,
    `${endpoint}/api`,
  ];
  for (const url of urls) {
    const statusWith = async (headers: object) =>
      (await call(cloud, 'GET', url, undefined, { authorization, ...headers })).status;
    for (const headers of [
      { host: 'page.test' },
      { origin: 'https://page.test' },
      { origin: 'null' },
      { 'sec-fetch-site': 'cross-site' },
    ]) {
      expect(await statusWith(headers), `${url} ${JSON.stringify(headers)}`).toBe(403);
    }
    expect(await statusWith({ host: 'twin.test:8080' })).toBe(200);
  }
});

test('cloud env says so when no cloud is running', async (context) => {
  expect(await runKubetwin(context, ['cloud', 'env'])).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('no cloud is running'),
  });
});

test.for(Object.values(ADAPTERS))('the page for $name lists every operation that is served', ({ name, operations }) => {
  const rows = readFileSync(join(ROOT, `docs/cloud/${name}.md`), 'utf8')
    .split('## Operations')[1]
    .split('\n');
  const isListed = (operation: string) =>
    rows.some((row) => operation.split('_').every((word) => row.includes(`\`${word}\``)));
  expect(operations.map((operation) => operation.name).filter((operation) => !isListed(operation))).toEqual([]);
});

test.for([
  ['eks', 't3.medium', { cpu: 2, memoryGiB: 4 }],
  ['eks', 'm5.large', { cpu: 2, memoryGiB: 8 }],
  ['eks', 'c7g.4xlarge', { cpu: 16, memoryGiB: 32, arch: 'arm64' }],
  ['eks', 'r6i.xlarge', { cpu: 4, memoryGiB: 32 }],
  ['eks', 'p4d.24xlarge', { cpu: 96, memoryGiB: 1152, accelerator: { count: 8, model: 'A100' } }],
  ['eks', 'm5.constructor', undefined],
  ['gke', 'e2-highmem-4', { cpu: 4, memoryGiB: 32 }],
  ['gke', 'n2-custom-6-12288', { cpu: 6, memoryGiB: 12 }],
  ['gke', 'g2-standard-8', { cpu: 8, memoryGiB: 32, accelerator: { count: 1, model: 'nvidia-l4' } }],
  ['aks', 'standard_d4s_v5', { cpu: 4, memoryGiB: 16 }],
  ['aks', 'Standard_D8pls_v5', { cpu: 8, memoryGiB: 16, arch: 'arm64' }],
  ['aks', 'Standard_D3_v2', { cpu: 4, memoryGiB: 14 }],
  ['aks', 'Standard_F16s_v2', { cpu: 16, memoryGiB: 32 }],
])('%s gives %s its real size', ([cloud, type, machine]) => {
  expect(ADAPTERS[cloud].machineOf(type)).toEqual(machine);
});

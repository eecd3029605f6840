// The built command runs inside the engine's network, as it would beside an ordinary engine.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, type TestContext, test } from 'vitest';
import { createAuthority, issueServing } from '../../src/transport/certificates.ts';
import { launchUntilWritten } from '../../tools/support/servers.ts';
import { buildKubetwin } from '../support/cli.ts';
import { outputOf, temporaryFolder } from '../support/commands.ts';
import { aPod, IDLE, shell, useEngine } from '../support/docker.ts';
import { needProgram, ROOT } from '../support/programs.ts';

const engine = useEngine();

async function setUp(context: TestContext, ...flags: string[]) {
  needProgram(context, 'kubectl');
  await buildKubetwin();
  const all = ['--provider=docker', '--nodes=2', ...flags];
  const server = await launchUntilWritten('up', 'kubeconfig', all, {}, undefined, engine.wrapper());
  context.onTestFinished(() => server.stop());
  const env = { KUBECONFIG: server.readyFile, KUBECACHEDIR: server.folder };
  const run = (command: string[], input?: string) => engine.inside(command, { env, input });
  const succeed = async (args: string[], input?: string) => {
    const { code, stdout, stderr } = await run(['kubectl', ...args], input);
    if (code !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}${server.output.stderr}`);
    return stdout;
  };
  const kubectl = (...args: string[]) => succeed(args);
  return {
    run,
    kubectl,
    apply: (...items: object[]) => succeed(['apply', '-f-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items })),
    ready: (...pods: string[]) =>
      kubectl('wait', '--for=condition=Ready', '--timeout=90s', 'pod', ...pods).catch(async (error) => {
        throw new Error(`${error}\n${await kubectl('events')}\n${await kubectl('logs', pods[0]!)}`);
      }),
    inPod: (pod: string, script: string) => kubectl('exec', pod, '--', 'sh', '-c', script),
    poll: <T>(read: () => Promise<T>) => context.expect.poll(read, { interval: 300 }),
    crash: () => once((server.process.kill('SIGKILL'), server.process), 'close'),
  };
}

const service = (name: string, app: string, spec: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app }, ports: [{ port: 80, targetPort: 8080 }], ...spec },
});

function webPod(name: string, app: string, spec: object = {}) {
  const script = 'hostname > /tmp/index.html; httpd -p 127.0.0.1:81 -h /tmp; exec httpd -f -p 8080 -h /tmp';
  const readinessProbe = { httpGet: { port: 8080 }, periodSeconds: 1 };
  return { ...aPod(name, [shell(script, { readinessProbe })], spec), metadata: { name, labels: { app } } };
}

/** Node.js and its libraries, and so an image without a shell. */
async function importNode(): Promise<void> {
  const libraries = (await outputOf('ldd', [process.execPath])).match(/\/\S+/g) ?? [];
  const script = `tar -ch "$@" | docker import -c 'ENTRYPOINT ["${process.execPath}"]' - node:local`;
  expect(await engine.inside(['sh', '-c', script, '-', process.execPath, ...libraries])).toMatchObject({ code: 0 });
}

describe.concurrent('with the bridge in reach', () => {
  test('pods reach one another by Service name, and clients reach them through the API', async (context) => {
    const { apply, ready, inPod, kubectl, run, poll } = await setUp(context);
    await apply(
      aPod('client', [shell(IDLE)]),
      webPod('a', 'web', { hostname: 'a', subdomain: 'all' }),
      webPod('b', 'web'),
    );
    await ready('client', 'a', 'b');
    const alias = { type: 'ExternalName', externalName: 'web.default.svc.cluster.local' };
    await apply(
      service('web', 'web'),
      service('all', 'web', { clusterIP: 'None' }),
      service('alias', 'web', alias),
      service('empty', 'none'),
    );

    const answerers = (from: string, url: string) =>
      inPod(from, `for i in $(seq 30); do wget -qO- ${url}; done | sort -u`);
    await poll(() => answerers('client', 'web')).toBe('a\nb\n');
    expect(await answerers('a', 'alias.default.svc')).toBe('a\nb\n');
    expect(await answerers('client', 'a.all.default.svc.cluster.local:8080')).toBe('a\n');
    expect(await inPod('client', 'wget -qO- empty 2>&1; true')).toContain('Connection refused');
    expect(await inPod('client', 'nslookup none.default.svc.cluster.local; true')).toContain('NXDOMAIN');
    await kubectl('label', 'pod', 'a', 'app-');
    await poll(() => answerers('client', 'web')).toBe('b\n');

    expect(await kubectl('get', '--raw', '/api/v1/namespaces/default/services/web:80/proxy/')).toBe('b\n');
    const forwarding = `kubectl port-forward b 18081:81 >/dev/null & trap "kill $!" EXIT
      until busybox wget -qO- 127.0.0.1:18081; do sleep 0.2; done`;
    expect((await run(['sh', '-c', forwarding])).stdout).toBe('b\n');
  });

  test('an operator without a shell calls the API, and is called as a webhook and an APIService', async (context) => {
    const [{ apply, ready, kubectl, poll }] = await Promise.all([setUp(context), importNode()]);
    const authority = createAuthority('operator');
    const { cert, key } = issueServing(authority, ['operator.default.svc']);
    const caBundle = Buffer.from(authority.cert).toString('base64');
    const reference = { namespace: 'default', name: 'operator' };
    const container = {
      name: 'app',
      image: 'node:local',
      args: ['-e', readFileSync(join(ROOT, 'test/fixtures/operator.cjs'), 'utf8')],
      env: Object.entries({ CERT: cert, KEY: key }).map(([name, value]) => ({ name, value })),
      startupProbe: { grpc: { port: 9000 }, periodSeconds: 1, failureThreshold: 90 },
      readinessProbe: { httpGet: { scheme: 'HTTPS', port: 8443 }, periodSeconds: 1, timeoutSeconds: 30 },
    };
    const webhook = {
      name: 'secrets.example.com',
      clientConfig: { service: reference, caBundle },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    };
    await apply(
      aPod('operator', [container], { schedulingGates: [{ name: 'example.com/wait' }] }),
      service('operator', 'operator', { ports: [{ port: 443, targetPort: 8443 }] }),
      {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: 'operator' },
        webhooks: [webhook],
      },
    );
    const createSecret = () => kubectl('create', 'secret', 'generic', 'any').catch(String);
    expect(await createSecret()).toContain('no endpoints available for service "operator"');

    await kubectl('patch', 'pod', 'operator', '--type=merge', '-p', '{"spec":{"schedulingGates":null}}');
    await ready('operator');
    const user = 'system:serviceaccount:default:default';
    expect(await kubectl('logs', 'operator')).toBe(`10.96.0.1 ${user}\nkubernetes.default.svc ${user}\n`);
    await poll(createSecret).toContain('denied the request: the pod says no');

    const priorities = { groupPriorityMinimum: 100, versionPriority: 100 };
    await apply({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.example.com' },
      spec: { group: 'example.com', version: 'v1', service: reference, caBundle, ...priorities },
    });
    await poll(() => kubectl('get', 'apiservice', 'v1.example.com', '-o=jsonpath={..reason}')).toBe('Passed');
  });

  test('a host port stays on loopback, and the pull policy decides whether a registry is asked', async (context) => {
    const { apply, ready, kubectl, poll } = await setUp(context);
    const ports = [{ containerPort: 80, hostPort: 15_000 }];
    await apply(
      aPod('registry', [
        shell('exec httpd -f -vv -h /tmp', { ports, readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 } }),
      ]),
    );
    await ready('registry');
    const published = await engine.docker(
      'ps',
      '--filter=label=kubetwin.dev/pod=default/registry',
      '--format={{.Ports}}',
    );
    expect(published).toBe('127.0.0.1:15000->80/tcp');

    await engine.docker('tag', 'busybox', '127.0.0.1:15000/here:1');
    const using = (name: string, image: string, imagePullPolicy: string) =>
      aPod(name, [shell(IDLE, { image: `127.0.0.1:15000/${image}:1`, imagePullPolicy })]);
    await apply(using('present', 'here', 'IfNotPresent'), using('never', 'gone', 'Never'));
    await ready('present');
    const reasonOf = (pod: string) => () => kubectl('get', 'pod', pod, '-o=jsonpath={..waiting.reason}');
    await poll(reasonOf('never')).toBe('ErrImageNeverPull');
    expect(await kubectl('logs', 'registry')).not.toContain('/v2/');
    await apply(using('always', 'here', 'Always'));
    await poll(reasonOf('always')).toBe('ImagePullBackOff');
    expect(await kubectl('logs', 'registry')).toContain('/v2/here/manifests/1');
  });
});

test('after a crash, a cluster on disk takes its containers back, and one in memory is cleared away', async (context) => {
  const dataDir = `--data-dir=${temporaryFolder(context)}`;
  const [lasting, passing] = await Promise.all([setUp(context, dataDir), setUp(context)]);
  await lasting.apply(webPod('kept', 'web'), service('web', 'web'));
  await passing.apply(aPod('lost', [shell(IDLE)]));
  await Promise.all([lasting.ready('kept'), passing.ready('lost')]);
  const kept = await engine.containers('kubetwin.dev/pod=default/kept');
  const folder = await engine.docker(
    'network',
    'ls',
    '--filter=label=kubetwin.dev/folder',
    '--format={{.Label "kubetwin.dev/folder"}}',
  );
  expect(existsSync(folder)).toBe(true);
  await Promise.all([lasting.crash(), passing.crash()]);

  const { inPod, kubectl, poll } = await setUp(context, dataDir);
  expect(await engine.containers()).toEqual(kept);
  expect(existsSync(folder)).toBe(false);
  await poll(() => inPod('kept', 'wget -qO- web')).toBe('kept\n');
  expect(await kubectl('get', 'pod', 'kept', '-o=jsonpath={..restartCount}')).toBe('0');
  await kubectl('delete', 'pod', 'kept');
  expect(await engine.containers()).toEqual([]);
});

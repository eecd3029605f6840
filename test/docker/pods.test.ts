// The cluster runs in this process, outside the engine's network, so only the engine's socket is in reach.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, type TestContext, test, vi } from 'vitest';
import { isPodReady } from '../../src/kube/pods.ts';
import { ConfigMap, type ClusterOptions, createCluster, Node, Pod } from '../../src/index.ts';
import { DockerProvider } from '../../src/node/providers/docker/provider.ts';
import { clientsFor, eventsAbout } from '../support/clusters.ts';
import { temporaryFolder } from '../support/commands.ts';
import { aPod, IDLE, shell, useEngine } from '../support/docker.ts';
import { providerContract } from '../support/provider-contract.ts';

const engine = useEngine();
const NEVER = { restartPolicy: 'Never' };

describe.concurrent('in Docker', () => {
  providerContract('Docker', {
    create: (context) => DockerProvider.connect(context),
    containerFor: ({ name, output, exitCode }) =>
      shell(`echo ${output}; ${exitCode === undefined ? IDLE : `exit ${exitCode}`}`, { name }),
    restarts: true,
  });
});

async function setUp(context: TestContext, options: ClusterOptions = {}) {
  const cluster = await createCluster({ provider: 'docker', nodes: 1, ...options });
  context.onTestFinished(() => cluster.stop());
  const get = (name: string) => cluster.client.get(Pod, { namespace: 'default', name });
  const statusOf = async (name: string) => (await get(name)).status.containerStatuses?.[0];
  const poll = <T>(read: () => Promise<T>) => context.expect.poll(read, { interval: 200 });
  return {
    ...clientsFor(context, cluster),
    cluster,
    get,
    statusOf,
    poll,
    ready: (name: string) => poll(async () => isPodReady(await get(name))).toBe(true),
    reaches: (name: string, state: object) => poll(async () => (await statusOf(name))?.state).toMatchObject(state),
  };
}

const configMap = (name: string, data: object) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const claim = (name: string, spec: object = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } }, ...spec },
});

describe.concurrent('a pod in Docker', () => {
  test('gets its command, environment, folder, user and limits, and is resized in place', async (context) => {
    const { cluster, kubectl, ready, statusOf, poll } = await setUp(context);
    const container = shell('', {
      command: ['sh', '-c'],
      args: [`echo $(GREETING) $MAP_colour $PWD $(id -u):$(id -g) $(hostname); ${IDLE}`],
      env: [{ name: 'GREETING', value: 'hello' }],
      envFrom: [{ prefix: 'MAP_', configMapRef: { name: 'settings' } }],
      workingDir: '/tmp',
      securityContext: { runAsUser: 1000, runAsGroup: 2000 },
      resources: { limits: { cpu: '500m', memory: '32Mi' } },
    });
    await cluster.apply([configMap('settings', { colour: 'green' }), aPod('shaped', [container])]);
    await ready('shaped');
    await poll(() => kubectl('logs', 'shaped')).toBe('hello green /tmp 1000:2000 shaped\n');
    const id = (await statusOf('shaped'))!.containerID!.replace('docker://', '');
    const limits = () => engine.docker('inspect', '-f', '{{.HostConfig.CpuQuota}} {{.HostConfig.Memory}}', id);
    expect(await limits()).toBe('50000 33554432');

    const larger = { cpu: '1', memory: '64Mi' };
    const patch = { spec: { containers: [{ name: 'app', resources: { requests: larger, limits: larger } }] } };
    await kubectl('patch', 'pod', 'shaped', '--subresource=resize', '-p', JSON.stringify(patch));
    await poll(limits).toBe('100000 67108864');
    expect(await kubectl('top', 'pod', 'shaped')).toMatch(/shaped +\d+m +\d+Mi/);
  });

  test('sees changes to its volumes, except through a subPath', async (context) => {
    const { cluster, kubectl, ready, poll } = await setUp(context);
    const volumes = [
      { name: 'map', configMap: { name: 'settings' } },
      { name: 'secret', secret: { secretName: 'key', defaultMode: 0o400 } },
      { name: 'self', downwardAPI: { items: [{ path: 'in/app', fieldRef: { fieldPath: "metadata.labels['app']" } }] } },
    ];
    const volumeMounts = [
      { name: 'map', mountPath: '/map' },
      { name: 'map', mountPath: '/fixed', subPath: 'a' },
      { name: 'secret', mountPath: '/map/secret' },
      { name: 'self', mountPath: '/self' },
    ];
    await cluster.apply([
      configMap('settings', { a: '1', b: '2' }),
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData: { key: 's' } },
      aPod('files', [shell(IDLE, { volumeMounts })], { volumes, securityContext: { runAsUser: 7, fsGroup: 8 } }),
    ]);
    await ready('files');
    const script = 'echo $(ls /map) $(cat /map/a /fixed /map/secret/key /self/in/app)';
    const look = () => kubectl('exec', 'files', '--', 'sh', '-c', script);
    expect(await look()).toBe('a b secret 11sfiles\n');

    await cluster.client.patch(ConfigMap, { namespace: 'default', name: 'settings' }, 'merge', {
      data: { a: '9', b: null },
    });
    await kubectl('label', 'pod', 'files', 'app=new', '--overwrite');
    await poll(look).toBe('a secret 91snew\n');
  });

  test('shares an emptyDir among its containers, and leaves files in a claim for the next pod', async (context) => {
    const { cluster, kubectl, reaches } = await setUp(context);
    const volumes = [{ name: 'scratch' }, { name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const volumeMounts = [
      { name: 'scratch', mountPath: '/scratch' },
      { name: 'data', mountPath: '/data', subPath: 'a/b' },
    ];
    const initContainers = [shell('echo kept > /scratch/note', { name: 'write', volumeMounts })];
    const first = aPod('first', [shell('cp /scratch/note /data', { volumeMounts })], {
      ...NEVER,
      volumes,
      initContainers,
    });
    await cluster.apply([claim('data'), first]);
    await reaches('first', { terminated: { exitCode: 0 } });
    await kubectl('delete', 'pod', 'first');
    await cluster.apply([
      aPod('second', [shell('ls /scratch; cat /data/note', { volumeMounts })], { ...NEVER, volumes }),
    ]);
    await reaches('second', { terminated: { exitCode: 0 } });
    expect(await kubectl('logs', 'second')).toBe('kept\n');
  });

  test('says how it ended', async (context) => {
    const { cluster, reaches } = await setUp(context);
    const pods = {
      // Docker can miss that memory ran out if the container ends in the same moment.
      greedy: shell('tail /dev/zero; code=$?; sleep 5; exit $code', { resources: { limits: { memory: '16Mi' } } }),
      written: shell('printf goodbye > /dev/termination-log; exit 4'),
      logged: shell('echo it broke; exit 5', { terminationMessagePolicy: 'FallbackToLogsOnError' }),
      absent: shell('', { command: ['/no/such/program'] }),
      root: shell('', { securityContext: { runAsNonRoot: true } }),
    };
    await cluster.apply(Object.entries(pods).map(([name, container]) => aPod(name, [container], NEVER)));
    await reaches('greedy', { terminated: { exitCode: 137, reason: 'OOMKilled' } });
    await reaches('written', { terminated: { exitCode: 4, reason: 'Error', message: 'goodbye' } });
    await reaches('logged', { terminated: { exitCode: 5, message: 'it broke\n' } });
    await reaches('absent', { terminated: { exitCode: 128, reason: 'StartError' } });
    await reaches('root', { waiting: { message: expect.stringContaining('image will run as root') } });
  });

  test('is probed, and keeps its network while a container restarts', async (context) => {
    const { cluster, kubectl, get, ready, statusOf, poll } = await setUp(context);
    const often = { periodSeconds: 1, timeoutSeconds: 30 };
    const app = shell(`echo run $(cat /proc/sys/kernel/random/uuid); ${IDLE}`, {
      livenessProbe: { ...often, failureThreshold: 2, exec: { command: ['test', '!', '-e', '/tmp/a b;'] } },
    });
    const web = shell('exec httpd -f -p 8080 -h /tmp', {
      name: 'web',
      ports: [{ name: 'http', containerPort: 8080 }],
      startupProbe: { ...often, failureThreshold: 60, tcpSocket: { port: 8080 } },
      readinessProbe: { ...often, httpGet: { port: 'http', path: '/ready' } },
    });
    await cluster.apply([aPod('probed', [app, web])]);
    await poll(() => eventsAbout(cluster, 'probed')).toContain(
      'Unhealthy: Readiness probe failed: HTTP probe failed with statuscode: 404',
    );
    await kubectl('exec', 'probed', '-c', 'web', '--', 'sh', '-c', 'echo yes > /tmp/ready');
    await ready('probed');

    const [{ podIP }, firstLog] = [(await get('probed')).status, await kubectl('logs', 'probed', '-c', 'app')];
    await kubectl('exec', 'probed', '-c', 'app', '--', 'touch', '/tmp/a b;');
    await poll(() => statusOf('probed')).toMatchObject({ restartCount: 1, state: { running: {} } });
    expect(await kubectl('logs', 'probed', '-c', 'app', '--previous')).toBe(firstLog);
    const fetched = await kubectl(
      'exec',
      'probed',
      '-c',
      'app',
      '--',
      'wget',
      '-qO-',
      '127.0.0.1:8080/ready',
      `${podIP}:8080/ready`,
    );
    expect(fetched).toBe('yes\nyes\n');
  });

  test('runs its hooks, and is killed if it ignores the signal to stop', async (context) => {
    const { cluster, kubectl, reaches, ready, poll } = await setUp(context);
    const say = (word: string) => ({ exec: { command: ['sh', '-c', `echo ${word} > /proc/1/fd/1`] } });
    const lifecycle = { postStart: say('started'), preStop: say('stopping') };
    const hooked = shell('trap "echo signalled" TERM; while :; do sleep 600 & wait; done', {
      lifecycle,
      terminationMessagePolicy: 'FallbackToLogsOnError',
    });
    const broken = shell(IDLE, { lifecycle: { postStart: { exec: { command: ['false'] } } } });
    const pod = aPod('hooked', [hooked]);
    await cluster.apply([
      { ...pod, metadata: { ...pod.metadata, finalizers: ['example.com/hold'] } },
      aPod('broken', [broken], NEVER),
    ]);
    await ready('hooked');
    await kubectl('delete', 'pod', 'hooked', '--grace-period=8', '--wait=false');
    await reaches('hooked', { terminated: { exitCode: 137, message: 'started\nstopping\nsignalled\n' } });
    await poll(() => eventsAbout(cluster, 'broken')).toContain('FailedPostStartHook: PostStartHook failed');
  });

  test('serves exec, attach, kubectl cp and the options of logs', async (context) => {
    const { cluster, kubectl, run, ready } = await setUp(context);
    const talker = shell('seq 3; read line; echo got $line', { stdin: true, stdinOnce: true });
    await cluster.apply([aPod('talker', [talker], NEVER)]);
    await ready('talker');
    const script = 'tr a-z A-Z; echo oops >&2; exit 3';
    const outcome = await run('kubectl', ['exec', '-i', 'talker', '--', 'sh', '-c', script], { input: 'quiet' });
    expect(outcome).toMatchObject({ code: 3, stdout: 'QUIET', stderr: expect.stringMatching(/^oops\n/) });

    const [sent, back] = ['sent', 'back'].map((name) => join(temporaryFolder(context), name)) as [string, string];
    writeFileSync(sent, Buffer.alloc(3_000_000, 'ÿ\0\n'));
    await kubectl('cp', sent, 'talker:/tmp/file');
    await kubectl('cp', 'talker:/tmp/file', back);
    expect(readFileSync(back).equals(readFileSync(sent))).toBe(true);

    expect(await kubectl('logs', 'talker', '--tail=1', '--timestamps', '--since=1h')).toMatch(/^\d{4}-\S+Z 3\n$/);
    const following = kubectl('logs', '-f', 'talker');
    expect((await run('kubectl', ['attach', '-i', 'talker'], { input: 'this\n' })).stdout).toBe('got this\n');
    expect(await following).toBe('1\n2\n3\ngot this\n');
    // Whether or not the container has ended by the time that kubectl attaches, the command must end.
    const brief = ['brief', '--image=busybox', '--image-pull-policy=Never', '--restart=Never', '--attach'];
    expect((await run('kubectl', ['run', ...brief, '--', 'sh', '-c', 'exit 6'])).code).toBe(6);
  });

  test('is refused every way to the host', async (context) => {
    const { cluster, reaches } = await setUp(context);
    const path = join(temporaryFolder(context), 'untouched');
    const mounting = (mount: object = {}) => ({ volumeMounts: [{ name: 'v', mountPath: '/v', ...mount }] });
    const planter = shell(`ln -s ${path} /v/link`, { name: 'plant', ...mounting() });
    const cases: [message: string, container: object, spec?: object][] = [
      ['access: privileged', { securityContext: { privileged: true } }],
      ['access: capability SYS_ADMIN', { securityContext: { capabilities: { add: ['CHOWN', 'SYS_ADMIN'] } } }],
      ['access: an unconfined seccomp', {}, { securityContext: { seccompProfile: { type: 'Unconfined' } } }],
      ['access: host port 0.0.0.0:8099', { ports: [{ containerPort: 80, hostPort: 8099, hostIP: '0.0.0.0' }] }],
      ['access: hostNetwork, hostPID, hostIPC', {}, { hostNetwork: true, hostPID: true, hostIPC: true }],
      ['access: hostPath volume "v"', mounting(), { volumes: [{ name: 'v', hostPath: { path } }] }],
      [
        'PersistentVolume "disk"',
        mounting(),
        { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'disk' } }] },
      ],
      ['is a symbolic link', mounting({ subPath: 'link/x' }), { volumes: [{ name: 'v' }], initContainers: [planter] }],
      [
        'leads out of volume',
        { ...mounting({ subPathExpr: '$(UP)' }), env: [{ name: 'UP', value: '../x' }] },
        { volumes: [{ name: 'v' }] },
      ],
    ];
    const disk = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Mi' }, hostPath: { path } };
    await cluster.apply([
      { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec: disk },
      claim('disk', { storageClassName: '' }),
      ...cases.map(([, container, spec], at) => aPod(`case-${at}`, [shell('true', container)], spec)),
    ]);
    for (const [at, [message]] of cases.entries()) {
      await reaches(`case-${at}`, { waiting: { message: expect.stringContaining(message) } });
    }
    expect(existsSync(path)).toBe(false);
  });

  test('may mount a folder of the host once that is allowed', async (context) => {
    const { cluster, reaches } = await setUp(context, { allowHostAccess: true });
    const path = temporaryFolder(context);
    const container = shell('echo here > /host/note', { volumeMounts: [{ name: 'v', mountPath: '/host' }] });
    await cluster.apply([aPod('guest', [container], { ...NEVER, volumes: [{ name: 'v', hostPath: { path } }] })]);
    await reaches('guest', { terminated: { exitCode: 0 } });
    expect(readFileSync(join(path, 'note'), 'utf8')).toBe('here\n');
  });
});

function statusFrozenWhen(condition: string) {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'frozen' } };
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['pods/status'] }];
  const policy = { matchConstraints: { resourceRules }, validations: [{ expression: `!(${condition})` }] };
  return [
    { ...common, kind: 'ValidatingAdmissionPolicy', spec: policy },
    {
      ...common,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: 'frozen', validationActions: ['Deny'] },
    },
  ];
}

test('containers come with a bound pod and go with it or the cluster, and no other is touched', async (context) => {
  const bystander = await engine.docker('run', '-d', '--network=none', '--label=bystander', 'busybox', 'sleep', '600');
  const nodeGroups = [
    { name: 'real', count: 1, provider: 'docker' as const },
    { name: 'fake', count: 1, provider: 'simulated' as const },
  ];
  const { cluster, get, kubectl, run, poll } = await setUp(context, { clock: 'virtual', nodes: 0, nodeGroups });
  const on = (nodeName: string) => (name: string) => aPod(name, [shell(IDLE)], { nodeName });
  const unbound = aPod('unbound', [shell(IDLE)], { nodeSelector: { no: 'such' } });
  await cluster.apply([...['a', 'b'].map(on('real-1')), on('fake-1')('simulated'), unbound]);
  await cluster.settle();
  expect((await get('a')).status.phase).toBe('Running');
  expect(await engine.containers()).toHaveLength(4);
  expect(await engine.docker('images', '--format={{.Repository}}')).toBe('busybox');
  const { nodeInfo } = (await cluster.client.get(Node, { name: 'real-1' })).status;
  expect(nodeInfo?.containerRuntimeVersion).toMatch(/^docker:\/\/\d/);

  await kubectl('delete', 'pod', 'a');
  await poll(() => engine.containers('kubetwin.dev/pod=default/a')).toEqual([]);
  const forged = [{ op: 'replace', path: '/status/containerStatuses/0/containerID', value: `docker://${bystander}` }];
  // The kubelet would put the true id back.
  await cluster.apply(statusFrozenWhen(`oldObject.status.containerStatuses[0].containerID.endsWith('${bystander}')`));
  await cluster.settle();
  await kubectl('patch', 'pod', 'b', '--subresource=status', '--type=json', '-p', JSON.stringify(forged));
  expect((await run('kubectl', ['exec', 'b', '--', 'true'])).stderr).toContain('no longer exists');

  await cluster.stop();
  expect(await engine.containers()).toEqual([]);
  expect(await engine.docker('network', 'ls', '-q', '--filter=label=kubetwin.dev/cluster')).toBe('');
  expect(await engine.docker('inspect', '-f', '{{.State.Running}}', bystander)).toBe('true');
});

test("a pod's token is renewed before it expires", async (context) => {
  const { cluster, kubectl } = await setUp(context, { clock: 'virtual' });
  const timers = vi.spyOn(globalThis, 'setTimeout');
  context.onTestFinished(() => timers.mockRestore());
  const volumes = [
    { name: 'v', projected: { sources: [{ serviceAccountToken: { path: 't', expirationSeconds: 600 } }] } },
  ];
  await cluster.apply([aPod('holder', [shell(IDLE, { volumeMounts: [{ name: 'v', mountPath: '/v' }] })], { volumes })]);
  await cluster.settle();
  const token = () => kubectl('exec', 'holder', '--', 'cat', '/v/t');
  const first = await token();

  // Tokens live in wall time, which no cluster's clock moves.
  const [renew] = timers.mock.calls.find(([, delay]) => delay === 480_000)!;
  renew();
  await cluster.settle();
  const second = await token();
  expect(second).not.toBe(first);
  expect(await kubectl('auth', 'whoami', '--token', second)).toContain('system:serviceaccount:default:default');
});

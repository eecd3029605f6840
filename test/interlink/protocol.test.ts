import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { seconds } from '../../src/kube/time.ts';
import { ConfigMap, Node, Secret } from '../../src/kube/types.ts';
import { createAuthority, issueClient, issueServing } from '../../src/transport/certificates.ts';
import { temporaryFolder } from '../support/commands.ts';
import { webServer } from '../support/stream-clients.ts';
import { shell, startRig } from './rig.ts';

test.for([{ socket: true }, { plugin: true }])(
  'a pod takes its variables and volumes along: %o',
  async (peer, context) => {
    const { client, startNode, create, reaches, logs } = await startRig(context, peer);
    await startNode({ KubernetesApiAddr: 'api.example', KubernetesApiPort: 6443, KubernetesApiCaCrt: 'authority' });
    await client.create(ConfigMap, { metadata: { name: 'settings' }, data: { mode: 'fast\n' } });
    await client.create(Secret, { metadata: { name: 'login' }, stringData: { word: 'sesame\n', USER: 'me' } });
    const account = 'var/run/secrets/kubernetes.io/serviceaccount';
    const script = `echo $(USER) $KUBERNETES_PORT; cat settings/mode login/word ${account}/ca.crt; test -s ${account}/token`;
    await create({
      containers: [
        {
          ...shell(script),
          envFrom: [{ secretRef: { name: 'login' } }],
          volumeMounts: ['settings', 'login', 'scratch'].map((name) => ({ name, mountPath: `/${name}` })),
        },
      ],
      volumes: [
        { name: 'settings', configMap: { name: 'settings' } },
        { name: 'login', secret: { secretName: 'login' } },
        { name: 'scratch', emptyDir: {} },
      ],
    });
    await reaches('Succeeded');
    expect(await logs()).toBe('me tcp://api.example:6443\nfast\nsesame\nauthority\n');
    expect([await logs({ tailLines: 2, limitBytes: 3 }), await logs({ tailLines: 0 })]).toEqual(['ses', '']);
  },
);

test('logs can be followed, and a container that is kept back does not hold up the pod', async (context) => {
  const { site, startNode, create, reaches, logs, pod } = await startRig(context);
  await startNode({ PodCIDR: { Subnet: '10.10.0.0/24', MinIP: 7 } });
  await create(
    { containers: [shell('echo one; read line; echo two'), shell('exit 1', 'local')] },
    { 'interlink.eu/disable-offload-containers': 'local', 'interlink.eu/pod-vpn': 'true' },
  );
  await reaches('Running');
  expect((await pod())?.status.podIP).toBe('10.10.0.7');
  expect(site.started[0]!.pod.spec.containers).toMatchObject([{ name: 'app' }]);
  const followed = logs({ follow: true });
  await expect.poll(() => site.callsTo('/getLogs')).toHaveLength(1);
  site.started[0]!.release();
  expect(await followed).toBe('one\ntwo\n');
  await reaches('Succeeded');
});

test("a ping's answer and a new config change the Node, and leave others' taints alone", async (context) => {
  const { site, client, startNode, stopNode, advance, node } = await startRig(context);
  const taintKeys = async () => (await node()).spec.taints?.map(({ key }) => key);
  await startNode({ NodeLabels: ['old=1'], NodeTaints: [{ Key: 'configured', Effect: 'NoSchedule' }] });
  await client.modify(Node, { name: 'remote' }, (each) => ({
    ...each,
    spec: { ...each.spec, taints: [...each.spec.taints!, { key: 'theirs', effect: 'NoSchedule' }] },
  }));
  site.ping = {
    resources: { cpu: '7', memory: 'lots', accelerators: [{ resourceType: 'amd.com/gpu', available: '2' }] },
    taints: [{ key: 'draining', effect: 'NoSchedule' }],
  };
  await advance(seconds(10));
  expect((await node()).status.allocatable).toEqual({ cpu: '7', memory: '3T', pods: '10k', 'amd.com/gpu': '2' });
  expect(await taintKeys()).toEqual(['virtual-node.interlink/no-schedule', 'theirs', 'draining']);

  await stopNode();
  site.ping = {};
  await startNode({ NodeLabels: ['new=1'] });
  expect(await taintKeys()).toEqual(['virtual-node.interlink/no-schedule', 'theirs']);
  expect(Object.keys((await node()).metadata.labels!).filter((key) => !key.includes('/'))).toEqual(['new']);
});

test('both ends prove who they are, and the token file is read for each call', async (context) => {
  const ca = createAuthority('site');
  const tls = { ...issueServing(ca, ['127.0.0.1']), ca: ca.cert, requestCert: true };
  const { site, startNode, stopNode, advance, condition } = await startRig(context, { tls });
  const folder = temporaryFolder(context);
  const file = (name: string, content: string) => (writeFileSync(join(folder, name), content), join(folder, name));
  const { cert, key } = issueClient(ca, 'node', []);
  const TLS = {
    Enabled: true,
    CertFile: file('cert', cert),
    KeyFile: file('key', key),
    CACertFile: file('ca', ca.cert),
  };
  const stranger = file('stranger', createAuthority('stranger').cert);
  const readyWith = async (keys: object) => {
    await stopNode();
    await startNode({ VKTokenFile: file('token', 'first\n'), ...keys });
    return (await condition('Ready'))?.status;
  };
  expect(await readyWith({ HTTP: { CaCert: ca.cert } })).toBe('False');
  expect(await readyWith({ TLS: { ...TLS, CACertFile: stranger }, HTTP: { Insecure: true } })).toBe('False');
  expect(await readyWith({ TLS: { ...TLS, CACertFile: '' } })).toBe('False');
  expect(site.callsTo('/pinglink')).toEqual([]);
  expect(await readyWith({ TLS: { ...TLS, CACertFile: '' }, HTTP: { Insecure: true } })).toBe('True');
  expect(await readyWith({ TLS: { ...TLS, CACertFile: '' }, HTTP: { CaCert: ca.cert } })).toBe('True');
  expect(await readyWith({ TLS })).toBe('True');
  file('token', 'second');
  await advance(seconds(10));
  expect(site.callsTo('/pinglink').map(({ token }) => token)).toEqual(['first', 'first', 'first', 'second']);
});

test('OAuth tokens are refreshed, and a replaced refresh token outlives a restart', async (context) => {
  const { site, client, startNode, stopNode, advance } = await startRig(context);
  const asked: (string | null)[] = [];
  const port = await webServer(context, (request, response) => {
    void text(request).then((form) => {
      if (request.headers.authorization !== `Basic ${btoa('node:hush')}`) return response.writeHead(401).end();
      const count = asked.push(new URLSearchParams(form).get('refresh_token'));
      return response.end(JSON.stringify({ access_token: `a${count}`, refresh_token: `r${count}`, expires_in: 1 }));
    });
  });
  await client.create(Secret, {
    metadata: { name: 'oauth' },
    stringData: { clientSecret: 'hush', refreshToken: 'r0' },
  });
  const OAuth = { TokenURL: `http://127.0.0.1:${port}/token`, ClientID: 'node', SecretName: 'oauth' };
  const lastToken = () => site.callsTo('/pinglink').at(-1)?.token;
  await startNode({ OAuth });
  expect(lastToken()).toBe('a1');
  await expect.poll(() => advance(seconds(10)).then(lastToken), { interval: 200 }).toBe('a2');
  await stopNode();
  await startNode({ OAuth });
  expect(asked.slice(0, 3)).toEqual(['r0', 'r1', 'r2']);
});

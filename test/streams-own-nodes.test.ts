// The stream subresources of a cluster whose nodes run in its own process.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { PassThrough } from 'node:stream';
import { Exec, KubeConfig, Log, type V1Status } from '@kubernetes/client-node';
import { expect, test } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { request } from '../src/transport/request.ts';
import { startKubetwin } from './support/cli.ts';
import type { Clients, Context } from './support/commands.ts';
import { portForward, roundTrip, TRANSPORTS, webServer } from './support/stream-clients.ts';

const POD = '/api/v1/namespaces/default/pods/web';
const SERVICE = '/api/v1/namespaces/default/services/web:80';
const WEB = `
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: { app: web }
  annotations:
    kubetwin.dev/logs: "one\\ntwo"
    kubetwin.dev/usage: cpu=250m,memory=1Ki
    kubetwin.dev/exec: '{"whoami": {"stdout": "nobody"}, "false": {"exitCode": 1}}'
spec:
  nodeName: sim-node-1
  containers: [{ name: web, image: web, ports: [{ name: http, containerPort: 8080 }] }]
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80, targetPort: http }] }
`;

async function apply({ run }: Clients, input: string) {
  expect(await run('kubectl', ['apply', '-f', '-'], { input })).toMatchObject({ code: 0 });
}

async function clusterWithPod(context: Context, flags: string[] = []) {
  const cluster = await startKubetwin(context, flags);
  await apply(cluster, WEB);
  await cluster.kubectl('wait', '--for=condition=Ready', 'pod/web', '--timeout=60s');
  const config = new KubeConfig();
  config.loadFromFile(cluster.kubeconfig);
  const { server, caData = '' } = config.getCurrentCluster()!;
  const access = {
    ca: Buffer.from(caData, 'base64').toString(),
    headers: { authorization: `Bearer ${config.getCurrentUser()?.token}` },
  };
  const http = async (path: string, more = {}) => {
    const { body, ...rest } = await request({ url: server + path, ...access, ...more });
    return { ...rest, text: String(body) };
  };
  const webSocket = (path: string, protocols: string[] = []) => new WebSocket(server + path, protocols, access);
  return { ...cluster, config, http, webSocket };
}

test('logs, exec and a routed port-forward work with kubectl and the JavaScript client', async (context) => {
  const port = await webServer(context, (_, response) => response.end('from my machine'));
  const cluster = await clusterWithPod(context, ['--route', `default/web=127.0.0.1:${port}`]);
  expect(await cluster.kubectl('logs', 'web', '--tail=1')).toBe('two\n');
  for (const env of Object.values(TRANSPORTS)) {
    const exec = (command: string) => cluster.run('kubectl', ['exec', 'web', '--', command], { env });
    expect(await exec('whoami')).toMatchObject({ code: 0, stdout: 'nobody' });
    expect(await exec('false')).toMatchObject({ code: 1, stderr: 'command terminated with exit code 1\n' });
    expect((await exec('sh')).stderr).toContain('this pod is simulated and runs no code');
    const routed = await portForward(context, cluster, 'service/web', 80, env);
    expect(await (await fetch(`http://127.0.0.1:${routed.port}`)).text()).toBe('from my machine');
  }
  const unrouted = await portForward(context, cluster, 'web', 22);
  await roundTrip(unrouted.port, '').catch(() => {});
  expect(await unrouted.failure).toContain('is simulated, so nothing listens on its port 22');

  const [log, stdout] = [new PassThrough(), new PassThrough()];
  await new Log(cluster.config).log('default', 'web', 'web', log);
  expect((await log.toArray()).join('')).toBe('one\ntwo\n');
  const status = await new Promise<V1Status>((resolve, reject) => {
    new Exec(cluster.config).exec('default', 'web', 'web', 'whoami', stdout, null, null, false, resolve).catch(reject);
  });
  expect([status.status, String(stdout.read())]).toEqual(['Success', 'nobody']);

  const messagesOf = async (webSocket: WebSocket) => {
    const messages: string[] = [];
    await once(
      webSocket.on('message', (message) => messages.push(String(message))),
      'close',
    );
    return messages;
  };
  expect((await messagesOf(cluster.webSocket(`${POD}/log`, ['binary.k8s.io']))).join('')).toBe('one\ntwo\n');
  const oldest = cluster.webSocket(`${POD}/exec?command=whoami&stdout=1`, ['base64.channel.k8s.io']);
  expect(await messagesOf(oldest)).toEqual(['1', `1${btoa('nobody')}`]);
});

test("proxying reaches a routed Service's process without the client's credentials, and a node's own API", async (context) => {
  const server = createServer(async (incoming, response) => {
    if (incoming.url === '/old') return void response.writeHead(302, { location: '/new' }).end();
    const { method, url, headers } = incoming;
    response.end(JSON.stringify({ method, url, headers, body: (await incoming.toArray()).join('') }));
  }).listen(0, '127.0.0.1');
  new WebSocketServer({ server }).on('connection', (peer) => peer.send('hello', () => peer.close()));
  context.onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const route = `default/web=127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { http, kubectl, run, webSocket } = await clusterWithPod(context, ['--route', route]);

  const seen = JSON.parse((await http(`${SERVICE}/proxy/a%2Fb/?c=d`, { method: 'PUT', body: 'sent' })).text);
  expect(seen).toMatchObject({ method: 'PUT', url: '/a%2Fb/?c=d', body: 'sent' });
  expect(seen.headers).not.toHaveProperty('authorization');
  expect(JSON.parse(await kubectl('get', '--raw', `${POD}/proxy/x`))).toMatchObject({ method: 'GET', url: '/x' });
  const posted = await run('kubectl', ['create', '--raw', `${POD}/proxy/x`, '-f', '-'], { input: 'over HTTP/2' });
  expect(JSON.parse(posted.stdout)).toMatchObject({ method: 'POST', body: 'over HTTP/2' });
  expect((await http(`${SERVICE}/proxy/old`)).headers.location).toBe(`${SERVICE}/proxy/new`);
  expect(await http(`${SERVICE}/proxy`)).toMatchObject({ status: 301, headers: { location: `${SERVICE}/proxy/` } });
  expect(String((await once(webSocket(`${SERVICE}/proxy/`), 'message'))[0])).toBe('hello');
  expect(await http(`${POD}:22/proxy/`)).toMatchObject({ status: 503, text: expect.stringContaining('is simulated') });

  const node = async (path: string) => (await http(`/api/v1/nodes/sim-node-1/proxy/${path}`)).text;
  expect(JSON.parse(await node('pods'))).toMatchObject({ kind: 'PodList', items: [{ metadata: { name: 'web' } }] });
  expect(JSON.parse(await node('stats/summary'))).toMatchObject({
    node: { nodeName: 'sim-node-1', cpu: { usageNanoCores: 250_000_000 } },
    pods: [{ podRef: { name: 'web' }, containers: [{ name: 'web', memory: { workingSetBytes: 1024 } }] }],
  });
  expect(await node('metrics/resource')).toContain('pod_memory_working_set_bytes{namespace="default",pod="web"} 1024 ');
  expect(await node('containerLogs/default/web/web?limitBytes=2')).toBe('on');
});

test('a connection needs permission and passes admission, and a foreign node is not dialled unasked', async (context) => {
  const cluster = await clusterWithPod(context);
  await expect(cluster.kubectl('get', '--raw', `${POD}/log`, '--as=stranger')).rejects.toThrow(
    'cannot get resource "pods/log"',
  );
  // This range is reserved for documentation, and the Node states no port, so nothing could be dialled in any case.
  await apply(
    cluster,
    `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: commands }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [''], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec] }]
  validations: [{ expression: "object.command != ['false']", message: not that one }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: commands }
spec: { policyName: commands, validationActions: [Deny] }
---
apiVersion: v1
kind: Node
metadata: { name: far }
status: { addresses: [{ type: InternalIP, address: 192.0.2.1 }] }
---
apiVersion: v1
kind: Pod
metadata: { name: far }
spec: { nodeName: far, containers: [{ name: far, image: far }] }
`,
  );
  await expect(cluster.kubectl('exec', 'web', '--', 'false')).rejects.toThrow('not that one');
  expect(await cluster.kubectl('exec', 'web', '--', 'whoami')).toBe('nobody');
  await expect(cluster.kubectl('logs', 'far')).rejects.toThrow(
    '(192.0.2.1) is on loopback or allowed by --reach-nodes',
  );
  await cluster.kubectl('label', 'node', 'far', 'kubetwin.dev/node-group=elsewhere');
  await expect(cluster.kubectl('logs', 'far')).rejects.toThrow('node far has a simulated address');
});

// Logs, exec, attach and port-forward, from real clients through an API server to a node that has joined it.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { Exec, KubeConfig, Log, PortForward, type V1Status } from '@kubernetes/client-node';
import { expect, type TestContext, test } from 'vitest';
import { connect, startNode } from '../src/node/index.ts';
import { startKubetwin } from './support/cli.ts';
import type { Clients } from './support/commands.ts';
import { needProgram } from './support/programs.ts';
import { startReference } from './support/reference.ts';
import { ECHO_PORT, portForward, roundTrip, TRANSPORTS, toyProvider } from './support/stream-clients.ts';

type Cluster = Clients & { kubeconfig: string };

const SERVERS = {
  kubetwin: (context: TestContext) => startKubetwin(context, ['--bare']),
  'the real API server': (context: TestContext) => startReference(context, ['--reach-nodes']),
};

async function joinWithPod(context: TestContext, { kubeconfig, kubectl }: Cluster, events: string[]) {
  const client = await connect({ kubeconfig });
  const node = startNode({ name: 'toy', provider: toyProvider(events), client });
  context.onTestFinished(() => node.stop().finally(() => client.close()));
  await node.ready;
  await kubectl('run', 'web', '--image=web');
  await kubectl('wait', '--for=condition=Ready', 'pod/web', '--timeout=60s');
}

async function throughKubectl(context: TestContext, cluster: Cluster, env: NodeJS.ProcessEnv, events: string[]) {
  const kubectl = (args: string, input?: string) => cluster.run('kubectl', args.split(' '), { env, input });
  const text = randomBytes(2_000_000).toString('hex');
  const echoed = await kubectl('exec -i web -- cat', text);
  expect([echoed.code, echoed.stderr, echoed.stdout === text]).toEqual([0, '', true]);
  expect(await kubectl('exec web -- exit 7')).toMatchObject({
    code: 7,
    stderr: expect.stringMatching(/^leaving\n/),
  });
  expect(await kubectl('exec web -- nothing')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nothing: not found'),
  });
  expect(await kubectl('attach web')).toMatchObject({ code: 0, stdout: 'attached\n' });

  const waiting = spawn(needProgram(context, 'kubectl'), ['exec', 'web', '--', 'wait'], {
    env: { ...process.env, ...cluster.env, ...env },
  });
  await once(waiting.stdout, 'data');
  waiting.kill();
  await expect.poll(() => events).toContain('client left');
  events.length = 0;

  const { port } = await portForward(context, cluster, 'web', ECHO_PORT, env);
  const answers = await Promise.all([text, 'short'].map((sent) => roundTrip(port, sent)));
  expect([String(answers[0]) === text, String(answers[1])]).toEqual([true, 'short']);
  const closed = await portForward(context, cluster, 'web', 9, env);
  await roundTrip(closed.port, '').catch(() => {});
  expect(await closed.failure).toMatch(/error forwarding port 9 to pod web, uid [\w-]+: connection refused/);
}

async function throughClientNode({ kubeconfig }: Cluster, events: string[]) {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const exec = async (command: string[], stdin: PassThrough | null, tty = false) => {
    const stdout = Object.assign(new PassThrough(), { columns: 120, rows: 40 });
    const status = await new Promise<V1Status>((resolve, reject) => {
      new Exec(config).exec('default', 'web', 'web', command, stdout, null, stdin, tty, resolve).catch(reject);
    });
    return { status, stdout: String(stdout.read() ?? '') };
  };
  expect(await exec(['cat'], new PassThrough().end('hello'))).toMatchObject({
    stdout: 'hello',
    status: { status: 'Success' },
  });
  expect((await exec(['exit', '3'], null)).status.details?.causes).toEqual([{ reason: 'ExitCode', message: '3' }]);
  expect((await exec(['size'], new PassThrough(), true)).stdout).toBe('{"width":120,"height":40}');

  const log = new PassThrough();
  const following = await new Log(config).log('default', 'web', 'web', log, { follow: true, tailLines: 1 });
  expect(JSON.parse(String(await once(log, 'data')))).toMatchObject({ follow: true, tailLines: 1 });
  following.abort();
  await expect.poll(() => events).toContain('reader left');

  const [input, output] = [new PassThrough(), new PassThrough()];
  await new PortForward(config).portForward('default', 'web', [ECHO_PORT], output, null, input);
  input.write('ping');
  expect(String(await once(output, 'data'))).toBe('ping');
}

test.for(Object.entries(SERVERS))('a joined node serves streams through %s', async ([name, start], context) => {
  const cluster = await start(context);
  const events: string[] = [];
  await joinWithPod(context, cluster, events);

  const logs = (...flags: string[]) => cluster.kubectl('logs', 'web', ...flags);
  expect(JSON.parse(await logs('--tail=2', '--timestamps', '--since-time=2025-01-01T00:00:00Z'))).toMatchObject({
    tailLines: 2,
    timestamps: true,
    since: Date.UTC(2025, 0, 1),
  });
  expect(await logs('--limit-bytes=2')).toBe('{"');
  await expect(logs('--previous')).rejects.toThrow(
    '(BadRequest): previous terminated container "web" in pod "web" not found',
  );
  for (const env of Object.values(TRANSPORTS)) await throughKubectl(context, cluster, env, events);
  await throughClientNode(cluster, events);
  // The real server may reset a connection with unread input, and so lose the exit code.
  if (name !== 'kubetwin') return;
  for (const env of Object.values(TRANSPORTS)) {
    const input = Buffer.alloc(4_000_000);
    expect((await cluster.run('kubectl', ['exec', '-i', 'web', '--', 'exit', '7'], { env, input })).code).toBe(7);
  }
});

// Real clients' ways into a pod, and a provider that gives them something to find there.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ContainerProvider } from '../../src/node/provider.ts';
import type { Clients, Context } from './commands.ts';
import { needProgram } from './programs.ts';

/** kubectl's two transports. */
export const TRANSPORTS = {
  WebSocket: {},
  SPDY: { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: 'false', KUBECTL_PORT_FORWARD_WEBSOCKETS: 'false' },
};

export const ECHO_PORT = 7;

/** Runs `kubectl port-forward` until the test ends, and gives the local port. */
export async function portForward(
  context: Context,
  { env }: Pick<Clients, 'env'>,
  target: string,
  port: number,
  transport: NodeJS.ProcessEnv = {},
): Promise<{ port: number; failure: Promise<string> }> {
  const args = ['port-forward', '--address', '127.0.0.1', target, `:${port}`];
  const child = spawn(needProgram(context, 'kubectl'), args, { env: { ...process.env, ...env, ...transport } });
  context.onTestFinished(() => void child.kill());
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const failure = once(child, 'close').then(() => stderr);
  const line = await Promise.race([once(child.stdout, 'data'), failure]);
  const local = /Forwarding from 127\.0\.0\.1:(\d+)/.exec(String(line))?.[1];
  if (local === undefined) throw new Error(`kubectl port-forward failed: ${line}`);
  return { port: Number(local), failure };
}

/** Sends the bytes, and gives all that comes back. */
export async function roundTrip(port: number, bytes: Uint8Array | string): Promise<Buffer> {
  return Buffer.concat(await connect({ host: '127.0.0.1', port, allowHalfOpen: true }).end(bytes).toArray());
}

/** A plain HTTP server on loopback, until the test ends. Gives its port. */
export async function webServer(context: Context, listener: RequestListener): Promise<number> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  context.onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

/** Its containers run until stopped, and know the commands `cat`, `exit N`, `size` and `wait`. */
export function toyProvider(events: string[] = []): ContainerProvider {
  return {
    startContainer: (run) => ({ id: `toy://${run.container.name}`, stop: () => run.exited({ exitCode: 0 }) }),
    async *logs(_target, { signal, ...options }) {
      yield `${JSON.stringify(options)}\n`;
      if (!options.follow) return;
      await once(signal, 'abort');
      events.push('reader left');
    },
    async exec(_target, [name, argument], { stdin, stdout, stderr, sizes, signal }) {
      if (name === 'cat' && stdin && stdout) await pipeline(stdin, stdout, { end: false });
      else if (name === 'exit') stderr?.write('leaving\n');
      else if (name === 'size') stdout?.write(JSON.stringify((await sizes?.[Symbol.asyncIterator]().next())?.value));
      else if (name === 'wait') {
        stdout?.write('waiting\n');
        await once(signal, 'abort');
        events.push('client left');
      } else throw new Error(`${name}: not found`);
      return Number(argument ?? 0);
    },
    async attach(_target, { stdout }) {
      stdout?.write('attached\n');
    },
    async connect(_pod, port) {
      if (port !== ECHO_PORT) throw new Error('connection refused');
      return new PassThrough();
    },
    usage: () => ({ cpuCores: 0.25, memoryBytes: 1024 }),
  };
}

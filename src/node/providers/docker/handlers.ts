// What probes and lifecycle hooks do: run a command, ask over HTTP or gRPC, or open a port.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect as connectHttp2, type IncomingHttpHeaders } from 'node:http2';
import { type Duplex, Writable } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import type { IntOrPercent } from '../../../kube/int-or-percent.ts';
import { quote } from '../../../kube/json.ts';
import type { Container, GRPCAction, HTTPGetAction, Probe } from '../../../kube/types.ts';
import { KUBERNETES_VERSION } from '../../../kube/version.ts';
import { ignoreError } from '../../../transport/exchange.ts';
import { readAll } from '../../../transport/request.ts';
import type { ProbeResult, ProcessStreams } from '../../provider.ts';

export type Handler = Pick<Probe, 'exec' | 'httpGet' | 'tcpSocket' | 'grpc'>;

export interface Subject {
  readonly container: Container;
  readonly ip: string;
  exec(command: readonly string[], streams: ProcessStreams): Promise<number>;
  /** The connection is destroyed when the signal aborts. */
  dial(host: string, port: number, signal: AbortSignal): Promise<Duplex>;
}

const LONGEST_OUTPUT = 10 * 1024;
const USER_AGENT = `kube-probe/${/\d+\.\d+/.exec(KUBERNETES_VERSION)?.[0]}`;
const GRPC_STATES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];
const GRPC_PREFIX_BYTES = 5;

function portOf({ ports }: Container, port: IntOrPercent): number {
  const number = typeof port === 'number' ? port : ports?.find(({ name }) => name === port)?.containerPort;
  if (number === undefined) throw new Error(`port ${quote(String(port))} not found`);
  return number;
}

async function runCommand(subject: Subject, command: readonly string[], signal: AbortSignal): Promise<ProbeResult> {
  let message = '';
  const output = new Writable({
    write(bytes: Buffer, _, done) {
      message = (message + bytes.toString()).slice(0, LONGEST_OUTPUT);
      done();
    },
  });
  const code = await subject.exec(command, { stdout: output, stderr: output, tty: false, signal });
  return { healthy: code === 0, message };
}

async function askHttp(subject: Subject, action: HTTPGetAction, signal: AbortSignal): Promise<ProbeResult> {
  const { path = '/', scheme, httpHeaders = [] } = action;
  const [host, port] = [action.host || subject.ip, portOf(subject.container, action.port)];
  const socket = await subject.dial(host, port, signal);
  const connection = scheme === 'HTTPS' ? connectTls({ socket, rejectUnauthorized: false }) : socket;
  const given = Object.fromEntries(httpHeaders.map(({ name, value }) => [name.toLowerCase(), value]));
  const asked = request({
    path: path.startsWith('/') ? path : `/${path}`,
    headers: { host: `${host}:${port}`, 'user-agent': USER_AGENT, accept: '*/*', ...given },
    createConnection: () => connection.on('error', ignoreError),
    signal,
  });
  const [response] = (await once(asked.on('error', ignoreError).end(), 'response')) as [IncomingMessage];
  const { statusCode = 0 } = response.on('error', ignoreError).resume();
  return {
    healthy: statusCode >= 200 && statusCode < 400,
    message: `HTTP probe failed with statuscode: ${statusCode}`,
  };
}

/** Both messages of the health service have a single field: the service's name, and its state. */
async function askGrpc(subject: Subject, { port, service }: GRPCAction, signal: AbortSignal): Promise<ProbeResult> {
  const socket = await subject.dial(subject.ip, port, signal);
  const session = connectHttp2(`http://${subject.ip}:${port}`, { createConnection: () => socket });
  const name = Buffer.from(service ?? '');
  const length = name.length < 0x80 ? [name.length] : [0x80 | (name.length & 0x7f), name.length >> 7];
  const question = Buffer.concat([Buffer.alloc(GRPC_PREFIX_BYTES), Buffer.of(0x0a, ...length), name]);
  question.writeUInt32BE(question.length - GRPC_PREFIX_BYTES, 1);
  const headers = { ':method': 'POST', ':path': '/grpc.health.v1.Health/Check', 'content-type': 'application/grpc' };
  const call = session.on('error', ignoreError).request({ ...headers, te: 'trailers' }, { signal });
  let refusal = 'no answer';
  call.on('response', (answer: IncomingHttpHeaders) => (refusal = `code ${String(answer['grpc-status'])}`));
  const answer = await readAll(call.on('error', ignoreError).end(question), LONGEST_OUTPUT);
  if (answer.length === 0) return { healthy: false, message: `error: health rpc probe failed: ${refusal}` };
  const state = GRPC_STATES[answer[GRPC_PREFIX_BYTES + 1] ?? 0];
  return { healthy: state === 'SERVING', message: `service unhealthy (responded with "${state}")` };
}

/** Throws if the container could not be asked at all. */
export async function runHandler(subject: Subject, handler: Handler, abandon: AbortSignal): Promise<ProbeResult> {
  const { exec, httpGet, tcpSocket, grpc } = handler;
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const { signal } = ending;
  abandon.throwIfAborted();
  abandon.addEventListener('abort', end);
  try {
    if (exec) return await runCommand(subject, exec.command ?? [], signal);
    if (httpGet) return await askHttp(subject, httpGet, signal);
    if (grpc) return await askGrpc(subject, grpc, signal);
    if (tcpSocket) await subject.dial(tcpSocket.host || subject.ip, portOf(subject.container, tcpSocket.port), signal);
    return { healthy: true };
  } finally {
    abandon.removeEventListener('abort', end);
    end();
  }
}

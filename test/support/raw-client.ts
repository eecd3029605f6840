// HTTP/2 with nothing in between, for clients that misbehave: no retries, and no reading unless asked.
import { type ClientHttp2Stream, connect, type OutgoingHttpHeaders } from 'node:http2';
import { loadRemoteSettings } from '../../src/client/remote-settings.ts';
import { readTextFile } from '../../src/schema/files.ts';
import { readAll } from '../../src/transport/request.ts';
import type { Context } from './commands.ts';

export interface RawAnswer {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly text: string;
}

export interface RawClient {
  readonly url: string;
  readonly ca: string | undefined;
  /** Sends the headers alone. */
  open(method: string, path: string, headers?: OutgoingHttpHeaders): ClientHttp2Stream;
  send(method: string, path: string, body?: object | string, headers?: OutgoingHttpHeaders): Promise<RawAnswer>;
}

function headersOf(stream: ClientHttp2Stream): Promise<any> {
  return new Promise((resolve, reject) => {
    stream.on('response', resolve).on('close', () => reject(new Error('the server gave no answer')));
  });
}

export async function statusOf(stream: ClientHttp2Stream): Promise<number> {
  return (await headersOf(stream))[':status'];
}

export async function answerOf(stream: ClientHttp2Stream): Promise<RawAnswer> {
  const headers = await headersOf(stream);
  return { status: headers[':status'], retryAfter: headers['retry-after'], text: String(await readAll(stream)) };
}

export async function tokenIn(kubeconfig: string): Promise<string> {
  return /token: "?([^\s"]+)/.exec(await readTextFile(kubeconfig))?.[1] ?? '';
}

/** By default it is the kubeconfig's user. An empty token makes it a stranger. */
export async function rawClient(context: Context, kubeconfig: string, token?: string): Promise<RawClient> {
  const { server, ca } = await loadRemoteSettings({ kubeconfig });
  const bearer = token ?? (await tokenIn(kubeconfig));
  const session = connect(server, { ca, maxSessionMemory: 4096 }).on('error', () => {});
  context.onTestFinished(() => session.destroy());
  const common = { 'content-type': 'application/json', ...(bearer && { authorization: `Bearer ${bearer}` }) };
  const open: RawClient['open'] = (method, path, headers) =>
    session.request({ ...common, ...headers, ':method': method, ':path': path }).on('error', () => {});
  return {
    url: server.origin,
    ca,
    open,
    send(method, path, body, headers) {
      const text = typeof body === 'object' ? JSON.stringify(body) : body;
      const stream = open(method, path, { ...(text && { 'content-length': Buffer.byteLength(text) }), ...headers });
      if (stream.writable) stream.end(text);
      return answerOf(stream);
    },
  };
}

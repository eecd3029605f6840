// Plain HTTP to the server that a kubeconfig names.
import http from 'node:http';
import https from 'node:https';
import { readKubeconfig } from '../support/kubeconfig.ts';
import { valueAt } from './json.ts';
import type { Step } from './step.ts';

type Request = Pick<Step, 'method' | 'path' | 'headers' | 'body'>;

export interface Response {
  status: number;
  contentType?: string;
  warnings?: string[];
  body: unknown;
}

export interface Stream extends Response {
  /** The events received so far. */
  body: unknown[];
  ended: boolean;
  close(): void;
}

export interface Client {
  send(request: Request): Promise<Response>;
  watch(request: Request): Promise<Stream>;
  close(): void;
}

const TIMEOUT_MS = 20_000;

/** The message of a Status; empty for any other body. */
export function statusMessage(body: unknown): string {
  const message = valueAt(body, 'message');
  return typeof message === 'string' ? message : '';
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function head(response: http.IncomingMessage): Omit<Response, 'body'> {
  const warnings = response.headersDistinct.warning;
  return { status: response.statusCode ?? 0, contentType: response.headers['content-type'], warnings };
}

async function readWhole(response: http.IncomingMessage): Promise<Response> {
  let text = '';
  for await (const chunk of response) text += chunk;
  return { ...head(response), body: parse(text) };
}

function readEvents(response: http.IncomingMessage): Stream {
  const stream: Stream = { ...head(response), body: [], ended: false, close: () => response.destroy() };
  let pending = '';
  response.on('data', (chunk: string) => {
    const lines = (pending + chunk).split('\n');
    pending = lines.pop() ?? '';
    stream.body.push(...lines.filter(Boolean).map(parse));
  });
  // A broken stream also closes, and shows as missing events.
  response
    .on('error', () => {})
    .on('close', () => {
      stream.ended = true;
    });
  return stream;
}

export function connect(kubeconfig: string): Client {
  const { server, tls, token } = readKubeconfig(kubeconfig);
  const transport = server.startsWith('https:') ? https : http;
  const agent = new transport.Agent({ ...tls, keepAlive: true, maxSockets: 64 });

  const start = ({ method = 'GET', path = '/', headers, body }: Request): Promise<http.IncomingMessage> =>
    new Promise((resolve, reject) => {
      const payload = typeof body === 'string' ? body : JSON.stringify(body);
      const request = transport.request(
        server.replace(/\/$/, '') + path,
        {
          method,
          agent,
          timeout: TIMEOUT_MS,
          headers: {
            'User-Agent': 'parity',
            Accept: 'application/json',
            ...(token && { Authorization: `Bearer ${token}` }),
            ...(payload !== undefined && {
              'Content-Type': 'application/json',
              'Content-Length': Buffer.byteLength(payload),
            }),
            ...headers,
          },
        },
        (response) => resolve(response.setEncoding('utf8')),
      );
      request
        .on('timeout', () => request.destroy(new Error('the server did not answer')))
        .on('error', reject)
        .end(payload);
    });

  return {
    send: (request) => start(request).then(readWhole),
    watch: (request) => start(request).then(readEvents),
    close: () => agent.destroy(),
  };
}

// Outgoing HTTP/1.1 requests: to webhooks, extension servers and container engines.
import {
  type Agent,
  request as plainRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from 'node:http';
import { request as secureRequest } from 'node:https';
import type { Readable } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import type { KeyPair } from './certificates.ts';

export interface TlsSettings {
  /** PEM. Any certificate in it is a trust anchor, a leaf too. By default, the public authorities. */
  readonly ca?: string;
  /** The name that the server's certificate must carry, where that is not the URL's host. */
  readonly serverName?: string;
  readonly clientCertificate?: KeyPair;
  readonly insecure?: boolean;
}

export interface RequestOptions extends TlsSettings {
  readonly url: string | URL;
  readonly method?: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string | Uint8Array;
  /** Dial this unix socket or named pipe instead of the URL's host. */
  readonly socketPath?: string;
  /** Wall-clock milliseconds for the whole request, the answer's body included. */
  readonly timeout?: number;
  /** The most bytes of body that `request` accepts. */
  readonly limit?: number;
  readonly signal?: AbortSignal;
  readonly agent?: Agent;
}

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';
}

const DEFAULT_TIMEOUT = 30_000;
const DEFAULT_LIMIT = 64 * 1024 * 1024;

export function tlsOptionsOf({ ca, serverName, clientCertificate, insecure }: TlsSettings): ConnectionOptions {
  return {
    ca,
    ...(serverName && { servername: serverName }),
    cert: clientCertificate?.cert,
    key: clientCertificate?.key,
    rejectUnauthorized: !insecure,
    allowPartialTrustChain: true,
  };
}

/** Resolves with the whole answer, whatever its status. Redirects are not followed. */
export async function request(options: RequestOptions): Promise<Answer> {
  const response = await openRequest({ ...options, timeout: options.timeout ?? DEFAULT_TIMEOUT });
  const body = await readAll(response, options.limit ?? DEFAULT_LIMIT);
  return { status: response.statusCode ?? 0, headers: response.headers, body };
}

/** Resolves once the headers have come, for answers that stream. It has no timeout unless given one. */
export function openRequest(options: RequestOptions): Promise<IncomingMessage> {
  const { method, headers, body, socketPath, timeout, signal, agent } = options;
  return new Promise((resolve, reject) => {
    const url = new URL(options.url);
    const common = { method, headers, socketPath, signal, agent };
    const outgoing =
      url.protocol === 'https:'
        ? secureRequest(url, { ...common, ...tlsOptionsOf(options) })
        : plainRequest(url, common);
    let response: IncomingMessage | undefined;
    if (timeout !== undefined) {
      const expire = (): unknown => (response ?? outgoing).destroy(new TimeoutError(`no answer within ${timeout} ms`));
      const timer = setTimeout(expire, timeout);
      outgoing.on('close', () => clearTimeout(timer));
    }
    outgoing.on('response', (incoming) => resolve((response = incoming)));
    outgoing.on('error', reject);
    outgoing.on('close', () => response ?? reject(new Error('the connection closed without an answer')));
    outgoing.end(body);
  });
}

export async function readAll(stream: Readable, limit = Number.POSITIVE_INFINITY): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) throw new Error(`the answer is larger than ${limit} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

// A minimal Kubernetes client: JSON over HTTP/2 and TLS, loopback only.
import { once } from 'node:events';
import { type ClientHttp2Session, connect, type IncomingHttpStatusHeader } from 'node:http2';
import { isIPv4 } from 'node:net';
import type { Readable } from 'node:stream';
import { readKubeconfig, type Target } from '../support/kubeconfig.ts';

export function loopbackTarget(kubeconfig: string): Target {
  const { server, tls, token } = readKubeconfig(kubeconfig);
  const url = new URL(server);
  let { servername } = tls;
  if (url.hostname === 'localhost') {
    // No name is resolved, so no resolver can send the load elsewhere.
    url.hostname = '127.0.0.1';
    servername ??= 'localhost';
  }
  const loopback = url.hostname === '[::1]' || (isIPv4(url.hostname) && url.hostname.startsWith('127.'));
  if (url.protocol !== 'https:' || !loopback) throw new Error(`refusing ${server}: not https on loopback`);
  if (!token && !tls.cert) throw new Error('the kubeconfig has neither a token nor a client certificate');
  return { server: url.origin, tls: { ...tls, servername }, token };
}

export class ApiError extends Error {
  readonly status: number;

  constructor(request: string, status: number, body: string) {
    super(`${request}: ${status} ${body.slice(0, 400)}`);
    this.status = status;
  }
}

/** One connection, with client-go's flow-control windows. */
export class Client {
  readonly target: Target;
  readonly #session: ClientHttp2Session;

  constructor(target: Target) {
    this.target = target;
    this.#session = connect(target.server, {
      ...target.tls,
      maxSessionMemory: 1024,
      settings: { initialWindowSize: 4 << 20 },
    });
    this.#session.once('connect', () => this.#session.setLocalWindowSize(1 << 30));
    this.#session.on('error', () => {}); // Every open stream reports it too.
  }

  async #open(method: string, path: string, body?: object, type = 'application/json'): Promise<Readable> {
    const stream = this.#session.request({
      ':method': method,
      ':path': path,
      accept: 'application/json',
      'user-agent': 'loadgen',
      ...(body && { 'content-type': type }),
      ...(this.target.token && { authorization: `Bearer ${this.target.token}` }),
    });
    if (body) stream.end(JSON.stringify(body));
    const [{ ':status': status = 0 }] = (await once(stream, 'response')) as [IncomingHttpStatusHeader];
    if (status >= 300) throw new ApiError(`${method} ${path}`, status, String(await readAll(stream)));
    return stream;
  }

  async bytes(path: string): Promise<Buffer> {
    return readAll(await this.#open('GET', path));
  }

  /** Reads an answer to its end, and keeps none of it. */
  async drain(path: string): Promise<void> {
    await once((await this.#open('GET', path)).resume(), 'end');
  }

  async json<T>(method: string, path: string, body?: object, type?: string): Promise<T> {
    return JSON.parse(String(await readAll(await this.#open(method, path, body, type)))) as T;
  }

  /**
   * Opens a watch. `done` resolves once `onLine` returns true, and rejects if it throws.
   * Like an informer, it resumes from `since()` when the server ends the stream.
   * `path` has a query string, and `since` gives the last resourceVersion seen.
   */
  async watch(path: string, since: () => string, onLine: (line: Buffer) => boolean): Promise<{ done: Promise<void> }> {
    const open = (): Promise<Readable> => this.#open('GET', `${path}&resourceVersion=${since()}`);
    let stream = await open();
    const done = (async () => {
      while (!(await readLines(stream, onLine))) stream = await open();
    })();
    done.catch(() => {}); // The caller awaits it later.
    return { done };
  }
}

async function readAll(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await once(
    stream.on('data', (chunk: Buffer) => chunks.push(chunk)),
    'end',
  );
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}

/** Tells whether `onLine` asked to stop. */
async function readLines(stream: Readable, onLine: (line: Buffer) => boolean): Promise<boolean> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    rest = rest.length ? Buffer.concat([rest, chunk]) : chunk;
    for (let end: number; (end = rest.indexOf(10)) >= 0; rest = rest.subarray(end + 1)) {
      if (onLine(rest.subarray(0, end))) return true;
    }
  }
  return false;
}

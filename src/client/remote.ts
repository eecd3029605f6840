// The way to an API server over the network.
import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Failure, messageOf, UsageError } from '../kube/errors.ts';
import { equal } from '../kube/json.ts';
import type { ResourceCall, Watch, WatchEvent, WatchListener } from '../kube/request.ts';
import { seconds } from '../kube/time.ts';
import { Channel, type Message, type Reply } from '../transport/channel.ts';
import { readAll } from '../transport/request.ts';
import type { Connection } from './connection.ts';
import type { Credentials } from './credentials.ts';
import type { RemoteSettings } from './remote-settings.ts';
import { errorOfAnswer, errorOfStatus, requestOf, withTypedItems } from './wire.ts';

/** As in client-go. */
const MAX_RETRIES = 10;
const LOST_CONNECTION = ['ECONNRESET', 'EPIPE', 'ERR_HTTP2_STREAM_CANCEL', 'ERR_HTTP2_STREAM_ERROR'];

export class RemoteConnection implements Connection {
  readonly #settings: RemoteSettings;
  readonly #channel: Channel;
  readonly #closing = new AbortController();

  constructor(settings: RemoteSettings) {
    this.#settings = settings;
    this.#channel = new Channel(settings);
    setMaxListeners(0, this.#closing.signal);
  }

  async call(call: ResourceCall): Promise<unknown> {
    const answer = await this.#json(requestOf(call));
    return call.verb === 'list' ? withTypedItems(answer) : answer;
  }

  read(path: string): Promise<unknown> {
    return this.#json({ method: 'GET', path, headers: {} });
  }

  /** Like `read`, with any method. */
  send(method: string, path: string, body?: object): Promise<unknown> {
    return this.#json({
      method,
      path,
      headers: { 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
  }

  /** The bytes at a path that is not a resource. */
  download(path: string): Promise<Readable> {
    return this.#open({ method: 'GET', path, headers: { accept: '*/*' } });
  }

  async watch(call: ResourceCall, listener: WatchListener<unknown>): Promise<Watch> {
    const body = await this.#open(requestOf(call));
    let stopped = false;
    const isWanted = (): boolean => !stopped && !this.#closing.signal.aborted;
    const deliver = async (): Promise<void> => {
      for await (const lines of linesOf(body)) {
        for (const line of lines) {
          const event = JSON.parse(line) as WatchEvent<unknown> | { type: 'ERROR'; object: Failure };
          if (event.type === 'ERROR') throw errorOfStatus(event.object);
          if (isWanted()) listener.event(event);
        }
      }
    };
    const end = (error?: Error): void => {
      if (isWanted()) listener.end(error);
    };
    deliver().then(() => end(), end);
    return {
      stop() {
        stopped = true;
        body.destroy();
      },
    };
  }

  close(): void {
    this.#closing.abort();
    this.#channel.close();
  }

  async #json(request: Message): Promise<unknown> {
    return JSON.parse((await readAll(await this.#open(request))).toString());
  }

  /** The body of a successful answer. Tries again when the server asks for it, and when that can do no harm. */
  async #open(request: Message): Promise<Readable> {
    const { credentials: cache, server } = this.#settings;
    const { signal } = this.#closing;
    let renewed = false;
    for (let retries = 0; ; retries++) {
      const credentials = await cache.current();
      let reply: Reply;
      try {
        reply = await this.#send(request, credentials);
      } catch (cause) {
        if (signal.aborted || retries === MAX_RETRIES || !isSafeToRepeat(request, cause)) {
          throw new UsageError(`cannot reach ${server.origin}: ${messageOf(cause)}`, { cause });
        }
        await sleep(100 * retries, undefined, { signal });
        continue;
      }
      const { status, headers, body } = reply;
      if (status < 300) return body;

      const refusal = errorOfAnswer(status, (await readAll(body)).toString());
      if (status === 401 && !renewed) {
        renewed = true;
        cache.discard(credentials);
        if (!isSameIdentity(credentials, await cache.current())) continue;
      }
      const wait = status === 429 || status >= 500 ? Number(headers['retry-after']) : Number.NaN;
      if (!(wait >= 0) || retries >= MAX_RETRIES) throw refusal;
      await sleep(seconds(wait), undefined, { signal });
    }
  }

  #send(request: Message, { authorization, clientCertificate }: Credentials): Promise<Reply> {
    const { server, headers: common } = this.#settings;
    const headers = {
      accept: 'application/json',
      ...common,
      ...request.headers,
      ...(authorization && { authorization }),
    };
    const path = server.pathname.replace(/\/$/, '') + request.path;
    return this.#channel.send({ ...request, path, headers }, clientCertificate);
  }
}

function isSameIdentity(a: Credentials, b: Credentials): boolean {
  return a.authorization === b.authorization && equal(a.clientCertificate, b.clientCertificate);
}

/** A read can always be repeated; a write only if the server says that it never began it. */
function isSafeToRepeat({ method }: Message, error: unknown): boolean {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return message.includes('NGHTTP2_REFUSED_STREAM') || (method === 'GET' && LOST_CONNECTION.includes(code));
}

/** The complete lines that each chunk brings. */
async function* linesOf(body: Readable): AsyncIterable<string[]> {
  let partial = '';
  for await (const chunk of body.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    yield lines.filter((line) => line.trim() !== '');
  }
}

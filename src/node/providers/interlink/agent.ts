// Connections that are made apart from their requests, so that a failure tells whether anything was sent.
import { once } from 'node:events';
import { Agent } from 'node:http';
import { connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../../kube/errors.ts';
import { dial } from '../../../transport/dial.ts';
import { ignoreError } from '../../../transport/exchange.ts';
import { proxyFromEnvironment } from '../../../transport/proxy.ts';
import type { RequestOptions, TlsSettings } from '../../../transport/request.ts';

/** No byte of the request has left. */
export class NotSent extends Error {}

export interface Peer {
  readonly url: URL;
  readonly socketPath?: string;
  readonly signal: AbortSignal;
  tls(): Promise<TlsSettings>;
}

export class PeerAgent extends Agent {
  readonly #peer: Peer;

  constructor(peer: Peer, keepAlive = false) {
    super({ keepAlive });
    this.#peer = peer;
  }

  /** The request itself is always plain HTTP, since TLS belongs to the connection. */
  to({ host, pathname, search }: URL): Pick<RequestOptions, 'url' | 'agent'> {
    return { url: `http://${host}${pathname}${search}`, agent: this };
  }

  override createConnection(_: unknown, done?: (error: Error | null, socket: Duplex) => void): undefined {
    this.#connect().then(
      (socket) => done?.(null, socket),
      (error: unknown) => done?.(new NotSent(messageOf(error), { cause: error }), undefined as never),
    );
  }

  async #connect(): Promise<Socket> {
    const { url, socketPath, signal } = this.#peer;
    if (socketPath !== undefined) {
      const socket = connect(socketPath).on('error', ignoreError);
      await once(socket, 'connect');
      return socket;
    }
    const proxy = proxyFromEnvironment(url, process.env);
    const tls = url.protocol === 'https:' ? await this.#peer.tls() : {};
    return dial({ server: url, proxy: proxy ? new URL(proxy) : undefined, ...tls }, ['http/1.1'], signal);
  }
}

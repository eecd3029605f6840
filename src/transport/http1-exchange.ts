import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { type BodyReceiver, Exchange, ignoreError, type Origin } from './exchange.ts';

export class Http1Exchange extends Exchange {
  readonly body: IncomingMessage;
  readonly #response: ServerResponse;

  constructor(request: IncomingMessage, response: ServerResponse, origin: Origin) {
    const { method = 'GET', url = '/', headers, rawHeaders } = request;
    super({ method, url, headers, rawHeaders }, origin);
    this.body = request;
    this.#response = response.on('error', ignoreError);
  }

  get authority(): string {
    return this.headers.host ?? '';
  }

  get closed(): boolean {
    return this.#response.writableEnded || this.#response.req.socket.destroyed;
  }

  get isBehind(): boolean {
    return this.#response.writableNeedDrain;
  }

  destroy(): void {
    this.#response.destroy();
  }

  protected receive({ take, end, abandon }: BodyReceiver): void {
    const { body } = this;
    // An empty body ends without anyone reading it.
    if (body.readableEnded) return end();
    if (body.destroyed) return abandon();
    body.on('data', take).on('end', end);
    body.on('close', () => body.readableEnded || abandon());
  }

  protected sendHead(status: number, headers: OutgoingHttpHeaders, length?: number): void {
    if (length === undefined) this.#response.writeHead(status, headers).flushHeaders();
    else this.#response.writeHead(status, { ...headers, 'content-length': length });
  }

  protected send(chunk: string | Uint8Array): boolean {
    return this.#response.write(chunk);
  }

  protected finish(body: string | Buffer): void {
    this.#response.end(body);
  }

  protected whenSent(callback: () => void): void {
    const wake = (): void => {
      this.#response.off('drain', wake).off('close', wake);
      callback();
    };
    this.#response.on('drain', wake).on('close', wake);
  }

  protected whenClosed(callback: () => void): void {
    this.#response.on('close', callback);
  }
}

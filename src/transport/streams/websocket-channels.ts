// Numbered channels on one WebSocket: each message starts with its channel's number.
import type { WebSocket } from 'ws';
import { Channel } from './channel.ts';

/** Version 5 closes one channel with this byte followed by the channel's number. */
const CLOSE_SIGNAL = 255;
const DIGIT_ZERO = 0x30;
/** kubectl takes any other closing code for a failure. */
const NORMAL_CLOSURE = 1000;

export class WebSocketChannels {
  readonly #webSocket: WebSocket;
  readonly #base64: boolean;
  readonly #channels = new Map<number, Channel>();
  readonly #ended = new AbortController();
  #readersBehind = 0;

  constructor(webSocket: WebSocket, protocol: string) {
    this.#webSocket = webSocket;
    this.#base64 = protocol.includes('base64');
    webSocket.on('message', (message: Buffer) => this.#receive(message));
    webSocket.on('close', () => {
      for (const channel of this.#channels.values()) channel.abandon();
      this.#ended.abort();
    });
  }

  /** Aborts when the connection has ended. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** What arrives for a channel that was never opened is dropped. */
  open(id: number): Channel {
    const channel = new Channel({ send: (bytes, done) => this.send(id, bytes, done) });
    this.#channels.set(id, channel);
    return channel;
  }

  send(id: number, bytes: Buffer, done?: () => void): void {
    const message = this.#base64
      ? String.fromCharCode(DIGIT_ZERO + id) + bytes.toString('base64')
      : Buffer.concat([Buffer.of(id), bytes]);
    this.#webSocket.send(message, () => done && setImmediate(done));
  }

  close(): void {
    for (const channel of this.#channels.values()) channel.destroy();
    this.#webSocket.close(NORMAL_CLOSURE);
  }

  #receive(message: Buffer): void {
    const [first = -1, second = -1] = message;
    if (first === CLOSE_SIGNAL) return this.#channels.get(second)?.deliverEnd();
    const behind = this.#base64
      ? this.#channels.get(first - DIGIT_ZERO)?.deliver(Buffer.from(message.toString('latin1', 1), 'base64'))
      : this.#channels.get(first)?.deliver(message.subarray(1));
    if (behind === undefined) return;
    if (this.#readersBehind++ === 0) this.#webSocket.pause();
    void behind.then(() => --this.#readersBehind === 0 && this.#webSocket.resume());
  }
}

/** The whole WebSocket as one byte stream. */
export function byteStreamOf(webSocket: WebSocket, { base64 = false } = {}): Channel {
  const close = (): void => {
    webSocket.resume();
    webSocket.close(NORMAL_CLOSURE);
  };
  const stream = new Channel({
    send: (bytes, done) => webSocket.send(base64 ? bytes.toString('base64') : bytes, done),
    finish: close,
    release: close,
  });
  webSocket.on('message', (message: Buffer) => {
    const behind = stream.deliver(message);
    if (behind === undefined) return;
    webSocket.pause();
    void behind.then(() => webSocket.resume());
  });
  webSocket.on('close', () => stream.abandon());
  return stream;
}

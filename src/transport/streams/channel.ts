import { Duplex, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { ignoreError } from '../exchange.ts';

type Done = (error?: Error | null) => void;

/** How a channel reaches the connection that it shares with others. */
export interface Carrier {
  send(bytes: Buffer, done: Done): void;
  /** Nothing more will be sent. */
  finish?(): void;
  /** The channel is gone. `cleanly` if both sides had said all that they had to say. */
  release?(cleanly: boolean): void;
}

/** Larger writes are cut up, since they must fit a frame and must not hold up the other channels. */
const MAX_PIECE_BYTES = 32 * 1024;
const BUFFER_BYTES = 64 * 1024;

/**
 * One of several byte streams on a connection. Kubernetes' peers keep no flow-control windows, so the only way to
 * slow one down is to stop reading the whole connection until `deliver` has resolved.
 */
export class Channel extends Duplex {
  readonly #carrier: Carrier;
  #peerEnded = false;
  #behind: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  constructor(carrier: Carrier) {
    super({ highWaterMark: BUFFER_BYTES });
    this.#carrier = carrier;
    this.on('error', ignoreError);
  }

  /** Takes bytes from the peer. A promise means that the reader is behind. */
  deliver(bytes: Buffer): Promise<void> | undefined {
    if (this.#peerEnded || this.destroyed || bytes.length === 0 || this.push(bytes)) return undefined;
    return (this.#behind ??= new Promise((resolve) => (this.#wake = resolve)));
  }

  /** The peer will send no more. What it has sent can still be read. */
  deliverEnd(): void {
    if (!this.#peerEnded) this.push(null);
    this.#peerEnded = true;
    this.#wake?.();
  }

  /** The peer will neither send nor read any more. */
  abandon(): void {
    this.deliverEnd();
    this.read(0);
    if (this.readableEnded) this.destroy();
    else this.once('end', () => this.destroy());
  }

  override _read(): void {
    this.#behind = undefined;
    this.#wake?.();
  }

  override _write(bytes: Buffer, encoding: BufferEncoding, done: Done): void {
    const rest = bytes.subarray(MAX_PIECE_BYTES);
    this.#carrier.send(bytes.subarray(0, MAX_PIECE_BYTES), (error) =>
      error || rest.length === 0 ? done(error) : this._write(rest, encoding, done),
    );
  }

  override _final(done: Done): void {
    this.#carrier.finish?.();
    done();
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#wake?.();
    this.#carrier.release?.(this.#peerEnded && this.writableFinished);
    done(error);
  }
}

/** Resolves once all that was written has been sent, or never will be. */
export function flush(stream: Writable): Promise<void> {
  return finished(stream.end(), { readable: false }).catch(ignoreError);
}

/** Copies both ways, passing on a half-close. Resolves when `remote` has said all, or either side has gone. */
export async function splice(local: Duplex, remote: Duplex): Promise<void> {
  local.pipe(remote).pipe(local);
  local.once('close', () => remote.destroy());
  try {
    await finished(remote, { writable: false });
    await flush(local);
  } catch (error) {
    if (!local.destroyed) throw error;
  } finally {
    remote.destroy();
  }
}

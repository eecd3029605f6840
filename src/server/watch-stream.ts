import { expired, internalError, messageOf, StatusError } from '../kube/errors.ts';
import type { WatchEvent, WatchListener } from '../kube/request.ts';
import { minutes, seconds } from '../kube/time.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Watcher } from '../registry/read/watch.ts';
import type { Codecs } from './codecs.ts';
import type { Flushes } from './flushes.ts';
import { MEDIA_TYPES } from './negotiation.ts';
import type { ServerRequest } from './request.ts';
import { headersFor } from './respond.ts';

type Outgoing = WatchEvent<KubeObject> | { readonly type: 'ERROR'; readonly object: object };

/** How many events a client may be behind, beyond the state that it began with. They are references, not copies. */
const MAX_LAG = 30_000;
const BATCH_BYTES = 256 * 1024;
const BOOKMARK_PERIOD = minutes(1);
/** The real server sends a last bookmark this long before a watch times out. */
const LAST_BOOKMARK_LEAD = seconds(2);
const LONGEST_TIMEOUT = 2 ** 31 - 1;

const opening = (type: string): Buffer => Buffer.from(`{"type":"${type}","object":`);
const OPENINGS = {
  ADDED: opening('ADDED'),
  MODIFIED: opening('MODIFIED'),
  DELETED: opening('DELETED'),
  BOOKMARK: opening('BOOKMARK'),
  ERROR: opening('ERROR'),
} as const;
const CLOSING = Buffer.from('}\n');

/** Writes a watch's events to a client in batches, as fast as it reads. One that falls too far behind gets a 410. */
export class WatchStream implements WatchListener<KubeObject> {
  readonly #request: ServerRequest;
  readonly #codecs: Codecs;
  readonly #flushes: Flushes;
  readonly #encoding: 'json' | 'protobuf';
  readonly #show: (event: WatchEvent<KubeObject>) => object;
  #queue: Outgoing[] = [];
  #limit = Number.POSITIVE_INFINITY;
  #watcher: Watcher | undefined;
  #writing = false;
  #ending = false;

  constructor(
    request: ServerRequest,
    codecs: Codecs,
    flushes: Flushes,
    encoding: 'json' | 'protobuf',
    show: (event: WatchEvent<KubeObject>) => object,
  ) {
    this.#request = request;
    this.#codecs = codecs;
    this.#flushes = flushes;
    this.#encoding = encoding;
    this.#show = show;
  }

  /** Starts the answer, once the watch has been accepted. */
  open(watcher: Watcher, timeoutSeconds: number | undefined): void {
    const { exchange, warnings } = this.#request;
    const contentType = this.#encoding === 'json' ? MEDIA_TYPES.json : `${MEDIA_TYPES.protobuf};stream=watch`;
    exchange.start(200, headersFor(contentType, warnings));
    this.#watcher = watcher;
    this.#limit = this.#queue.length + MAX_LAG;

    const timers = [setInterval(() => watcher.bookmark(), BOOKMARK_PERIOD)];
    const timeout = Math.min(seconds(timeoutSeconds ?? 0), LONGEST_TIMEOUT);
    if (timeout > LAST_BOOKMARK_LEAD) timers.push(setTimeout(() => watcher.bookmark(), timeout - LAST_BOOKMARK_LEAD));
    if (timeout > 0) timers.push(setTimeout(() => watcher.end(), timeout));
    exchange.onClose(() => {
      watcher.stop();
      for (const timer of timers) clearTimeout(timer);
    });
    void this.#write();
  }

  event(event: WatchEvent<KubeObject>): void {
    if (this.#queue.push(event) <= this.#limit) return void this.#write();
    const from = this.#queue[0] as WatchEvent<KubeObject>;
    this.#queue = [];
    this.#watcher?.end(
      expired(
        `too old resource version: ${from.object.metadata.resourceVersion} (${event.object.metadata.resourceVersion})`,
      ),
    );
  }

  end(error?: Error): void {
    this.#ending = true;
    if (error) {
      const { status } = error instanceof StatusError ? error : internalError(messageOf(error));
      this.#queue.push({ type: 'ERROR', object: status });
    }
    void this.#write();
  }

  async #write(): Promise<void> {
    if (this.#writing || this.#watcher === undefined) return;
    const { exchange } = this.#request;
    this.#writing = true;
    try {
      do {
        await this.#flushes.next();
        if (this.#queue.length > 0 && !exchange.write(this.#nextBatch())) await exchange.drained();
      } while (this.#queue.length > 0 && !exchange.closed);
      if (this.#ending) exchange.end();
    } catch {
      // An event that cannot be shown must not be skipped, so the client has to start again.
      exchange.destroy();
    }
    this.#writing = false;
  }

  #nextBatch(): Buffer {
    const parts: Buffer[] = [];
    let taken = 0;
    for (let bytes = 0; bytes < BATCH_BYTES && taken < this.#queue.length; taken++) {
      const event = this.#queue[taken] as Outgoing;
      const encoded = this.#codecs.encode(event.type === 'ERROR' ? event.object : this.#show(event), this.#encoding);
      if (this.#encoding === 'json') parts.push(OPENINGS[event.type], encoded, CLOSING);
      else parts.push(this.#codecs.protobuf.encodeWatchEvent(event.type, encoded));
      bytes += encoded.length;
    }
    this.#queue = this.#queue.slice(taken);
    return this.#flushes.join(parts);
  }
}

// The watches of one stream. One whose client reads slowly drops back to the history, and never holds up a writer.
import type { Clock, Timer } from '../../clock/clock.ts';
import type { WatchAnswer, WatchCreate, WatchEventDraft, WatchRequest } from '../etcd-protocol/messages.ts';
import { holds, type KeyChange, type Keyspace, keyValueOf, type Span, spanOf } from './keyspace.ts';

/** Where a stream's answers go. */
export interface Outlet<T> {
  /** False asks the sender to await `drained`. */
  send(answer: T): boolean;
  drained(): Promise<void>;
}

/** One call of a method that takes and gives many messages. */
export interface Conversation<Request> {
  receive(request: Request): void;
  /** Whether answers go on after the client's last request. */
  readonly outlivesInput?: boolean;
  close?(): void;
}

interface Watch {
  readonly id: bigint;
  readonly span: Span;
  readonly request: WatchCreate;
  /** The first revision that it has yet to be shown. Kept up to date only while it is behind. */
  next: number;
  behind: boolean;
}

const NO_WATCH = -1n;
const REPLAY_BATCH = 1000;
const PROGRESS_INTERVAL = 10 * 60_000;

export class WatchStream<V> implements Conversation<WatchRequest> {
  readonly outlivesInput = true;
  readonly #keyspace: Keyspace<V>;
  readonly #outlet: Outlet<WatchAnswer>;
  readonly #clock: Clock;
  readonly #watches = new Map<bigint, Watch>();
  readonly #unsubscribe: () => void;
  #nextId = 0n;
  #owesProgress = false;
  #progressTimer: Timer | undefined;

  constructor(keyspace: Keyspace<V>, outlet: Outlet<WatchAnswer>, clock: Clock) {
    this.#keyspace = keyspace;
    this.#outlet = outlet;
    this.#clock = clock;
    this.#unsubscribe = keyspace.store.subscribe((changes, collections) =>
      this.#announce(changes.map((change, index) => keyspace.changeOf(collections[index]?.name ?? '', change))),
    );
  }

  receive({ createRequest, cancelRequest, progressRequest }: WatchRequest): void {
    if (createRequest) this.#create(createRequest);
    else if (cancelRequest && this.#watches.delete(cancelRequest.watchId)) {
      this.#outlet.send({ watchId: cancelRequest.watchId, canceled: true });
    }
    this.#owesProgress ||= progressRequest !== undefined;
    this.#reportProgress();
  }

  close(): void {
    this.#unsubscribe();
    this.#progressTimer?.cancel();
    this.#watches.clear();
  }

  #create(request: WatchCreate): void {
    const span = spanOf({ key: request.key || '\0', rangeEnd: request.rangeEnd });
    const refuse = (cancelReason: string): void =>
      void this.#outlet.send({ watchId: NO_WATCH, created: true, canceled: true, cancelReason });
    if (span.start >= span.end) return refuse('mvcc: watcher range is empty');
    if (request.watchId !== 0n && this.#watches.has(request.watchId)) {
      return refuse('mvcc: duplicate watch ID provided on the WatchStream');
    }
    while (this.#watches.has(this.#nextId)) this.#nextId++;
    const id = request.watchId || this.#nextId++;
    const { revision } = this.#keyspace.store;
    const watch = { id, span, request, next: request.startRevision || revision + 1, behind: false };
    this.#watches.set(id, watch);
    this.#outlet.send({ watchId: id, created: true });
    if (request.progressNotify) this.#progressTimer ??= this.#clock.after(PROGRESS_INTERVAL, this.#notifyProgress);
    if (watch.next <= revision) void this.#catchUp(watch);
  }

  #announce(changes: readonly KeyChange[]): void {
    const { revision } = this.#keyspace.store;
    for (const watch of this.#watches.values()) {
      if (watch.behind || revision < watch.next || this.#show(watch, changes)) continue;
      watch.next = revision + 1;
      void this.#catchUp(watch);
    }
  }

  async #catchUp(watch: Watch): Promise<void> {
    const keyspace = this.#keyspace;
    watch.behind = true;
    do {
      await this.#outlet.drained();
      if (this.#watches.get(watch.id) !== watch) break;
      const compactRevision = keyspace.oldestWatchable(watch.span);
      if (watch.next < compactRevision && compactRevision > 0) {
        this.#watches.delete(watch.id);
        this.#outlet.send({ header: { revision: 0 }, watchId: watch.id, canceled: true, compactRevision });
        break;
      }
      const { changes, through } = keyspace.changesFrom(watch.span, watch.next, REPLAY_BATCH);
      this.#show(watch, changes);
      watch.next = through + 1;
    } while (watch.next <= keyspace.store.revision);
    watch.behind = false;
    this.#reportProgress();
  }

  /** Whether there is room for more. */
  #show({ id, span, request: { filters, prevKv } }: Watch, changes: readonly KeyChange[]): boolean {
    const events = changes
      .filter(({ key, row }) => holds(span, key) && !filters.includes(row ? 'NOPUT' : 'NODELETE'))
      .map((change): WatchEventDraft => {
        const { revision, key, row } = change;
        const previous = prevKv ? this.#keyspace.rowBefore(change) : undefined;
        return {
          type: row ? 'PUT' : 'DELETE',
          kv: row ? keyValueOf(row) : { key, modRevision: revision },
          prevKv: previous && keyValueOf(previous),
        };
      });
    return events.length === 0 || this.#outlet.send({ watchId: id, events });
  }

  /** Progress promises that every watch has been shown all up to that revision, so it waits until that is so. */
  #reportProgress(): void {
    if (!this.#owesProgress || [...this.#watches.values()].some(({ behind }) => behind)) return;
    this.#owesProgress = false;
    if (this.#watches.size > 0) this.#outlet.send({ watchId: NO_WATCH });
  }

  readonly #notifyProgress = (): void => {
    for (const { id, request, behind } of this.#watches.values()) {
      if (request.progressNotify && !behind) this.#outlet.send({ watchId: id });
    }
    this.#progressTimer = this.#clock.after(PROGRESS_INTERVAL, this.#notifyProgress);
  };
}

// The back end of `--data-dir`: a write is made visible, and acknowledged, only after the log that holds it is synced.
import type { Clock } from '../../clock/clock.ts';
import { internalError, messageOf, serviceUnavailable } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import type { MemoryStore } from '../memory.ts';
import type { Codec, Collection, CommitListener, CommitResult, LocalStore, Write } from '../store.ts';
import { Journal, type JournalOptions } from './journal.ts';
import { encodeRecord } from './records.ts';
import type { Operation } from './segment.ts';

export interface LogOptions<V> extends JournalOptions<V> {
  readonly clock: Clock;
}

interface Queued {
  readonly operation: Operation;
  readonly values: readonly Uint8Array[];
  apply(): void;
  fail(error: unknown): void;
}

/** A key's last write, while that waits for the disk. */
interface PendingWrite {
  readonly revision: number;
  readonly deletes: boolean;
  readonly done: Promise<unknown>;
}

const idOf = ({ collection, key }: Write<unknown>): string => `${collection}\0${key}`;

export class LogStore<V> implements LocalStore<V> {
  readonly #journal: Journal<V>;
  readonly #state: MemoryStore<V>;
  readonly #codec: Codec<V>;
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #pending = new Map<string, PendingWrite>();
  #queue: Queued[] = [];
  #lastRevision: number;
  #flushing: Promise<void> | undefined;
  #failing = false;
  #closed: Promise<void> | undefined;

  private constructor(journal: Journal<V>, { codec, clock, logger }: LogOptions<V>) {
    this.#journal = journal;
    this.#state = journal.state;
    this.#codec = codec;
    this.#clock = clock;
    this.#logger = logger;
    this.#lastRevision = journal.state.revision;
  }

  static async open<V>(options: LogOptions<V>): Promise<LogStore<V>> {
    return new LogStore(await Journal.open(options), options);
  }

  get revision(): number {
    return this.#state.revision;
  }

  get notes(): ReadonlyMap<string, unknown> {
    return this.#state.notes;
  }

  collection(name: string): Collection<V> {
    return this.#state.collection(name);
  }

  collections(): Iterable<Collection<V>> {
    return this.#state.collections();
  }

  subscribe(listener: CommitListener<V>): () => void {
    return this.#state.subscribe(listener);
  }

  catchUp(): undefined {
    return undefined;
  }

  async commit(writes: readonly Write<V>[]): Promise<CommitResult<V>> {
    for (const write of writes) {
      if (write.expect === undefined) continue;
      const pending = this.#pending.get(idOf(write));
      if (pending && !(pending.deletes && write.expect === 0)) {
        // Whether this write is in conflict depends on whether that one reaches the disk.
        await pending.done.catch(() => {});
        return this.commit(writes);
      }
      if (!pending && write.expect !== (this.collection(write.collection).get(write.key)?.modRevision ?? 0)) {
        return { committed: false };
      }
    }
    const values = writes.flatMap(({ value }) => (value === undefined ? [] : [this.#codec.encode(value)]));
    const revision = ++this.#lastRevision;
    const heads = writes.map(({ collection, key, value }) => [collection, key, value !== undefined] as const);
    const done = this.#enqueue({ revision, writes: heads }, values, () => {
      for (const id of writes.map(idOf)) if (this.#pending.get(id)?.revision === revision) this.#pending.delete(id);
      return this.#state.apply(revision, writes);
    });
    if (!this.#closed) {
      for (const write of writes)
        this.#pending.set(idOf(write), { revision, deletes: write.value === undefined, done });
    }
    return { committed: true, revision, changes: await done };
  }

  note(name: string, value: unknown): Promise<void> {
    return this.#enqueue({ note: name, value }, [], () => this.#state.applyNote(name, value));
  }

  /** Finishes the writes that it has accepted. */
  close(): Promise<void> {
    return (this.#closed ??= Promise.resolve(this.#flushing).then(() => this.#journal.close()));
  }

  #enqueue<T>(operation: Operation, values: readonly Uint8Array[], apply: () => T): Promise<T> {
    if (this.#closed) return Promise.reject(serviceUnavailable('the cluster is stopping'));
    return new Promise((resolve, fail) => {
      this.#queue.push({ operation, values, apply: () => resolve(apply()), fail });
      this.#flushing ??= this.#clock.track(this.#flush());
    });
  }

  /** Group commit: whatever arrives during one sync shares the next. */
  async #flush(): Promise<void> {
    do {
      // The writers that the last batch has released get the chance to join this one.
      await new Promise(setImmediate);
      const batch = this.#queue;
      this.#queue = [];
      try {
        const operations = batch.map(({ operation }) => operation);
        await this.#journal.append(
          encodeRecord(
            operations,
            batch.flatMap(({ values }) => values),
          ),
        );
      } catch (error) {
        this.#failAll(batch, error);
        continue;
      }
      this.#failing = false;
      for (const each of batch) {
        try {
          each.apply();
        } catch (error) {
          each.fail(error);
        }
      }
    } while (this.#queue.length > 0);
    this.#flushing = undefined;
  }

  /** Those still in the queue fail too, since their preconditions and revisions counted on the batch. */
  #failAll(batch: readonly Queued[], cause: unknown): void {
    const message = `cannot write to the data directory: ${messageOf(cause)}`;
    if (!this.#failing) this.#logger.error(message);
    this.#failing = true;
    this.#pending.clear();
    this.#lastRevision = this.#state.revision;
    for (const each of [...batch, ...this.#queue.splice(0)]) each.fail(internalError(message));
  }
}

// One file of the log. A record holds all that was synced together, so only the last record can ever be torn.
import type { MemoryStore } from '../memory.ts';
import type { Codec } from '../store.ts';
import { type Disk, type DiskFile, writeWhole } from './disk.ts';
import { formatLine, RecordReader, type StoredRecord } from './records.ts';

/** The values of the writes that have one follow, in order, as the record's further parts. */
export type Operation =
  | {
      readonly revision: number;
      readonly writes: readonly (readonly [collection: string, key: string, put: boolean])[];
    }
  | { readonly note: string; readonly value: unknown };

/** How much of a file is sound, and how much follows that. */
export interface Extent {
  readonly sound: number;
  readonly torn: number;
}

export class Segment {
  size: number;
  readonly #file: DiskFile;
  /** Whether a failed write may have left something beyond `size`. */
  #ragged = false;

  private constructor(file: DiskFile, size: number) {
    this.#file = file;
    this.size = size;
  }

  static async create(disk: Disk, name: string): Promise<Segment> {
    const size = await writeWhole(disk, name, [formatLine('log')]);
    return new Segment(await disk.open(name, 'change'), size);
  }

  /** Drops a torn record, and syncs: a process that was killed may have left its last record in the page cache only. */
  static async resume(disk: Disk, name: string, { sound }: Extent): Promise<Segment> {
    const segment = new Segment(await disk.open(name, 'change'), sound);
    await segment.#trim().catch(async (error: unknown) => {
      await segment.close();
      throw error;
    });
    return segment;
  }

  /** Resolves once the record is durable. After a failure the file is as it was, or is made so before the next write. */
  async append(record: Buffer): Promise<void> {
    await this.mend();
    try {
      await this.#file.write(this.size, record);
      await this.#file.sync();
    } catch (error) {
      this.#ragged = true;
      await this.mend().catch(() => {});
      throw error;
    }
    this.size += record.length;
  }

  async mend(): Promise<void> {
    if (this.#ragged) await this.#trim();
  }

  async #trim(): Promise<void> {
    await this.#file.truncate(this.size);
    await this.#file.sync();
    this.#ragged = false;
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

/** Applies the records of log files to a store. */
export class Replay<V> {
  readonly #store: MemoryStore<V>;
  readonly #codec: Codec<V>;
  /** The last value created in each collection, for the next to share its parts with. */
  readonly #newest = new Map<string, V>();

  constructor(store: MemoryStore<V>, codec: Codec<V>) {
    this.#store = store;
    this.#codec = codec;
  }

  async file(disk: Disk, name: string, mayBeTorn: boolean): Promise<Extent> {
    const file = await disk.open(name, 'read');
    try {
      const reader = await RecordReader.start(file, disk.pathOf(name), 'log');
      await reader.interpret(async () => {
        for (let record; (record = await reader.next()); ) this.#apply(record, reader);
      });
      const torn = reader.size - reader.position;
      if (torn > 0 && !(mayBeTorn && (await reader.restIsTorn()))) throw reader.damage();
      return { sound: reader.position, torn };
    } finally {
      await file.close();
    }
  }

  #apply({ head, values }: StoredRecord, reader: RecordReader): void {
    const store = this.#store;
    let next = 0;
    for (const operation of head as readonly Operation[]) {
      if ('note' in operation) {
        store.applyNote(operation.note, operation.value);
        continue;
      }
      const { revision } = operation;
      if (revision !== store.revision + 1) throw reader.damage(`revision ${revision} follows ${store.revision}`);
      const writes = operation.writes.map(([collection, key, put]) => ({
        collection,
        key,
        value: put ? this.#decode(collection, key, values[next++] as Buffer) : undefined,
      }));
      store.apply(revision, writes);
    }
  }

  #decode(collection: string, key: string, bytes: Buffer): V {
    const previous = this.#store.collection(collection).get(key);
    const value = this.#codec.decode(bytes, previous?.value ?? this.#newest.get(collection));
    if (previous === undefined) this.#newest.set(collection, value);
    return value;
  }
}

// The files of a data directory. `checkpoint-N` holds the state from which `log-N` goes on; the first log needs none.
import { messageOf, UsageError } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { type MemoryOptions, MemoryStore } from '../memory.ts';
import { type Codec, imageOf, type StoreImage } from '../store.ts';
import { type Disk, DRAFT_SUFFIX, writeWhole } from './disk.ts';
import { encodeImage, readImage } from './image-file.ts';
import { type Extent, Replay, Segment } from './segment.ts';

export interface JournalOptions<V> extends Pick<MemoryOptions<V>, 'historyLimit'> {
  readonly disk: Disk;
  readonly codec: Codec<V>;
  readonly logger: Logger;
  /** The log grows to this size, or to that of the last checkpoint if that is larger, before the next checkpoint. */
  readonly logBytes?: number;
}

type FileKind = 'log' | 'checkpoint';

const DEFAULT_LOG_BYTES = 16 << 20;

const nameOf = (kind: FileKind, number: number): string => `${kind}-${String(number).padStart(8, '0')}`;

function numbersOf(kind: FileKind, names: readonly string[]): number[] {
  return names.flatMap((name) => new RegExp(`^${kind}-(\\d+)$`).exec(name)?.[1] ?? []).map(Number);
}

export class Journal<V> {
  /** What the files hold. Whoever appends a record then applies it here. */
  readonly state: MemoryStore<V>;
  readonly #options: JournalOptions<V>;
  readonly #closing = new AbortController();
  /** The number of the last log. It is not open while the attempt to create it has yet to succeed. */
  #number: number;
  #segment: Segment | undefined;
  #checkpointBytes = 0;
  #bytesSinceCheckpoint = 0;
  #checkpointing: Promise<void> | undefined;

  private constructor(options: JournalOptions<V>, image: StoreImage<V> | undefined, number: number) {
    this.#options = options;
    this.state = new MemoryStore(options.codec, { historyLimit: options.historyLimit, image });
    this.#number = number;
  }

  /** Changes no file until all of them have been read and found sound. */
  static async open<V>(options: JournalOptions<V>): Promise<Journal<V>> {
    const { disk, codec, logger } = options;
    const names = await disk.list();
    const checkpoints = numbersOf('checkpoint', names);
    const logs = numbersOf('log', names);
    const first = Math.max(1, ...checkpoints);
    const last = Math.max(first, ...logs);
    const isNew = checkpoints.length + logs.length === 0;
    const checkpoint =
      checkpoints.length > 0 ? await readImage(disk, nameOf('checkpoint', first), codec, 'checkpoint') : undefined;
    const journal = new Journal(options, checkpoint?.image, last);
    journal.#checkpointBytes = checkpoint?.bytes ?? 0;

    const replay = new Replay(journal.state, codec);
    let extent: Extent | undefined;
    for (let number = first; number <= last && !isNew; number++) {
      if (!logs.includes(number)) {
        const lost = checkpoint || number > 1 ? nameOf('log', number) : nameOf('checkpoint', Math.min(...logs));
        throw new UsageError(`${disk.pathOf(lost)} is missing`);
      }
      extent = await replay.file(disk, nameOf('log', number), number === last);
      journal.#bytesSinceCheckpoint += extent.sound;
    }

    const name = nameOf('log', last);
    await disk.sync();
    await journal.#removeBefore(first);
    journal.#segment = await (extent ? Segment.resume(disk, name, extent) : Segment.create(disk, name));
    if (extent?.torn) {
      logger.warn(`dropped a torn last record (${extent.torn} bytes) from ${disk.pathOf(name)}`);
    }
    return journal;
  }

  /** One at a time, each after the one before has been applied to `state`. */
  async append(record: Buffer): Promise<void> {
    const { logBytes = DEFAULT_LOG_BYTES, logger } = this.#options;
    if (this.#bytesSinceCheckpoint >= Math.max(logBytes, this.#checkpointBytes) && !this.#checkpointing) {
      await this.#startNextLog();
      this.#checkpointing = this.#checkpoint(imageOf(this.state))
        .catch((error: unknown) => {
          if (!this.#closing.signal.aborted) logger.error(`cannot write a checkpoint: ${messageOf(error)}`);
        })
        .finally(() => (this.#checkpointing = undefined));
    }
    await (await this.#openSegment()).append(record);
    this.#bytesSinceCheckpoint += record.length;
  }

  /** Puts an image in the place of all that the files hold, in one step. Only `close` may follow. */
  async replaceWith(image: StoreImage<V>): Promise<void> {
    await this.#checkpointing;
    await this.#startNextLog();
    await this.#checkpoint(image);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#checkpointing;
    await this.#segment?.close();
  }

  async #openSegment(): Promise<Segment> {
    return (this.#segment ??= await Segment.create(this.#options.disk, nameOf('log', this.#number)));
  }

  /** There is no way back, even after a failure: the new file may exist, and then the old one must never be torn. */
  async #startNextLog(): Promise<void> {
    const old = this.#segment;
    if (old) {
      await old.mend();
      this.#segment = undefined;
      this.#number++;
      await old.close();
    }
    await this.#openSegment();
    this.#bytesSinceCheckpoint = 0;
  }

  async #checkpoint(image: StoreImage<V>): Promise<void> {
    const { disk, codec } = this.#options;
    const number = this.#number;
    const pieces = encodeImage(image, codec, 'checkpoint');
    this.#checkpointBytes = await writeWhole(disk, nameOf('checkpoint', number), pieces, {
      signal: this.#closing.signal,
    });
    await this.#removeBefore(number);
  }

  async #removeBefore(number: number): Promise<void> {
    const { disk } = this.#options;
    for (const name of await disk.list()) {
      const [, found, suffix] = /^(?:log|checkpoint)-(\d+)(.*)$/.exec(name) ?? [];
      if (suffix === DRAFT_SUFFIX || (suffix === '' && Number(found) < number)) await disk.remove(name);
    }
  }
}

import {
  appendFileSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  truncateSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { decodeJournal, type Journal, type JournalEntry, journalHeader } from '../format/journal.ts';
import { naming } from '../format/malformed.ts';
import type { TracerConfig } from '../trace.ts';

/** Each entry reaches the operating system as it is written, so a kill loses none. */
export class JournalFile {
  readonly path: string;
  readonly #descriptor: number;

  /** Continues the journal that a killed recording has left, if there is one. */
  constructor(path: string, config: TracerConfig) {
    this.path = path;
    const header = journalHeader(config);
    const earlier = existsSync(path) ? this.#guarded(() => readFileSync(path)) : Buffer.alloc(0);
    if (earlier.length > 0 && earlier.toString('utf8', 0, Buffer.byteLength(header)) !== header) {
      throw new UsageError(
        `${path} is from an unfinished recording of other kinds; move it away, or choose another output`,
      );
    }
    this.#descriptor = this.#guarded(() => {
      mkdirSync(dirname(path), { recursive: true });
      if (earlier.length > 0) truncateSync(path, earlier.lastIndexOf('\n') + 1);
      return openSync(path, 'a', 0o600);
    });
    if (earlier.length === 0) this.#guarded(() => appendFileSync(this.#descriptor, header));
  }

  append(entry: JournalEntry): void {
    this.#guarded(() => appendFileSync(this.#descriptor, `${JSON.stringify(entry)}\n`));
  }

  read(): Journal {
    return naming(this.path, () => decodeJournal(this.#guarded(() => readFileSync(this.path))));
  }

  sync(): void {
    this.#guarded(() => fsyncSync(this.#descriptor));
  }

  remove(): void {
    closeSync(this.#descriptor);
    rmSync(this.path, { force: true });
  }

  #guarded<T>(access: () => T): T {
    try {
      return access();
    } catch (error) {
      throw new UsageError(`cannot write ${this.path}: ${messageOf(error)}`, { cause: error });
    }
  }
}

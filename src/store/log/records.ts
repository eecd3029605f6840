// The layout that logs, checkpoints and snapshots share: a line that names the format, then checksummed records.
//
//   record = length of body, CRC-32 of that length, CRC-32 of body, body     (numbers: 4 bytes, little-endian)
//   body   = parts, each after its length. The first is JSON, and says what the others are.
import { crc32 } from 'node:zlib';
import { messageOf, UsageError } from '../../kube/errors.ts';
import type { DiskFile } from './disk.ts';

export type Format = 'log' | 'checkpoint' | 'snapshot';

export interface StoredRecord {
  readonly head: unknown;
  readonly values: readonly Buffer[];
}

const VERSION = 1;
const HEADER_BYTES = 12;
const READ_AHEAD_BYTES = 4 << 20;

export const formatLine = (format: Format): Buffer => Buffer.from(`kubetwin ${format} ${VERSION}\n`);

export function encodeRecord(head: unknown, values: readonly Uint8Array[] = []): Buffer {
  const parts = [Buffer.from(JSON.stringify(head)), ...values];
  const record = Buffer.allocUnsafe(parts.reduce((sum, { length }) => sum + 4 + length, HEADER_BYTES));
  let at = HEADER_BYTES;
  for (const part of parts) {
    record.set(part, record.writeUInt32LE(part.length, at));
    at += 4 + part.length;
  }
  record.writeUInt32LE(record.length - HEADER_BYTES, 0);
  record.writeUInt32LE(crc32(record.subarray(0, 4)), 4);
  record.writeUInt32LE(crc32(record.subarray(HEADER_BYTES)), 8);
  return record;
}

function decodeBody(body: Buffer): StoredRecord {
  const parts: Buffer[] = [];
  for (let at = 0; at < body.length; ) {
    const end = at + 4 + body.readUInt32LE(at);
    parts.push(body.subarray(at + 4, end));
    at = end;
  }
  return { head: JSON.parse(String(parts.shift())), values: parts };
}

/** The length of the body, if a sound header starts here. */
function lengthAt(bytes: Buffer, at: number): number | undefined {
  if (at + HEADER_BYTES > bytes.length) return undefined;
  return crc32(bytes.subarray(at, at + 4)) === bytes.readUInt32LE(at + 4) ? bytes.readUInt32LE(at) : undefined;
}

/** The body of the record that starts here, if all of it is there and sound. */
function bodyAt(bytes: Buffer, at: number): Buffer | undefined {
  const length = lengthAt(bytes, at);
  if (length === undefined) return undefined;
  const body = bytes.subarray(at + HEADER_BYTES, at + HEADER_BYTES + length);
  return body.length === length && crc32(body) === bytes.readUInt32LE(at + 8) ? body : undefined;
}

/** Reads one file from start to end. Its errors name the file. */
export class RecordReader {
  /** Where the last sound record ended. */
  position = 0;
  readonly size: number;
  readonly #file: DiskFile;
  readonly #path: string;
  /** What has been read beyond `position`. */
  #ahead: Buffer = Buffer.alloc(0);

  private constructor(file: DiskFile, path: string, size: number) {
    this.#file = file;
    this.#path = path;
    this.size = size;
  }

  static async start(file: DiskFile, path: string, format: Format): Promise<RecordReader> {
    const reader = new RecordReader(file, path, await file.size());
    const [line, found, version] = /^kubetwin (\w+) (\d+)\n/.exec((await file.read(0, 40)).toString('latin1')) ?? [];
    if (line === undefined || found !== format) {
      throw new UsageError(`${path} is not a kubetwin ${format}, or its first line is damaged`);
    }
    if (Number(version) !== VERSION) {
      throw new UsageError(`${path} has format version ${version}, but this kubetwin reads only version ${VERSION}`);
    }
    reader.position = line.length;
    return reader;
  }

  /** Undefined at the end of the file, and at a record that is not sound. */
  async next(): Promise<StoredRecord | undefined> {
    if (this.#ahead.length < HEADER_BYTES) await this.#readAhead(HEADER_BYTES);
    const length = HEADER_BYTES + (lengthAt(this.#ahead, 0) ?? 0);
    if (this.#ahead.length < length) await this.#readAhead(length);
    const body = bodyAt(this.#ahead, 0);
    if (body === undefined) return undefined;
    this.position += length;
    this.#ahead = this.#ahead.subarray(length);
    return decodeBody(body);
  }

  /** Whether what is left can be one record whose writing was cut short. Nothing is ever written after such a one. */
  async restIsTorn(): Promise<boolean> {
    const rest = await this.#file.read(this.position, this.size - this.position);
    const length = lengthAt(rest, 0);
    if (length !== undefined) return rest.subarray(HEADER_BYTES + length).every((byte) => byte === 0);
    for (let at = 1; at + HEADER_BYTES < rest.length; at++) {
      if (rest.readUInt32LE(at) <= rest.length && bodyAt(rest, at)) return false;
    }
    return true;
  }

  /** Runs `read`. A record whose checksum fits may still make no sense, if something other than we wrote it. */
  async interpret<T>(read: () => Promise<T>): Promise<T> {
    try {
      return await read();
    } catch (error) {
      if (error instanceof UsageError || (error as NodeJS.ErrnoException).syscall !== undefined) throw error;
      throw this.damage(`a record cannot be understood (${messageOf(error)})`);
    }
  }

  damage(problem = 'a record is cut short or fails its checksum'): UsageError {
    return new UsageError(`${this.#path} is damaged at byte ${this.position}: ${problem}`);
  }

  async #readAhead(atLeast: number): Promise<void> {
    const length = Math.min(Math.max(atLeast, READ_AHEAD_BYTES), this.size - this.position);
    this.#ahead = await this.#file.read(this.position, length);
  }
}

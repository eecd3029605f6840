// The few file operations that durability rests on, so that tests can put a failing or forgetful disk in their place.
import { type FileHandle, open, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';

export interface DiskFile {
  size(): Promise<number>;
  /** Shorter than `length` only at the end of the file. */
  read(position: number, length: number): Promise<Buffer>;
  write(position: number, bytes: Buffer): Promise<void>;
  truncate(length: number): Promise<void>;
  /** Makes what was written survive a loss of power. */
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** One directory. */
export interface Disk {
  /** What messages call a file. */
  pathOf(name: string): string;
  list(): Promise<string[]>;
  open(name: string, mode: 'read' | 'change' | 'create'): Promise<DiskFile>;
  rename(from: string, to: string): Promise<void>;
  remove(name: string): Promise<void>;
  /** Makes the files' names survive a loss of power. */
  sync(): Promise<void>;
}

const FLAGS = { read: 'r', change: 'r+', create: 'w' };
export const DRAFT_SUFFIX = '.draft';

function fileOf(handle: FileHandle): DiskFile {
  return {
    size: async () => (await handle.stat()).size,
    async read(position, length) {
      const bytes = Buffer.allocUnsafe(length);
      let filled = 0;
      while (filled < length) {
        const { bytesRead } = await handle.read(bytes, filled, length - filled, position + filled);
        if (bytesRead === 0) break;
        filled += bytesRead;
      }
      return bytes.subarray(0, filled);
    },
    async write(position, bytes) {
      for (let done = 0; done < bytes.length; ) {
        done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
      }
    },
    truncate: (length) => handle.truncate(length),
    sync: () => handle.datasync(),
    close: () => handle.close(),
  };
}

export function diskAt(directory: string): Disk {
  const pathOf = (name: string): string => join(directory, name);
  return {
    pathOf,
    list: () => readdir(directory),
    open: async (name, mode) => fileOf(await open(pathOf(name), FLAGS[mode], 0o600)),
    rename: (from, to) => rename(pathOf(from), pathOf(to)),
    remove: (name) => rm(pathOf(name), { force: true }),
    async sync() {
      // Windows cannot open a directory.
      if (process.platform === 'win32') return;
      const handle = await open(directory, 'r');
      await handle.sync().finally(() => handle.close());
    },
  };
}

/** Writes a file that appears whole or not at all, and gives its size. Each piece is made only when its turn comes. */
export async function writeWhole(
  disk: Disk,
  name: string,
  pieces: Iterable<Buffer> | AsyncIterable<Buffer>,
  { signal, verify }: { signal?: AbortSignal; verify?: (draft: string) => Promise<unknown> } = {},
): Promise<number> {
  const draft = name + DRAFT_SUFFIX;
  let size = 0;
  try {
    await disk.remove(draft);
    const file = await disk.open(draft, 'create');
    try {
      for await (const piece of pieces) {
        signal?.throwIfAborted();
        await file.write(size, piece);
        size += piece.length;
      }
      await file.sync();
    } finally {
      await file.close();
    }
    await verify?.(draft);
    await disk.rename(draft, name);
  } catch (error) {
    await disk.remove(draft).catch(() => {});
    throw error;
  }
  await disk.sync();
  return size;
}

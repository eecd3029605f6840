import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { type Disk, diskAt } from './disk.ts';
import { type Lock, lockDirectory } from './lock.ts';

export interface Occupied<T> {
  readonly opened: T;
  /** Closes what was opened, and gives the directory up. */
  readonly leave: () => Promise<void>;
}

/** Creates a data directory if need be, locks it, and opens its files. */
export async function occupy<T extends { close(): Promise<void> }>(
  path: string,
  open: (disk: Disk) => Promise<T>,
): Promise<Occupied<T>> {
  if (path === '') throw new UsageError('the data directory needs a name');
  const directory = resolve(path);
  let lock: Lock | undefined;
  try {
    const created = mkdirSync(directory, { recursive: true, mode: 0o700 });
    for (let made = directory; created && made.length >= created.length; made = dirname(made)) {
      await diskAt(dirname(made)).sync();
    }
    lock = lockDirectory(directory);
    const opened = await open(diskAt(directory));
    lock.tidy();
    return { opened, leave: () => opened.close().finally(() => lock?.release()) };
  } catch (error) {
    lock?.release();
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const cause = code === 'EEXIST' || code === 'ENOTDIR' ? 'it is not a directory' : messageOf(error);
    throw new UsageError(`cannot use ${directory} as the data directory: ${cause}`, { cause: error });
  }
}

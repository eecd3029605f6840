import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, UsageError } from '../../kube/errors.ts';

/** Writes a file that only its owner can read, and that others see either whole or not at all. */
export function writePrivateFile(path: string, content: string | Uint8Array): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx' });
    renameSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall === 'rename') rmSync(draft, { force: true });
    throw new UsageError(`cannot write ${path}: ${messageOf(error)}`);
  }
}

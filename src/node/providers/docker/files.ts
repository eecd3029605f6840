// Files for containers to mount. Their modes are exact, whatever the umask.
import { chmod, mkdir, rename, writeFile } from 'node:fs/promises';

export async function makeFolder(path: string, mode: number): Promise<void> {
  if ((await mkdir(path, { recursive: true })) !== undefined) await chmod(path, mode);
}

export async function putFile(path: string, content: string | Uint8Array, mode: number): Promise<void> {
  await writeFile(path, content, { mode });
  await chmod(path, mode);
}

/** A reader sees the old file or the new one, whole. */
export async function replaceFile(path: string, content: Uint8Array, mode: number): Promise<void> {
  await putFile(`${path}.new`, content, mode);
  await rename(`${path}.new`, path);
}

export function ignoreMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
  throw error;
}

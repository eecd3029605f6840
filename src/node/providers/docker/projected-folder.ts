// A volume that is filled from the API. As under a real kubelet, all of its files change at one stroke.
import { chmod, chown, mkdtemp, readdir, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { VolumeFile } from '../../provider.ts';
import { makeFolder, putFile } from './files.ts';

const CURRENT = '..data';
const [GROUP_READS, OTHERS_READ] = [0o440, 0o004];

export const sameFiles = (a: readonly VolumeFile[], b: readonly VolumeFile[] | undefined): boolean =>
  a.length === b?.length &&
  a.every(({ path, mode, content }, at) => {
    const other = b[at];
    return path === other?.path && mode === other.mode && Buffer.compare(content, other.content) === 0;
  });

/** Only root can give a file to the pod's group. For anyone else, every user of the container gets to read it. */
async function putVolumeFile(path: string, { content, mode }: VolumeFile, fsGroup: number | undefined): Promise<void> {
  if (fsGroup === undefined) return putFile(path, content, mode);
  await putFile(path, content, mode | GROUP_READS);
  await chown(path, -1, fsGroup).catch(() => chmod(path, mode | GROUP_READS | OTHERS_READ));
}

export async function project(
  folder: string,
  files: readonly VolumeFile[],
  fsGroup: number | undefined,
): Promise<void> {
  await makeFolder(folder, 0o755);
  const version = await mkdtemp(join(folder, '..version_'));
  await chmod(version, 0o755);
  const tops = new Set<string>();
  // Of two files with one path, the later counts.
  for (const file of new Map(files.map((each) => [each.path, each])).values()) {
    const parts = file.path.split('/').filter((part) => part !== '' && part !== '.');
    const [top = '..'] = parts;
    if (top.startsWith('..') || parts.includes('..')) throw new Error(`invalid path in a volume: ${file.path}`);
    tops.add(top);
    for (let depth = 1; depth < parts.length; depth++) await makeFolder(join(version, ...parts.slice(0, depth)), 0o755);
    await putVolumeFile(join(version, ...parts), file, fsGroup);
  }
  const link = `${version}_link`;
  await symlink(basename(version), link);
  await rename(link, join(dirname(version), CURRENT));

  const present = await readdir(folder, { withFileTypes: true });
  for (const top of tops) {
    if (!present.some(({ name }) => name === top)) await symlink(join(CURRENT, top), join(folder, top));
  }
  for (const entry of present) {
    const { name } = entry;
    // Whatever else is no link is a mount point.
    const isOurs = entry.isSymbolicLink() || name.startsWith('..');
    const isCurrent = name === CURRENT || name === basename(version) || tops.has(name);
    if (isOurs && !isCurrent) await rm(join(folder, name), { recursive: true, force: true });
  }
}

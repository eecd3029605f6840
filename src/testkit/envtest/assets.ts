// The files that envtest finds in its assets directory.
import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { messageOf, UsageError } from '../../kube/errors.ts';

const HEADER = '#!/bin/sh\n# Written by "kubetwin envtest".\n';
const LONGEST_SCRIPT = 16_384;

const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

function isOurs(path: string): boolean {
  const stats = lstatSync(path);
  return stats.isFile() && stats.size < LONGEST_SCRIPT && readFileSync(path, 'utf8').startsWith(HEADER);
}

/** envtest looks for kubectl beside the other two, when a test calls for it. */
function linkKubectl(directory: string, searchPath: string): void {
  const link = join(directory, 'kubectl');
  const found = searchPath
    .split(delimiter)
    .map((folder) => resolve(folder, 'kubectl'))
    .find((path) => existsSync(path) && statSync(path).isFile());
  if (found !== undefined && !isTaken(link)) symlinkSync(found, link);
}

/** Writes a script for each name, which hands its arguments to a shell command. It replaces only its own scripts. */
export function writeAssets(directory: string, commands: ReadonlyMap<string, string>, searchPath = ''): void {
  if (process.platform === 'win32')
    throw new UsageError('the programs for envtest are shell scripts: use WSL on Windows');
  try {
    mkdirSync(directory, { recursive: true });
    const foreign = [...commands.keys()].find(
      (name) => isTaken(join(directory, name)) && !isOurs(join(directory, name)),
    );
    if (foreign !== undefined) throw new Error(`it holds some other ${foreign}; choose a directory for kubetwin alone`);
    for (const [name, command] of commands) {
      // With `exec`, envtest's signals reach the program itself.
      writeFileSync(join(directory, name), `${HEADER}exec ${command} "$@"\n`, { mode: 0o755 });
    }
    linkKubectl(directory, searchPath);
  } catch (error) {
    throw new UsageError(`cannot write to ${directory}: ${messageOf(error)}`);
  }
}

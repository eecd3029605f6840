import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');

/** Where `tools/reference-cluster bin` puts kubectl, helm, etcd and the control plane. */
export const TOOLS = join(process.env.K8S_TOOLS ?? join(homedir(), '.cache/k8s-tools'), 'bin');

export function findProgram(name: string): string | undefined {
  const folders = [TOOLS, ...(process.env.PATH ?? '').split(delimiter)];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function programPath(name: string): string {
  const path = findProgram(name);
  if (path === undefined) throw new Error(`${name} is not installed; run tools/reference-cluster bin`);
  return path;
}

// The record that each running cluster keeps in $KUBETWIN_HOME, for `ls` and `down`.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { UsageError } from '../kube/errors.ts';
import { dnsLabelProblems } from '../kube/names.ts';

export interface ClusterRecord {
  readonly name: string;
  readonly pid: number;
  readonly url: string;
  readonly ca: string;
  readonly kubeconfig: string;
  readonly startedAt: string;
}

const RECORD = 'cluster.json';
const PROBE_TIMEOUT = 3000;

export const stateFolder = (name: string): string =>
  resolve(process.env.KUBETWIN_HOME || join(homedir(), '.kubetwin'), name);
const clustersFolder = (): string => stateFolder('clusters');

export const folderOf = (name: string): string => join(clustersFolder(), name);
export const newName = (): string => `kubetwin-${randomBytes(3).toString('hex')}`;

export function saveRecord(record: ClusterRecord): void {
  writePrivateFile(join(folderOf(record.name), RECORD), JSON.stringify(record));
}

export function removeRecord(name: string): void {
  rmSync(folderOf(name), { recursive: true, force: true });
}

export function readRecord(name: string): ClusterRecord | undefined {
  try {
    return JSON.parse(readFileSync(join(folderOf(name), RECORD), 'utf8')) as ClusterRecord;
  } catch {
    return undefined;
  }
}

export function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A process id can be reused, so the process must also hold the cluster's certificate. One that is too busy to answer counts. */
export async function isRunning({ pid, url, ca }: Pick<ClusterRecord, 'pid' | 'url' | 'ca'>): Promise<boolean> {
  if (!processExists(pid)) return false;
  const { request, TimeoutError } = await import('../transport/request.ts');
  return request({ url: `${url}/livez`, ca, timeout: PROBE_TIMEOUT }).then(
    () => true,
    (error: unknown) => error instanceof TimeoutError,
  );
}

/** Oldest first. What killed clusters left behind is cleared away. */
export async function runningClusters(): Promise<ClusterRecord[]> {
  let names: string[];
  try {
    names = readdirSync(clustersFolder());
  } catch {
    return [];
  }
  const running: ClusterRecord[] = [];
  for (const record of names.flatMap((name) => readRecord(name) ?? [])) {
    if (await isRunning(record)) running.push(record);
    else removeRecord(record.name);
  }
  return running.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}

export async function requireFreeName(name: string): Promise<void> {
  if (dnsLabelProblems(name).length > 0) {
    throw new UsageError(`--name: "${name}" must be lower-case letters, digits and dashes, at most 63 of them`);
  }
  const record = readRecord(name);
  if (record && (await isRunning(record))) {
    throw new UsageError(`--name: a cluster called ${name} is already running; stop it with: kubetwin down ${name}`);
  }
}

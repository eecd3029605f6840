// The record that each running `kubetwin cloud` keeps in $KUBETWIN_HOME, for `kubetwin cloud env`.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CloudAddress } from '../cloud/environment.ts';
import type { RunningCloud } from '../cloud/start.ts';
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { UsageError } from '../kube/errors.ts';
import { isRunning, stateFolder } from './state.ts';

interface CloudRecord extends CloudAddress {
  readonly pid: number;
  readonly ca: string;
  readonly startedAt: string;
}

const RECORD = 'cloud.json';

const folderOf = (name: string): string => join(stateFolder('clouds'), name);

const cloudFolderOf = (tlsUrl: string): string => folderOf(new URL(tlsUrl).host.replace(/\W+/g, '-'));

/** Keeps the record for as long as the cloud runs. The clients' settings stay if the cloud will be back at this address. */
export function recordCloud({ url, tlsUrl, ca, lifetime }: RunningCloud, { lasting }: { lasting: boolean }): void {
  const folder = cloudFolderOf(tlsUrl);
  const clear = (): void => rmSync(lasting ? join(folder, RECORD) : folder, { recursive: true, force: true });
  const record = {
    url,
    tlsUrl,
    ca,
    folder,
    caFile: join(folder, 'ca.pem'),
    pid: process.pid,
    startedAt: new Date().toISOString(),
  };
  clear();
  lifetime.defer(clear);
  writePrivateFile(record.caFile, ca);
  writePrivateFile(join(folder, RECORD), JSON.stringify(record));
}

function readRecords(): CloudRecord[] {
  const attempt = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return attempt(() => readdirSync(stateFolder('clouds'))).flatMap((name) =>
    attempt(() => [JSON.parse(readFileSync(join(folderOf(name), RECORD), 'utf8')) as CloudRecord]),
  );
}

/** Newest first. */
async function runningClouds(): Promise<CloudRecord[]> {
  const running: CloudRecord[] = [];
  for (const record of readRecords()) if (await isRunning({ ...record, url: record.tlsUrl })) running.push(record);
  return running.sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
}

export interface CloudChoice {
  readonly port?: number;
  readonly tlsPort?: number;
  readonly caFile?: string;
}

/** The newest running cloud that fits. A choice that leaves nothing open needs no record. */
export async function findCloud({ port, tlsPort, caFile }: CloudChoice): Promise<CloudAddress> {
  const isOn = (url: string, wanted: number | undefined): boolean => wanted === undefined || url.endsWith(`:${wanted}`);
  const found = (await runningClouds()).find(({ url, tlsUrl }) => isOn(url, port) && isOn(tlsUrl, tlsPort));
  if (found) return { ...found, caFile: resolve(caFile ?? found.caFile) };
  if (port && tlsPort && caFile) {
    const tlsUrl = `https://127.0.0.1:${tlsPort}`;
    return { url: `http://127.0.0.1:${port}`, tlsUrl, caFile: resolve(caFile), folder: cloudFolderOf(tlsUrl) };
  }
  throw new UsageError(`no cloud is running${port || tlsPort ? ' on that port' : ''}; start one with: kubetwin cloud`);
}

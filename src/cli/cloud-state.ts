// The record that each running `kubetwin cloud` keeps in $KUBETWIN_HOME, for `kubetwin cloud env`.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CloudAddress } from '../cloud/environment.ts';
import type { RunningCloud } from '../cloud/start.ts';
import { writePrivateFile } from '../cluster/private-file.ts';
import { isRunning, stateFolder } from './state.ts';

export interface CloudRecord extends CloudAddress {
  readonly pid: number;
  readonly ca: string;
  readonly startedAt: string;
}

const RECORD = 'cloud.json';

const folderOf = (name: string): string => join(stateFolder('clouds'), name);

/** Keeps the record for as long as the cloud runs. */
export function recordCloud({ url, tlsUrl, ca, lifetime }: RunningCloud): CloudRecord {
  const folder = folderOf(new URL(tlsUrl).host.replace(/\W+/g, '-'));
  const record = {
    url,
    tlsUrl,
    ca,
    folder,
    caFile: join(folder, 'ca.pem'),
    pid: process.pid,
    startedAt: new Date().toISOString(),
  };
  lifetime.defer(() => rmSync(folder, { recursive: true, force: true }));
  writePrivateFile(record.caFile, ca);
  writePrivateFile(join(folder, RECORD), JSON.stringify(record));
  return record;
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
export async function runningClouds(): Promise<CloudRecord[]> {
  const running: CloudRecord[] = [];
  for (const record of readRecords()) if (await isRunning({ ...record, url: record.tlsUrl })) running.push(record);
  return running.sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
}

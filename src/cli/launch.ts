import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { type RunningCluster, startCluster } from '../cluster/start.ts';
import { type ClusterFlags, clusterOptionsOf } from './cluster-flags.ts';
import { say } from './logger.ts';
import { type ClusterRecord, folderOf, newName, removeRecord, requireFreeName, saveRecord } from './state.ts';

/** The user's own kubeconfig may hold the only copy of their credentials for other clusters. */
export function keepCopyOfUsersConfig(path: string): void {
  if (path !== join(homedir(), '.kube', 'config') || !existsSync(path)) return;
  const copy = `${path}.before-kubetwin-${Date.now()}`;
  writePrivateFile(copy, readFileSync(path));
  say(`Your earlier kubeconfig is now ${copy}`);
}

/** Starts a cluster that `ls` and `down` know of, and writes its kubeconfig last of all. */
export async function launch(flags: ClusterFlags): Promise<{ cluster: RunningCluster; record: ClusterRecord }> {
  const { name = newName() } = flags;
  await requireFreeName(name);
  const cluster = await startCluster({ ...clusterOptionsOf(flags), name });
  const record = {
    name,
    pid: process.pid,
    url: cluster.endpoint.url,
    ca: cluster.credentials.authority.cert,
    kubeconfig: resolve(flags.kubeconfig ?? join(folderOf(name), 'kubeconfig')),
    startedAt: new Date().toISOString(),
  };
  // Last of all, since `down` takes it as the sign that the port and any data directory are free.
  cluster.lifetime.atLast(() => removeRecord(name));
  try {
    saveRecord(record);
    keepCopyOfUsersConfig(record.kubeconfig);
    writePrivateFile(record.kubeconfig, cluster.kubeconfig);
  } catch (error) {
    await cluster.lifetime.end();
    throw error;
  }
  return { cluster, record };
}

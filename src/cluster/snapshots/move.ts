// Saves a cluster from any back end, and restores it to one that lasts.
import { existsSync, readdirSync } from 'node:fs';
import type { KubeconfigChoice } from '../../client/kubeconfig.ts';
import { RemoteConnection } from '../../client/remote.ts';
import { loadRemoteSettings } from '../../client/remote-settings.ts';
import { RealClock } from '../../clock/real.ts';
import { isNotFound, messageOf, StatusError, UsageError } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { ETCD_CLIENT_KEYS } from '../../registry/keys.ts';
import { restoreToEtcd } from '../../store/etcd/restore.ts';
import { occupy } from '../../store/log/directory.ts';
import { Journal } from '../../store/log/journal.ts';
import { movedTo } from '../../store/memory.ts';
import { imageOf } from '../../store/store.ts';
import { type EtcdChoice, etcdPlaceOf, openEtcd } from '../storage/etcd-servers.ts';
import { type ClusterImage, CREDENTIALS_NOTE, clusterCodec, PORT_NOTE } from '../storage/storage.ts';
import { readSnapshot, snapshotOf, writeSnapshot } from './file.ts';
import { SNAPSHOT_PATH } from './route.ts';

export interface BackEnd extends EtcdChoice {
  readonly dataDir?: string;
}

async function download(path: string, choice: KubeconfigChoice): Promise<void> {
  const connection = new RemoteConnection(await loadRemoteSettings(choice));
  try {
    await writeSnapshot(path, await connection.download(SNAPSHOT_PATH));
  } catch (error) {
    if (isNotFound(error))
      throw new UsageError('that cluster is not a kubetwin; "kubetwin snapshot import" reads any cluster');
    throw error instanceof StatusError || error instanceof UsageError ? error : new UsageError(messageOf(error));
  } finally {
    connection.close();
  }
}

async function imageIn({ dataDir, ...etcd }: BackEnd, logger: Logger): Promise<ClusterImage> {
  const codec = clusterCodec();
  if (dataDir === undefined) {
    const store = await openEtcd(etcd, { codec, logger, clock: new RealClock() });
    await store.close();
    return imageOf(store);
  }
  if (!existsSync(`${dataDir}/`) || !readdirSync(dataDir).some((name) => name.startsWith('log-'))) {
    throw new UsageError(`there is no cluster in ${dataDir}`);
  }
  const directory = await occupy(dataDir, (disk) => Journal.open({ disk, codec, logger }));
  await directory.leave();
  return imageOf(directory.opened.state);
}

/** From a back end if one is named, and otherwise from the running cluster of a kubeconfig. */
export async function saveSnapshot(path: string, source: BackEnd & KubeconfigChoice, logger: Logger): Promise<void> {
  if (source.dataDir === undefined && source.etcdServers === undefined) return download(path, source);
  await writeSnapshot(path, snapshotOf(await imageIn(source, logger), clusterCodec()));
}

export async function restoreSnapshot(
  path: string,
  target: BackEnd & { force?: boolean },
  logger: Logger,
): Promise<void> {
  const { dataDir, force = false } = target;
  if (dataDir === undefined && target.etcdServers === undefined) {
    throw new UsageError(
      'name a target with --data-dir or --etcd-servers; for memory, use "kubetwin up --from-snapshot"',
    );
  }
  const codec = clusterCodec();
  const image = await readSnapshot(path, codec);
  if (dataDir === undefined) {
    if (image.collections.has(ETCD_CLIENT_KEYS))
      logger.warn('the keys that were put through --etcd-listen are left out');
    return restoreToEtcd(image, await etcdPlaceOf(target, codec), force);
  }
  const { opened: journal, leave } = await occupy(dataDir, (disk) => Journal.open({ disk, codec, logger }));
  try {
    const { notes, revision } = journal.state;
    if (notes.has(CREDENTIALS_NOTE) && !force)
      throw new UsageError(`${dataDir} already has a cluster; --force replaces it`);
    // The port belongs to the place: the snapshot's source may still be using its own.
    const kept = [
      ...[...image.notes].filter(([name]) => name !== PORT_NOTE),
      ...[...notes].filter(([name]) => name === PORT_NOTE),
    ];
    await journal.replaceWith({
      ...movedTo(image, Math.max(image.revision, revision) + 1, codec),
      notes: new Map(kept),
    });
  } finally {
    await leave();
  }
}

// Puts an image into etcd, in the place of the cluster that is there.
import { UsageError } from '../../kube/errors.ts';
import type { OperationDraft } from '../etcd-protocol/messages.ts';
import type { StoreImage } from '../store.ts';
import { EtcdClient } from './client.ts';
import { type EtcdPlace, explainFailure, putOf, settleCharter } from './etcd-store.ts';
import { CHARTER_VERSION, type Charter, EtcdLayout } from './layout.ts';

/** Within etcd's default limits on a transaction. */
const BATCH_OPERATIONS = 100;
const BATCH_BYTES = 1 << 20;

function* batchesOf<V>(image: StoreImage<V>, layout: EtcdLayout, { codec }: EtcdPlace<V>): Iterable<OperationDraft[]> {
  const batch: OperationDraft[] = [];
  let bytes = 0;
  for (const [collection, view] of image.collections) {
    for (const entry of view.range()) {
      const key = layout.keyOf(collection, entry.key);
      if (key === undefined) continue;
      const value = codec.encode(entry.value);
      if (batch.length === BATCH_OPERATIONS || bytes + value.length > BATCH_BYTES) {
        yield batch.splice(0);
        bytes = 0;
      }
      batch.push({ requestPut: { key, value } });
      bytes += value.length;
    }
  }
  yield batch;
}

/** No replica starts until it has finished, and those that are running stop answering. */
export async function restoreToEtcd<V>(image: StoreImage<V>, place: EtcdPlace<V>, replace: boolean): Promise<void> {
  const client = new EtcdClient(place);
  const layout = new EtcdLayout(place.naming);
  const write = (...success: OperationDraft[]): Promise<unknown> => client.call('txn', { success });
  try {
    const old = await settleCharter(client, layout);
    if (old && !old.restoring && !replace) {
      throw new UsageError(`etcd already has a cluster under ${place.naming.etcdPrefix}; --force replaces it`);
    }
    const { header } = await client.call('range', { key: layout.charter, countOnly: true });
    const revisionOffset = Math.max(old?.revisionOffset ?? 0, image.revision - header.revision);
    const charter: Charter = { version: CHARTER_VERSION, revisionOffset, notes: [...image.notes] };
    await write(
      putOf(layout.charter, JSON.stringify({ ...charter, restoring: true })),
      // This voids the commits of replicas that have yet to learn of the restore.
      putOf(layout.fence, ''),
      { requestDeleteRange: { key: layout.range.key, rangeEnd: layout.ownKeys.key } },
      { requestDeleteRange: { key: layout.ownKeys.rangeEnd, rangeEnd: layout.range.rangeEnd } },
    );
    for (const batch of batchesOf(image, layout, place)) await write(...batch);
    await write(putOf(layout.charter, JSON.stringify(charter)), putOf(layout.head, ''));
  } catch (error) {
    throw explainFailure(error, place);
  } finally {
    client.close();
  }
}

import { MASTERS } from '../../auth/users.ts';
import { methodNotAllowed, StatusError } from '../../kube/errors.ts';
import type { Services } from '../../registry/context.ts';
import type { Route } from '../../server/request.ts';
import { imageOf } from '../../store/store.ts';
import { clusterCodec } from '../storage/storage.ts';

export const SNAPSHOT_PATH = '/kubetwin/v1/snapshot';

/** Sends the cluster as it is at one revision, without holding up its writers. */
export function snapshotRoute({ store, clock }: Services): Route {
  return {
    matches: ({ path }) => path === SNAPSHOT_PATH,
    async serve({ exchange, user }) {
      if (exchange.method !== 'GET') throw methodNotAllowed();
      if (!user.groups.includes(MASTERS)) {
        throw new StatusError(403, 'Forbidden', `a snapshot holds the cluster's keys, so only ${MASTERS} may take one`);
      }
      const [{ snapshotOf }] = await Promise.all([clock.load(import('./file.ts')), store.catchUp()]);
      exchange.start(200, { 'content-type': 'application/octet-stream' });
      for (const piece of snapshotOf(imageOf(store), clusterCodec())) {
        if (exchange.closed) return;
        if (!exchange.write(piece)) await exchange.drained();
      }
      exchange.end();
    },
  };
}

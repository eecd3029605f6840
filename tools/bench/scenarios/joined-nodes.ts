import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../../src/client/connect.ts';
import { Lease } from '../../../src/kube/types.ts';
import { cpuSeconds, memoryMiB } from '../../loadgen/meter.ts';
import { launchNodes } from '../../support/joined-nodes.ts';
import { withServer } from '../../support/servers.ts';
import type { Survey } from '../scenario.ts';

const NODES = 1000;
const LEASE_SECONDS = 40;
/** Longer than a lease lasts, so that one which is not renewed is seen to lapse. */
const WATCH_SECONDS = 45;
const SAMPLES = 9;

/** In seconds. */
async function oldestLease(kubeconfig: string, count: number): Promise<number> {
  const client = await connect({ kubeconfig });
  try {
    const { items } = await client.list(Lease, { namespace: 'kube-node-lease' });
    if (items.length !== count) throw new Error(`${count} nodes have ${items.length} leases`);
    return (Date.now() - Math.min(...items.map(({ spec }) => Date.parse(spec.renewTime ?? '')))) / 1000;
  } finally {
    client.close();
  }
}

export const joinedNodes: Survey = {
  name: 'joined-nodes',
  report: (side, scale) =>
    withServer(side.start('bare'), async ({ kubeconfig }) => {
      const count = Math.ceil(NODES * scale);
      const launched = performance.now();
      const { pid, stop } = await launchNodes(kubeconfig, [`--nodes=${count}`]);
      try {
        const [joined, cpuBefore] = [performance.now(), cpuSeconds(pid)];
        let oldest = 0;
        for (let sample = 0; sample < SAMPLES; sample++) {
          await sleep((WATCH_SECONDS * 1000) / SAMPLES);
          oldest = Math.max(oldest, await oldestLease(kubeconfig, count));
        }
        if (!(oldest < LEASE_SECONDS)) throw new Error(`a lease went unrenewed for ${oldest} s`);
        const share = (cpuSeconds(pid) - cpuBefore) / ((performance.now() - joined) / 1000);
        return (
          `${count} nodes of one \`kubetwin node\` joined ${side.name} in ${((joined - launched) / 1000).toFixed(1)} s. ` +
          `Keeping their leases took ${(100 * share).toFixed(1)}% of a core, and memory peaked at ` +
          `${Math.round(memoryMiB(pid, 'VmHWM'))} MiB. The oldest lease seen was ${oldest.toFixed(1)} s of ${LEASE_SECONDS}.`
        );
      } finally {
        await stop();
      }
    }),
};

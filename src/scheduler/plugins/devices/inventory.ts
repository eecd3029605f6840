// Which devices a node can reach, going by the ResourceSlices.
import type { Cache } from '../../../client/cache.ts';
import { nodeSelectorTest } from '../../../kube/fit.ts';
import { compareText } from '../../../kube/json.ts';
import type { Device, Node, ResourceSlice } from '../../../kube/types.ts';

export interface OfferedDevice {
  readonly id: string;
  readonly device: Device;
  readonly slice: ResourceSlice['spec'];
}

export interface Inventory {
  readonly devices: readonly OfferedDevice[];
  /** False while some driver has published only part of a pool. */
  readonly complete: boolean;
}

export const deviceId = (driver: string, pool: string, device: string): string => `${driver}/${pool}/${device}`;

const byNode = ({ spec }: ResourceSlice): string => spec.nodeName ?? '';
const byPool = ({ spec }: ResourceSlice): string => `${spec.driver}/${spec.pool.name}`;

export function inventoryOf(node: Node, slices: Cache<ResourceSlice>): Inventory {
  const shared = slices
    .lookup(byNode, '')
    .filter(({ spec }) => spec.allNodes || (spec.nodeSelector && nodeSelectorTest(spec.nodeSelector)(node)));
  const inReach = [...slices.lookup(byNode, node.metadata.name), ...shared].sort(
    (a, b) => compareText(byPool(a), byPool(b)) || compareText(a.metadata.name, b.metadata.name),
  );
  const devices: OfferedDevice[] = [];
  let complete = true;
  for (const slice of inReach) {
    const { spec } = slice;
    const generations = slices.lookup(byPool, byPool(slice)).map((each) => each.spec.pool.generation);
    if (generations.some((generation) => generation > spec.pool.generation)) continue;
    complete &&= generations.filter((each) => each === spec.pool.generation).length === spec.pool.resourceSliceCount;
    for (const device of spec.devices ?? []) {
      devices.push({ id: deviceId(spec.driver, spec.pool.name, device.name), device, slice: spec });
    }
  }
  return { devices, complete };
}

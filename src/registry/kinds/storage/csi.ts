// What CSI drivers say of themselves, of each node, and of their free capacity.
import type { Field } from '../../../kube/field.ts';
import { equal, omit, withDefaults } from '../../../kube/json.ts';
import { dnsSubdomainProblems, isLongerThan, qualifiedNameProblems } from '../../../kube/names.ts';
import { CSIDriver, type CSIDriverSpec, CSINode, type CSINodeDriver, CSIStorageCapacity } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { type Column, defineKind, type Strategy } from '../../strategy.ts';
import { checkImmutable, checkLabelSelector, checkNonNegative, checkOneOf } from '../../validation/meta.ts';
import { checkEach, checkUnique } from '../pods/checks.ts';
import { edit } from '../pods/edit.ts';
import { checkCsiDriverName } from '../pods/volume-sources.ts';

const MAX_NODE_ID_BYTES = 256;
const DRIVER_DEFAULTS: CSIDriverSpec = {
  attachRequired: true,
  podInfoOnMount: false,
  volumeLifecycleModes: ['Persistent'],
  storageCapacity: false,
  fsGroupPolicy: 'ReadWriteOnceWithFSType',
  requiresRepublish: false,
  seLinuxMount: false,
};

function validateDriver({ spec }: CSIDriver, root: Field): void {
  const at = root.child('spec');
  checkOneOf(spec.fsGroupPolicy, ['File', 'None', 'ReadWriteOnceWithFSType'], at.child('fsGroupPolicy'));
  const audiences = new Set<string>();
  checkEach(spec, 'tokenRequests', at, ({ audience, expirationSeconds: seconds }, here) => {
    if (audiences.has(audience)) return here.child('audience').duplicate(audience);
    audiences.add(audience);
    if (seconds === undefined) return;
    if (seconds < 600)
      here.child('expirationSeconds').invalid(seconds, 'may not specify a duration less than 10 minutes');
    if (seconds > 2 ** 32)
      here.child('expirationSeconds').invalid(seconds, 'may not specify a duration larger than 2^32 seconds');
  });
  for (const mode of spec.volumeLifecycleModes ?? [])
    checkOneOf(mode, ['Persistent', 'Ephemeral'], at.child('volumeLifecycleModes'));
}

/** Updating a node's allocatable count is off by default. */
const withoutUpdatePeriod = (driver: CSIDriver): CSIDriver =>
  edit(driver, 'spec', (spec) => omit(spec, 'nodeAllocatableUpdatePeriodSeconds'));

const flagColumn = (name: string, key: keyof CSIDriverSpec): Column<CSIDriver> => ({
  name,
  type: 'boolean',
  cell: ({ spec }) => spec[key],
});

export const csiDrivers: Strategy<CSIDriver> = defineKind(CSIDriver, {
  versionRequired: true,
  returnsDeleted: true,
  setDefaults: (driver) => edit(driver, 'spec', (spec) => withDefaults(spec, DRIVER_DEFAULTS)),
  prepareForCreate: withoutUpdatePeriod,
  prepareForUpdate(given, old) {
    // Unlike other kinds, a new driver has no generation.
    const driver = withoutUpdatePeriod(given);
    return equal(driver.spec, old.spec)
      ? driver
      : { ...driver, metadata: { ...driver.metadata, generation: (old.metadata.generation ?? 0) + 1 } };
  },
  validate: validateDriver,
  validateUpdate(driver, old, at) {
    validateDriver(driver, at);
    checkImmutable(driver.spec.attachRequired, old.spec.attachRequired, at.child('spec').child('attachedRequired'));
    checkImmutable(
      driver.spec.volumeLifecycleModes,
      old.spec.volumeLifecycleModes,
      at.child('spec').child('volumeLifecycleModes'),
    );
  },
  columns: [
    nameColumn,
    flagColumn('AttachRequired', 'attachRequired'),
    flagColumn('PodInfoOnMount', 'podInfoOnMount'),
    flagColumn('StorageCapacity', 'storageCapacity'),
    {
      name: 'TokenRequests',
      cell: ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(',') ?? '<unset>',
    },
    flagColumn('RequiresRepublish', 'requiresRepublish'),
    { name: 'Modes', cell: ({ spec }) => spec.volumeLifecycleModes?.join(',') ?? NONE },
    ageColumn,
  ],
});

function checkNodeDriver(
  { name, nodeID, allocatable, topologyKeys }: CSINodeDriver,
  names: Set<string>,
  at: Field,
): void {
  checkCsiDriverName(name, at.child('name'));
  if (nodeID === '') at.child('nodeID').required();
  if (isLongerThan(nodeID, MAX_NODE_ID_BYTES))
    at.child('nodeID').invalid(nodeID, `must be ${MAX_NODE_ID_BYTES} characters or less`);
  checkNonNegative(allocatable?.count, at.child('allocatable').child('count'));
  checkUnique(name, names, at.child('name'));
  const keys = new Set<string>();
  for (const key of topologyKeys ?? []) {
    if (key === '') at.required();
    checkUnique(key, keys, at.child('topologyKeys'));
    at.invalidIf(key.toLowerCase(), qualifiedNameProblems(key.toLowerCase()));
  }
}

function validateNode({ spec }: CSINode, root: Field): void {
  const names = new Set<string>();
  checkEach(spec, 'drivers', root.child('spec'), (driver, at) => checkNodeDriver(driver, names, at));
}

export const csiNodes: Strategy<CSINode> = defineKind(CSINode, {
  revalidates: true,
  versionRequired: true,
  returnsDeleted: true,
  validate: validateNode,
  validateUpdate(node, old, at) {
    validateNode(node, at);
    for (const driver of node.spec.drivers ?? []) {
      const { name, nodeID, topologyKeys, allocatable } = driver;
      if (equal(driver, old.spec.drivers?.find((each) => each.name === name) ?? driver)) continue;
      const Allocatable = allocatable ? { Count: allocatable.count ?? null } : null;
      at.child('spec.drivers').invalid(
        { Name: name, NodeID: nodeID, TopologyKeys: topologyKeys, Allocatable },
        'field is immutable',
      );
    }
  },
  columns: [nameColumn, { name: 'Drivers', type: 'integer', cell: ({ spec }) => spec.drivers?.length ?? 0 }, ageColumn],
});

function validateCapacity({ nodeTopology, storageClassName, capacity }: CSIStorageCapacity, at: Field): void {
  checkLabelSelector(nodeTopology, at.child('nodeTopology'));
  at.child('storageClassName').invalidIf(storageClassName, dnsSubdomainProblems(storageClassName));
  if (capacity?.startsWith('-')) at.child('capacity').invalid(capacity, 'must be greater than or equal to 0');
}

export const csiStorageCapacities: Strategy<CSIStorageCapacity> = defineKind(CSIStorageCapacity, {
  versionRequired: true,
  validate: validateCapacity,
  validateUpdate(capacity, old, at) {
    validateCapacity(capacity, at);
    for (const key of ['nodeTopology', 'storageClassName'] as const)
      checkImmutable(capacity[key], old[key], at.child(key));
  },
});

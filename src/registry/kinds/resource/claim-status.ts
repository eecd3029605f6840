// The status of a ResourceClaim: its devices, and who may use them.
import type { Field } from '../../../kube/field.ts';
import { parseCidr } from '../../../kube/ip.ts';
import { equal, omit } from '../../../kube/json.ts';
import { isLongerThan } from '../../../kube/names.ts';
import type {
  AllocatedDeviceStatus,
  AllocationResult,
  NetworkDeviceData,
  ResourceClaim,
  ResourceClaimStatus,
} from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkConditions } from '../../validation/meta.ts';
import { checkIfSet, checkPresent, checkRequiredChoice } from '../pods/checks.ts';
import { edit, editEach, removeEach } from '../pods/edit.ts';
import { checkNodeSelector } from '../pods/scheduling.ts';
import { checkCsiDriverName } from '../pods/volume-sources.ts';
import {
  checkConfiguration,
  checkDistinct,
  checkDocument,
  checkLabelName,
  checkList,
  checkPoolName,
  MAX_ITEMS,
} from './checks.ts';
import { checkAdminAccess, checkRequestReference, checkRequestReferences, requestNames } from './claim-spec.ts';

type DeviceId = Pick<AllocatedDeviceStatus, 'driver' | 'pool' | 'device'>;

const MAX_CONSUMERS = 256;
const MAX_CONDITIONS = 8;
const MAX_ADDRESSES = 16;

const idOf = ({ driver, pool, device }: DeviceId): string => `${driver}/${pool}/${device}`;
const allocatedIn = ({ allocation }: ResourceClaimStatus): ReadonlySet<string> =>
  new Set(allocation?.devices.results?.map(idOf));

function withoutAlphaFields(allocation: AllocationResult): AllocationResult {
  return edit(omit(allocation, 'allocationTimestamp'), 'devices', (devices) =>
    editEach(devices, 'results', (result) =>
      omit(result, 'tolerations', 'bindingConditions', 'bindingFailureConditions', 'shareID', 'consumedCapacity'),
    ),
  );
}

/** What a driver said of a device goes when the device is given up. */
export function prepareStatus(claim: ResourceClaim, old: ResourceClaim): ResourceClaim {
  const [allocated, before] = [allocatedIn(claim.status), allocatedIn(old.status)];
  return edit(claim, 'status', (given) => {
    const status = editEach(edit(given, 'allocation', withoutAlphaFields), 'devices', (device) =>
      omit(device, 'shareID'),
    );
    return removeEach(status, 'devices', (device) => before.has(idOf(device)) && !allocated.has(idOf(device)));
  });
}

function checkDeviceId({ driver, pool, device }: DeviceId, at: Field): void {
  checkCsiDriverName(driver, at.child('driver'));
  checkPoolName(pool, at.child('pool'));
  checkLabelName(device, at.child('device'));
}

function checkNetworkData({ interfaceName = '', hardwareAddress = '', ips }: NetworkDeviceData, at: Field): void {
  if (isLongerThan(interfaceName, 256)) at.child('interfaceName').tooLong(256);
  if (isLongerThan(hardwareAddress, 128)) at.child('hardwareAddress').tooLong(128);
  checkList(ips, MAX_ADDRESSES, at.child('ips'), (address, here) => {
    if (!parseCidr(address))
      here.invalid(address, 'must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)');
  });
  checkDistinct(ips, at.child('ips'));
}

function checkDevices(status: ResourceClaimStatus, list: Field): void {
  const allocated = allocatedIn(status);
  const seen = new Set<string>();
  status.devices?.forEach((device, i) => {
    const at = list.index(i);
    const shown = { Driver: device.driver, Pool: device.pool, Device: device.device, ShareID: '' };
    checkDeviceId(device, at);
    if (!allocated.has(idOf(device))) at.invalid(shown, 'must be an allocated device in the claim');
    const conditions = device.conditions?.length ?? 0;
    if (conditions > MAX_CONDITIONS) at.child('conditions').tooMany(conditions, MAX_CONDITIONS);
    checkConditions(device.conditions, at.child('conditions'));
    checkIfSet(device, 'data', at, checkDocument);
    checkIfSet(device, 'networkData', at, checkNetworkData);
    if (seen.has(idOf(device))) at.child('deviceID').duplicate(shown);
    seen.add(idOf(device));
  });
}

function checkAllocation(allocation: AllocationResult, names: ReadonlySet<string>, at: Field): void {
  const { results, config } = allocation.devices;
  checkList(results, MAX_ITEMS, at.child('devices').child('results'), (result, here) => {
    checkRequestReference(result.request, names, here.child('request'));
    checkDeviceId(result, here);
  });
  checkList(config, 2 * MAX_ITEMS, at.child('devices').child('config'), (entry, here) => {
    checkRequiredChoice(entry.source, ['FromClaim', 'FromClass'], here.child('source'));
    checkRequestReferences(entry.requests, names, here);
    checkConfiguration(entry, here);
  });
  checkIfSet(allocation, 'nodeSelector', at, checkNodeSelector);
}

export function checkStatus(
  { metadata, spec, status }: ResourceClaim,
  old: ResourceClaim,
  root: Field,
  context: RequestContext,
): void {
  const { allocation, reservedFor } = status;
  const at = root.child('status');
  const consumers = at.child('reservedFor');
  const allocationChanged = !equal(allocation, old.status.allocation);
  const adminUses = allocation?.devices.results?.map(({ adminAccess }) => adminAccess);
  if (adminUses && allocationChanged) checkAdminAccess(adminUses, at.child('allocation.devices.results'), context);
  checkList(reservedFor, MAX_CONSUMERS, consumers, (consumer, here) =>
    checkPresent(consumer, here, 'resource', 'name', 'uid'),
  );
  const uids = reservedFor?.map(({ uid }) => uid);
  checkDistinct(uids, consumers);
  checkDevices(status, at.child('devices'));
  if (reservedFor && !allocation) consumers.forbidden('may not be specified when `allocated` is not set');
  else if (
    metadata.deletionTimestamp &&
    reservedFor?.some((consumer) => !old.status.reservedFor?.some((each) => equal(each, consumer)))
  ) {
    consumers.forbidden('new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set');
  }
  if (!allocation || !allocationChanged) return;
  if (old.status.allocation)
    at.child('allocation').invalid(
      internalForm('resource.v1.AllocationResult', allocation, context),
      'field is immutable',
    );
  else checkAllocation(allocation, requestNames(spec), at.child('allocation'));
}

// Checks on how a container uses the pod's volumes.
import type { Field } from '../../../kube/field.ts';
import type { Container, Volume, VolumeDevice, VolumeMount } from '../../../kube/types.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { checkDescendingPath } from './checks.ts';

/** The volumes that passed their own checks, by name. */
export type Volumes = ReadonlyMap<string, Volume>;

function checkPropagation(
  { mountPropagation, recursiveReadOnly, readOnly }: VolumeMount,
  container: Container,
  at: Field,
): void {
  checkOneOf(mountPropagation, ['Bidirectional', 'HostToContainer', 'None'], at.child('mountPropagation'));
  if (mountPropagation === 'Bidirectional' && !container.securityContext?.privileged) {
    at.child('mountPropagation').forbidden(
      'Bidirectional mount propagation is available only to privileged containers',
    );
  }
  const recursive = at.child('recursiveReadOnly');
  checkOneOf(recursiveReadOnly, ['Disabled', 'Enabled', 'IfPossible'], recursive);
  if (recursiveReadOnly !== 'Enabled' && recursiveReadOnly !== 'IfPossible') return;
  if (!readOnly) recursive.forbidden('may only be specified when readOnly is true');
  if ((mountPropagation ?? 'None') !== 'None')
    recursive.forbidden('may only be specified when mountPropagation is None or not specified');
}

/** `at` is the list. The real server leaves the position out of some of these paths. */
export function checkMounts(mounts: readonly VolumeMount[], container: Container, volumes: Volumes, at: Field): void {
  const devices = container.volumeDevices ?? [];
  const paths = new Set<string>();
  for (const [i, mount] of mounts.entries()) {
    const { name, mountPath, subPath, subPathExpr } = mount;
    const [nameAt, pathAt] = [at.index(i).child('name'), at.index(i).child('mountPath')];
    if (name === '') nameAt.required();
    if (!volumes.has(name)) nameAt.notFound(name);
    if (mountPath === '') pathAt.required();
    if (paths.has(mountPath)) pathAt.invalid(mountPath, 'must be unique');
    paths.add(mountPath);
    if (devices.some((device) => device.name === name)) nameAt.invalid(name, 'must not already exist in volumeDevices');
    if (devices.some((device) => device.devicePath === mountPath)) {
      pathAt.invalid(mountPath, 'must not already exist as a path in volumeDevices');
    }
    if (subPath) checkDescendingPath(subPath, at.child('subPath'));
    if (subPathExpr) {
      if (subPath)
        at.index(i).child('subPathExpr').invalid(subPathExpr, 'subPathExpr and subPath are mutually exclusive');
      checkDescendingPath(subPathExpr, at.child('subPathExpr'));
    }
    checkPropagation(mount, container, at);
  }
}

/** `at` is the list. */
export function checkDevices(
  devices: readonly VolumeDevice[],
  container: Container,
  volumes: Volumes,
  at: Field,
): void {
  // Of several mounts of one volume, the real server looks only at the last.
  const mounts = new Map(container.volumeMounts?.map(({ name, mountPath }) => [name, mountPath]));
  const names = new Set<string>();
  const paths = new Set<string>();
  for (const [i, { name, devicePath }] of devices.entries()) {
    const [nameAt, pathAt] = [at.index(i).child('name'), at.index(i).child('devicePath')];
    const volume = volumes.get(name);
    if (name === '') nameAt.required();
    if (names.has(name)) nameAt.invalid(name, 'must be unique');
    if (volume === undefined) nameAt.notFound(name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral) {
      nameAt.invalid(name, 'can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode');
    }
    if (devicePath === '') pathAt.required();
    if (paths.has(devicePath)) pathAt.invalid(devicePath, 'must be unique');
    if (devicePath.split('/').includes('..')) pathAt.invalid(devicePath, "can not contain backsteps ('..')");
    else paths.add(devicePath);
    if (mounts.has(name)) nameAt.invalid(name, 'must not already exist in volumeMounts');
    if ([...mounts.values()].includes(devicePath)) {
      pathAt.invalid(devicePath, 'must not already exist as a path in volumeMounts');
    }
    if (name !== '') names.add(name);
  }
}

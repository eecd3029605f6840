// The spec of a PersistentVolume, which a VolumeAttachment may also hold inline.
import { posix } from 'node:path';
import type { Field } from '../../../../kube/field.ts';
import { dnsSubdomainProblems } from '../../../../kube/names.ts';
import { milliValue } from '../../../../kube/quantity.ts';
import type { PersistentVolumeSpec } from '../../../../kube/types.ts';
import { checkOneOf } from '../../../validation/meta.ts';
import { checkAbsent, checkPresent } from '../../pods/checks.ts';
import { checkAccessModes } from '../../pods/claims.ts';
import { defaultResourceList, defaultVolumeSources } from '../../pods/defaults.ts';
import { edit } from '../../pods/edit.ts';
import { checkNodeSelector } from '../../pods/scheduling.ts';
import { checkNotNegative } from './common.ts';
import { checkSource } from './sources.ts';

const INLINE = 'in the context of inline volumes';

export const defaultVolumeSpec = (spec: PersistentVolumeSpec): PersistentVolumeSpec =>
  edit(defaultVolumeSources(spec), 'capacity', defaultResourceList);

function checkModes(spec: PersistentVolumeSpec, at: Field): void {
  checkPresent(spec, at, 'accessModes');
  checkAccessModes(spec.accessModes ?? [], at.child('accessModes'));
}

function checkCapacity({ capacity }: PersistentVolumeSpec, at: Field): void {
  if (capacity === undefined) at.required();
  if (Object.keys(capacity ?? {}).join() !== 'storage') at.notSupported(capacity, ['storage']);
  for (const [name, amount] of Object.entries(capacity ?? {})) {
    checkNotNegative(amount, at.index(name));
    if (milliValue(amount) <= 0) at.index(name).invalid(amount, 'must be greater than zero');
  }
}

function checkRootKept({ hostPath, persistentVolumeReclaimPolicy }: PersistentVolumeSpec, at: Field): void {
  if (persistentVolumeReclaimPolicy === 'Recycle' && hostPath && posix.normalize(hostPath.path) === '/') {
    at.child('persistentVolumeReclaimPolicy').forbidden("may not be 'recycle' for a hostPath of '/'");
  }
}

function checkAttributesClass({ volumeAttributesClassName: name, csi }: PersistentVolumeSpec, at: Field): void {
  if (name === undefined) return;
  if (name === '') at.child('volumeAttributesClassName').required('an empty string is disallowed');
  else at.child('volumeAttributesClassName').invalidIf(name, dnsSubdomainProblems(name));
  if (csi === undefined) at.child('csi').required('has to be specified when using volumeAttributesClassName');
}

export function checkVolumeSpec(spec: PersistentVolumeSpec, at: Field): void {
  const { nodeAffinity, storageClassName } = spec;
  checkModes(spec, at);
  checkCapacity(spec, at.child('capacity'));
  checkOneOf(
    spec.persistentVolumeReclaimPolicy,
    ['Delete', 'Recycle', 'Retain'],
    at.child('persistentVolumeReclaimPolicy'),
  );
  const required = at.child('nodeAffinity').child('required');
  if (nodeAffinity?.required) checkNodeSelector(nodeAffinity.required, required);
  else if (nodeAffinity) required.required('must specify required node constraints');
  checkSource(spec, at);
  checkRootKept(spec, at);
  if (storageClassName)
    at.child('storageClassName').invalidIf(storageClassName, dnsSubdomainProblems(storageClassName));
  checkOneOf(spec.volumeMode, ['Block', 'Filesystem'], at.child('volumeMode'));
  checkAttributesClass(spec, at);
}

export function checkInlineVolumeSpec(spec: PersistentVolumeSpec, at: Field): void {
  const { csi, persistentVolumeReclaimPolicy = 'Retain', volumeMode = 'Filesystem' } = spec;
  checkAbsent(spec, ['claimRef', 'capacity'], at, `may not be specified ${INLINE}`);
  if (csi === undefined) at.child('csi').required(`has to be specified ${INLINE}`);
  checkModes(spec, at);
  if (persistentVolumeReclaimPolicy !== 'Retain')
    at.child('persistentVolumeReclaimPolicy').forbidden(`may only be Retain ${INLINE}`);
  checkAbsent(spec, ['nodeAffinity'], at, `may not be specified ${INLINE}`);
  checkSource({ ...spec, nodeAffinity: undefined }, at);
  checkRootKept(spec, at);
  checkAbsent(spec, ['storageClassName'], at, `may not be specified ${INLINE}`);
  if (volumeMode !== 'Filesystem')
    at.child('volumeMode').forbidden(`may not specify volumeMode other than Filesystem ${INLINE}`);
  checkAttributesClass(spec, at);
}

// The spec of a PersistentVolumeClaim, which a pod's ephemeral volume also holds.
import type { Field } from '../../../kube/field.ts';
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../kube/names.ts';
import { milliValue } from '../../../kube/quantity.ts';
import type { PersistentVolumeClaimSpec, TypedObjectReference } from '../../../kube/types.ts';
import { checkLabelSelector, checkOneOf } from '../../validation/meta.ts';
import { checkIfSet, checkPresent } from './checks.ts';
import { fractionalByteWarnings } from './resources.ts';

const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];

export function checkAccessModes(modes: readonly string[], at: Field): void {
  for (const mode of modes) checkOneOf(mode, ACCESS_MODES, at);
  if (
    modes.includes('ReadWriteOncePod') &&
    modes.some((mode) => mode !== 'ReadWriteOncePod' && ACCESS_MODES.includes(mode))
  ) {
    at.forbidden('may not use ReadWriteOncePod with other access modes');
  }
}

function checkDataSource(source: TypedObjectReference, at: Field): void {
  const { apiGroup, kind, namespace } = source;
  checkPresent(source, at, 'name', 'kind');
  if (apiGroup) at.child('apiGroup').invalidIf(apiGroup, dnsSubdomainProblems(apiGroup));
  else if (kind !== 'PersistentVolumeClaim')
    at.invalid(kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  if (namespace) at.child('namespace').invalidIf(namespace, dnsLabelProblems(namespace));
}

function checkDataSources(spec: PersistentVolumeClaimSpec, at: Field): void {
  const { dataSource: local, dataSourceRef: reference } = spec;
  checkIfSet(spec, 'dataSource', at, checkDataSource);
  checkIfSet(spec, 'dataSourceRef', at, checkDataSource);
  if (!local || !reference) return;
  // The real server prints a path here, which comes out as an empty object.
  if (reference.namespace) at.invalid({}, 'may not be specified when dataSourceRef.namespace is specified');
  else if (local.apiGroup !== reference.apiGroup || local.kind !== reference.kind || local.name !== reference.name) {
    at.invalid({}, 'must match dataSourceRef');
  }
}

function checkClassName(name: string, at: Field): void {
  if (name !== '') at.invalidIf(name, dnsSubdomainProblems(name));
}

export function checkClaimSpec(spec: PersistentVolumeClaimSpec, at: Field): void {
  if (!spec.accessModes) at.child('accessModes').required('at least 1 access mode is required');
  checkLabelSelector(spec.selector, at.child('selector'));
  checkIfSet(spec, 'accessModes', at, checkAccessModes);
  const size = spec.resources.requests?.storage;
  const sizeAt = at.child('resources').index('storage');
  if (size === undefined) sizeAt.required();
  else if (milliValue(size) <= 0) sizeAt.invalid(size, 'must be greater than zero');
  checkIfSet(spec, 'storageClassName', at, checkClassName);
  checkOneOf(spec.volumeMode, ['Block', 'Filesystem'], at.child('volumeMode'));
  checkDataSources(spec, at);
  checkIfSet(spec, 'volumeAttributesClassName', at, checkClassName);
}

export function claimSpecWarnings({ resources }: PersistentVolumeClaimSpec, path: string): string[] {
  return (['requests', 'limits'] as const).flatMap((side) =>
    fractionalByteWarnings(resources[side], ['storage'], `${path}.resources.${side}`),
  );
}

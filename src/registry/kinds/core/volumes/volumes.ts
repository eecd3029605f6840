import type { Field } from '../../../../kube/field.ts';
import { equal, omit, own, withDefaults, withValueAt } from '../../../../kube/json.ts';
import { PersistentVolume, type PersistentVolumeSpec } from '../../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../../columns.ts';
import type { RequestContext } from '../../../context.ts';
import { defineKind, type Strategy } from '../../../strategy.ts';
import { describeChanges, internalForm } from '../../../validation/internal-form.ts';
import { checkImmutable } from '../../../validation/meta.ts';
import { edit } from '../../pods/edit.ts';
import { DEPRECATED_NODE_LABELS, DEPRECATED_VOLUMES } from '../../pods/warnings.ts';
import { accessModesCell, classAnnotationWarnings, classColumns, statusColumn, volumeModeColumn } from './common.ts';
import { SOURCES } from './sources.ts';
import { checkVolumeSpec, defaultVolumeSpec } from './spec.ts';

const MOUNT_OPTIONS = 'volume.beta.kubernetes.io/mount-options';
const MOUNTABLE = [
  'gcePersistentDisk',
  'awsElasticBlockStore',
  'glusterfs',
  'nfs',
  'rbd',
  'quobyte',
  'iscsi',
  'cinder',
  'cephfs',
  'azureFile',
  'vsphereVolume',
  'azureDisk',
  'photonPersistentDisk',
] as const;
const SPEC_DEFAULTS = { persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem' };

const now = ({ services }: RequestContext): string => services.clock.timestamp();

function validate({ metadata, spec }: PersistentVolume, at: Field): void {
  checkVolumeSpec(spec, at.child('spec'));
  if (own(metadata.annotations, MOUNT_OPTIONS) !== undefined && !MOUNTABLE.some((key) => spec[key])) {
    at.child('metadata')
      .child('annotations')
      .child(MOUNT_OPTIONS)
      .forbidden('may not specify mount options for this volume type');
  }
}

function internalSource(spec: PersistentVolumeSpec, context: RequestContext): object {
  const fields = Object.entries(internalForm('core.v1.PersistentVolumeSpec', spec, context) as object);
  return Object.fromEntries(fields.filter(([name]) => SOURCES.some((key) => key.toLowerCase() === name.toLowerCase())));
}

function checkSpecChange(
  spec: PersistentVolumeSpec,
  old: PersistentVolumeSpec,
  at: Field,
  context: RequestContext,
): void {
  // The secret for expanding a CSI volume may be added later.
  const compared = old.csi?.controllerExpandSecretRef
    ? spec
    : edit(spec, 'csi', (csi) => omit(csi, 'controllerExpandSecretRef'));
  if (SOURCES.some((key) => !equal(compared[key], old[key]))) {
    const changes = describeChanges(internalSource(old, context), internalSource(compared, context));
    at.child('persistentvolumesource').forbidden(`spec.persistentvolumesource is immutable after creation\n${changes}`);
  }
  checkImmutable(spec.volumeMode, old.volumeMode, at.root.child('volumeMode'));
  if (old.nodeAffinity && !equal(spec.nodeAffinity, old.nodeAffinity)) {
    at.root
      .child('nodeAffinity')
      .invalid(spec.nodeAffinity, 'field is immutable, except for updating from beta label to GA');
  }
  if (old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined) {
    at.child('volumeAttributesClassName').forbidden('update from non-nil value to nil is forbidden');
  }
}

function* warnings(volume: PersistentVolume): Iterable<string> {
  const { metadata, spec } = volume;
  yield* classAnnotationWarnings(volume);
  if (own(metadata.annotations, MOUNT_OPTIONS) !== undefined) {
    yield `metadata.annotations[${MOUNT_OPTIONS}]: deprecated since v1.31; use "mountOptions" attribute instead`;
  }
  if (spec.persistentVolumeReclaimPolicy === 'Recycle') {
    yield 'spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.';
  }
  for (const [i, { matchExpressions = [] }] of (spec.nodeAffinity?.required?.nodeSelectorTerms ?? []).entries()) {
    for (const [j, { key }] of matchExpressions.entries()) {
      const advice = own(DEPRECATED_NODE_LABELS, key);
      if (advice)
        yield `spec.nodeAffinity.required.nodeSelectorTerms[${i}].matchExpressions[${j}].key: ${key} is ${advice}`;
    }
  }
  for (const key of SOURCES)
    if (spec[key] && key !== 'flocker' && key !== 'quobyte' && DEPRECATED_VOLUMES[key])
      yield `spec.${key === 'storageos' ? 'storageOS' : key}: ${DEPRECATED_VOLUMES[key]}`;
}

/** A client that changes the phase need not say when. */
function datePhase(
  volume: PersistentVolume,
  { status: old }: PersistentVolume,
  context: RequestContext,
): PersistentVolume {
  const { phase, lastPhaseTransitionTime: given } = volume.status;
  const isStale = given === undefined || given === old.lastPhaseTransitionTime;
  const time = phase === old.phase ? (given ?? old.lastPhaseTransitionTime) : isStale ? now(context) : given;
  return withValueAt(volume, ['status', 'lastPhaseTransitionTime'], time);
}

export const persistentVolumes: Strategy<PersistentVolume> = defineKind(PersistentVolume, {
  returnsDeleted: true,
  setDefaults(volume) {
    const result = edit(volume, 'spec', (spec) => defaultVolumeSpec(withDefaults(spec, SPEC_DEFAULTS)));
    return edit(result, 'status', (status) => withDefaults(status, { phase: 'Pending' }));
  },
  prepareForCreate: (volume, context) => ({
    ...volume,
    status: { phase: 'Pending', lastPhaseTransitionTime: now(context) },
  }),
  validate,
  validateUpdate(volume, old, at, context) {
    validate(volume, at);
    checkVolumeSpec(volume.spec, at.child('spec'));
    checkSpecChange(volume.spec, old.spec, at.child('spec'), context);
  },
  warnings,
  endpoints: { status: { prepare: datePhase } },
  columns: [
    nameColumn,
    { name: 'Capacity', cell: ({ spec }) => spec.capacity?.storage ?? '0' },
    { name: 'Access Modes', cell: ({ spec }) => accessModesCell(spec.accessModes) },
    { name: 'Reclaim Policy', cell: ({ spec }) => spec.persistentVolumeReclaimPolicy },
    statusColumn,
    {
      name: 'Claim',
      cell: ({ spec: { claimRef } }) => (claimRef ? `${claimRef.namespace ?? ''}/${claimRef.name ?? ''}` : ''),
    },
    ...classColumns,
    { name: 'Reason', cell: ({ status }) => status.reason ?? '' },
    ageColumn,
    volumeModeColumn,
  ],
});

import type { Field } from '../../../../kube/field.ts';
import { equal, omit, own, quote, withDefaults, withField, withValueAt } from '../../../../kube/json.ts';
import { qualifiedNameProblems } from '../../../../kube/names.ts';
import { milliValue } from '../../../../kube/quantity.ts';
import { CLASS_ANNOTATION, compareSizes } from '../../../../kube/storage.ts';
import { PersistentVolumeClaim, type PersistentVolumeClaimSpec as Spec } from '../../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../../columns.ts';
import type { RequestContext } from '../../../context.ts';
import { defineKind, type Strategy } from '../../../strategy.ts';
import { describeChanges, internalForm } from '../../../validation/internal-form.ts';
import { checkImmutable, checkOneOf } from '../../../validation/meta.ts';
import { checkClaimSpec } from '../../pods/claims.ts';
import { defaultClaimSpec, defaultResourceList } from '../../pods/defaults.ts';
import { edit } from '../../pods/edit.ts';
import {
  accessModesCell,
  checkNotNegative,
  classAnnotationWarnings,
  classColumns,
  statusColumn,
  volumeModeColumn,
} from './common.ts';

const RESIZE_STATES = [
  'ControllerResizeInProgress',
  'ControllerResizeInfeasible',
  'NodeResizeInProgress',
  'NodeResizeInfeasible',
  'NodeResizePending',
];

/** The only two kinds that `dataSource` could name before `dataSourceRef` existed. */
function isClassicSource({ apiGroup, kind }: NonNullable<Spec['dataSource']>): boolean {
  return kind === 'PersistentVolumeClaim'
    ? !apiGroup
    : kind === 'VolumeSnapshot' && apiGroup === 'snapshot.storage.k8s.io';
}

/** Mirrors the two fields. Sources in other namespaces are off by default. */
function alignDataSources(claim: PersistentVolumeClaim, old?: PersistentVolumeClaim): PersistentVolumeClaim {
  let { spec } = claim;
  if (spec.dataSourceRef?.namespace && !old?.spec.dataSourceRef) spec = omit(spec, 'dataSourceRef');
  if (spec.dataSource && !spec.dataSourceRef && !old?.spec.dataSource && !isClassicSource(spec.dataSource))
    spec = omit(spec, 'dataSource');
  const { dataSource, dataSourceRef } = spec;
  const local = dataSourceRef && !dataSourceRef.namespace ? omit(dataSourceRef, 'namespace') : undefined;
  return withField(claim, 'spec', withDefaults(spec, { dataSource: local, dataSourceRef: dataSource }));
}

/** The old spec with the changes that are allowed: it equals the new one unless something else changed. */
function permittedSpec({ metadata, spec, status }: PersistentVolumeClaim, old: PersistentVolumeClaim, at: Field): Spec {
  let permitted = withDefaults(old.spec, { volumeName: spec.volumeName });
  const [annotation, oldAnnotation] = [metadata, old.metadata].map(({ annotations }) =>
    own(annotations, CLASS_ANNOTATION),
  );
  const setsClass = old.spec.storageClassName === undefined && spec.storageClassName !== undefined;
  if (setsClass && (oldAnnotation ?? spec.storageClassName) === spec.storageClassName) {
    permitted = { ...permitted, storageClassName: spec.storageClassName };
  }
  const movesClassToSpec =
    setsClass && oldAnnotation === spec.storageClassName && (annotation ?? oldAnnotation) === oldAnnotation;
  if (!movesClassToSpec)
    checkImmutable(
      annotation ?? '',
      oldAnnotation ?? '',
      at.child('metadata').child('annotations').child(CLASS_ANNOTATION),
    );
  if (status.phase !== 'Bound') return permitted;
  permitted = withField(permitted, 'volumeAttributesClassName', spec.volumeAttributesClassName);
  return spec.resources.requests
    ? withValueAt(permitted, ['resources', 'requests', 'storage'], spec.resources.requests.storage)
    : permitted;
}

function validateUpdate(
  claim: PersistentVolumeClaim,
  old: PersistentVolumeClaim,
  root: Field,
  context: RequestContext,
): void {
  const { spec } = claim;
  const at = root.child('spec');
  checkClaimSpec(spec, at);
  const size = spec.resources.requests?.storage;
  const growth = compareSizes(size, old.spec.resources.requests?.storage);
  const permitted = permittedSpec(claim, old, root);
  // The same amount may be written in another way.
  if (!equal(spec, growth === 0 ? withValueAt(permitted, ['resources', 'requests', 'storage'], size) : permitted)) {
    const [before, after] = [permitted, spec].map((each) =>
      internalForm('core.v1.PersistentVolumeClaimSpec', each, context),
    );
    at.forbidden(
      `spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims\n${describeChanges(before, after)}`,
    );
  }
  if (growth < 0 && compareSizes(size, old.status.capacity?.storage) <= 0) {
    at.child('resources.requests.storage').forbidden('field can not be less than status.capacity');
  }
  checkImmutable(spec.volumeMode, old.spec.volumeMode, root.child('volumeMode'));
  const { volumeAttributesClassName: name } = spec;
  if (
    name !== old.spec.volumeAttributesClassName &&
    !name &&
    old.status.currentVolumeAttributesClassName !== undefined
  ) {
    const target = name === undefined ? 'nil' : 'empty string';
    at.child('volumeAttributesClassName').forbidden(
      `update to ${target} is forbidden when status.currentVolumeAttributesClassName is not nil`,
    );
  }
}

/** Returns whether the key passed. */
function checkResourceKey(key: string, at: Field): boolean {
  const problems = qualifiedNameProblems(key);
  at.invalidIf(key, problems);
  const isForeign =
    problems.length === 0 && key !== 'storage' && (!key.includes('/') || key.includes('kubernetes.io/'));
  if (isForeign) at.notSupported(key, ['storage']);
  return problems.length === 0 && !isForeign;
}

function checkStatus({ status }: PersistentVolumeClaim, root: Field): void {
  const at = root.child('status');
  for (const [name, amount] of Object.entries(status.capacity ?? {}))
    checkNotNegative(amount, at.child('capacity').index(name));
  const states = at.child('allocatedResourceStatuses');
  for (const [name, state] of Object.entries(status.allocatedResourceStatuses ?? {})) {
    checkResourceKey(name, states);
    if (!RESIZE_STATES.includes(state)) checkOneOf(name, RESIZE_STATES, states);
  }
  const allocated = at.child('allocatedResources');
  for (const [name, amount] of Object.entries(status.allocatedResources ?? {})) {
    if (checkResourceKey(name, allocated)) checkNotNegative(amount, allocated.index(name));
  }
}

function* warnings(claim: PersistentVolumeClaim): Iterable<string> {
  yield* classAnnotationWarnings(claim);
  for (const side of ['requests', 'limits'] as const) {
    const size = claim.spec.resources[side]?.storage;
    if (size && milliValue(size) % 1000 !== 0) {
      yield `spec.resources.${side}[storage]: fractional byte value ${quote(size)} is invalid, must be an integer`;
    }
  }
}

export const persistentVolumeClaims: Strategy<PersistentVolumeClaim> = defineKind(PersistentVolumeClaim, {
  revalidates: true,
  returnsDeleted: true,
  setDefaults: (claim) =>
    edit(edit(claim, 'spec', defaultClaimSpec), 'status', (status) =>
      edit(
        edit(withDefaults(status, { phase: 'Pending' }), 'capacity', defaultResourceList),
        'allocatedResources',
        defaultResourceList,
      ),
    ),
  prepareForCreate: (claim) => ({ ...alignDataSources(claim), status: { phase: 'Pending' } }),
  prepareForUpdate: alignDataSources,
  validate: ({ spec }, at) => checkClaimSpec(spec, at.child('spec')),
  validateUpdate,
  warnings,
  endpoints: { status: { validate: (claim, _, at) => checkStatus(claim, at) } },
  columns: [
    nameColumn,
    statusColumn,
    { name: 'Volume', cell: ({ spec }) => spec.volumeName ?? '' },
    { name: 'Capacity', cell: ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? '0') : '') },
    { name: 'Access Modes', cell: ({ spec, status }) => (spec.volumeName ? accessModesCell(status.accessModes) : '') },
    ...classColumns,
    ageColumn,
    volumeModeColumn,
  ],
});

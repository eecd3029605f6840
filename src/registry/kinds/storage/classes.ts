// StorageClasses and VolumeAttributesClasses.
import type { Field } from '../../../kube/field.ts';
import { canonicalJson, compareText, equal, own, withDefaults } from '../../../kube/json.ts';
import { qualifiedNameProblems } from '../../../kube/names.ts';
import { StorageClass, type TopologySelectorTerm, VolumeAttributesClass } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkImmutable, checkOneOf } from '../../validation/meta.ts';
import { checkEach, checkUnique } from '../pods/checks.ts';
import { DEPRECATED_NODE_LABELS } from '../pods/warnings.ts';

const MAX_PARAMETERS = 512;
const MAX_PARAMETER_BYTES = 256 * 1024;
const DEFAULT_MARKS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
];

function checkProvisioner(name: string, at: Field): void {
  if (name === '') at.required();
  else at.invalidIf(name.toLowerCase(), qualifiedNameProblems(name.toLowerCase()));
}

function checkParameters(parameters: Readonly<Record<string, string>> = {}, at: Field): void {
  const entries = Object.entries(parameters);
  if (entries.length > MAX_PARAMETERS) return at.tooLong(MAX_PARAMETERS);
  if (own(parameters, '') !== undefined) at.invalid('', 'field can not be empty.');
  if (Buffer.byteLength(entries.flat().join('')) > MAX_PARAMETER_BYTES) at.tooLong(MAX_PARAMETER_BYTES);
}

function checkTopologyTerm(term: TopologySelectorTerm, at: Field): void {
  const keys = new Set<string>();
  checkEach(term, 'matchLabelExpressions', at, (requirement, here) => {
    const values = new Set<string>();
    if (requirement.values === null) here.child('values').required();
    checkEach(requirement, 'values', here, (value, atValue) => checkUnique(value, values, atValue));
    here.child('key').invalidIf(requirement.key, qualifiedNameProblems(requirement.key));
    checkUnique(requirement.key, keys, here.child('key'));
  });
}

const meaningOf = ({ matchLabelExpressions = [] }: TopologySelectorTerm): string =>
  canonicalJson(
    Object.fromEntries(matchLabelExpressions.map(({ key, values }) => [key, [...new Set(values)].sort(compareText)])),
  );

function validateClass(storageClass: StorageClass, at: Field): void {
  checkProvisioner(storageClass.provisioner, at.child('provisioner'));
  checkParameters(storageClass.parameters, at.child('parameters'));
  checkOneOf(storageClass.reclaimPolicy || undefined, ['Delete', 'Retain'], at.child('reclaimPolicy'));
  checkOneOf(storageClass.volumeBindingMode, ['Immediate', 'WaitForFirstConsumer'], at.child('volumeBindingMode'));
  // The real server also compares each term with the empty places of those that it has not yet read.
  const terms = storageClass.allowedTopologies ?? [];
  const meanings = terms.map(() => meaningOf({}));
  terms.forEach((term, i) => {
    const here = at.child('allowedTopologies').index(i);
    const meaning = meaningOf(term);
    checkTopologyTerm(term, here);
    for (const other of meanings) if (other === meaning) here.child('matchLabelExpressions').duplicate('');
    meanings[i] = meaning;
  });
}

function checkUnchanged<T>(object: T, old: T, keys: readonly (keyof T & string)[], at: Field): void {
  for (const key of keys)
    if (!equal(object[key], old[key])) at.child(key).forbidden(`updates to ${key} are forbidden.`);
}

function classNameCell({ metadata: { name, annotations } }: StorageClass): string {
  return DEFAULT_MARKS.some((mark) => own(annotations, mark) === 'true') ? `${name} (default)` : name;
}

export const storageClasses: Strategy<StorageClass> = defineKind(StorageClass, {
  returnsDeleted: true,
  setDefaults: (storageClass) =>
    withDefaults(storageClass, { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' }),
  validate: validateClass,
  validateUpdate(storageClass, old, at) {
    validateClass(storageClass, at);
    checkUnchanged(storageClass, old, ['parameters', 'provisioner', 'reclaimPolicy'], at);
    checkImmutable(storageClass.volumeBindingMode, old.volumeBindingMode, at.child('volumeBindingMode'));
  },
  *warnings({ allowedTopologies = [] }) {
    for (const [i, { matchLabelExpressions = [] }] of allowedTopologies.entries()) {
      for (const [j, { key }] of matchLabelExpressions.entries()) {
        const advice = own(DEPRECATED_NODE_LABELS, key);
        if (advice) yield `allowedTopologies[${i}].matchLabelExpressions[${j}].key: ${advice}`;
      }
    }
  },
  columns: [
    { ...nameColumn, cell: classNameCell },
    { name: 'Provisioner', cell: ({ provisioner }) => provisioner },
    { name: 'ReclaimPolicy', cell: ({ reclaimPolicy }) => reclaimPolicy },
    { name: 'VolumeBindingMode', cell: ({ volumeBindingMode }) => volumeBindingMode },
    { name: 'AllowVolumeExpansion', cell: ({ allowVolumeExpansion }) => allowVolumeExpansion ?? false },
    ageColumn,
  ],
});

function validateAttributes({ driverName, parameters }: VolumeAttributesClass, at: Field): void {
  checkProvisioner(driverName, at.child('driverName'));
  if (parameters === undefined) at.child('parameters').required('must contain at least one key/value pair');
  checkParameters(parameters, at.child('parameters'));
}

export const volumeAttributesClasses: Strategy<VolumeAttributesClass> = defineKind(VolumeAttributesClass, {
  revalidates: true,
  returnsDeleted: true,
  validate: validateAttributes,
  validateUpdate(attributes, old, at) {
    validateAttributes(attributes, at);
    checkUnchanged(attributes, old, ['driverName', 'parameters'], at);
  },
  columns: [nameColumn, { name: 'DriverName', cell: ({ driverName }) => driverName }, ageColumn],
});

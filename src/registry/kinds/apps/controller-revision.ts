import type { Field } from '../../../kube/field.ts';
import { equal, isObject } from '../../../kube/json.ts';
import { qualified, splitApiVersion } from '../../../kube/kind.ts';
import { ControllerRevision } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { checkNonNegative } from '../../validation/meta.ts';

function checkData(data: unknown, at: Field): void {
  if (data === undefined || data === null) at.required('data is mandatory');
  else if (!isObject(data)) at.required('data must be a valid JSON object');
}

function controllerName({ metadata }: ControllerRevision): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return owner ? `${qualified(owner.kind.toLowerCase(), splitApiVersion(owner.apiVersion).group)}/${owner.name}` : NONE;
}

export const controllerRevisions = defineKind(ControllerRevision, {
  validate({ data, revision }, at) {
    checkNonNegative(revision, at.child('revision'));
    checkData(data, at.child('data'));
  },
  validateUpdate({ data, revision }, old, at) {
    checkNonNegative(revision, at.child('revision'));
    if (!equal(data, old.data)) at.child('data').invalid(data, 'field is immutable');
  },
  columns: [
    nameColumn,
    { name: 'Controller', cell: controllerName },
    { name: 'Revision', cell: ({ revision }) => revision },
    ageColumn,
  ],
});

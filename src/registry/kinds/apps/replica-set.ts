import type { Field } from '../../../kube/field.ts';
import { omit, withDefaults } from '../../../kube/json.ts';
import { ReplicaSet, type ReplicaSetSpec, type ReplicaSetStatus } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { edit } from '../pods/edit.ts';
import { containerColumns, replicaColumns, selectorColumn, selectorText } from './columns.ts';
import { checkCounts, checkReplicaCounts } from './counts.ts';
import { checkReplicatedTemplate, droppingDisabledFields, withTemplateDefaults, workloadWarnings } from './workload.ts';

const SOME_REPLICAS = ['fullyLabeledReplicas', 'readyReplicas', 'availableReplicas'] as const;

function checkSpec(spec: ReplicaSetSpec, at: Field, old?: ReplicaSetSpec): void {
  checkCounts(spec, ['replicas', 'minReadySeconds'], at);
  checkReplicatedTemplate(spec, at, old);
}

export function checkReplicaStatus({ status }: { readonly status: ReplicaSetStatus }, _: unknown, root: Field): void {
  checkCounts(status, ['replicas', ...SOME_REPLICAS, 'observedGeneration'], root.child('status'));
  checkReplicaCounts(status, SOME_REPLICAS, root.child('status'));
}

export const replicaSets = defineKind(ReplicaSet, {
  generation: true,
  setDefaults: (replicaSet, old) =>
    edit(replicaSet, 'spec', (spec) => withTemplateDefaults(withDefaults(spec, { replicas: 1 }), old?.spec)),
  ...droppingDisabledFields,
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  validateUpdate({ spec }, old, at) {
    checkSpec(spec, at.child('spec'), old.spec);
    checkImmutable(spec.selector, old.spec.selector, at.child('spec').child('selector'));
  },
  warnings: workloadWarnings,
  endpoints: {
    status: {
      prepare: (replicaSet) => edit(replicaSet, 'status', (status) => omit(status, 'terminatingReplicas')),
      validate: checkReplicaStatus,
    },
  },
  scale: { selector: selectorText },
  columns: [
    nameColumn,
    ...replicaColumns,
    ageColumn,
    ...containerColumns<ReplicaSet>(({ spec }) => spec.template),
    selectorColumn,
  ],
});

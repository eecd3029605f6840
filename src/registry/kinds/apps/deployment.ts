import type { Field } from '../../../kube/field.ts';
import { equal, omit, withDefaults, withField } from '../../../kube/json.ts';
import { Deployment, type DeploymentSpec, type DeploymentStrategy } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { asInternal } from '../pods/checks.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { edit } from '../pods/edit.ts';
import { containerColumns, readyColumn, selectorText } from './columns.ts';
import {
  checkAtMostAll,
  checkCollisionCount,
  checkCountOrPercent,
  checkCounts,
  checkReplicaCounts,
  isZero,
} from './counts.ts';
import { checkReplicatedTemplate, droppingDisabledFields, withTemplateDefaults, workloadWarnings } from './workload.ts';

function defaultStrategy(given: DeploymentStrategy): DeploymentStrategy {
  const strategy = withDefaults(given, { type: 'RollingUpdate' });
  if (strategy.type !== 'RollingUpdate') return strategy;
  const rollingUpdate = withDefaults(strategy.rollingUpdate ?? {}, { maxUnavailable: '25%', maxSurge: '25%' });
  return withField(strategy, 'rollingUpdate', rollingUpdate);
}

function defaultSpec(given: DeploymentSpec, old: DeploymentSpec | undefined): DeploymentSpec {
  const spec = withDefaults(given, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
  return withTemplateDefaults(edit(spec, 'strategy', defaultStrategy), old);
}

function checkStrategy({ type, rollingUpdate }: DeploymentStrategy, at: Field): void {
  const here = at.child('rollingUpdate');
  if (type === 'Recreate') {
    if (rollingUpdate) here.forbidden("may not be specified when strategy `type` is 'Recreate'");
  } else if (type === 'RollingUpdate') {
    const { maxUnavailable, maxSurge } = rollingUpdate ?? {};
    checkCountOrPercent(maxUnavailable, here.child('maxUnavailable'));
    checkCountOrPercent(maxSurge, here.child('maxSurge'));
    if (isZero(maxUnavailable) && isZero(maxSurge)) {
      here.child('maxUnavailable').invalid(maxUnavailable, 'may not be 0 when `maxSurge` is 0');
    }
    checkAtMostAll(maxUnavailable, here.child('maxUnavailable'));
  } else {
    const shown = { Type: type, RollingUpdate: asInternal(rollingUpdate, { maxUnavailable: 0, maxSurge: 0 }) };
    at.notSupported(shown, ['Recreate', 'RollingUpdate']);
  }
}

function checkSpec(spec: DeploymentSpec, at: Field, old?: DeploymentSpec): void {
  checkCounts(spec, ['replicas'], at);
  checkReplicatedTemplate(spec, at, old);
  checkStrategy(spec.strategy, at.child('strategy'));
  checkCounts(spec, ['minReadySeconds', 'revisionHistoryLimit', 'progressDeadlineSeconds'], at);
  const { progressDeadlineSeconds = Infinity, minReadySeconds = 0 } = spec;
  if (progressDeadlineSeconds <= minReadySeconds) {
    at.child('progressDeadlineSeconds').invalid(progressDeadlineSeconds, 'must be greater than minReadySeconds');
  }
}

const SOME_REPLICAS = ['updatedReplicas', 'readyReplicas', 'availableReplicas'] as const;

export const deployments = defineKind(Deployment, {
  // Annotations count, because the controller copies them to the ReplicaSet.
  generation: {
    changed: ({ spec, metadata }, old) =>
      !equal(spec, old.spec) || !equal(metadata.annotations, old.metadata.annotations),
  },
  setDefaults: (deployment, old) => edit(deployment, 'spec', (spec) => defaultSpec(spec, old?.spec)),
  ...droppingDisabledFields,
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  validateUpdate({ spec }, old, at) {
    checkSpec(spec, at.child('spec'), old.spec);
    checkImmutable(spec.selector, old.spec.selector, at.child('spec').child('selector'));
  },
  warnings: workloadWarnings,
  endpoints: {
    status: {
      ignores: [['spec'], ['metadata', 'labels']],
      prepare(deployment, old) {
        const labelled = edit(deployment, 'metadata', (metadata) => withField(metadata, 'labels', old.metadata.labels));
        return edit(labelled, 'status', (status) => omit(status, 'terminatingReplicas'));
      },
      validate({ status }, old, root) {
        const at = root.child('status');
        checkCounts(
          status,
          ['observedGeneration', 'replicas', ...SOME_REPLICAS, 'unavailableReplicas', 'collisionCount'],
          at,
        );
        checkReplicaCounts(status, SOME_REPLICAS, at);
        checkCollisionCount(status, old.status, at);
      },
    },
  },
  scale: { selector: selectorText },
  columns: [
    nameColumn,
    readyColumn,
    { name: 'Up-to-date', cell: ({ status }) => status.updatedReplicas ?? 0 },
    { name: 'Available', cell: ({ status }) => status.availableReplicas ?? 0 },
    ageColumn,
    ...containerColumns<Deployment>(({ spec }) => spec.template),
    { name: 'Selector', priority: 1, cell: selectorText },
  ],
});

import type { Field } from '../../../kube/field.ts';
import { PodDisruptionBudget } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { asInternal } from '../pods/checks.ts';
import { checkConditions, checkLabelSelector, checkOneOf, pathSegmentName } from '../../validation/meta.ts';
import { checkAtMostAll, checkCountOrPercent, checkCounts } from '../apps/counts.ts';

function checkBudget({ spec }: PodDisruptionBudget, root: Field): void {
  const at = root.child('spec');
  if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined) {
    const shown = asInternal(spec, {
      minAvailable: null,
      selector: null,
      maxUnavailable: null,
      unhealthyPodEvictionPolicy: null,
    });
    at.invalid(shown, 'minAvailable and maxUnavailable cannot be both set');
  }
  for (const name of ['minAvailable', 'maxUnavailable'] as const) {
    checkCountOrPercent(spec[name], at.child(name));
    checkAtMostAll(spec[name], at.child(name));
  }
  checkLabelSelector(spec.selector, at.child('selector'));
  checkOneOf(
    spec.unhealthyPodEvictionPolicy,
    ['AlwaysAllow', 'IfHealthyBudget'],
    at.child('unhealthyPodEvictionPolicy'),
  );
}

const disruptionBudgets = defineKind(PodDisruptionBudget, {
  nameRule: pathSegmentName,
  versionRequired: true,
  generation: true,
  validate: checkBudget,
  endpoints: {
    status: {
      validate({ status }, _, at) {
        checkConditions(status.conditions, at.child('status').child('conditions'));
        checkCounts(
          status,
          ['disruptionsAllowed', 'currentHealthy', 'desiredHealthy', 'expectedPods'],
          at.child('status'),
        );
      },
    },
  },
  columns: [
    nameColumn,
    { name: 'Min Available', cell: ({ spec }) => String(spec.minAvailable ?? 'N/A') },
    { name: 'Max Unavailable', cell: ({ spec }) => String(spec.maxUnavailable ?? 'N/A') },
    { name: 'Allowed Disruptions', type: 'integer', cell: ({ status }) => status.disruptionsAllowed },
    ageColumn,
  ],
});

export const policyKinds: readonly Strategy[] = [disruptionBudgets];

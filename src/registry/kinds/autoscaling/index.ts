import { withDefaults, withField } from '../../../kube/json.ts';
import { HorizontalPodAutoscaler, HorizontalPodAutoscalerV1 } from '../../../kube/types.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { edit } from '../pods/edit.ts';
import { autoscalerColumns } from './columns.ts';
import { defaultAutoscaler, withoutTolerances } from './defaults.ts';
import { fromV1, toV1, withoutV1Annotations } from './v1.ts';
import { checkAutoscaler, checkAutoscalerStatus } from './validation.ts';

const autoscalers = defineKind(HorizontalPodAutoscaler, {
  setDefaults: (autoscaler) => defaultAutoscaler(edit(autoscaler, 'metadata', withoutV1Annotations)),
  prepareForCreate: withoutTolerances,
  prepareForUpdate: withoutTolerances,
  validate: checkAutoscaler,
  endpoints: { status: { validate: (autoscaler, _, at) => checkAutoscalerStatus(autoscaler, at) } },
  columns: autoscalerColumns,
  otherForms: { [HorizontalPodAutoscalerV1.apiVersion]: toV1 },
});

/** In v1 parts of both spec and status are annotations, so each is restored in its v2 form. */
const keeping =
  (part: 'spec' | 'status') =>
  (autoscaler: HorizontalPodAutoscalerV1, old: HorizontalPodAutoscalerV1): HorizontalPodAutoscalerV1 =>
    toV1(withField(fromV1(autoscaler), part, fromV1(old)[part]));

const autoscalersV1 = defineKind(HorizontalPodAutoscalerV1, {
  setDefaults: (autoscaler) => toV1(fromV1(edit(autoscaler, 'spec', (spec) => withDefaults(spec, { minReplicas: 1 })))),
  prepareForCreate: (autoscaler) =>
    toV1({ ...fromV1(autoscaler), status: { desiredReplicas: 0, currentMetrics: null } }),
  prepareForUpdate: keeping('status'),
  validate: (autoscaler, at) => checkAutoscaler(fromV1(autoscaler), at),
  endpoints: {
    status: {
      prepare: keeping('spec'),
      validate: (autoscaler, _, at) => checkAutoscalerStatus(fromV1(autoscaler), at),
    },
  },
  columns: autoscalerColumns.map((column) => ({
    ...column,
    cell: (autoscaler, now) => column.cell(fromV1(autoscaler), now),
  })),
  otherForms: { [HorizontalPodAutoscaler.apiVersion]: fromV1 },
  conversion: {
    storedAs: HorizontalPodAutoscaler,
    toStored: (autoscaler) => defaultAutoscaler(fromV1(autoscaler)),
    fromStored: (stored) => (stored as readonly HorizontalPodAutoscaler[]).map(toV1),
  },
});

export const autoscalingKinds: readonly Strategy[] = [autoscalers, autoscalersV1];

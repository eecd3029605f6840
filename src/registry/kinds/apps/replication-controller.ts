import type { Field } from '../../../kube/field.ts';
import { withDefaults } from '../../../kube/json.ts';
import { formatSelector, selectorOfLabels } from '../../../kube/selectors.ts';
import { ReplicationController, type ReplicationControllerSpec } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { edit } from '../pods/edit.ts';
import { checkPodTemplate } from '../pods/template.ts';
import { containerColumns, replicaColumns } from './columns.ts';
import { checkCounts } from './counts.ts';
import { checkReplicaStatus } from './replica-set.ts';
import {
  checkRunsForever,
  checkSelects,
  droppingDisabledFields,
  withTemplateDefaults,
  workloadWarnings,
} from './workload.ts';

function checkSpec(spec: ReplicationControllerSpec, at: Field, old?: ReplicationControllerSpec): void {
  const { selector, template } = spec;
  checkCounts(spec, ['minReadySeconds'], at);
  if (!selector) at.child('selector').required();
  checkCounts(spec, ['replicas'], at);
  if (!template) {
    at.child('template').required();
    return;
  }
  checkSelects({ matchLabels: selector }, template, at.child('template'));
  checkPodTemplate(template, at.child('template'), old?.template);
  checkRunsForever(template, 'ReplicationController', at.child('template'));
}

const selector = ({ spec }: ReplicationController): string => formatSelector(selectorOfLabels(spec.selector));

export const replicationControllers = defineKind(ReplicationController, {
  generation: true,
  cascade: 'orphan',
  setDefaults(controller, old) {
    const labels = controller.spec.template?.metadata.labels;
    const labelled = edit(controller, 'metadata', (metadata) => withDefaults(metadata, { labels }));
    return edit(labelled, 'spec', (spec) =>
      withTemplateDefaults(withDefaults(spec, { replicas: 1, selector: labels }), old?.spec),
    );
  },
  ...droppingDisabledFields,
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  validateUpdate({ spec }, old, at) {
    // The real server checks the spec twice, and so reports its faults twice.
    checkSpec(spec, at.child('spec'), old.spec);
    checkSpec(spec, at.child('spec'), old.spec);
  },
  // On update, it is the template being replaced that the real server warns about.
  warnings: (controller, old) => workloadWarnings(old ? { ...controller, spec: old.spec } : controller, old),
  fields: { 'status.replicas': ({ status }) => String(status.replicas) },
  endpoints: { status: { validate: checkReplicaStatus } },
  scale: { selector },
  columns: [
    nameColumn,
    ...replicaColumns,
    ageColumn,
    ...containerColumns<ReplicationController>(({ spec }) => spec.template),
    { name: 'Selector', priority: 1, cell: (controller) => selector(controller) || NONE },
  ],
});

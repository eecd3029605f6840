import { badRequest } from '../../../kube/errors.ts';
import type { Field } from '../../../kube/field.ts';
import { equal, quote, withDefaults, withField, withValueAt } from '../../../kube/json.ts';
import { formatSelector, selectorOfLabels } from '../../../kube/selectors.ts';
import {
  DaemonSet,
  type DaemonSetSpec,
  type DaemonSetStatus,
  type DaemonSetUpdateStrategy,
} from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { type Column, defineKind } from '../../strategy.ts';
import { asInternal } from '../pods/checks.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { edit } from '../pods/edit.ts';
import { checkPodTemplate } from '../pods/template.ts';
import { containerColumns, selectorColumn } from './columns.ts';
import { checkAtMostAll, checkCollisionCount, checkCountOrPercent, checkCounts, isZero } from './counts.ts';
import {
  checkRunsForever,
  checkSelectorNotEmpty,
  checkSelectorSyntax,
  checkSelects,
  droppingDisabledFields,
  templateWarnings,
  withTemplateDefaults,
} from './workload.ts';

/** Counts changes to the template. It was a field of the spec in older versions, and the server still keeps it. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

function templateGeneration({ metadata }: DaemonSet): number {
  const text = metadata.annotations?.[TEMPLATE_GENERATION] ?? '0';
  if (/^[-+]?\d+$/.test(text)) return Number(text);
  const cause = `strconv.ParseInt: parsing ${quote(text)}: invalid syntax`;
  throw badRequest(`DaemonSet in version "v1" cannot be handled as a DaemonSet: ${cause}`);
}

const withTemplateGeneration = (daemonSet: DaemonSet, generation: number): DaemonSet =>
  withValueAt(daemonSet, ['metadata', 'annotations', TEMPLATE_GENERATION], String(generation));

function defaultStrategy(given: DaemonSetUpdateStrategy): DaemonSetUpdateStrategy {
  const strategy = withDefaults(given, { type: 'RollingUpdate' });
  if (strategy.type !== 'RollingUpdate' && !strategy.rollingUpdate) return strategy;
  const maxUnavailable = strategy.type === 'RollingUpdate' ? 1 : 0;
  return withField(
    strategy,
    'rollingUpdate',
    withDefaults(strategy.rollingUpdate ?? {}, { maxUnavailable, maxSurge: 0 }),
  );
}

function checkStrategy({ type, rollingUpdate }: DaemonSetUpdateStrategy, at: Field): void {
  if (type === 'OnDelete') return;
  if (type !== 'RollingUpdate') {
    const shown = { Type: type, RollingUpdate: asInternal(rollingUpdate, { maxUnavailable: 0, maxSurge: 0 }) };
    at.notSupported(shown, ['RollingUpdate', 'OnDelete']);
    return;
  }
  const { maxUnavailable, maxSurge } = rollingUpdate ?? {};
  const unavailableAt = at.child('rollingUpdate').child('maxUnavailable');
  const surgeAt = at.child('rollingUpdate').child('maxSurge');
  checkCountOrPercent(maxUnavailable, unavailableAt);
  checkCountOrPercent(maxSurge, surgeAt);
  checkAtMostAll(maxUnavailable, unavailableAt);
  checkAtMostAll(maxSurge, surgeAt);
  if (isZero(maxUnavailable) !== isZero(maxSurge)) return;
  if (isZero(maxSurge)) unavailableAt.required('cannot be 0 when maxSurge is 0');
  else surgeAt.invalid(maxSurge, 'may not be set when maxUnavailable is non-zero');
}

function checkSpec(spec: DaemonSetSpec, at: Field, old?: DaemonSetSpec): void {
  const { selector, template } = spec;
  if (checkSelectorSyntax(selector, at.child('selector'))) checkSelects(selector, template, at.child('template'));
  checkSelectorNotEmpty(selector, 'daemonset', at.child('selector'));
  checkPodTemplate(template, at.child('template'), old?.template);
  checkRunsForever(template, 'DaemonSet', at.child('template'));
  checkCounts(spec, ['minReadySeconds'], at);
  checkStrategy(spec.updateStrategy, at.child('updateStrategy'));
  checkCounts(spec, ['revisionHistoryLimit'], at);
}

const STATUS_COUNTS = [
  'currentNumberScheduled',
  'numberMisscheduled',
  'desiredNumberScheduled',
  'numberReady',
  'observedGeneration',
  'updatedNumberScheduled',
  'numberAvailable',
  'numberUnavailable',
  'collisionCount',
] as const;

const countColumn = (name: string, key: keyof DaemonSetStatus): Column<DaemonSet> => ({
  name,
  type: 'integer',
  cell: ({ status }) => status[key] ?? 0,
});

export const daemonSets = defineKind(DaemonSet, {
  generation: true,
  setDefaults(daemonSet, old) {
    const spec = edit(withDefaults(daemonSet.spec, { revisionHistoryLimit: 10 }), 'updateStrategy', defaultStrategy);
    const defaulted = withField(daemonSet, 'spec', withTemplateDefaults(spec, old?.spec));
    return withTemplateGeneration(defaulted, templateGeneration(daemonSet));
  },
  prepareForCreate: (daemonSet) =>
    withTemplateGeneration(
      droppingDisabledFields.prepareForCreate(daemonSet),
      Math.max(templateGeneration(daemonSet), 1),
    ),
  prepareForUpdate(given, old) {
    const daemonSet = droppingDisabledFields.prepareForUpdate(given, old);
    return withTemplateGeneration(
      daemonSet,
      templateGeneration(old) + (equal(daemonSet.spec.template, old.spec.template) ? 0 : 1),
    );
  },
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  validateUpdate({ spec }, old, at) {
    checkImmutable(spec.selector, old.spec.selector, at.child('spec').child('selector'));
    checkSpec(spec, at.child('spec'), old.spec);
  },
  warnings: templateWarnings,
  endpoints: {
    status: {
      prepare: (daemonSet, old) => withTemplateGeneration(daemonSet, templateGeneration(old)),
      validate({ status }, old, at) {
        checkCounts(status, STATUS_COUNTS, at.child('status'));
        checkCollisionCount(status, old.status, at.child('status'));
      },
    },
  },
  columns: [
    nameColumn,
    countColumn('Desired', 'desiredNumberScheduled'),
    countColumn('Current', 'currentNumberScheduled'),
    countColumn('Ready', 'numberReady'),
    countColumn('Up-to-date', 'updatedNumberScheduled'),
    countColumn('Available', 'numberAvailable'),
    {
      name: 'Node Selector',
      cell: ({ spec }) => formatSelector(selectorOfLabels(spec.template.spec.nodeSelector)) || NONE,
    },
    ageColumn,
    ...containerColumns<DaemonSet>(({ spec }) => spec.template),
    selectorColumn,
  ],
});

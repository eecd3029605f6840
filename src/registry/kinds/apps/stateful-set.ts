import type { Field } from '../../../kube/field.ts';
import { equal, omit, withDefaults, withField } from '../../../kube/json.ts';
import { dnsLabelProblems } from '../../../kube/names.ts';
import {
  type PersistentVolumeClaim,
  type PodTemplateSpec,
  StatefulSet,
  type StatefulSetSpec,
  type StatefulSetUpdateStrategy,
} from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { asInternal } from '../pods/checks.ts';
import { checkAnnotations, checkLabels, checkOneOf, dnsLabelName } from '../../validation/meta.ts';
import { checkClaimSpec, claimSpecWarnings } from '../pods/claims.ts';
import { defaultClaimSpec } from '../pods/defaults.ts';
import { edit, editEach } from '../pods/edit.ts';
import { checkPodTemplate } from '../pods/template.ts';
import { containerColumns, readyColumn, selectorText } from './columns.ts';
import { checkCollisionCount, checkCounts, checkReplicaCounts } from './counts.ts';
import {
  checkRequiredSelector,
  checkRunsForever,
  checkSelects,
  templateWarnings,
  withoutDisabledFields,
  withTemplateDefaults,
} from './workload.ts';

const MUTABLE_FIELDS = [
  'replicas',
  'ordinals',
  'template',
  'updateStrategy',
  'revisionHistoryLimit',
  'persistentVolumeClaimRetentionPolicy',
  'minReadySeconds',
] as const;
const SOME_REPLICAS = ['readyReplicas', 'currentReplicas', 'updatedReplicas', 'availableReplicas'] as const;

/** A type that is stated gets no `rollingUpdate` of its own. */
function defaultStrategy(given: StatefulSetUpdateStrategy): StatefulSetUpdateStrategy {
  const strategy = given.type ? given : withDefaults(given, { type: 'RollingUpdate', rollingUpdate: {} });
  if (strategy.type !== 'RollingUpdate' && !strategy.rollingUpdate) return strategy;
  return edit(strategy, 'rollingUpdate', (rollingUpdate) => withDefaults(rollingUpdate, { partition: 0 }));
}

function defaultClaim(claim: PersistentVolumeClaim): PersistentVolumeClaim {
  const typed = withField(withField(claim, 'apiVersion', 'v1'), 'kind', 'PersistentVolumeClaim');
  return edit(edit(typed, 'spec', defaultClaimSpec), 'status', (status) => withDefaults(status, { phase: 'Pending' }));
}

function defaultSpec(given: StatefulSetSpec, old: StatefulSetSpec | undefined): StatefulSetSpec {
  const retention = withDefaults(given.persistentVolumeClaimRetentionPolicy ?? {}, {
    whenDeleted: 'Retain',
    whenScaled: 'Retain',
  });
  let spec = withDefaults(given, { replicas: 1, podManagementPolicy: 'OrderedReady', revisionHistoryLimit: 10 });
  spec = withField(spec, 'persistentVolumeClaimRetentionPolicy', retention);
  spec = editEach(edit(spec, 'updateStrategy', defaultStrategy), 'volumeClaimTemplates', defaultClaim);
  return withTemplateDefaults(spec, old);
}

function dropDisabledFields(statefulSet: StatefulSet, old?: StatefulSet): StatefulSet {
  const spec = edit(withoutDisabledFields(statefulSet.spec, old?.spec), 'updateStrategy', (strategy) =>
    edit(strategy, 'rollingUpdate', (rollingUpdate) => omit(rollingUpdate, 'maxUnavailable')),
  );
  return withField(statefulSet, 'spec', spec);
}

function checkStrategy({ type, rollingUpdate }: StatefulSetUpdateStrategy, at: Field): void {
  const shown = asInternal(rollingUpdate, { partition: 0, maxUnavailable: null });
  if (type === 'RollingUpdate') checkCounts(rollingUpdate ?? {}, ['partition'], at.child('rollingUpdate'));
  else if (type !== 'OnDelete')
    at.invalid({ Type: type, RollingUpdate: shown }, "must be 'RollingUpdate' or 'OnDelete'");
  else if (rollingUpdate) at.child('rollingUpdate').invalid(shown, "only allowed for updateStrategy 'RollingUpdate'");
}

/** The template as the controller completes it: with a volume for each claim, and a host name of its choosing. */
function completedTemplate({ template, volumeClaimTemplates = [] }: StatefulSetSpec): PodTemplateSpec {
  const claims = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ''));
  const volumes = [
    ...[...claims].map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    ...(template.spec.volumes ?? []).filter(({ name }) => !claims.has(name)),
  ];
  return { ...template, spec: { ...omit(template.spec, 'hostname', 'subdomain'), volumes } };
}

/** The claim templates and the service name cannot change, so they are checked only once. */
function checkSpec(spec: StatefulSetSpec, at: Field, old?: StatefulSetSpec): void {
  const {
    podManagementPolicy,
    persistentVolumeClaimRetentionPolicy: retention,
    serviceName,
    selector,
    template,
  } = spec;
  if (podManagementPolicy !== 'OrderedReady' && podManagementPolicy !== 'Parallel') {
    at.child('podManagementPolicy').invalid(podManagementPolicy, "must be 'OrderedReady' or 'Parallel'");
  }
  checkStrategy(spec.updateStrategy, at.child('updateStrategy'));
  for (const when of ['whenDeleted', 'whenScaled'] as const) {
    checkOneOf(retention?.[when], ['Retain', 'Delete'], at.child('persistentVolumeClaimRetentionPolicy').child(when));
  }
  if (!old) {
    spec.volumeClaimTemplates?.forEach((claim, i) =>
      checkClaimSpec(claim.spec, at.child('volumeClaimTemplates').index(i).child('spec')),
    );
  }
  checkCounts(spec, ['replicas', 'minReadySeconds'], at);
  checkCounts(spec.ordinals ?? {}, ['start'], at.child('ordinals'));
  if (!old && serviceName) at.child('serviceName').invalidIf(serviceName, dnsLabelProblems(serviceName));
  if (checkRequiredSelector(selector, 'statefulset', at.child('selector'))) {
    checkSelects(selector, template, at.child('template'));
    checkPodTemplate(completedTemplate(spec), at.child('template'), old && completedTemplate(old));
    // The real server checks these again, and so reports their faults twice.
    checkLabels(template.metadata.labels, at.child('template').child('labels'));
    checkAnnotations(template.metadata.annotations, at.child('template').child('annotations'));
  } else at.child('selector').invalid(selector, '');
  checkRunsForever(template, 'StatefulSet', at.child('template'));
}

export const statefulSets = defineKind(StatefulSet, {
  nameRule: dnsLabelName,
  generation: true,
  setDefaults: (statefulSet, old) => edit(statefulSet, 'spec', (spec) => defaultSpec(spec, old?.spec)),
  prepareForCreate: (statefulSet) => dropDisabledFields(statefulSet),
  prepareForUpdate: dropDisabledFields,
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  validateUpdate({ spec }, old, at) {
    checkSpec(spec, at.child('spec'), old.spec);
    if (equal(omit(spec, ...MUTABLE_FIELDS), omit(old.spec, ...MUTABLE_FIELDS))) return;
    const names = MUTABLE_FIELDS.map((name) => `'${name}'`);
    const list = `${names.slice(0, -1).join(', ')} and ${names.at(-1)}`;
    at.child('spec').forbidden(`updates to statefulset spec for fields other than ${list} are forbidden`);
  },
  *warnings(statefulSet, old) {
    yield* templateWarnings(statefulSet, old);
    const { volumeClaimTemplates = [], revisionHistoryLimit = 0 } = statefulSet.spec;
    for (const [i, { spec }] of volumeClaimTemplates.entries()) {
      yield* claimSpecWarnings(spec, `spec.volumeClaimTemplates[${i}]${old ? '.Spec' : ''}`);
    }
    if (revisionHistoryLimit < 0) {
      yield 'spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended';
    }
  },
  endpoints: {
    status: {
      validate({ status }, old, root) {
        const at = root.child('status');
        checkCounts(status, ['replicas', ...SOME_REPLICAS, 'observedGeneration', 'collisionCount'], at);
        checkReplicaCounts(status, SOME_REPLICAS, at, 'status.readyReplicas');
        checkCollisionCount(status, old.status, at);
      },
    },
  },
  scale: { selector: selectorText },
  columns: [nameColumn, readyColumn, ageColumn, ...containerColumns<StatefulSet>(({ spec }) => spec.template)],
});

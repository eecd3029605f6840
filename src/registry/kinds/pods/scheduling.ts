// Checks on where a pod may run: affinity, spreading and tolerations.
import type { Field } from '../../../kube/field.ts';
import {
  dnsLabelProblems,
  dnsSubdomainProblems,
  labelValueProblems,
  qualifiedNameProblems,
} from '../../../kube/names.ts';
import type {
  Affinity,
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodAffinity,
  PodAffinityTerm,
  Toleration,
  TopologySpreadConstraint,
} from '../../../kube/types.ts';
import { checkLabelSelector, checkOneOf } from '../../validation/meta.ts';
import { checkEach, checkIfSet } from './checks.ts';

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

function checkLabelKey(key: string, at: Field): void {
  at.invalidIf(key, qualifiedNameProblems(key));
}

function checkLabelRequirement(requirement: NodeSelectorRequirement, allowAnyValue: boolean, at: Field): void {
  const { key, operator, values = [] } = requirement;
  const valuesAt = at.child('values');
  if (operator === 'In' || operator === 'NotIn') {
    if (values.length === 0) valuesAt.required("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values.length > 0) valuesAt.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (operator === 'Gt' || operator === 'Lt') {
    if (values.length !== 1) valuesAt.required("must be specified single value when `operator` is 'Lt' or 'Gt'");
  } else at.child('operator').invalid(operator, 'not a valid selector operator');
  checkLabelKey(key, at.child('key'));
  if (!allowAnyValue)
    checkEach(requirement, 'values', at, (value, here) => here.invalidIf(value, labelValueProblems(value)));
}

function checkFieldRequirement(requirement: NodeSelectorRequirement, at: Field): void {
  const { key, operator, values } = requirement;
  if (operator !== 'In' && operator !== 'NotIn')
    at.child('operator').invalid(operator, 'not a valid selector operator');
  else if (values?.length !== 1) {
    at.child('values').required("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
  }
  if (key !== 'metadata.name') at.child('key').invalid(key, 'not a valid field selector key');
  else checkEach(requirement, 'values', at, (name, here) => here.invalidIf(name, dnsSubdomainProblems(name)));
}

function checkNodeSelectorTerm(term: NodeSelectorTerm, allowAnyValue: boolean, at: Field): void {
  checkEach(term, 'matchExpressions', at, (requirement, here) =>
    checkLabelRequirement(requirement, allowAnyValue, here),
  );
  checkEach(term, 'matchFields', at, checkFieldRequirement);
}

export function checkNodeSelector(selector: NodeSelector, at: Field): void {
  if (!selector.nodeSelectorTerms) at.child('nodeSelectorTerms').required('must have at least one node selector term');
  checkEach(selector, 'nodeSelectorTerms', at, (term, here) => checkNodeSelectorTerm(term, false, here));
}

function checkWeight(weight: number, at: Field): void {
  if (weight < 1 || weight > 100) at.child('weight').invalid(weight, 'must be in the range 1-100');
}

/** A pod's keys are merged into its selector before this, so one use of a key there is expected, and two are a clash. */
function checkLabelKeys(term: PodAffinityTerm, at: Field): void {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  for (const field of ['matchLabelKeys', 'mismatchLabelKeys'] as const) {
    if (labelSelector) checkEach(term, field, at, checkLabelKey);
    else if (term[field]) at.child(field).forbidden('must not be specified when labelSelector is not set');
  }
  if (matchLabelKeys.length === 0) return;
  const selected = new Set(Object.keys(labelSelector?.matchLabels ?? {}));
  for (const { key } of labelSelector?.matchExpressions ?? []) {
    const position = matchLabelKeys.lastIndexOf(key);
    if (position >= 0 && selected.has(key))
      at.index(position).invalid(key, 'exists in both matchLabelKeys and labelSelector');
    selected.add(key);
  }
  checkEach(term, 'matchLabelKeys', at, (key, here) => {
    if (mismatchLabelKeys.includes(key)) here.invalid(key, 'exists in both matchLabelKeys and mismatchLabelKeys');
  });
}

function checkPodAffinityTerm(term: PodAffinityTerm, at: Field): void {
  checkLabelSelector(term.labelSelector, at.child('labelSelector'));
  checkLabelSelector(term.namespaceSelector, at.child('namespaceSelector'));
  for (const name of term.namespaces ?? []) at.child('namespace').invalidIf(name, dnsLabelProblems(name));
  checkLabelKeys(term, at);
  if (term.topologyKey === '') at.child('topologyKey').required('can not be empty');
  checkLabelKey(term.topologyKey, at.child('topologyKey'));
}

function checkPodAffinity(affinity: PodAffinity, at: Field): void {
  checkEach(affinity, REQUIRED, at, checkPodAffinityTerm);
  checkEach(affinity, PREFERRED, at, ({ weight, podAffinityTerm }, here) => {
    checkWeight(weight, here);
    checkPodAffinityTerm(podAffinityTerm, here.child('podAffinityTerm'));
  });
}

export function checkAffinity(affinity: Affinity, at: Field): void {
  checkIfSet(affinity, 'nodeAffinity', at, (nodeAffinity, nodeAt) => {
    checkIfSet(nodeAffinity, REQUIRED, nodeAt, checkNodeSelector);
    checkEach(nodeAffinity, PREFERRED, nodeAt, ({ weight, preference }, here) => {
      checkWeight(weight, here);
      checkNodeSelectorTerm(preference, true, here.child('preference'));
    });
  });
  checkIfSet(affinity, 'podAffinity', at, checkPodAffinity);
  checkIfSet(affinity, 'podAntiAffinity', at, checkPodAffinity);
}

/** `at` is the list. */
export function checkTopologySpread(constraints: readonly TopologySpreadConstraint[], at: Field): void {
  for (const [i, constraint] of constraints.entries()) {
    const { maxSkew, topologyKey, whenUnsatisfiable, minDomains } = constraint;
    const here = at.index(i);
    if (maxSkew <= 0) here.child('maxSkew').invalid(maxSkew, 'must be greater than zero');
    if (topologyKey === '') here.child('topologyKey').required('can not be empty');
    checkOneOf(whenUnsatisfiable, ['DoNotSchedule', 'ScheduleAnyway'], here.child('whenUnsatisfiable'));
    if (
      constraints.some(
        (other, j) => j > i && other.topologyKey === topologyKey && other.whenUnsatisfiable === whenUnsatisfiable,
      )
    ) {
      here.child('{topologyKey, whenUnsatisfiable}').duplicate(`{${topologyKey}, ${whenUnsatisfiable}}`);
    }
    if (minDomains !== undefined && minDomains <= 0)
      here.child('minDomains').invalid(minDomains, 'must be greater than zero');
    if (minDomains !== undefined && whenUnsatisfiable !== 'DoNotSchedule') {
      here
        .child('minDomains')
        .invalid(minDomains, `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`);
    }
    for (const policy of ['nodeAffinityPolicy', 'nodeTaintsPolicy'] as const)
      checkOneOf(constraint[policy], ['Honor', 'Ignore'], here.child(policy));
    checkLabelKeys(constraint, here);
    checkLabelSelector(constraint.labelSelector, here.child('labelSelector'));
  }
}

export function checkToleration(toleration: Toleration, at: Field): void {
  const { key, operator = '', value = '', effect, tolerationSeconds } = toleration;
  const operatorAt = at.child('operator');
  if (key) checkLabelKey(key, at.child('key'));
  else if (operator !== 'Exists') {
    operatorAt.invalid(
      operator,
      'operator must be Exists when `key` is empty, which means "match all values and all keys"',
    );
  }
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    at.child('effect').invalid(effect ?? '', "effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  if (operator === 'Equal' || operator === '') {
    const problems = labelValueProblems(value);
    if (problems.length > 0) operatorAt.invalid(value, problems.join(';'));
  } else if (operator !== 'Exists') operatorAt.notSupported(operator, ['Equal', 'Exists']);
  else if (value !== '') operatorAt.invalid(value, "value must be empty when `operator` is 'Exists'");
  checkOneOf(effect, ['NoSchedule', 'PreferNoSchedule', 'NoExecute'], at.child('effect'));
}

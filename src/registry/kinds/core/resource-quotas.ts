import type { Field } from '../../../kube/field.ts';
import { compareText, own } from '../../../kube/json.ts';
import type { ResourceList } from '../../../kube/pods.ts';
import { compareQuantities, quantityOf } from '../../../kube/quantity.ts';
import { ResourceQuota, type ResourceQuotaSpec, type ScopedResourceSelectorRequirement } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { defaultResourceList } from '../pods/defaults.ts';
import { edit } from '../pods/edit.ts';
import { checkResourceAmount, checkResourceName, STANDARD_RESOURCES } from '../pods/resources.ts';

const POD_RESOURCES = ['pods', 'cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory'];
/** The standard resources that each scope can limit. */
const SCOPES: Readonly<Record<string, readonly string[]>> = {
  Terminating: POD_RESOURCES,
  NotTerminating: POD_RESOURCES,
  BestEffort: ['pods'],
  NotBestEffort: POD_RESOURCES,
  PriorityClass: POD_RESOURCES,
  CrossNamespacePodAffinity: POD_RESOURCES,
  VolumeAttributesClass: ['persistentvolumeclaims', 'requests.storage'],
};
const SCOPES_WITH_VALUES = ['PriorityClass', 'VolumeAttributesClass'];

const isStandard = (name: string): boolean =>
  (STANDARD_RESOURCES.has(name) && name !== 'storage') || /^(requests\.)?hugepages-/.test(name);

function checkAmounts(amounts: ResourceList = {}, at: Field): void {
  for (const [name, amount] of Object.entries(amounts)) {
    checkResourceName(name, at.index(name));
    if (!name.includes('/') && !isStandard(name)) at.index(name).invalid(name, 'must be a standard resource for quota');
    checkResourceAmount(name, amount, at.index(name));
  }
}

function checkScope(
  scope: string,
  { hard = {} }: ResourceQuotaSpec,
  refuse: (rule: string) => void,
  atScope: (rule: string) => void = refuse,
): void {
  const resources = own(SCOPES, scope);
  if (resources === undefined) return atScope('unsupported scope');
  for (const name in hard)
    if (isStandard(name) && !resources.includes(name)) refuse('unsupported scope applied to resource');
}

function checkConflicts(scopes: readonly string[], refuse: (rule: string) => void): void {
  for (const scope of ['BestEffort', 'Terminating']) {
    if (scopes.includes(scope) && scopes.includes(`Not${scope}`)) refuse('conflicting scopes');
  }
}

function checkRequirement({ scopeName, operator, values }: ScopedResourceSelectorRequirement, at: Field): void {
  if (own(SCOPES, scopeName) && !SCOPES_WITH_VALUES.includes(scopeName) && operator !== 'Exists') {
    const scopes =
      'ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity';
    at.child('operator').invalid(operator, `must be 'Exists' when scope is any of ${scopes}`);
  }
  if (operator === 'In' || operator === 'NotIn') {
    if (!values)
      at.child('values').required("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
  } else if (operator !== 'Exists' && operator !== 'DoesNotExist')
    at.child('operator').invalid(operator, 'not a valid selector operator');
  else if (values)
    at.child('values').invalid(
      values,
      "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
    );
}

function checkSpec(spec: ResourceQuotaSpec, at: Field): void {
  const { hard, scopes = [], scopeSelector } = spec;
  checkAmounts(hard, at.child('hard'));
  const refuseScopes = (rule: string): void => at.child('scopes').invalid(scopes, rule);
  for (const scope of scopes) checkScope(scope, spec, refuseScopes);
  checkConflicts(scopes, refuseScopes);

  const requirements = scopeSelector?.matchExpressions ?? [];
  const expressions = at.child('scopeSelector').child('matchExpressions');
  const shown = requirements.map(({ scopeName, operator, values = null }) => ({
    ScopeName: scopeName,
    Operator: operator,
    Values: values,
  }));
  for (const requirement of requirements) {
    const { scopeName } = requirement;
    checkScope(
      scopeName,
      spec,
      (rule) => expressions.invalid({ MatchExpressions: shown }, rule),
      (rule) => expressions.child('scopeName').invalid(scopeName, rule),
    );
    checkRequirement(requirement, expressions);
  }
  checkConflicts(
    requirements.map(({ scopeName }) => scopeName),
    (rule) => expressions.invalid(spec.scopes, rule),
  );
}

function checkStatus({ status }: ResourceQuota, root: Field): void {
  for (const list of ['hard', 'used'] as const) checkAmounts(status[list], root.child('status').child(list));
}

function usageCell({ status: { hard = {}, used } }: ResourceQuota, limits: boolean): string {
  return Object.keys(hard)
    .filter((name) => name.startsWith('limits.') === limits)
    .sort(compareText)
    .map((name) => `${name}: ${own(used, name) ?? '0'}/${hard[name]}`)
    .join(', ');
}

export const resourceQuotas: Strategy<ResourceQuota> = defineKind(ResourceQuota, {
  returnsDeleted: true,
  setDefaults(quota) {
    const result = edit(quota, 'spec', (spec) => edit(spec, 'hard', defaultResourceList));
    return edit(result, 'status', (status) =>
      edit(edit(status, 'hard', defaultResourceList), 'used', defaultResourceList),
    );
  },
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  validateUpdate({ spec }, old, at) {
    checkSpec(spec, at.child('spec'));
    const [scopes = [], before = []] = [spec.scopes, old.spec.scopes];
    if (scopes.some((scope) => !before.includes(scope)) || before.some((scope) => !scopes.includes(scope))) {
      at.child('spec').child('scopes').invalid(spec.scopes, 'field is immutable');
    }
  },
  *warnings({ spec: { hard = {} } }, old) {
    if (old !== undefined) return;
    for (const name of ['cpu', 'memory', 'storage', 'ephemeral-storage']) {
      const requestKey =
        hard[`requests.${name}`] === undefined && (name === 'cpu' || name === 'memory') ? name : `requests.${name}`;
      const [request, limit] = [hard[requestKey], hard[`limits.${name}`]];
      if (request && limit && compareQuantities(quantityOf(request), quantityOf(limit)) > 0) {
        yield `ResourceQuota ${requestKey} (${request}) should be less than limits.${name} (${limit})`;
      }
    }
  },
  endpoints: { status: { validate: (quota, _, at) => checkStatus(quota, at) } },
  columns: [
    nameColumn,
    { name: 'Request', cell: (quota) => usageCell(quota, false) },
    { name: 'Limit', cell: (quota) => usageCell(quota, true) },
    ageColumn,
  ],
});

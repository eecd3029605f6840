// The spec of a ResourceClaim, which a ResourceClaimTemplate also holds.
import type { Field } from '../../../kube/field.ts';
import { omit, own, withDefaults } from '../../../kube/json.ts';
import { dnsSubdomainProblems, labelValueProblems, qualifiedNameProblems } from '../../../kube/names.ts';
import {
  type DeviceConstraint,
  type DeviceRequest,
  type DeviceToleration,
  type ExactDeviceRequest,
  Namespace,
  type ResourceClaimSpec,
} from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { checkEach, checkRequiredName } from '../pods/checks.ts';
import { edit, editEach } from '../pods/edit.ts';
import {
  checkAttributeName,
  checkConfiguration,
  checkDistinct,
  checkLabelName,
  checkList,
  MAX_ITEMS,
} from './checks.ts';
import { loadSelectorCheck, type SelectorCheck } from './selectors.ts';

const MAX_ALTERNATIVES = 8;
const ADMIN_LABEL = 'resource.kubernetes.io/admin-access';

/** Changes each exact request, and each alternative of a prioritised one. */
function editChoices(
  spec: ResourceClaimSpec,
  change: <T extends ExactDeviceRequest>(choice: T) => T,
): ResourceClaimSpec {
  return edit(spec, 'devices', (devices) =>
    editEach(devices, 'requests', (request) => editEach(edit(request, 'exactly', change), 'firstAvailable', change)),
  );
}

export function defaultDeviceRequests(spec: ResourceClaimSpec): ResourceClaimSpec {
  return editChoices(spec, (choice) => {
    const { allocationMode = 'ExactCount' } = choice;
    const tolerating = editEach<ExactDeviceRequest, 'tolerations'>(choice, 'tolerations', (each) =>
      withDefaults(each, { operator: 'Equal' }),
    );
    return withDefaults(tolerating, {
      allocationMode,
      count: allocationMode === 'ExactCount' ? 1 : undefined,
    }) as typeof choice;
  });
}

/** Consumable capacity is off by default. The real server keeps the other fields of its alpha features. */
export function withoutAlphaFields(spec: ResourceClaimSpec): ResourceClaimSpec {
  return editChoices(spec, (choice) => omit(choice, 'capacity') as typeof choice);
}

/** `request`, or `request/alternative`. */
export function requestNames({ devices }: ResourceClaimSpec): ReadonlySet<string> {
  return new Set(
    devices.requests?.flatMap(({ name, firstAvailable = [] }) => [
      name,
      ...firstAvailable.map((each) => `${name}/${each.name}`),
    ]),
  );
}

export function checkRequestReference(reference: string, names: ReadonlySet<string>, at: Field): void {
  const parts = reference.split('/');
  if (parts.length <= 2) for (const part of parts) checkLabelName(part, at);
  if (parts.length > 2 || !names.has(reference)) {
    at.invalid(
      reference,
      "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
    );
  }
}

/** `at` is what holds the references. */
export function checkRequestReferences(
  references: readonly string[] | undefined,
  names: ReadonlySet<string>,
  at: Field,
): void {
  checkList(references, MAX_ITEMS, at.child('requests'), (reference, here) =>
    checkRequestReference(reference, names, here),
  );
  checkDistinct(references, at.child('requests'));
}

function checkToleration({ key, operator, value = '', effect }: DeviceToleration, at: Field): void {
  if (key) at.child('key').invalidIf(key, qualifiedNameProblems(key));
  if (operator === 'Equal') at.child('value').invalidIf(value, labelValueProblems(value));
  else if (operator !== 'Exists') at.child('operator').notSupported(operator, ['Equal', 'Exists']);
  else if (value !== '') at.child('value').invalid(value, 'must be empty for operator `Exists`');
  checkOneOf(effect, ['NoExecute', 'NoSchedule'], at.child('effect'));
}

function checkChoice(choice: ExactDeviceRequest, checkSelectors: SelectorCheck, at: Field): void {
  const { deviceClassName, selectors, allocationMode, count = 0 } = choice;
  checkRequiredName(deviceClassName, dnsSubdomainProblems, at.child('deviceClassName'));
  checkSelectors(selectors, at);
  if (allocationMode === 'All') {
    if (count !== 0) at.child('count').invalid(count, "must not be specified when allocationMode is 'All'");
  } else if (allocationMode !== 'ExactCount')
    at.child('allocationMode').notSupported(allocationMode, ['All', 'ExactCount']);
  else if (count <= 0) at.child('count').invalid(count, 'must be greater than zero');
  checkEach(choice, 'tolerations', at, checkToleration);
}

function checkRequest(
  { name, exactly, firstAvailable }: DeviceRequest,
  checkSelectors: SelectorCheck,
  at: Field,
): void {
  const rule = 'exactly one of `exactly` or `firstAvailable` is required';
  checkLabelName(name, at.child('name'));
  if (exactly && firstAvailable) return at.invalid(null, `${rule}, but multiple fields are set`);
  if (exactly) return checkChoice(exactly, checkSelectors, at.child('exactly'));
  if (!firstAvailable) return at.required(rule);
  checkList(firstAvailable, MAX_ALTERNATIVES, at.child('firstAvailable'), (choice, here) => {
    checkLabelName(choice.name, here.child('name'));
    checkChoice(choice, checkSelectors, here);
  });
  checkDistinct(firstAvailable, at.child('firstAvailable'), 'name');
}

function checkConstraint({ requests, matchAttribute }: DeviceConstraint, names: ReadonlySet<string>, at: Field): void {
  checkRequestReferences(requests, names, at);
  const attribute = at.child('matchAttribute');
  if (matchAttribute === undefined) return attribute.required();
  checkAttributeName(matchAttribute, attribute);
  if (matchAttribute !== '' && !matchAttribute.includes('/'))
    attribute.invalid(matchAttribute, 'must include a domain');
}

/** Reports the first of these requests or results that asks for admin access, unless the namespace allows it. */
export function checkAdminAccess(
  uses: readonly (boolean | undefined)[],
  at: Field,
  { services, call }: RequestContext,
): void {
  const first = uses.indexOf(true);
  if (first < 0 || own(services.objects.get(Namespace, call.namespace)?.metadata.labels, ADMIN_LABEL) === 'true')
    return;
  at.index(first)
    .child('adminAccess')
    .forbidden(`admin access to devices requires the \`${ADMIN_LABEL}: true\` label on the containing namespace`);
}

export async function checkDeviceClaim(spec: ResourceClaimSpec, atSpec: Field, context: RequestContext): Promise<void> {
  const { requests, constraints, config } = spec.devices;
  const checkSelectors = await loadSelectorCheck(context);
  const names = requestNames(spec);
  const at = atSpec.child('devices');
  checkList(requests, MAX_ITEMS, at.child('requests'), (request, here) => checkRequest(request, checkSelectors, here));
  checkDistinct(requests, at.child('requests'), 'name');
  checkList(constraints, MAX_ITEMS, at.child('constraints'), (constraint, here) =>
    checkConstraint(constraint, names, here),
  );
  checkList(config, MAX_ITEMS, at.child('config'), (entry, here) => {
    checkRequestReferences(entry.requests, names, here);
    checkConfiguration(entry, here);
  });
  checkAdminAccess(
    requests?.map(({ exactly }) => exactly?.adminAccess) ?? [],
    at.root.child('spec.devices.requests'),
    context,
  );
}

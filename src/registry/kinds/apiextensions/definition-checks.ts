import type { Clock } from '../../../clock/clock.ts';
import type { Field } from '../../../kube/field.ts';
import { equal } from '../../../kube/json.ts';
import { dns1035LabelProblems, dnsSubdomainProblems } from '../../../kube/names.ts';
import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionNames,
} from '../../../kube/types.ts';
import { Validator } from '../../../schema/custom/validator.ts';
import { APPROVAL_ANNOTATION, APPROVAL_POLICY, approvalOf } from '../../custom/approval.ts';
import { isEstablished, versionsOf } from '../../custom/definition.ts';
import { checkKindName } from '../../custom/embedded.ts';
import { checkImmutable, checkOneOf } from '../../validation/meta.ts';
import { checkWebhookAddress } from '../../validation/webhook-address.ts';
import { checkRootWithStatus, checkSchema } from './schema-checks.ts';
import {
  checkColumn,
  checkDeprecationWarning,
  checkScale,
  checkSelectableFields,
  internalForm,
  type Parts,
  splitParts,
} from './version-checks.ts';

type Definition = CustomResourceDefinition;

const ONE_STORAGE_VERSION = 'must have exactly one version marked as storage version';
const REVIEW_VERSIONS = ['v1', 'v1beta1'];

function checkLabel(label: string, at: Field): void {
  const problems = dns1035LabelProblems(label);
  if (problems.length > 0) at.invalid(label, problems.join());
}

export function checkNames(names: CustomResourceDefinitionNames, at: Field): void {
  const checkAll = (list: 'shortNames' | 'categories'): void =>
    names[list]?.forEach((name, index) => checkLabel(name, at.child(list).index(index)));
  for (const field of ['plural', 'singular'] as const) if (names[field]) checkLabel(names[field], at.child(field));
  for (const field of ['kind', 'listKind'] as const) if (names[field]) checkKindName(names[field], at.child(field));
  checkAll('shortNames');
  if (names.kind && names.kind === names.listKind)
    at.child('listKind').invalid(names.listKind, 'kind and listKind may not be the same');
  checkAll('categories');
}

function checkGroup(group: string, at: Field): void {
  const problems = dnsSubdomainProblems(group);
  if (group === '') at.required();
  else if (problems.length > 0) at.invalid(group, problems.join());
  else if (!group.includes('.')) at.invalid(group, 'should be a domain with at least one dot');
}

function checkChoice(value: string, choices: readonly string[], at: Field): void {
  if (value === '') at.required();
  else checkOneOf(value, choices, at);
}

function checkConversion({ strategy, webhook }: CustomResourceConversion, at: Field): void {
  const [configAt, versionsAt] = [at.child('webhookClientConfig'), at.child('conversionReviewVersions')];
  const versions = webhook?.conversionReviewVersions ?? [];
  checkChoice(strategy, ['None', 'Webhook'], at.child('strategy'));
  if (strategy !== 'Webhook') {
    if (webhook?.clientConfig) configAt.forbidden('should not be set when strategy is not set to Webhook');
    if (versions.length > 0) versionsAt.forbidden('should not be set when strategy is not set to Webhook');
    return;
  }
  if (webhook?.clientConfig) checkWebhookAddress(webhook.clientConfig, configAt);
  else configAt.required('required when strategy is set to Webhook');
  if (versions.length === 0) return versionsAt.required();
  for (const [index, version] of versions.entries()) {
    const problems = versions.indexOf(version) < index ? ['duplicate version'] : dns1035LabelProblems(version);
    versionsAt.index(index).invalidIf(version, problems);
  }
  if (!versions.some((version) => REVIEW_VERSIONS.includes(version))) {
    versionsAt.invalid(versions, `must include at least one of ${REVIEW_VERSIONS.join(', ')}`);
  }
}

const caBundleOf = ({ spec }: Definition): string => spec.conversion?.webhook?.clientConfig?.caBundle ?? '';

function hasUsableBundle(definition: Definition): boolean {
  const bundle = caBundleOf(definition);
  return bundle === '' || Buffer.from(bundle, 'base64').includes('-----BEGIN CERTIFICATE-----');
}

async function checkSpec(definition: Definition, old: Definition | undefined, at: Field, clock: Clock): Promise<void> {
  const { group, scope, names, conversion } = definition.spec;
  const versions = versionsOf(definition);
  const { common, own } = splitParts(versions);
  const checkParts = async (parts: Parts, place: Field, hasStatus: boolean): Promise<void> => {
    const schema = parts.schema?.openAPIV3Schema;
    const schemaAt = place.child(place === at ? 'validation' : 'schema').child('openAPIV3Schema');
    if (schema && hasStatus) checkRootWithStatus(schema, schemaAt);
    const hasPassed = old && versionsOf(old).some((version) => equal(version.schema, parts.schema));
    if (schema && !hasPassed) checkSchema(schema, schemaAt, await Validator.load(schema, clock));
    if (parts.subresources?.scale) checkScale(parts.subresources.scale, place.child('subresources').child('scale'));
    parts.additionalPrinterColumns?.forEach((column, index) =>
      checkColumn(column, place.child('additionalPrinterColumns').index(index)),
    );
    const selectedFrom = schema ?? (common.schema ?? versions[0]?.schema)?.openAPIV3Schema ?? {};
    checkSelectableFields(parts.selectableFields ?? [], selectedFrom, place.child('selectableFields'));
  };

  checkGroup(group, at.child('group'));
  checkChoice(scope, ['Cluster', 'Namespaced'], at.child('scope'));
  const versionsAt = at.child('versions');
  for (const [index, { schema }] of versions.entries()) {
    if (!schema?.openAPIV3Schema) versionsAt.index(index).child('schema').child('openAPIV3Schema').required();
  }
  for (const [index, version] of versions.entries()) {
    checkLabel(version.name, versionsAt.index(index).child('name'));
    checkDeprecationWarning(version, versionsAt.index(index).child('deprecationWarning'));
    await checkParts(own(version), versionsAt.index(index), version.subresources?.status !== undefined);
  }
  const shown = versions.map((version) => internalForm(version, own(version)));
  if (new Set(versions.map(({ name }) => name)).size < versions.length)
    versionsAt.invalid(shown, 'must contain unique version names');
  if (versions.filter(({ storage }) => storage).length !== 1) versionsAt.invalid(shown, ONE_STORAGE_VERSION);
  if (versions[0]?.name) checkLabel(versions[0].name, at.child('version'));

  for (const field of ['plural', 'singular', 'kind', 'listKind'] as const)
    if (!names[field]) at.child('names').child(field).required();
  checkNames(names, at.child('names'));
  await checkParts(
    common,
    at,
    versions.some(({ subresources }) => subresources?.status),
  );
  if (conversion) checkConversion(conversion, at.child('conversion'));
  // A placeholder is fine until the definition is in use, and may then stay until something replaces it.
  if (old && isEstablished(old) && hasUsableBundle(old) && !hasUsableBundle(definition)) {
    const problem = 'unable to load root certificates: unable to parse bytes as PEM block';
    at.child('conversion.webhookClientConfig.caBundle').invalid(caBundleOf(definition), problem);
  }
}

function checkFixedFields({ spec }: Definition, old: Definition, at: Field): void {
  if (isEstablished(old)) {
    checkImmutable(spec.scope, old.spec.scope, at.child('scope'));
    checkImmutable(spec.names.kind, old.spec.names.kind, at.child('names').child('kind'));
  }
  checkImmutable(spec.group, old.spec.group, at.child('group'));
  checkImmutable(spec.names.plural, old.spec.names.plural, at.child('names').child('plural'));
}

function checkStoredVersions(definition: Definition, at: Field): void {
  const stored = definition.status.storedVersions;
  if (!stored?.length) return at.invalid(stored, 'must have at least one stored version');
  const versions = versionsOf(definition);
  const unclaimed = new Set(stored);
  for (const { name, storage } of versions) {
    if (!unclaimed.delete(name) && storage) at.invalid(stored, `must have the storage version ${name}`);
  }
  for (const [index, name] of stored.entries()) {
    if (versions.some((version) => version.name === name)) continue;
    const until = `until a storage migration ensures no data remains persisted in ${name} and removes ${name} from status.storedVersions`;
    at.index(index).invalid(
      name,
      `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions ${until}`,
    );
  }
}

function checkApproval(definition: Definition, old: Definition | undefined, at: Field): void {
  const approval = approvalOf(definition);
  if (old && approvalOf(old) === approval) return;
  const demand = `protected groups must have approval annotation "${APPROVAL_ANNOTATION}"`;
  if (approval === 'missing') at.required(`${demand}, see ${APPROVAL_POLICY}`);
  if (approval === 'invalid') {
    const detail = `${demand} with either a URL or a reason starting with "unapproved", see ${APPROVAL_POLICY}`;
    at.invalid(definition.metadata.annotations?.[APPROVAL_ANNOTATION], detail);
  }
}

export async function checkDefinition(
  definition: Definition,
  old: Definition | undefined,
  at: Field,
  clock: Clock,
): Promise<void> {
  const { metadata, spec } = definition;
  if (!old && metadata.name && metadata.name !== `${spec.names.plural}.${spec.group}`) {
    at.child('metadata').child('name').invalid(metadata.name, 'must be spec.names.plural+"."+spec.group');
  }
  await checkSpec(definition, old, at.child('spec'), clock);
  if (old) checkFixedFields(definition, old, at.child('spec'));
  checkStoredVersions(definition, at.child('status').child('storedVersions'));
  checkApproval(definition, old, at.child('metadata').child('annotations').index(APPROVAL_ANNOTATION));
  if (spec.preserveUnknownFields) {
    const advice = 'set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead';
    at.child('spec').child('preserveUnknownFields').invalid(true, `cannot set to true, ${advice}`);
  }
}

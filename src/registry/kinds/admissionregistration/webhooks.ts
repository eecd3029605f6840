import type { Field } from '../../../kube/field.ts';
import { equal, withDefaults } from '../../../kube/json.ts';
import type { Kind } from '../../../kube/kind.ts';
import { dns1035LabelProblems, dnsSubdomainProblems } from '../../../kube/names.ts';
import {
  type MutatingWebhook,
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import type { RequestContext } from '../../context.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkLabelSelector, checkOneOf } from '../../validation/meta.ts';
import { checkWebhookAddress } from '../../validation/webhook-address.ts';
import { edit, editEach } from '../pods/edit.ts';
import {
  checkMatchConditions,
  checkRule,
  defaultRule,
  FAILURE_POLICIES,
  loadCompilers,
  MATCH_DEFAULTS,
  MATCH_POLICIES,
  repeats,
} from './common.ts';

/** A validating webhook is a mutating one without `reinvocationPolicy`. */
type Configuration = MutatingWebhookConfiguration;

export const REVIEW_VERSIONS: readonly string[] = ['v1', 'v1beta1'];
const SIDE_EFFECTS = ['None', 'NoneOnDryRun'];

function defaultWebhook(webhook: MutatingWebhook, more: Partial<MutatingWebhook>): MutatingWebhook {
  const filled = withDefaults(webhook, { ...MATCH_DEFAULTS, failurePolicy: 'Fail', timeoutSeconds: 10, ...more });
  return edit(editEach(filled, 'rules', defaultRule), 'clientConfig', (address) =>
    edit(address, 'service', (service) => withDefaults(service, { port: 443 })),
  );
}

function checkName(name: string, at: Field): void {
  if (name === '') return at.required();
  const problems = dnsSubdomainProblems(name);
  if (problems.length > 0) at.invalid(name, problems.join(','));
  else if (name.split('.').length < 3)
    at.invalid(name, 'should be a domain with at least three segments separated by dots');
}

function checkReviewVersions(versions: readonly string[], at: Field): void {
  const known = REVIEW_VERSIONS.join(', ');
  if (versions.length === 0) return at.required(`must specify one of ${known}`);
  for (const [index, version] of versions.entries()) {
    at.index(index).invalidIf(
      version,
      repeats(versions, index) ? ['duplicate version'] : dns1035LabelProblems(version),
    );
  }
  if (!versions.some((version) => REVIEW_VERSIONS.includes(version)))
    at.invalid(versions, `must include at least one of ${known}`);
}

function checkWebhook(webhook: MutatingWebhook, at: Field): void {
  const { sideEffects, timeoutSeconds = 1 } = webhook;
  checkName(webhook.name, at.child('name'));
  webhook.rules?.forEach((rule, index) => checkRule(rule, at.child('rules').index(index)));
  checkOneOf(webhook.failurePolicy, FAILURE_POLICIES, at.child('failurePolicy'));
  checkOneOf(webhook.matchPolicy, MATCH_POLICIES, at.child('matchPolicy'));
  if (sideEffects === null) at.child('sideEffects').required(`must specify one of ${SIDE_EFFECTS.join(', ')}`);
  checkOneOf(sideEffects, SIDE_EFFECTS, at.child('sideEffects'));
  if (timeoutSeconds < 1 || timeoutSeconds > 30) {
    at.child('timeoutSeconds').invalid(timeoutSeconds, 'the timeout value must be between 1 and 30 seconds');
  }
  checkLabelSelector(webhook.namespaceSelector, at.child('namespaceSelector'));
  checkLabelSelector(webhook.objectSelector, at.child('objectSelector'));
  checkOneOf(webhook.reinvocationPolicy, ['IfNeeded', 'Never'], at.child('reinvocationPolicy'));
  checkWebhookAddress(webhook.clientConfig, at.child('clientConfig'));
}

async function validate({ webhooks = [] }: Configuration, root: Field, context: RequestContext): Promise<void> {
  const names = webhooks.map(({ name }) => name);
  for (const [index, webhook] of webhooks.entries()) {
    const at = root.child('webhooks').index(index);
    checkWebhook(webhook, at);
    if (webhook.matchConditions) {
      const { Compiler } = await loadCompilers(context);
      checkMatchConditions(webhook.matchConditions, new Compiler(), at.child('matchConditions'));
    }
    checkReviewVersions(webhook.admissionReviewVersions ?? [], at.child('admissionReviewVersions'));
    if (webhook.name !== '' && repeats(names, index)) at.child('name').duplicate(webhook.name);
  }
}

function configurations(kind: Kind<Configuration>, defaults: Partial<MutatingWebhook>): Strategy<Configuration> {
  return defineKind(kind, {
    versionRequired: true,
    generation: { changed: (object, old) => !equal(object.webhooks, old.webhooks) },
    setDefaults: (object) => editEach(object, 'webhooks', (webhook) => defaultWebhook(webhook, defaults)),
    validate,
    columns: [
      nameColumn,
      { name: 'Webhooks', type: 'integer', cell: ({ webhooks = [] }) => webhooks.length },
      ageColumn,
    ],
  });
}

export const mutatingWebhooks = configurations(MutatingWebhookConfiguration, { reinvocationPolicy: 'Never' });
export const validatingWebhooks = configurations(ValidatingWebhookConfiguration, {});

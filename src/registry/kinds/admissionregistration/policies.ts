import type { Field } from '../../../kube/field.ts';
import { equal, withDefaults } from '../../../kube/json.ts';
import { splitApiVersion } from '../../../kube/kind.ts';
import {
  dns1035LabelProblems,
  dnsSubdomainProblems,
  isLongerThan,
  qualifiedNameProblems,
} from '../../../kube/names.ts';
import {
  type AuditAnnotation,
  type ParamKind,
  ValidatingAdmissionPolicy,
  type Validation,
  type Variable,
} from '../../../kube/types.ts';
import type { Compiler } from '../../../schema/policy/compiler.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import type { RequestContext } from '../../context.ts';
import { defineKind } from '../../strategy.ts';
import { checkConditions, checkOneOf } from '../../validation/meta.ts';
import { edit } from '../pods/edit.ts';
import { checkCompiled, checkMatchConditions, FAILURE_POLICIES, loadCompilers, repeats } from './common.ts';
import { checkMatchResources, defaultMatchResources } from './match-resources.ts';
import { checkParamKindAccess } from './param-access.ts';

const MOST_ANNOTATIONS = 20;
const LONGEST_ANNOTATION = 5 * 1024;
const IDENTIFIER =
  /^(?!(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$)[_a-zA-Z]\w*$/;

function checkJoined(value: string, problems: readonly string[], at: Field, prefix = ''): void {
  if (problems.length > 0) at.invalid(value, prefix + problems.join(','));
}

function checkApiVersion(apiVersion: string, at: Field): void {
  if (apiVersion === '') return at.required();
  if (apiVersion.split('/').length > 2) return at.invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
  const { group, version } = splitApiVersion(apiVersion);
  if (group !== '') checkJoined(group, dnsSubdomainProblems(group), at);
  if (version === '') at.invalid(apiVersion, 'version must be specified');
  else checkJoined(version, dns1035LabelProblems(version), at);
}

function checkParamKind({ apiVersion = '', kind = '' }: ParamKind, at: Field): void {
  checkApiVersion(apiVersion, at.child('apiVersion'));
  if (kind === '') return at.child('kind').required();
  checkJoined(
    kind,
    dns1035LabelProblems(kind.toLowerCase()),
    at.child('kind'),
    'may have mixed case, but should otherwise match: ',
  );
}

function checkVariable({ name, expression }: Variable, compiler: Compiler, at: Field): void {
  if (name.trim() === '') at.child('name').required('name is not specified');
  else if (!IDENTIFIER.test(name)) at.child('name').invalid(name, 'must be a valid CEL identifier');
  if (expression.trim() === '') at.child('expression').required('expression is not specified');
  else checkCompiled(expression, compiler.declare(name, expression), at.child('expression'));
}

function checkValidation(
  { expression, message, messageExpression, reason }: Validation,
  compiler: Compiler,
  at: Field,
): void {
  if (expression.trim() === '') at.child('expression').required('expression is not specified');
  else checkCompiled(expression, compiler.compile(expression, 'condition'), at.child('expression'));
  if (messageExpression) {
    const compiled = messageExpression.trim()
      ? compiler.compile(messageExpression, 'message')
      : 'must be non-empty if specified';
    checkCompiled(messageExpression, compiled, at.child('messageExpression'));
  }
  if (message?.trim() === '') at.child('message').invalid(message, 'must be non-empty if specified');
  else if (message && /[\n\r]/.test(message.trim()))
    at.child('message').invalid(message, 'must not contain line breaks');
  checkOneOf(reason, ['Forbidden', 'Invalid', 'RequestEntityTooLarge'], at.child('reason'));
}

function checkAuditAnnotations(
  annotations: readonly AuditAnnotation[],
  policy: string,
  compiler: Compiler,
  at: Field,
): void {
  if (annotations.length > MOST_ANNOTATIONS) {
    const shown = annotations.map(({ key, valueExpression }) => ({ Key: key, ValueExpression: valueExpression }));
    at.invalid(shown, `must not have more than ${MOST_ANNOTATIONS} auditAnnotations`);
  }
  const keys = annotations.map(({ key }) => key);
  for (const [index, { key, valueExpression }] of annotations.entries()) {
    const [source, atKey, atSource] = [
      valueExpression.trim(),
      at.index(index).child('key'),
      at.index(index).child('valueExpression'),
    ];
    if (policy) atKey.invalidIf(`${policy}/${key}`, qualifiedNameProblems(`${policy}/${key}`));
    else atKey.invalid(key, 'requires metadata.name be non-empty');
    if (source === '') atSource.required('valueExpression is not specified');
    else if (isLongerThan(source, LONGEST_ANNOTATION))
      atSource.required(`must not exceed ${LONGEST_ANNOTATION} bytes in length`);
    else checkCompiled(valueExpression, compiler.compile(source, 'annotation'), atSource);
    if (repeats(keys, index)) atKey.duplicate(key);
  }
}

async function validate(
  { metadata, spec }: ValidatingAdmissionPolicy,
  root: Field,
  context: RequestContext,
): Promise<void> {
  const {
    paramKind,
    matchConstraints,
    matchConditions = [],
    variables = [],
    validations = [],
    auditAnnotations = [],
  } = spec;
  const { policyCompiler } = await loadCompilers(context);
  const at = root.child('spec');
  checkOneOf(spec.failurePolicy, FAILURE_POLICIES, at.child('failurePolicy'));
  if (paramKind) checkParamKind(paramKind, at.child('paramKind'));
  if (matchConstraints) {
    checkMatchResources(matchConstraints, at.child('matchConstraints'));
    if (!matchConstraints.resourceRules) at.child('matchConstraints').child('resourceRules').required();
  } else at.child('matchConstraints').required();
  checkMatchConditions(matchConditions, policyCompiler(paramKind !== undefined, false), at.child('matchConditions'));
  const compiler = policyCompiler(paramKind !== undefined, variables.length > 0);
  variables.forEach((variable, index) => checkVariable(variable, compiler, at.child('variables').index(index)));
  if (validations.length + auditAnnotations.length === 0) {
    for (const list of ['validations', 'auditAnnotations'])
      at.child(list).required('validations or auditAnnotations must contain at least one item');
  }
  validations.forEach((validation, index) =>
    checkValidation(validation, compiler, at.child('validations').index(index)),
  );
  checkAuditAnnotations(auditAnnotations, metadata.name, compiler, at.child('auditAnnotations'));
}

function validateStatus({ status }: ValidatingAdmissionPolicy, _: unknown, root: Field): void {
  const at = root.child('status');
  for (const [index, { warning, fieldRef }] of (status.typeChecking?.expressionWarnings ?? []).entries()) {
    const here = at.child('typeChecking').child('expressionWarnings').index(index);
    if (warning === '') here.child('warning').required();
    if (fieldRef.trim() === '') here.child('fieldRef').required();
  }
  checkConditions(status.conditions, at.child('conditions'));
}

export const policies = defineKind(ValidatingAdmissionPolicy, {
  versionRequired: true,
  generation: true,
  setDefaults: (policy) =>
    edit(policy, 'spec', (spec) =>
      edit(withDefaults(spec, { failurePolicy: 'Fail' }), 'matchConstraints', defaultMatchResources),
    ),
  async validate(policy, at, context) {
    await validate(policy, at, context);
    checkParamKindAccess(policy, at, context);
  },
  async validateUpdate(policy, old, at, context) {
    await validate(policy, at, context);
    if (!equal(policy.spec.paramKind, old.spec.paramKind)) checkParamKindAccess(policy, at, context);
  },
  endpoints: { status: { validate: validateStatus } },
  columns: [
    nameColumn,
    { name: 'Validations', type: 'integer', cell: ({ spec: { validations = [] } }) => validations.length },
    {
      name: 'ParamKind',
      cell: ({ spec: { paramKind } }) => (paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : '<unset>'),
    },
    ageColumn,
  ],
});

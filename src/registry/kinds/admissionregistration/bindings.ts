import type { Field } from '../../../kube/field.ts';
import { equal } from '../../../kube/json.ts';
import { dnsSubdomainProblems, pathSegmentProblems } from '../../../kube/names.ts';
import { formatAsGoStruct } from '../../../kube/selectors.ts';
import { type ParamRef, ValidatingAdmissionPolicyBinding } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { checkLabelSelector, checkOneOf } from '../../validation/meta.ts';
import { edit } from '../pods/edit.ts';
import { repeats } from './common.ts';
import { checkMatchResources, defaultMatchResources } from './match-resources.ts';
import { checkParamRefAccess } from './param-access.ts';

function checkParamRef({ name, selector, parameterNotFoundAction: action }: ParamRef, at: Field): void {
  const exclusive = 'name and selector are mutually exclusive';
  if (name) at.child('name').invalidIf(name, pathSegmentProblems(name));
  if (name && selector) at.child('name').forbidden(exclusive);
  checkLabelSelector(selector, at.child('selector'));
  if (name && selector) at.child('selector').forbidden(exclusive);
  if (!name && !selector) at.required('one of name or selector must be specified');
  if (action) checkOneOf(action, ['Deny', 'Allow'], at.child('parameterNotFoundAction'));
  else at.child('parameterNotFoundAction').required();
}

function checkActions(actions: readonly string[], at: Field): void {
  for (const [index, action] of actions.entries()) {
    checkOneOf(action, ['Audit', 'Deny', 'Warn'], at.index(index));
    if (repeats(actions, index)) at.index(index).duplicate(action);
  }
  if (actions.includes('Deny') && actions.includes('Warn')) {
    at.invalid(
      actions,
      'must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)',
    );
  }
  if (actions.length === 0) at.required('at least one validation action is required');
}

function validate({ spec }: ValidatingAdmissionPolicyBinding, root: Field): void {
  const { policyName, paramRef, matchResources, validationActions = [] } = spec;
  const at = root.child('spec');
  if (policyName) at.child('policyName').invalidIf(policyName, dnsSubdomainProblems(policyName));
  else at.child('policyName').required();
  if (paramRef) checkParamRef(paramRef, at.child('paramRef'));
  if (matchResources) checkMatchResources(matchResources, at.child('matchResources'));
  checkActions(validationActions, at.child('validationActions'));
}

const describeParamRef = ({ name, namespace = '*', selector }: ParamRef): string =>
  name ? `${namespace}/${name}` : formatAsGoStruct(selector);

export const bindings = defineKind(ValidatingAdmissionPolicyBinding, {
  versionRequired: true,
  generation: true,
  setDefaults: (binding) => edit(binding, 'spec', (spec) => edit(spec, 'matchResources', defaultMatchResources)),
  validate(binding, at, context) {
    validate(binding, at);
    checkParamRefAccess(binding, at, context);
  },
  validateUpdate(binding, { spec: old }, at, context) {
    validate(binding, at);
    const { paramRef, policyName } = binding.spec;
    if (policyName !== old.policyName || !equal(paramRef, old.paramRef)) checkParamRefAccess(binding, at, context);
  },
  columns: [
    nameColumn,
    { name: 'PolicyName', cell: ({ spec }) => spec.policyName },
    { name: 'ParamRef', cell: ({ spec: { paramRef } }) => (paramRef ? describeParamRef(paramRef) : '<unset>') },
    ageColumn,
  ],
});

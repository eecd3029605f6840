import type { Field } from '../../../kube/field.ts';
import { withDefaults } from '../../../kube/json.ts';
import { qualified } from '../../../kube/kind.ts';
import { dnsLabelProblems, isLongerThan } from '../../../kube/names.ts';
import { IngressClass, type IngressClassParametersReference } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkDomainPrefixedPath } from '../../validation/domain-path.ts';
import { checkImmutable, checkOneOf } from '../../validation/meta.ts';
import { checkIfSet } from '../pods/checks.ts';
import { edit } from '../pods/edit.ts';
import { checkTypedReference } from './references.ts';

const MAX_CONTROLLER_BYTES = 250;

function checkController(controller: string, at: Field): void {
  if (isLongerThan(controller, MAX_CONTROLLER_BYTES)) at.tooLong(MAX_CONTROLLER_BYTES);
  checkDomainPrefixedPath(controller, at);
}

function checkParameters(parameters: IngressClassParametersReference, at: Field): void {
  const { scope, namespace } = parameters;
  const here = at.child('namespace');
  checkTypedReference(parameters, at);
  checkOneOf(scope, ['Cluster', 'Namespace'], at.child('scope'));
  if (scope === 'Cluster' && namespace !== undefined) here.forbidden("`parameters.scope` is set to 'Cluster'");
  if (scope !== 'Namespace') return;
  if (namespace === undefined) here.required("`parameters.scope` is set to 'Namespace'");
  else here.invalidIf(namespace, dnsLabelProblems(namespace));
}

function validate({ spec }: IngressClass, at: Field): void {
  checkController(spec.controller ?? '', at.child('spec').child('controller'));
  checkIfSet(spec, 'parameters', at.child('spec'), checkParameters);
}

export const ingressClasses: Strategy<IngressClass> = defineKind(IngressClass, {
  generation: true,
  setDefaults: (object) =>
    edit(object, 'spec', (spec) => edit(spec, 'parameters', (given) => withDefaults(given, { scope: 'Cluster' }))),
  validate,
  validateUpdate(object, old, at) {
    checkImmutable(object.spec.controller ?? '', old.spec.controller ?? '', at.child('spec').child('controller'));
    validate(object, at);
  },
  columns: [
    nameColumn,
    { name: 'Controller', cell: ({ spec }) => spec.controller },
    {
      name: 'Parameters',
      cell: ({ spec: { parameters } }) =>
        parameters ? `${qualified(parameters.kind, parameters.apiGroup ?? '')}/${parameters.name}` : NONE,
    },
    ageColumn,
  ],
});

import type { Field } from '../../../kube/field.ts';
import { withDefaults } from '../../../kube/json.ts';
import { PriorityClass } from '../../../kube/types.ts';
import { SYSTEM_PRIORITIES } from '../../bootstrap/system.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { checkRequiredChoice } from '../pods/checks.ts';

const MAX_USER_PRIORITY = 1_000_000_000;

const systemClass = (name: string): { readonly value: number } | undefined =>
  SYSTEM_PRIORITIES.find((each) => each.name === name);

function impostorProblem({ metadata: { name }, value, globalDefault }: PriorityClass): string | undefined {
  const known = systemClass(name);
  if (known === undefined) return `${name} is not a known system priority class`;
  if (known.value !== value) return `value of ${name} PriorityClass must be ${known.value}`;
  return globalDefault ? `globalDefault of ${name} PriorityClass must be false` : undefined;
}

function validate(priorityClass: PriorityClass, at: Field): void {
  if (priorityClass.metadata.name.startsWith('system-')) {
    const problem = impostorProblem(priorityClass);
    const rule = "priority class names with 'system-' prefix are reserved for system use only";
    if (problem) at.child('metadata').child('name').forbidden(`${rule}. error: ${problem}`);
  } else if (priorityClass.value > MAX_USER_PRIORITY) {
    at.child('value').forbidden(`maximum allowed value of a user defined priority is ${MAX_USER_PRIORITY}`);
  }
  checkRequiredChoice(priorityClass.preemptionPolicy, ['PreemptLowerPriority', 'Never'], at.child('preemptionPolicy'));
}

export const priorityClasses: Strategy<PriorityClass> = defineKind(PriorityClass, {
  generation: { changed: () => false },
  setDefaults: (priorityClass) => withDefaults(priorityClass, { preemptionPolicy: 'PreemptLowerPriority' }),
  validate,
  validateUpdate({ value, preemptionPolicy }, old, at) {
    if (value !== old.value) at.child('value').forbidden('may not be changed in an update.');
    checkImmutable(preemptionPolicy, old.preemptionPolicy, at.child('preemptionPolicy'));
  },
  refusesDeletion: ({ metadata }) =>
    systemClass(metadata.name) && 'this is a system priority class and cannot be deleted',
  columns: [
    nameColumn,
    { name: 'Value', type: 'integer', cell: ({ value }) => value },
    { name: 'Global-Default', type: 'boolean', cell: ({ globalDefault }) => globalDefault ?? false },
    ageColumn,
    { name: 'PreemptionPolicy', cell: ({ preemptionPolicy }) => preemptionPolicy },
  ],
});

// What FlowSchemas and PriorityLevelConfigurations have in common.
import type { Field } from '../../../kube/field.ts';
import type { FlowSchemaStatus } from '../../../kube/types.ts';
import { checkEach, checkUnique } from '../pods/checks.ts';

export const EXEMPT = 'exempt';

/** Both kinds have an object of each of these names, whose spec is fixed. */
export const isMandatory = (name: string): boolean => name === EXEMPT || name === 'catch-all';

export function checkStatus({ status }: { readonly status: FlowSchemaStatus }, _: unknown, root: Field): void {
  const types = new Set<string>();
  checkEach(status, 'conditions', root.child('status'), ({ type = '' }, at) => {
    checkUnique(type, types, at.child('type'));
    if (type === '') at.child('type').required('must not be empty');
  });
}

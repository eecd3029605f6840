// Compiles the CEL of device selectors. It brings in all of CEL, so it is loaded on first use.
import type { Field } from '../../../kube/field.ts';
import { compileDeviceSelector } from '../../../schema/cel/devices.ts';
import { formatType } from '../../../schema/cel/index.ts';

const MAX_COST = 1_000_000;

export function checkExpression(expression: string, at: Field): void {
  const program = compileDeviceSelector(expression);
  if (typeof program === 'string') at.invalid(expression, `compilation failed: ${program}`);
  else if (program.type.name !== 'bool' && program.type.name !== 'dyn') {
    at.invalid(expression, `must evaluate to bool or the unknown type, not ${formatType(program.type)}`);
  } else if (program.estimateCost() > MAX_COST) at.forbidden('too complex, exceeds cost limit');
}

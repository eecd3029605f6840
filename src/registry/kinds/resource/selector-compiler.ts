// Compiles the CEL of device selectors. It brings in all of CEL, so it is loaded on first use.
import type { Field } from '../../../kube/field.ts';
import {
  type CelType,
  DYN,
  formatType,
  mapOf,
  objectType,
  QUANTITY,
  STRING,
  tryCompile,
} from '../../../schema/cel/index.ts';

const MAX_COST = 1_000_000;

const sized = (type: CelType, maxSize: number): CelType => ({ ...type, maxSize });
const byDomain = (value: CelType): CelType =>
  sized(mapOf(sized(STRING, 63), sized(mapOf(sized(STRING, 32), value), 32)), 32);

const device = objectType('kubernetes.DRADevice', {
  driver: sized(STRING, 63),
  attributes: byDomain(sized(DYN, 64)),
  capacity: byDomain(QUANTITY),
});

export function checkExpression(expression: string, at: Field): void {
  const program = tryCompile(expression, { variables: { device }, bind: true });
  if (typeof program === 'string') at.invalid(expression, `compilation failed: ${program}`);
  else if (program.type.name !== 'bool' && program.type.name !== 'dyn') {
    at.invalid(expression, `must evaluate to bool or the unknown type, not ${formatType(program.type)}`);
  } else if (program.estimateCost() > MAX_COST) at.forbidden('too complex, exceeds cost limit');
}

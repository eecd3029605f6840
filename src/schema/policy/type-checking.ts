// Checks a policy's expressions against the types of the kinds that it names. The findings are only warnings.
import type { ExpressionWarning, ValidatingAdmissionPolicySpec } from '../../kube/types.ts';
import {
  BOOL,
  BYTES,
  type CelField,
  type CelType,
  DOUBLE,
  DYN,
  INT,
  listOf,
  mapOf,
  STRING,
  TIMESTAMP,
} from '../cel/index.ts';
import { namesOf, ruleTypeOf } from '../custom/rule-types.ts';
import type { Schema } from '../custom/schema.ts';
import type { Scalar, Shape } from '../shape.ts';
import { Compiler } from './compiler.ts';

const SCALARS: Readonly<Record<Scalar, CelType>> = {
  string: STRING,
  boolean: BOOL,
  int32: INT,
  int64: INT,
  number: DOUBLE,
  bytes: BYTES,
  time: TIMESTAMP,
  microTime: TIMESTAMP,
  duration: STRING,
  quantity: DYN,
  intOrString: DYN,
};

/** `seen` ends the recursion, since shapes may be cyclic. */
export function typeOfShape(shape: Shape, seen = new Map<Shape, CelType>()): CelType {
  if (shape.type === 'scalar') return SCALARS[shape.scalar];
  if (shape.type === 'list') return listOf(typeOfShape(shape.items, seen));
  if (shape.type === 'map') return mapOf(STRING, typeOfShape(shape.values, seen));
  if (shape.type === 'any') return DYN;
  const known = seen.get(shape);
  if (known) return known;
  const fields = new Map<string, CelField>();
  const type = { name: shape.name, params: [], fields };
  seen.set(shape, type);
  for (const [key, field] of shape.fields) {
    for (const name of namesOf(key)) fields.set(name, { key, type: typeOfShape(field.shape, seen) });
  }
  return type;
}

/** Unlike a CustomResourceDefinition's own rules, a policy sees all of the metadata. */
export function typeOfSchema(schema: Schema, metadata: Shape): CelType {
  const fields = new Map(ruleTypeOf(schema)?.fields);
  for (const [key, type] of Object.entries({ apiVersion: STRING, kind: STRING, metadata: typeOfShape(metadata) })) {
    fields.set(key, { key, type });
  }
  return { name: 'Object', params: [], fields };
}

/** `subjects` are by the title that a warning gives them. */
export function expressionWarnings(
  { validations = [], variables = [] }: ValidatingAdmissionPolicySpec,
  subjects: ReadonlyMap<string, CelType>,
  params: CelType | undefined,
): ExpressionWarning[] {
  const compilers = Array.from(subjects, ([title, object]) => {
    const compiler = new Compiler({ object, params, hasVariables: true });
    for (const { name, expression } of variables) compiler.declare(name, expression);
    return { title, compiler };
  });
  return validations.flatMap((validation, index) =>
    (['expression', 'messageExpression'] as const).flatMap((field) => {
      const source = validation[field];
      const problems = compilers.flatMap(({ title, compiler }) => {
        const compiled = source && compiler.check(source, 'variable');
        return typeof compiled === 'string' ? [`${title}: ${compiled}\n`] : [];
      });
      return problems.length > 0
        ? [{ fieldRef: `spec.validations[${index}].${field}`, warning: problems.join('\n') }]
        : [];
    }),
  );
}

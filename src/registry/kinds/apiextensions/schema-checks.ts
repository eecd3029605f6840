// All that the OpenAPI schema of one version must satisfy, in the order in which the real server finds it out.
import { Field, NO_VALUE } from '../../../kube/field.ts';
import { coerce } from '../../../schema/custom/coerce.ts';
import {
  hasRules,
  isEmbedded,
  itemsOf,
  RESOURCE_FIELDS,
  type Schema,
  someSchema,
  valuesOf,
} from '../../../schema/custom/schema.ts';
import type { Validator } from '../../../schema/custom/validator.ts';
import { checkEmbedded } from '../../custom/embedded.ts';
import { checkExtensions, checkOpenApiKeywords, UNSUPPORTED_KEYWORDS } from './keywords.ts';
import { checkCompiled, checkRuleFields, checkTotalCost, type Expense, type RulePosition } from './rule-checks.ts';
import { alternativesOf, checkStructural, propertiesOf } from './structural.ts';

const RULES = 'x-kubernetes-validations';

/** A status update is checked against the schema of `status` alone, so the root may say nothing that would be missed. */
const NOT_WITH_STATUS: readonly (keyof Schema)[] = [
  'default',
  'enum',
  'maxProperties',
  'minProperties',
  'allOf',
  'oneOf',
  'anyOf',
  'not',
  'additionalProperties',
  'nullable',
  'x-kubernetes-embedded-resource',
  'x-kubernetes-int-or-string',
  'x-kubernetes-list-type',
  'x-kubernetes-map-type',
];
const ALLOWED_WITH_STATUS =
  'Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example XPreserveUnknownFields XValidations';

export function checkRootWithStatus(root: Schema, at: Field): void {
  const when = 'at the root of the schema if the status subresource is enabled';
  if (root.type && root.type !== 'object')
    at.child('type').invalid(root.type, `only "object" is allowed as the type ${when}`);
  else if (NOT_WITH_STATUS.some((keyword) => root[keyword] !== undefined)) {
    at.invalid(root, `only [${ALLOWED_WITH_STATUS}] fields are allowed ${when}`);
  }
}

function checkDefault(schema: Schema, at: Field, validator: Validator, inMetadata: boolean): void {
  const value = schema.default;
  // Each stage stops at its own errors, and must not see those of other defaults.
  const place = { value, old: undefined, schema, at: Field.root().child(at.path) };
  const { errors } = place.at;
  if (!inMetadata && coerce(value, schema, { defaults: false, keepsNulls: true }) !== value)
    at.invalid(value, 'must not have unknown fields');
  for (const resource of validator.embeddedResources(place)) checkEmbedded(resource);
  if (errors.length === 0) validator.checkValues(place);
  if (errors.length === 0) validator.rules?.check({ ...place, old: value });
  if (errors.length === 0) validator.rules?.check(place);
  at.errors.push(...errors);
}

function checkDefaults(schema: Schema, at: Field, validator: Validator, isRoot: boolean, inMetadata = false): void {
  if (isRoot) checkEmbedded({ value: schema.default, old: undefined, schema, at: at.child('default') });
  if (schema.default != null) checkDefault(schema, at.child('default'), validator, inMetadata);
  const items = itemsOf(schema);
  if (items) checkDefaults(items, at.child('items'), validator, false, inMetadata);
  for (const [child, childAt] of propertiesOf(schema, at)) {
    const isMetadata = (isRoot || isEmbedded(schema)) && child === schema.properties?.metadata;
    checkDefaults(child, childAt, validator, false, inMetadata || isMetadata);
  }
}

interface Position extends RulePosition {
  readonly isRoot?: boolean;
  readonly inResourceField?: boolean;
  /** Why nothing here may have a default. */
  readonly noDefaults?: string;
}

/** A node whose rules can be compiled, since nothing else is wrong with it. */
interface Sound {
  readonly schema: Schema;
  readonly position: Position;
  readonly at: Field;
}

function checkChildren(schema: Schema, at: Field, { isRoot, ...position }: Position): Sound[] {
  const sound: Sound[] = [];
  const visit = (child: Schema | undefined, childAt: Field, changes?: Partial<Position>): void => {
    if (child) sound.push(...checkNode(child, childAt, { ...position, ...changes }));
  };
  const repeated = (most = Infinity): number => position.cardinality * most;
  visit(valuesOf(schema), at.child('additionalProperties'), {
    cardinality: repeated(schema.maxProperties),
    noDefaults: position.inResourceField
      ? 'inside additionalProperties applying to object metadata'
      : position.noDefaults,
  });
  for (const [name, child] of Object.entries(schema.properties ?? {})) {
    const isResourceField = (isRoot || isEmbedded(schema)) && RESOURCE_FIELDS.has(name);
    const noDefaults = isRoot ? `in top-level ${name}` : position.noDefaults;
    visit(child, at.child('properties').index(name), isResourceField ? { inResourceField: true, noDefaults } : {});
  }
  for (const [child, childAt] of alternativesOf(schema, at)) visit(child, childAt);
  visit(itemsOf(schema), at.child('items'), {
    cardinality: repeated(schema.maxItems),
    uncorrelated:
      position.uncorrelated ?? (schema.items && schema['x-kubernetes-list-type'] !== 'map' ? at.path : undefined),
  });
  return sound;
}

function checkNode(schema: Schema, at: Field, position: Position): Sound[] {
  const before = at.errors.length;
  if (position.noDefaults && schema.default !== undefined)
    at.child('default').forbidden(`must not be set ${position.noDefaults}`);
  if (position.inResourceField && isEmbedded(schema)) {
    at.child('x-kubernetes-embedded-resource').forbidden('must not be used inside of resource meta');
  }
  checkOpenApiKeywords(schema, at);
  const sound = checkChildren(schema, at, position);
  checkExtensions(schema, at);
  for (const [index, rule] of (schema[RULES] ?? []).entries())
    checkRuleFields(rule, schema, at.child(RULES).index(index));
  return hasRules(schema) && at.errors.length === before ? [...sound, { schema, position, at }] : sound;
}

/** The real server does not look at the structure of a schema that has keywords it cannot represent. */
const isUnrepresentable = (schema: Schema): boolean =>
  UNSUPPORTED_KEYWORDS.some((keyword) => schema[keyword] !== undefined) ||
  schema.$schema !== undefined ||
  Array.isArray(schema.items) ||
  schema['x-kubernetes-preserve-unknown-fields'] === false;

export function checkSchema(root: Schema, at: Field, validator: Validator): void {
  if (root.nullable) at.child('nullable').forbidden('nullable cannot be true at the root');
  const before = at.errors.length;
  const isRepresentable = !someSchema(root, isUnrepresentable);
  if (isRepresentable) checkStructural(root, at, validator);
  if (isRepresentable && at.errors.length === before) checkDefaults(root, at, validator, true);
  const compiles = isRepresentable && at.errors.length === before;

  const sound = checkNode(root, at, { isRoot: true, cardinality: 1 });
  if (!isRepresentable && at.errors.length === before) at.invalid('', "OpenAPIV3Schema 'schema' is not supported");
  const expenses = (compiles ? sound : []).flatMap(({ schema, position, at: nodeAt }): Expense[] => {
    const compiled = validator.rules?.at(schema);
    if (typeof compiled === 'object') return checkCompiled(compiled, position, nodeAt.child(RULES));
    nodeAt
      .child(RULES)
      .report(
        'InternalError',
        NO_VALUE,
        `internal error: failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations`,
      );
    return [];
  });
  checkTotalCost(expenses, at);
}

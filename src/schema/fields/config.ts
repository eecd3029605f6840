// What an applied configuration says: whether it fits the schema, and which fields it claims.
import { isEmpty, isObject, quote } from '../../kube/json.ts';
import { goType, showPlain } from '../patch/errors.ts';
import type { ListShape, Scalar, Shape } from '../shape.ts';
import { describeStep, type FieldSet, MEMBER, nodeOf, type Steps, union } from './set.ts';
import {
  granularObject,
  isDeclared,
  isGranularList,
  listOrEmpty,
  shapeOfField,
  stepOfField,
  stepOfItem,
} from './structure.ts';

/** Unlike an update, an apply does not claim a declared field that only holds other fields. */
export function claimedFields(shape: Shape, value: unknown): FieldSet | undefined {
  if (shape.type === 'scalar') return MEMBER;
  let steps: Steps | undefined;
  if (isGranularList(shape)) {
    for (const item of listOrEmpty(value)) {
      (steps ??= {})[stepOfItem(shape, item)] = union(claimedFields(shape.items, item), MEMBER) ?? MEMBER;
    }
    return nodeOf(steps, value === null);
  }
  const object = granularObject(shape, value);
  if (object === undefined || isEmpty(object)) return MEMBER;
  for (const name in object) {
    if (object[name] === undefined) continue;
    const below = claimedFields(shapeOfField(shape, name), object[name]);
    const claimed = isDeclared(shape, name) ? below : union(below, MEMBER);
    if (claimed) (steps ??= {})[stepOfField(shape, name)] = claimed;
  }
  return steps;
}

/** Whether `claimedFields` would give a set, without making it. */
export function claimsAnything(shape: Shape, value: unknown): boolean {
  if (isGranularList(shape)) return value === null || listOrEmpty(value).length > 0;
  const object = granularObject(shape, value);
  if (object === undefined || isEmpty(object)) return true;
  for (const name in object) {
    if (object[name] === undefined) continue;
    if (!isDeclared(shape, name) || claimsAnything(shapeOfField(shape, name), object[name])) return true;
  }
  return false;
}

/** Why the value does not fit, in the words of the real server; undefined if it does. */
export function describeMisfits(shape: Shape, value: unknown): string | undefined {
  const problems: string[] = [];
  findMisfits(shape, value, problems);
  return problems.length > 1 ? ['errors:', ...problems].join('\n  ') : problems[0];
}

/** Paths are built on the way back up, so that a value which fits pays nothing for them. */
function findMisfitsIn(shape: Shape, value: unknown, problems: string[], step: () => string): void {
  const known = problems.length;
  findMisfits(shape, value, problems);
  for (let i = known; i < problems.length; i++) problems[i] = step() + problems[i];
}

function findMisfits(shape: Shape, value: unknown, problems: string[]): void {
  if (value === null || value === undefined || shape.type === 'any') return;
  if (shape.type === 'scalar') {
    const expected = scalarMisfit(shape.scalar, value);
    if (expected !== undefined) problems.push(`: expected ${expected}`);
  } else if (shape.type === 'list') {
    if (Array.isArray(value)) findItemMisfits(shape, value, problems);
    else problems.push(`: expected list, got &{${showPlain(value)}}`);
  } else if (isObject(value)) {
    for (const name in value) {
      if (value[name] === undefined) continue;
      if (shape.type === 'struct' && shape.rest === undefined && shape.fields.size > 0 && !shape.fields.has(name)) {
        problems.push(`.${name}: field not declared in schema`);
        return;
      }
      findMisfitsIn(shapeOfField(shape, name), value[name], problems, () => `.${name}`);
    }
  } else problems.push(`: expected map, got &{${showPlain(value)}}`);
}

function findItemMisfits(shape: ListShape, list: readonly unknown[], problems: string[]): void {
  const seen = new Set<string>();
  for (const [index, item] of list.entries()) {
    if (shape.listType === 'atomic') {
      findMisfitsIn(shape.items, item, problems, () => `[${index}]`);
      continue;
    }
    const step = stepOfItem(shape, item);
    const problem = identityProblem(shape, item, step);
    if (problem !== undefined) {
      problems.push(`: element ${index}: associative list ${problem}`);
      return;
    }
    if (seen.has(step)) problems.push(`: duplicate entries for key ${describeStep(step)}`);
    seen.add(step);
    findMisfitsIn(shape.items, item, problems, () => describeStep(step));
  }
}

function identityProblem({ listType, keys }: ListShape, item: unknown, step: string): string | undefined {
  if (listType === 'set') {
    if (typeof item !== 'object' || Array.isArray(item)) return undefined;
    return `without keys has an element that's ${item === null ? 'an explicit null' : 'a map type'}`;
  }
  if (!isObject(item)) return `with keys may not have ${item === null ? 'a null element' : 'non-map elements'}`;
  if (step !== 'k:{}') return undefined;
  const names = keys.map(quote).join(' ');
  return `with keys has an element that omits all key fields [${names}] (and doesn't have default values for any key fields)`;
}

/** Times, quantities and int-or-strings take any scalar here, and are judged when the merged object is decoded. */
function scalarMisfit(scalar: Scalar, value: unknown): string | undefined {
  switch (scalar) {
    case 'string':
    case 'bytes':
    case 'duration':
      return typeof value === 'string' ? undefined : `string, got &value.valueUnstructured{Value:${goSyntax(value)}}`;
    case 'boolean':
      return typeof value === 'boolean' ? undefined : `boolean, got &{${showPlain(value)}}`;
    case 'int32':
    case 'int64':
    case 'number':
      return typeof value === 'number' ? undefined : `numeric (int or float), got ${goType(value)}`;
    case 'time':
    case 'microTime':
    case 'quantity':
    case 'intOrString':
      return typeof value === 'object' ? `any scalar, got &{${showPlain(value)}}` : undefined;
  }
}

/** Go's `%#v` of decoded JSON. */
function goSyntax(value: unknown): string {
  if (value === null) return 'interface {}(nil)';
  if (Array.isArray(value)) return `${goType(value)}{${value.map(goSyntax).join(', ')}}`;
  if (!isObject(value)) return typeof value === 'string' ? quote(value) : showPlain(value);
  const entries = Object.keys(value)
    .sort()
    .map((key) => `${quote(key)}:${goSyntax(value[key])}`);
  return `${goType(value)}{${entries.join(', ')}}`;
}

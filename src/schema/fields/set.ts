// Sets of field paths, held in the FieldsV1 form in which they are stored and served.
//
// A key is one step: `f:name`, `k:{"name":"a"}` or `v:"a"`. A node with no keys is a member, and so is one with the
// key `.`. The empty set is `undefined`. Every operation gives back its first argument when it changes nothing.
import { compareText, goEscaped, isEmpty, isObject, quote } from '../../kube/json.ts';

export interface FieldSet {
  readonly [step: string]: FieldSet;
}

export type Steps = Record<string, FieldSet>;

export const MEMBER: FieldSet = Object.freeze({});
const SELF = '.';

/** For steps that name a uid or an address. V8 would otherwise make a hidden class for each of those. */
export const oneOffSteps = (): Steps => Object.create(null) as Steps;
export const isOneOff = (set: FieldSet): boolean => !(set instanceof Object);
const emptyLike = (set: FieldSet): Steps => (isOneOff(set) ? oneOffSteps() : {});

export function isMember(set: FieldSet | undefined): boolean {
  return set !== undefined && (set === MEMBER || set[SELF] !== undefined || isEmpty(set));
}

/** Finishes a node whose children are `steps`, which it takes over. */
export function nodeOf(steps: Steps | undefined, member: boolean): FieldSet | undefined {
  if (steps === undefined) return member ? MEMBER : undefined;
  if (member) steps[SELF] = MEMBER;
  return steps;
}

export function setOfPaths(paths: readonly (readonly string[])[]): FieldSet | undefined {
  const sets = paths.map((path) => path.reduceRight<FieldSet>((below, name) => ({ [`f:${name}`]: below }), MEMBER));
  return sets.reduce<FieldSet | undefined>(union, undefined);
}

export function union(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  if (isEmpty(b)) return isMember(a) ? a : { ...a, [SELF]: MEMBER };
  if (isEmpty(a)) return union(b, a);
  let result: Steps | undefined;
  for (const step in b) {
    const merged = union(a[step], b[step]) as FieldSet;
    if (merged !== a[step]) (result ??= isOneOff(a) ? Object.assign(oneOffSteps(), a) : { ...a })[step] = merged;
  }
  return result ?? a;
}

export function difference(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (a === undefined || b === undefined) return a;
  return a === b ? undefined : subtract(a, b, difference, isMember(b));
}

/** Removes the members of `roots`, and everything beneath them. */
export function withoutSubtrees(set: FieldSet | undefined, roots: FieldSet | undefined): FieldSet | undefined {
  if (set === undefined || roots === undefined) return set;
  return isMember(roots) ? undefined : subtract(set, roots, withoutSubtrees, false);
}

function subtract(a: FieldSet, b: FieldSet, below: typeof difference, dropSelf: boolean): FieldSet | undefined {
  let firstStep: string | undefined;
  let firstRest: FieldSet | undefined;
  for (const step in b) {
    const child = a[step];
    if (child === undefined || step === SELF) continue;
    firstRest = below(child, b[step]);
    if (firstRest === child) continue;
    firstStep = step;
    break;
  }
  if (firstStep === undefined && !(dropSelf && isMember(a))) return a;
  let steps: Steps | undefined;
  for (const step in a) {
    if (step === SELF) continue;
    const rest = step === firstStep ? firstRest : below(a[step], b[step]);
    if (rest !== undefined) (steps ??= emptyLike(a))[step] = rest;
  }
  return nodeOf(steps, !dropSelf && isMember(a));
}

export function intersection(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  return difference(a, difference(a, b));
}

/** The members as messages show them (`.ports[port=80].name`): at each level, its own members and then deeper ones. */
export function describePaths(set: FieldSet, prefix = ''): string[] {
  const children = Object.entries(set).filter(([step]) => step !== SELF);
  const named = children.map(([step, child]) => ({ path: prefix + describeStep(step), child }));
  named.sort((a, b) => compareText(a.path, b.path));
  return [
    ...named.filter(({ child }) => isMember(child)).map(({ path }) => path),
    ...named.flatMap(({ path, child }) => describePaths(child, path)),
  ];
}

export function describeStep(step: string): string {
  const text = step.slice(2);
  if (step.startsWith('f:')) return `.${text}`;
  if (step.startsWith('i:')) return `[${text}]`;
  const show = (value: unknown): string => (typeof value === 'string' ? quote(value) : JSON.stringify(value));
  const value: unknown = JSON.parse(text);
  if (step.startsWith('v:') || !isObject(value)) return `[=${show(value)}]`;
  return `[${Object.entries(value)
    .map(([name, item]) => `${name}=${show(item)}`)
    .join(',')}]`;
}

/** Reads a set that a client wrote. Throws a SyntaxError if it is malformed. */
export function parseFieldSet(value: unknown): FieldSet {
  if (value === null || value === undefined) return MEMBER;
  if (!isObject(value)) throw new SyntaxError('a field set must be an object');
  let steps: Steps | undefined;
  for (const step in value) {
    if (step === SELF) continue;
    if (step[1] !== ':') throw new SyntaxError(`missing colon: ${step}`);
    const child = parseFieldSet(value[step]);
    if (/^[kvi]/.test(step))
      (steps ??= {})[step.slice(0, 2) + goEscaped(JSON.stringify(JSON.parse(step.slice(2))))] = child;
    else if (step.startsWith('f')) (steps ??= {})[step] = child;
  }
  return nodeOf(steps, Object.hasOwn(value, SELF)) ?? MEMBER;
}

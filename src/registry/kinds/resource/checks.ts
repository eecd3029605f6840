// The names, lists and driver configuration that the kinds of dynamic resource allocation share.
import type { Field } from '../../../kube/field.ts';
import { isObject } from '../../../kube/json.ts';
import { cIdentifierProblems, dnsLabelProblems, dnsSubdomainProblems, isLongerThan } from '../../../kube/names.ts';
import type { DeviceConfiguration } from '../../../kube/types.ts';
import { checkCsiDriverName } from '../pods/volume-sources.ts';

/** The most items that most lists may have. */
export const MAX_ITEMS = 32;
export const MAX_DOCUMENT_BYTES = 10 * 1024;
const MAX_IDENTIFIER_BYTES = 32;
const MAX_POOL_NAME_BYTES = 253;

type List<T> = readonly T[] | null | undefined;

export function checkList<T>(list: List<T>, max: number, at: Field, check: (item: T, at: Field) => void): void {
  list?.forEach((item, i) => check(item, at.index(i)));
  if (list && list.length > max) at.tooLong(max);
}

/** Items are told apart by a field, or else by their whole value. */
export function checkDistinct<T>(list: List<T>, at: Field, key?: keyof T & string): void {
  const seen = new Set<unknown>();
  list?.forEach((item, i) => {
    const identity = key ? item[key] : item;
    if (seen.has(identity)) (key ? at.index(i).child(key) : at.index(i)).duplicate(identity);
    seen.add(identity);
  });
}

export function checkLabelName(name: string, at: Field): void {
  at.invalidIf(name, dnsLabelProblems(name));
}

export function checkPoolName(name: string, at: Field): void {
  if (name === '') return at.required();
  if (isLongerThan(name, MAX_POOL_NAME_BYTES)) at.tooLong(MAX_POOL_NAME_BYTES);
  for (const part of name.split('/')) at.invalidIf(part, dnsSubdomainProblems(part));
}

function checkIdentifier(name: string, at: Field): void {
  if (isLongerThan(name, MAX_IDENTIFIER_BYTES)) at.tooLong(MAX_IDENTIFIER_BYTES);
  for (const problem of cIdentifierProblems(name)) at.typeInvalid(name, problem);
}

/** `model` or `example.com/model`. */
export function checkAttributeName(name: string, at: Field): void {
  if (name === '') return at.required('name required');
  const [first = '', second, ...rest] = name.split('/');
  if (second === undefined) return checkIdentifier(first, at);
  // The real server lets a name with more slashes pass.
  if (rest.length > 0) return;
  if (first === '') at.required('the domain must not be empty');
  else checkCsiDriverName(first, at);
  if (second === '') at.required('the name must not be empty');
  else checkIdentifier(second, at);
}

/** A driver's own JSON, which the API does not interpret. */
export function checkDocument(document: unknown, at: Field): void {
  if (document == null) at.required();
  else if (isLongerThan(JSON.stringify(document), MAX_DOCUMENT_BYTES)) at.tooLong(MAX_DOCUMENT_BYTES);
  else if (!isObject(document)) at.invalid('<value omitted>', 'parameters must be a valid JSON object');
}

export function checkConfiguration({ opaque }: DeviceConfiguration, at: Field): void {
  if (opaque === undefined) return at.child('opaque').required();
  checkCsiDriverName(opaque.driver, at.child('opaque').child('driver'));
  checkDocument(opaque.parameters, at.child('opaque').child('parameters'));
}

import { badRequest, StatusError } from '../../kube/errors.ts';
import { compareText, isObject } from '../../kube/json.ts';
import { jsonType } from '../decode-error.ts';

/** A well-formed patch that does not fit the object. The real server keeps the cause to itself. */
export function unprocessable(): StatusError {
  return new StatusError(422, 'Invalid', 'the server rejected our request due to an error in our request', {});
}

/** A failure that the real server does not classify: it has code 500 and no reason, although the client is at fault. */
export function unclassified(message: string): StatusError {
  return new StatusError(500, '', message);
}

/** A patch with the wrong kind of JSON value where Go expected `target`. */
export function undecodable(value: unknown, target: string, prefix = 'error decoding patch: '): StatusError {
  return badRequest(`${prefix}json: cannot unmarshal ${jsonType(value)} into Go ${target}`);
}

/** Go's `%v` of decoded JSON. */
export function showPlain(value: unknown): string {
  if (value === null || value === undefined) return '<nil>';
  if (Array.isArray(value)) return `[${value.map(showPlain).join(' ')}]`;
  if (!isObject(value)) return typeof value === 'string' ? value : JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  entries.sort(([a], [b]) => compareText(a, b));
  return `map[${entries.map(([key, item]) => `${key}:${showPlain(item)}`).join(' ')}]`;
}

/** Go's `%T` of decoded JSON. */
export function goType(value: unknown): string {
  if (value === null) return '<nil>';
  if (Array.isArray(value)) return '[]interface {}';
  if (typeof value === 'number') return Number.isInteger(value) ? 'int64' : 'float64';
  return isObject(value) ? 'map[string]interface {}' : typeof value === 'boolean' ? 'bool' : 'string';
}

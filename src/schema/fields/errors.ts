// The ways in which an apply is refused.
import { badRequest, StatusError } from '../../kube/errors.ts';
import { type JsonObject, quote, valueAt } from '../../kube/json.ts';
import type { DecodeError } from '../decode-error.ts';
import { showPlain, unclassified } from '../patch/errors.ts';
import { byOwner, type Entry, type Owner } from './entries.ts';
import { describePaths } from './set.ts';

const textAt = (object: JsonObject, ...path: string[]): string => showPlain(valueAt(object, path) ?? '');

function describeType(object: JsonObject): string {
  const apiVersion = textAt(object, 'apiVersion');
  return `${apiVersion.includes('/') ? '' : '/'}${apiVersion}, Kind=${textAt(object, 'kind')}`;
}

function describeObject(object: JsonObject): string {
  return `(${textAt(object, 'metadata', 'namespace')}/${textAt(object, 'metadata', 'name')}; ${describeType(object)})`;
}

export function wrongType(config: JsonObject): StatusError {
  return badRequest(`invalid object type: ${describeType(config)}`);
}

export function misfitting(config: JsonObject, misfits: string): StatusError {
  return unclassified(`failed to create typed patch object ${describeObject(config)}: ${misfits}`);
}

/** An item that has none of its list's keys cannot be named, so its object can have no record of owners. */
export class UnkeyedItem extends StatusError {
  constructor() {
    super(500, '', 'associative list with keys has an element that omits all key fields');
  }
}

/** For a merged object that fits the schema and yet cannot be decoded, as with a malformed quantity. */
export function unconvertible(merged: JsonObject, { message }: DecodeError): StatusError {
  const cause = message
    .replace(/^json: cannot unmarshal number \S*\.\S* .* of type (int\d+)$/, 'cannot convert float64 to $1')
    .replace(/struct field \S+/, 'value');
  const conversion = `unable to convert unstructured object to ${describeType(merged)}: ${cause}`;
  return unclassified(`failed to convert new object ${describeObject(merged)} to proper version: ${conversion}`);
}

/** Each entry holds just the fields that its owner would lose. */
export function applyConflict(contested: readonly Entry[]): StatusError {
  const groups = contested
    .toSorted(byOwner)
    .map((entry) => ({ owner: describeOwner(entry), paths: describePaths(entry.fieldsV1) }));
  const causes = groups.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  );
  const summary =
    causes.length === 1
      ? `1 conflict: ${causes[0]?.message}: ${causes[0]?.field}`
      : `${causes.length} conflicts: ${groups.map(({ owner, paths }) => [`conflicts with ${owner}:`, ...paths].join('\n- ')).join('\n')}`;
  return new StatusError(409, 'Conflict', `Apply failed with ${summary}`, { causes });
}

function describeOwner({ manager = '', operation, apiVersion, subresource }: Owner): string {
  const through = subresource ? ` with subresource ${quote(subresource)}` : '';
  return `${quote(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}

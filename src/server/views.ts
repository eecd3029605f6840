// Objects shown as something else: as kubectl's tables, or as their metadata alone.
import { badRequest, StatusError } from '../kube/errors.ts';
import type { KubeObject } from '../kube/types.ts';
import { createdAtColumn, nameColumn } from '../registry/columns.ts';
import type { ObjectList } from '../registry/read/list.ts';
import type { Resource } from '../registry/resource.ts';
import type { Form } from './negotiation.ts';

export interface ViewOptions {
  readonly resource: Resource;
  readonly as: NonNullable<Form['as']>;
  readonly includeObject: string | null;
  readonly now: number;
}

const DEFAULT_COLUMNS = [nameColumn, createdAtColumn];

function metadataOf({ metadata }: KubeObject, apiVersion: string): object {
  return { kind: 'PartialObjectMetadata', apiVersion, metadata };
}

function tableOf(options: ViewOptions, metadata: object, objects: readonly KubeObject[], withHeader: boolean): object {
  const { resource, as, now } = options;
  const includeObject = options.includeObject || 'Metadata';
  if (!['Metadata', 'Object', 'None'].includes(includeObject)) {
    throw badRequest(
      `Unable to convert to Table as requested: includeObject: Invalid value: "${includeObject}": must be 'Metadata', 'Object', 'None', or empty`,
    );
  }
  // A subresource's own kind, such as Scale, does not fit its parent's columns.
  const strategy = objects.every(({ kind }) => kind === resource.kind.kind) ? resource.strategy : undefined;
  const columns = strategy?.columns ?? DEFAULT_COLUMNS;
  const columnDefinitions = columns.map(({ name, type = 'string', format = '', description = '', priority = 0 }) => ({
    name,
    type,
    format,
    description,
    priority,
  }));
  const rows = objects.map((object) => ({
    cells: columns.map((column) => column.cell(object, now) ?? null),
    conditions: strategy?.rowConditions?.(object),
    object:
      includeObject === 'Metadata' ? metadataOf(object, as.apiVersion) : includeObject === 'Object' ? object : null,
  }));
  return { ...as, metadata, columnDefinitions: withHeader ? columnDefinitions : null, rows };
}

function mismatch({ resource: { kind }, as }: ViewOptions, isList: boolean): StatusError {
  const type = `*${kind.group.split('.', 1)[0] || 'core'}.${kind.kind}`;
  const actual = isList ? `a list (${type}List)` : `not a list (${type})`;
  return new StatusError(406, 'NotAcceptable', `you requested ${as.kind}, but the requested object is ${actual}`);
}

/** In a watch, only the first table has the header. */
export function viewOfObject(options: ViewOptions, object: KubeObject, withHeader = true): object {
  const { kind, apiVersion } = options.as;
  if (kind === 'Table')
    return tableOf(options, { resourceVersion: object.metadata.resourceVersion }, [object], withHeader);
  if (kind === 'PartialObjectMetadataList') throw mismatch(options, false);
  return metadataOf(object, apiVersion);
}

export function viewOfList(options: ViewOptions, { metadata, items }: ObjectList): object {
  const { as } = options;
  if (as.kind === 'Table') return tableOf(options, metadata, items, true);
  if (as.kind === 'PartialObjectMetadata') throw mismatch(options, true);
  return { ...as, metadata, items: items.length > 0 ? items.map((item) => metadataOf(item, as.apiVersion)) : null };
}

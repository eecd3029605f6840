// Objects shown as something else: as kubectl's tables, or as their metadata alone.
import { badRequest, StatusError } from '../kube/errors.ts';
import { own } from '../kube/json.ts';
import type { KubeObject, Scale } from '../kube/types.ts';
import { ageColumn, createdAtColumn, nameColumn } from '../registry/columns.ts';
import type { ObjectList } from '../registry/read/list.ts';
import type { Resource } from '../registry/resource.ts';
import type { Column } from '../registry/strategy.ts';
import type { Form } from './negotiation.ts';

/** By kind and then by column; `*` holds the columns that mean the same in every kind. */
export type ColumnDescriptions = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

/** A column that shows what a field means names that field in the file, and the build puts the text in its place. */
export async function loadColumnDescriptions(): Promise<ColumnDescriptions> {
  return (await import('./column-descriptions.json', { with: { type: 'json' } })).default;
}

export interface ViewOptions {
  readonly descriptions: ColumnDescriptions;
  readonly resource: Resource;
  readonly as: NonNullable<Form['as']>;
  readonly includeObject: string | null;
  readonly now: number;
}

const DEFAULT_COLUMNS = [nameColumn, createdAtColumn];

function scaleColumns(custom: boolean): Column<Scale>[] {
  const [desired, available] = custom ? ['Number of desired replicas', 'Number of actual replicas'] : [];
  return [
    custom ? nameColumn : { ...nameColumn, format: '' },
    { name: 'Desired', type: 'integer', description: desired, cell: ({ spec }) => spec.replicas ?? 0 },
    { name: 'Available', type: 'integer', description: available, cell: ({ status }) => status.replicas },
    custom ? { ...ageColumn, type: 'date' } : ageColumn,
  ];
}

function describe({ descriptions }: ViewOptions, kind: string, column: string): string {
  const text = own(own(descriptions, kind), column) ?? own(descriptions['*'], column);
  return typeof text === 'string' ? text : '';
}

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
  const kind = objects[0]?.kind ?? resource.kind.kind;
  const strategy = kind === resource.kind.kind ? resource.strategy : undefined;
  const columns: readonly Column<KubeObject>[] =
    strategy?.columns ?? (kind === 'Scale' ? scaleColumns(resource.custom) : DEFAULT_COLUMNS);
  const columnDefinitions = columns
    .filter(({ headless }) => !headless)
    .map(({ name, type = 'string', format = '', description, priority = 0 }) => ({
      name,
      type,
      format,
      description: description ?? describe(options, kind, name),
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

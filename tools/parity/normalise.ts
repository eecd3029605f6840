// Replaces what differs between two runs of the real server with placeholders, and nothing else.
// A value of the wrong shape (a malformed uid, a timestamp with milliseconds) is left as it is, and so fails.
import type { Response } from './client.ts';
import { changeAt, type Fields, isObject, sorted, valueAt } from './json.ts';
import type { Step } from './step.ts';

export interface Answer extends Response {
  request: string;
}

/** What one run of a case has learned. */
export interface Known {
  /** `ns` and the captured values. */
  variables: Fields & { ns: string };
  /** The names of the objects it created, by uid. */
  uids: Map<string, string>;
}

interface Table {
  columnDefinitions?: { name: string; type: string }[];
  rows?: { cells?: unknown[] }[];
}

interface Status {
  message?: string;
  details?: { causes?: { field?: string; message?: string }[] };
}

const ENTRY_ORDER = ['operation', 'manager', 'subresource', 'apiVersion'];
const ITEM_ORDER = ['metadata.name', 'revision', 'metadata.annotations', 'metadata.labels', 'spec', 'status'];

const UID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g;
const NAME_CHARACTER = '[bcdfghjklmnpqrstvwxz2456789]';
const HASH = new RegExp(`^${NAME_CHARACTER}{6,10}$`);
const AGE_COLUMNS = new Set(['Age', 'Duration', 'First Seen', 'Last Seen']);
const CASE_GROUP = /\.parity\.test$/;

/** Dates before 2025 are ones that a case wrote, and stay. */
const PATTERNS: [RegExp, string][] = [
  [/\b20(?:2[5-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, '<time>'],
  [/\b20(?:2[5-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z/g, '<microtime>'],
  [/^eyJ[\w-]+\.[\w-]+\.[\w-]+$/g, '<token>'],
  [/^ZXlK[\w+/=]{200,}$/g, '<base64 token>'],
  [/^-----BEGIN CERTIFICATE-----\n[^]*$/g, '<certificate>'],
  [/^LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0t[\w+/=]+$/g, '<base64 certificate>'],
  [/\b10\.(?:9[6-9]|10\d|11[01])\.\d+\.\d+\b/g, '<clusterIP>'],
  [/(?<=ResourceVersion in record \()\d+/g, '<resourceVersion>'],
  [/(?<=\\"resourceVersion\\":\\")\d+/g, '<resourceVersion>'],
  [/(?<=\d:)3[0-2]\d{3}(?=\/(?:TCP|UDP))/g, '<nodePort>'],
  [new RegExp(`(?<=-)${NAME_CHARACTER}{6,10}\\b`, 'g'), '<hash>'],
  [new RegExp(`(?<=-)(?!https)${NAME_CHARACTER}{5}\\b`, 'g'), '<suffix>'],
  [new RegExp(`(?<=-hash=)${NAME_CHARACTER}{6,10}\\b`, 'g'), '<hash>'],
];

function normaliseText(text: string, known: Known): string {
  const named = text
    .replace(UID, (uid) => (known.uids.has(uid) ? `<uid of ${known.uids.get(uid)}>` : '<uid>'))
    // The reference keeps its keys under another prefix when it is given an etcd, and some messages quote a key.
    .replaceAll('Key: /reference/', 'Key: /registry/')
    .replace(/https:\/\/127\.0\.0\.1:\d+\/ey[\w-]+/g, '<webhook>')
    .replaceAll(known.variables.ns, '{{ns}}');
  return PATTERNS.reduce((result, [pattern, placeholder]) => result.replace(pattern, placeholder), named);
}

/** An object's resourceVersion that equals a captured one keeps that name, which shows whether a write was a no-op. */
function normaliseVersion(version: string, parent: Fields, known: Known): string {
  const name = Boolean(parent.uid) && Object.keys(known.variables).find((key) => known.variables[key] === version);
  return name ? `{{${name}}}` : '<resourceVersion>';
}

function normaliseField(key: string, value: unknown, parent: Fields, known: Known): unknown {
  if (key === 'resourceVersion' && typeof value === 'string' && /^\d+$/.test(value))
    return normaliseVersion(value, parent, known);
  if (key === 'continue' && typeof value === 'string' && value) return '<continue>';
  if (
    /^(nodePort|healthCheckNodePort)$/.test(key) &&
    typeof value === 'number' &&
    Number.isInteger(value) &&
    value >= 30000 &&
    value <= 32767
  )
    return '<nodePort>';
  if (/[-/]hash$/.test(key) && matches(HASH, value)) return '<hash>';
  const result = normaliseValue(value, known);
  if (!Array.isArray(result)) return result;
  // The server orders these by the second in which they were written.
  if (key === 'managedFields') return sortedBy(result, ENTRY_ORDER);
  // Lists come in name order, which is chance where names are generated.
  if (key === 'items' && result.some((item) => matches(/<(suffix|hash)>/, valueAt(item, 'metadata.name')))) {
    return sortedBy(result, ITEM_ORDER);
  }
  return result;
}

const sortedBy = <T>(list: readonly T[], paths: readonly string[]): T[] =>
  sorted(list.map((item) => [paths.map((path) => valueAt(item, path)), item] as const)).map(([, item]) => item);

const matches = (pattern: RegExp, value: unknown): boolean => typeof value === 'string' && pattern.test(value);

function normaliseValue(value: unknown, known: Known): unknown {
  if (typeof value === 'string') return normaliseText(value, known);
  if (Array.isArray(value)) return value.map((item) => normaliseValue(item, known));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(
    ([key, field]) => [normaliseText(key, known), normaliseField(key, field, value, known)] as const,
  );
  const result = Object.fromEntries(sortedBy(entries, ['0']));
  if (result.kind === 'Table') hideAges(result);
  return result;
}

function hideAges(table: Table): void {
  for (const row of table.rows ?? []) {
    row.cells = row.cells?.map((cell, index) => {
      const column = table.columnDefinitions?.[index];
      const isAge = column ? AGE_COLUMNS.has(column.name) || column.type === 'date' : true;
      return isAge && matches(/^(\d+[smhdy]){1,2}$/, cell) ? '<age>' : cell;
    });
  }
}

/** Sorts the causes of a Status. Where the message repeats them, only its frame is kept. */
function sortCauses(status: Status): void {
  const causes = status.details?.causes;
  if (!status.details || !Array.isArray(causes) || causes.length < 2) return;
  status.details.causes = sorted(causes);
  const texts = causes.map(({ field, message }) => `${field}: ${message}`).sort((a, b) => b.length - a.length);
  status.message = texts.reduce((message, text) => message?.replace(text, '<cause>'), status.message);
}

/** Discovery also lists the groups of whichever cases are running. */
function dropCaseGroups(body: unknown): void {
  const drop = (list: string, name: string): void =>
    changeAt(body, list, (groups) =>
      Array.isArray(groups) ? groups.filter((group) => !matches(CASE_GROUP, valueAt(group, name))) : groups,
    );
  if (valueAt(body, 'kind') === 'APIGroupList') drop('groups', 'name');
  if (valueAt(body, 'kind') === 'APIGroupDiscoveryList') drop('items', 'metadata.name');
}

export function normalise({ status, contentType, warnings, body: raw }: Response, step: Step, known: Known): Response {
  let body = normaliseValue(raw, known);
  dropCaseGroups(body);
  if (step.anyCauseOrder && isObject(body)) sortCauses(body);
  for (const path of step.omit ?? []) changeAt(body, path, () => undefined);
  for (const path of step.unordered ?? []) changeAt(body, path, (list) => (Array.isArray(list) ? sorted(list) : list));
  const { pick } = step;
  if (pick && status < 300) {
    const project = (object: unknown): Fields => Object.fromEntries(pick.map((path) => [path, valueAt(object, path)]));
    const items = valueAt(body, 'items');
    body = Array.isArray(items) ? sorted(items.map(project)) : project(body);
  }
  return JSON.parse(
    JSON.stringify({
      status,
      contentType,
      warnings: warnings && sorted(warnings.map((text) => normaliseText(text, known))),
      body,
    }),
  ) as Response;
}

// Events in both of their APIs. One collection holds them, in the core group's form.
import type { Field } from '../../../kube/field.ts';
import { equal, isEmpty, type JsonObject } from '../../../kube/json.ts';
import type { Kind } from '../../../kube/kind.ts';
import { isLongerThan, qualifiedNameProblems } from '../../../kube/names.ts';
import { age } from '../../../kube/time.ts';
import { Event, EventV1, type KubeObject, type ObjectReference } from '../../../kube/types.ts';
import { nameColumn } from '../../columns.ts';
import { type Column, defineKind, type Strategy } from '../../strategy.ts';
import { checkImmutable, pathSegmentName } from '../../validation/meta.ts';

/** The fields that `events.k8s.io` renamed, by their names in the core group. */
const RENAMED: Readonly<Record<string, string>> = {
  involvedObject: 'regarding',
  message: 'note',
  source: 'deprecatedSource',
  firstTimestamp: 'deprecatedFirstTimestamp',
  lastTimestamp: 'deprecatedLastTimestamp',
  count: 'deprecatedCount',
  reportingComponent: 'reportingController',
};
const CORE_NAMES = Object.fromEntries(Object.entries(RENAMED).map(([core, renamed]) => [renamed, core]));
const REFERENCE_FIELDS = ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath'] as const;

function rename(event: KubeObject, names: Readonly<Record<string, string>>, { apiVersion }: Kind): JsonObject {
  const fields: JsonObject = event;
  const renamed: Record<string, unknown> = {};
  for (const key in fields) if (fields[key] !== '') renamed[names[key] ?? key] = fields[key];
  renamed.apiVersion = apiVersion;
  return renamed;
}

function toCore(event: EventV1): Event {
  const { reportingController = '', reportingInstance = '', series } = event;
  const renamed = Object.assign(rename(event, CORE_NAMES, Event), {
    reportingComponent: reportingController,
    reportingInstance,
  });
  return (
    series?.count === 0 ? { ...renamed, series: { lastObservedTime: series.lastObservedTime } } : renamed
  ) as Event;
}

function fromCore(event: Event): EventV1 {
  const renamed = rename(event, RENAMED, EventV1);
  return (event.series ? { ...renamed, series: { count: 0, ...event.series } } : renamed) as EventV1;
}

function checkLength(text: string | undefined, max: number, at: Field): void {
  if (isLongerThan(text ?? '', max)) at.invalid('', `can have at most ${max} characters`);
}

/** All that the core API asks. An event with an `eventTime` comes from a newer client, and must say more. */
function checkEvent(event: Event, at: Field, reporterField = 'reportingComponent'): void {
  const { namespace } = event.metadata;
  const involved = event.involvedObject.namespace;
  const inPlace =
    involved === undefined
      ? namespace === 'default' || (namespace === 'kube-system' && event.eventTime)
      : namespace === involved || event.eventTime;
  if (!inPlace)
    at.child('involvedObject')
      .child('namespace')
      .invalid(involved ?? '', 'does not match event.namespace');
  if (!event.eventTime) return;
  if (event.reportingComponent === '') at.child(reporterField).required();
  at.child(reporterField).invalidIf(event.reportingComponent, qualifiedNameProblems(event.reportingComponent));
  for (const key of ['reportingInstance', 'action', 'reason'] as const) {
    if (!event[key]) at.child(key).required();
    checkLength(event[key], 128, at.child(key));
  }
  checkLength(event.message, 1024, at.child('message'));
}

function checkSeries({ series }: Event, at: Field): void {
  if (series === undefined) return;
  if ((series.count ?? 0) < 2) at.child('series.count').invalid('', 'should be at least 2');
  if (!series.lastObservedTime) at.child('series.lastObservedTime').required();
}

function checkNewEvent(event: Event, at: Field): void {
  checkEvent(event, at, 'reportingController');
  checkSeries(event, at);
  if (!event.eventTime) at.child('eventTime').required();
  if (event.type !== 'Normal' && event.type !== 'Warning')
    at.child('type').invalid('', `has invalid value: ${event.type ?? ''}`);
  for (const key of ['firstTimestamp', 'lastTimestamp', 'count'] as const) {
    if (event[key]) at.child(key).invalid('', 'needs to be unset');
  }
  if (!isEmpty(event.source)) at.child('source').invalid('', 'needs to be unset');
}

function internalReference(reference: ObjectReference | undefined): object | null {
  if (reference === undefined) return null;
  const {
    kind = '',
    namespace = '',
    name = '',
    uid = '',
    apiVersion = '',
    resourceVersion = '',
    fieldPath = '',
  } = reference;
  return {
    Kind: kind,
    Namespace: namespace,
    Name: name,
    UID: uid,
    APIVersion: apiVersion,
    ResourceVersion: resourceVersion,
    FieldPath: fieldPath,
  };
}

/** What `events.k8s.io` freezes, as the real server prints it. */
function frozenParts(event: Event): JsonObject {
  return {
    involvedObject: internalReference(event.involvedObject),
    reason: event.reason ?? '',
    message: event.message ?? '',
    source: { Component: event.source.component ?? '', Host: event.source.host ?? '' },
    firstTimestamp: event.firstTimestamp,
    lastTimestamp: event.lastTimestamp,
    count: event.count ?? 0,
    type: event.type ?? '',
    eventTime: event.eventTime,
    action: event.action ?? '',
    related: internalReference(event.related),
    reportingController: event.reportingComponent,
    reportingInstance: event.reportingInstance,
  };
}

function checkChangedEvent(event: Event, old: Event, at: Field): void {
  checkEvent(event, at, 'reportingController');
  if (!equal(event.series, old.series)) checkSeries(event, at);
  const before = frozenParts(old);
  for (const [key, value] of Object.entries(frozenParts(event))) checkImmutable(value, before[key], at.child(key));
}

function referenceFields<T>(
  prefix: string,
  referenceOf: (event: T) => ObjectReference,
): Record<string, (event: T) => string> {
  return Object.fromEntries(
    REFERENCE_FIELDS.map((key) => [`${prefix}.${key}`, (event: T) => referenceOf(event)[key] ?? '']),
  );
}

function objectCell({ involvedObject: { kind = '', name } }: Event): string {
  return name ? `${kind.toLowerCase()}/${name}` : kind.toLowerCase();
}

function sourceCell({ source, reportingComponent, reportingInstance }: Event): string {
  const instance = source.host ?? reportingInstance;
  return `${source.component ?? reportingComponent}${instance && `, ${instance}`}`;
}

const firstSeen = (event: Event): string | null | undefined => event.firstTimestamp ?? event.eventTime;
const lastSeen = (event: Event): string | null | undefined =>
  event.series ? event.series.lastObservedTime : (event.lastTimestamp ?? firstSeen(event));

const columns: readonly Column<Event>[] = [
  { name: 'Last Seen', cell: (event, now) => age(lastSeen(event), now) },
  { name: 'Type', cell: ({ type }) => type ?? '' },
  { name: 'Reason', cell: ({ reason }) => reason ?? '' },
  { name: 'Object', cell: objectCell },
  { name: 'Subobject', priority: 1, cell: ({ involvedObject }) => involvedObject.fieldPath ?? '' },
  { name: 'Source', priority: 1, cell: sourceCell },
  { name: 'Message', cell: ({ message }) => message?.trim() ?? '' },
  { name: 'First Seen', priority: 1, cell: (event, now) => age(firstSeen(event), now) },
  { name: 'Count', priority: 1, cell: ({ series, count }) => (series ? (series.count ?? 0) : (count ?? 1)) },
  { ...nameColumn, priority: 1 },
];

export const coreEvents: Strategy<Event> = defineKind(Event, {
  nameRule: pathSegmentName,
  createOnUpdate: true,
  cascade: 'never',
  validate: (event, at) => checkEvent(event, at),
  fields: {
    ...referenceFields<Event>('involvedObject', (event) => event.involvedObject),
    reason: ({ reason }) => reason ?? '',
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: ({ source, reportingComponent }) => source.component ?? reportingComponent,
    type: ({ type }) => type ?? '',
  },
  columns,
});

export const events: Strategy<EventV1> = defineKind(EventV1, {
  createOnUpdate: true,
  cascade: 'never',
  conversion: { storedAs: Event, toStored: toCore, fromStored: (stored) => (stored as readonly Event[]).map(fromCore) },
  validate: (event, at) => checkNewEvent(toCore(event), at),
  validateUpdate: (event, old, at) => checkChangedEvent(toCore(event), toCore(old), at),
  fields: {
    ...referenceFields<EventV1>('regarding', (event) => event.regarding),
    reason: ({ reason }) => reason ?? '',
    reportingController: ({ reportingController }) => reportingController ?? '',
    type: ({ type }) => type ?? '',
  },
  columns: columns.map((column) => ({ ...column, cell: (event, now) => column.cell(toCore(event), now) })),
});

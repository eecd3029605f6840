// Turns what a server once held back into what its author could have written. Pure functions.
import { DRIVER } from '../../controllers/storage/simulated-driver.ts';
import { isObject, omit } from '../../kube/json.ts';
import { EVERY, type Place, readAt, removeAt, updateAt, valuesAt, writeAt } from '../places.ts';
import { gvkOf, type Run, type TraceObject } from '../trace.ts';
import { ORIGIN_ANNOTATION, RUN_FOR_ANNOTATION } from './run-times.ts';
import type { PodDraft } from './venue.ts';

const inSpec = (...fields: readonly string[]): Place[] => fields.map((field) => ['spec', field]);

/** What the recorded cluster gave out or bound, and another would refuse or wait for. */
const ASSIGNED: ReadonlyMap<string, readonly Place[]> = new Map([
  ['v1.Pod', inSpec('ephemeralContainers')],
  ['v1.Service', inSpec('clusterIP', 'clusterIPs', 'healthCheckNodePort')],
  [
    'v1.PersistentVolumeClaim',
    [['metadata', 'annotations'], ...inSpec('volumeName', 'selector', 'dataSource', 'dataSourceRef')],
  ],
  // A type demands values that a recording leaves out.
  ['v1.Secret', [['type'], ['immutable']]],
  // Keys that pods need may have to be added.
  ['v1.ConfigMap', [['immutable']]],
  ['batch/v1.Job', inSpec('managedBy')],
  ['apiextensions.k8s.io/v1.CustomResourceDefinition', inSpec('conversion')],
]);

const GENERATED_FOR_JOB: readonly Place[] = [
  ['spec', 'selector'],
  ...['controller-uid', 'job-name']
    .flatMap((label) => [label, `batch.kubernetes.io/${label}`])
    .flatMap((label) => [
      ['metadata', 'labels', label],
      ['spec', 'template', 'metadata', 'labels', label],
    ]),
];

/** Versions that 1.34 no longer serves, whose objects it would take under their present name. */
export function upgraded(object: TraceObject): TraceObject {
  const { apiVersion, kind } = object;
  if (!apiVersion.includes('v1beta')) return object;
  if (apiVersion.startsWith('batch/')) return { ...object, apiVersion: 'batch/v1' };
  const isWorkload = /^(apps|extensions)\//.test(apiVersion) && /(Deployment|Set)$/.test(kind);
  return isWorkload ? { ...object, apiVersion: 'apps/v1' } : object;
}

/** Finalizers go too, since whatever would remove them is not there. Owner references are the caller's to restore. */
export function asAuthored(object: TraceObject, namespace: string | undefined): TraceObject {
  const { name, labels, annotations } = object.metadata;
  const gvk = gvkOf(object);
  const authored = { ...omit(object, 'status'), metadata: { name, namespace, labels, annotations } } as TraceObject;
  const hasGeneratedSelector = gvk === 'batch/v1.Job' && readAt(object, ['spec', 'manualSelector']) !== true;
  return [...(ASSIGNED.get(gvk) ?? []), ...(hasGeneratedSelector ? GENERATED_FOR_JOB : [])].reduce(removeAt, authored);
}

/** Where objects name a storage class. */
export const CLASS_NAMES = [
  ['spec', 'storageClassName'],
  ['spec', 'volumeClaimTemplates', EVERY, 'spec', 'storageClassName'],
  ['spec', 'volumes', EVERY, 'ephemeral', 'volumeClaimTemplate', 'spec', 'storageClassName'],
  ['spec', 'template', 'spec', 'volumes', EVERY, 'ephemeral', 'volumeClaimTemplate', 'spec', 'storageClassName'],
] as const;

/** Neither the recorded cluster's storage drivers nor its hand-made volumes are here, so ours serves every claim. */
export function provisionable(object: TraceObject): TraceObject {
  if (object.kind === 'StorageClass') return writeAt(removeAt(object, ['allowedTopologies']), ['provisioner'], DRIVER);
  const orDefault = (name: unknown): unknown => (name === '' ? undefined : name);
  if (!CLASS_NAMES.some((pattern) => valuesAt(object, pattern).includes(''))) return object;
  return CLASS_NAMES.reduce((result, pattern) => updateAt(result, pattern, orDefault), object);
}

/**
 * Admission works these out afresh, from stand-ins if need be, and the recorded nodes do not exist. Nor does whatever
 * opened the readiness gates, at which a StatefulSet or a rollout would stop.
 */
export function unplaced(pod: PodDraft): PodDraft {
  if (!isObject(pod.spec)) return pod;
  return writeAt(
    pod,
    ['spec'],
    omit(pod.spec, 'nodeName', 'priority', 'preemptionPolicy', 'overhead', 'readinessGates'),
  );
}

const restartsForEver = (pod: PodDraft): boolean => (readAt(pod, ['spec', 'restartPolicy']) ?? 'Always') === 'Always';

export const originOf = (pod: PodDraft): unknown => readAt(pod, ['metadata', 'annotations', ORIGIN_ANNOTATION]);

/** Marks a pod that can finish, so that it gets a recorded run time. One with a time of its own and no record keeps that. */
export function timed(pod: PodDraft, origin: string, runs: readonly Run[]): PodDraft {
  const ownTime = ['metadata', 'annotations', RUN_FOR_ANNOTATION];
  const mark = ['metadata', 'annotations', ORIGIN_ANNOTATION];
  // A bare pod that was seen to end must be able to, whatever its restart policy was.
  const mustEnd = pod.kind === 'Pod' && restartsForEver(pod) && runs.some(({ end }) => end !== undefined);
  const able = mustEnd ? writeAt(pod, ['spec', 'restartPolicy'], 'Never') : pod;
  if (restartsForEver(able) || (runs.length === 0 && readAt(pod, ownTime) !== undefined)) return removeAt(able, mark);
  return writeAt(removeAt(able, ownTime), mark, origin);
}

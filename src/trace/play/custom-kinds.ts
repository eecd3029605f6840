// No operator runs in a replay, so each template of a custom object becomes a built-in workload.
import { templateHash } from '../../kube/hash.ts';
import { EVERY, readAt, updateAt, valuesAt, writeAt } from '../places.ts';
import type { Template } from '../templates.ts';
import { idOf, type Run, type TraceObject } from '../trace.ts';

const PART_LABEL = 'kubetwin.dev/trace-part';
const SUSPENSIONS = [
  ['spec', 'suspend'],
  ['spec', 'runPolicy', 'suspend'],
];

/** Operators fill these in, so their templates may lack them. */
const withNameAndImage = (container: unknown): unknown =>
  ['name', 'image'].reduce((result, field) => writeAt(result, [field], readAt(result, [field]) || 'main'), container);

/** Jobs for pods that finish, and Deployments for the others. Either replaces a pod that is evicted. */
export function workloadsFor(object: TraceObject, templates: readonly Template[], runs: readonly Run[]): TraceObject[] {
  if (SUSPENSIONS.some((place) => readAt(object, place) === true)) return [];
  const stem = object.metadata.name.slice(0, 40).replace(/[^a-z\d]/g, '-');
  const ends = runs.some(({ end }) => end !== undefined);
  return templates.map(({ place, spec: recorded, replicas }) => {
    const spec = updateAt(recorded, ['containers', EVERY], withNameAndImage);
    const part = templateHash([idOf(object), place]);
    const [ownLabels] = valuesAt(object, [...place, 'metadata', 'labels']);
    const [annotations] = valuesAt(object, [...place, 'metadata', 'annotations']);
    const podMetadata = { labels: writeAt(ownLabels, [PART_LABEL], part), annotations };
    const { namespace } = object.metadata;
    if (ends || spec.restartPolicy === 'Never' || spec.restartPolicy === 'OnFailure') {
      const template = { metadata: podMetadata, spec: { ...spec, restartPolicy: 'Never' } };
      // A Job cannot be changed, so a changed template makes another.
      const name = `${stem}-${templateHash([part, template, replicas])}`;
      const size = { parallelism: replicas, completions: replicas, backoffLimit: 1_000_000 };
      return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, namespace }, spec: { ...size, template } };
    }
    return {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: `${stem}-${part}`, namespace },
      spec: { replicas, selector: { matchLabels: { [PART_LABEL]: part } }, template: { metadata: podMetadata, spec } },
    };
  });
}

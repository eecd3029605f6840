// The changes that SimKube's driver and webhook make to what they replay.
import { templateHash } from '../../kube/hash.ts';
import type { KubeObject, OwnerReference } from '../../kube/types.ts';
import { EVERY, updateAt, valuesAt, writeAt } from '../places.ts';
import { originOf } from '../play/prepare.ts';
import { RUN_FOR_ANNOTATION } from '../play/run-times.ts';
import type { Venue } from '../play/venue.ts';
import type { Confinement } from './virtual-nodes.ts';

export const SIMULATION_LABEL = 'simkube.io/simulation';
/** Until a pod has its own run time. Without one, a node of ours would end a Job's pod at once. */
export const UNTIL_DELETED = '876000h';

export interface SharedCluster {
  readonly name: string;
  readonly namespacePrefix: string;
  readonly root: KubeObject;
  readonly confine: Confinement;
  readonly podAnnotations?: Readonly<Record<string, string>>;
}

export const labelValue = (text: string): string => (text.length > 63 ? `${text.slice(0, 59)}XXXX` : text);

export function prefixed(prefix: string, namespace: string): string {
  const name = `${prefix}-${namespace}`;
  return name.length > 63 ? `${name.slice(0, 52)}-${templateHash(name)}` : name;
}

export function ownerReferenceTo({ apiVersion, kind, metadata: { name, uid } }: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, blockOwnerDeletion: true };
}

function withMetadata<T>(object: T, field: string, entries: Readonly<Record<string, string | undefined>>): T {
  return Object.entries(entries).reduce(
    (result, [key, value]) => writeAt(result, ['metadata', field, key], value),
    object,
  );
}

export function sharedCluster({ name, namespacePrefix, root, confine, podAnnotations }: SharedCluster): Venue {
  const simulation = { [SIMULATION_LABEL]: labelValue(name) };
  return {
    shared: true,
    namespaceFor: (original) => prefixed(namespacePrefix, original),
    hasScheduler: () => true,
    adaptObject(object) {
      const owners = [...valuesAt(object, ['metadata', 'ownerReferences', EVERY]), ownerReferenceTo(root)];
      // A bare pod keeps its name label, which others' affinities and spreading may select.
      const appName =
        object.kind === 'Pod'
          ? {}
          : { 'app.kubernetes.io/name': labelValue(object.metadata.name.replace(/[^\w.-]/g, '-')) };
      const labelled = withMetadata(object, 'labels', { ...simulation, 'simkube.io/virtual': 'true', ...appName });
      return writeAt(labelled, ['metadata', 'ownerReferences'], owners);
    },
    adaptPod(pod, originalNamespace) {
      const annotated = withMetadata(withMetadata(confine(pod), 'labels', simulation), 'annotations', {
        ...podAnnotations,
        'static.simkube.io/original-namespace': originalNamespace,
        ...(originOf(pod) === undefined ? {} : { [RUN_FOR_ANNOTATION]: UNTIL_DELETED }),
      });
      return updateAt(annotated, ['spec', 'containers', EVERY, 'ports'], () => undefined);
    },
  };
}

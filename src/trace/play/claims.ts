// On a shared cluster a claim would provision a real disk, or wait for ever for one.
import { EVERY, readAt, removeAt, textsAt, updateAt, valuesAt, writeAt } from '../places.ts';
import type { TraceObject } from '../trace.ts';
import type { PodDraft } from './venue.ts';

/** Unlike an `emptyDir`, it does not keep an autoscaler from removing the node. */
const emptyVolume = (name: unknown): object => ({ name, projected: { sources: [] } });

const isClaimed = (volume: unknown): boolean =>
  readAt(volume, ['persistentVolumeClaim']) != null || readAt(volume, ['ephemeral']) != null;

export const claimNamesOf = (pod: PodDraft): string[] =>
  textsAt(pod, ['spec', 'volumes', EVERY, 'persistentVolumeClaim', 'claimName']);

export const withoutClaims = (pod: PodDraft): PodDraft =>
  updateAt(pod, ['spec', 'volumes', EVERY], (volume) =>
    isClaimed(volume) ? emptyVolume(readAt(volume, ['name'])) : volume,
  );

export function withoutClaimTemplates(object: TraceObject): TraceObject {
  const names = textsAt(object, ['spec', 'volumeClaimTemplates', EVERY, 'metadata', 'name']);
  if (object.kind !== 'StatefulSet' || names.length === 0) return object;
  const place = ['spec', 'template', 'spec', 'volumes'];
  const others = valuesAt(object, [...place, EVERY]).filter(
    (volume) => !names.some((name) => name === readAt(volume, ['name'])),
  );
  return writeAt(removeAt(object, ['spec', 'volumeClaimTemplates']), place, [...others, ...names.map(emptyVolume)]);
}

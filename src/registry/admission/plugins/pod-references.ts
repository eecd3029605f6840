// The other objects that a pod names.
import { isObject } from '../../../kube/json.ts';
import type { Pod, PodSpec, Volume } from '../../../kube/types.ts';
import { MIRROR } from '../../kinds/pods/annotations.ts';

export const isMirrorPod = ({ metadata }: Pod): boolean => metadata.annotations?.[MIRROR] !== undefined;

/** The Secrets in plain volumes and in the environment, each with the words that say where. */
export function* secretUses(spec: PodSpec): Iterable<{ readonly secret: string; readonly where: string }> {
  for (const { secret } of spec.volumes ?? [])
    if (secret) yield { secret: secret.secretName ?? '', where: 'volume with' };
  for (const [noun, containers] of [
    ['init container', spec.initContainers],
    ['container', spec.containers],
    ['ephemeral container', spec.ephemeralContainers],
  ] as const) {
    for (const { name, env = [], envFrom = [] } of containers ?? []) {
      for (const variable of env) {
        const reference = variable.valueFrom?.secretKeyRef;
        const where = `${noun} ${name} with envVar ${variable.name} referencing`;
        if (reference) yield { secret: reference.name ?? '', where };
      }
      for (const { secretRef } of envFrom) {
        if (secretRef) yield { secret: secretRef.name ?? '', where: `${noun} ${name} with envFrom referencing` };
      }
    }
  }
}

const namesSecret = (volume: Volume): boolean =>
  Boolean(volume.azureFile ?? volume.csi?.nodePublishSecretRef) ||
  Boolean(volume.projected?.sources?.some(({ secret }) => secret)) ||
  Object.values(volume).some((source: unknown) => isObject(source) && source.secretRef);

export function usesSecrets(spec: PodSpec): boolean {
  return Boolean(spec.imagePullSecrets ?? spec.volumes?.some(namesSecret)) || [...secretUses(spec)].length > 0;
}

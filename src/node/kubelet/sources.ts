// The ConfigMaps, Secrets and claims that pods draw on.
import type { Informers } from '../../client/informers.ts';
import { own } from '../../kube/json.ts';
import { ConfigMap, type Container, PersistentVolumeClaim, type Pod, Secret, type Volume } from '../../kube/types.ts';

export type SourceKind = 'ConfigMap' | 'Secret';

/** Why a pod or a container cannot start yet. */
export interface Lack {
  readonly message: string;
  /** Set if it is a Secret, or a key in one. */
  readonly secretName?: string;
}

interface Reference {
  readonly name?: string;
  readonly optional?: boolean;
  readonly key?: string;
  readonly items?: readonly { readonly key: string }[];
}

export class Sources {
  readonly #informers: Informers;

  constructor(informers: Informers) {
    this.#informers = informers;
  }

  /** Undefined if there is no such object. */
  data(kind: SourceKind, { metadata: { namespace } }: Pod, name = ''): Map<string, Buffer> | undefined {
    const entries = (data: Readonly<Record<string, string>> = {}, encoding: BufferEncoding): [string, Buffer][] =>
      Object.entries(data).map(([key, value]) => [key, Buffer.from(value, encoding)]);
    if (kind === 'Secret') {
      const secret = this.#informers.of(Secret).get({ namespace, name });
      return secret && new Map(entries(secret.data, 'base64'));
    }
    const map = this.#informers.of(ConfigMap).get({ namespace, name });
    return map && new Map([...entries(map.data, 'utf8'), ...entries(map.binaryData, 'base64')]);
  }

  lackedByVolumes(pod: Pod): Lack[] {
    const lacks: Lack[] = [];
    for (const volume of pod.spec.volumes ?? []) {
      for (const lack of this.#lackedBy(volume, pod)) {
        if (lack)
          lacks.push({ ...lack, message: `MountVolume.SetUp failed for volume "${volume.name}" : ${lack.message}` });
      }
    }
    return lacks;
  }

  lackedByEnvironment(pod: Pod, { envFrom = [], env = [] }: Container): Lack[] {
    const lacks: Lack[] = [];
    for (const { configMapRef, secretRef } of envFrom) {
      const lack = this.#lack('ConfigMap', pod, configMapRef) ?? this.#lack('Secret', pod, secretRef);
      if (lack) lacks.push(lack);
    }
    for (const { valueFrom: from } of env) {
      const lack = this.#lack('ConfigMap', pod, from?.configMapKeyRef) ?? this.#lack('Secret', pod, from?.secretKeyRef);
      if (lack) lacks.push(lack);
    }
    return lacks;
  }

  #lackedBy(volume: Volume, pod: Pod): (Lack | undefined)[] {
    const { name, configMap, secret, projected, persistentVolumeClaim: claim, ephemeral } = volume;
    if (claim ?? ephemeral) return [this.#lackOfClaim(pod, claim?.claimName ?? `${pod.metadata.name}-${name}`)];
    if (secret) return [this.#lack('Secret', pod, { ...secret, name: secret.secretName })];
    return (projected?.sources ?? [{ configMap, secret }]).map(
      (source) => this.#lack('ConfigMap', pod, source.configMap) ?? this.#lack('Secret', pod, source.secret),
    );
  }

  #lackOfClaim({ metadata: { namespace } }: Pod, name: string): Lack | undefined {
    const claim = this.#informers.of(PersistentVolumeClaim).get({ namespace, name });
    if (claim?.status.phase === 'Bound') return undefined;
    const cause = claim ? 'PVC is not bound' : `persistentvolumeclaims "${name}" not found`;
    return { message: `error processing PVC ${namespace}/${name}: ${cause}` };
  }

  #lack(kind: SourceKind, { metadata: { namespace } }: Pod, reference: Reference | undefined): Lack | undefined {
    if (reference === undefined || reference.optional) return undefined;
    const { name = '', key, items } = reference;
    const secretName = kind === 'Secret' ? name : undefined;
    const source: Pick<ConfigMap, 'data' | 'binaryData'> | undefined =
      kind === 'Secret'
        ? this.#informers.of(Secret).get({ namespace, name })
        : this.#informers.of(ConfigMap).get({ namespace, name });
    if (source === undefined) return { message: `${kind.toLowerCase()} "${name}" not found`, secretName };
    if (key !== undefined && own(source.data, key) === undefined) {
      return { message: `couldn't find key ${key} in ${kind} ${namespace}/${name}`, secretName };
    }
    const absent = items?.find(
      (item) => (own(source.data, item.key) ?? own(source.binaryData, item.key)) === undefined,
    );
    const message = kind === 'Secret' ? 'references non-existent secret' : 'configmap references non-existent config';
    return absent && { message: `${message} key: ${absent.key}`, secretName };
  }
}

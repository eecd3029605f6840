// The pods of one template differ only in their names and in that of their token volume, so one check does for all.
import { countKeys, equal, isObject, own } from '../../../kube/json.ts';
import { LatestByFamily } from '../../../kube/latest.ts';
import { allContainers } from '../../../kube/pods.ts';
import type { Container, Pod, PodSpec } from '../../../kube/types.ts';

const TOKEN_VOLUME = /^kube-api-access-[a-z\d]{5}$/;

function tokenVolumeOf({ volumes }: PodSpec): string | undefined {
  const name = volumes?.at(-1)?.name;
  return name !== undefined && TOKEN_VOLUME.test(name) ? name : undefined;
}

/** Whether the volume is one that admission has added: no other has its name, and each container mounts it last. */
function isAddedLast({ volumes, initContainers = [], containers }: PodSpec, name: string | undefined): boolean {
  const isLastOnly = (list: readonly { readonly name: string }[] = []): boolean =>
    list.findIndex((each) => each.name === name) === list.length - 1 && list.length > 0;
  const mountsIt = ({ volumeMounts, volumeDevices }: Container): boolean => isLastOnly(volumeMounts) && !volumeDevices;
  return (
    name === undefined || (isLastOnly(volumes) && initContainers.every(mountsIt) && (containers ?? []).every(mountsIt))
  );
}

/** Like `equal`, but the text `from` in the one may be `to` in the other. */
function equalRenamed(a: unknown, b: unknown, from: string | undefined, to: string | undefined): boolean {
  if (a === b || (a === from && b === to)) return true;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!equalRenamed(a[at], b[at], from, to)) return false;
    return true;
  }
  if (!isObject(a) || !isObject(b)) return false;
  let size = 0;
  for (const key in a) {
    if (a[key] !== b[key] && !equalRenamed(a[key], own(b, key), from, to)) return false;
    size++;
  }
  return size === countKeys(b);
}

/** Remembers the latest pod that a check of its spec and annotations found nothing in. */
export class LikePods {
  readonly #passed = new LatestByFamily<Pod>();

  /** Whether that check would find nothing in this one either. */
  covers(pod: Pod): boolean {
    const { metadata, spec } = pod;
    const passed = this.#passed.get(pod);
    if (passed === undefined || !equal(metadata.annotations, passed.metadata.annotations)) return false;
    const from = tokenVolumeOf(passed.spec);
    const to = tokenVolumeOf(spec);
    return (
      (from === undefined) === (to === undefined) && equalRenamed(passed.spec, spec, from, to) && isAddedLast(spec, to)
    );
  }

  passed(pod: Pod): void {
    // The claim of an ephemeral volume is named after the pod.
    if (pod.spec.volumes?.some(({ ephemeral }) => ephemeral)) return;
    const name = tokenVolumeOf(pod.spec);
    const uses = name === undefined ? 0 : JSON.stringify(pod.spec).split(name).length - 1;
    // Anywhere but in the volume and its mounts, another name could matter.
    if (uses <= 1 + allContainers(pod.spec).length && isAddedLast(pod.spec, name)) this.#passed.set(pod, pod);
  }
}

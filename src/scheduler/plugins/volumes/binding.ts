// Keeps a pod with its volumes, and settles the claims that wait for their first consumer.
import { nodeSelectorTest, type NodeTest } from '../../../kube/fit.ts';
import { quote } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { isControlledBy } from '../../../kube/owners.ts';
import { quantityValue } from '../../../kube/quantity.ts';
import { matches, selectorOf } from '../../../kube/selectors.ts';
import {
  annotated,
  BIND_COMPLETED,
  claimNameOf,
  isReservedFor,
  SELECTED_NODE,
  volumeShortcoming,
  claimedBy,
} from '../../../kube/storage.ts';
import {
  CSIDriver,
  CSIStorageCapacity,
  PersistentVolume,
  PersistentVolumeClaim,
  type Pod,
  StorageClass,
  type Volume,
} from '../../../kube/types.ts';
import { type Plugin, type PluginContext, type Refusal, type Reservation, unsuitable } from '../../plugin.ts';
import type { NodeInfo, PodInfo } from '../../state/node-info.ts';
import { claimsOf, classNameOf, concernsStorageOf, missingClaim, volumeOf } from './claims.ts';
import { canProvisionAt, hasCapacityAt, sizeWanted } from './provisioning.ts';

const UNBOUND = unsuitable('pod has unbound immediate PersistentVolumeClaims');
const OUT_OF_REACH = "node(s) didn't match PersistentVolume's node affinity";
const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";
const NO_SPACE = 'node(s) did not have enough free storage';
const VOLUME_GONE = 'node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)';

/** What a waiting claim gets on some node: an existing volume, or else a new one. */
interface Choice {
  readonly claim: PersistentVolumeClaim;
  readonly volume: PersistentVolume | undefined;
}

const isBound = ({ metadata, spec }: PersistentVolumeClaim): boolean =>
  Boolean(spec.volumeName) && metadata.annotations?.[BIND_COMPLETED] !== undefined;
const sizeOf = ({ spec }: PersistentVolume): number => quantityValue(spec.capacity?.storage);
const byHolder = (volume: PersistentVolume): string => {
  const { name = '', namespace } = volume.spec.claimRef ?? {};
  return name ? keyOf({ name, namespace }) : `free ${classNameOf(volume)}`;
};

function reachOf({ spec }: PersistentVolume): NodeTest {
  return spec.nodeAffinity?.required ? nodeSelectorTest(spec.nodeAffinity.required) : () => true;
}

function isSuitable(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  if (classNameOf(volume) !== classNameOf(claim) || volumeShortcoming(volume, claim)) return false;
  if (volume.spec.claimRef) return isReservedFor(volume, claim);
  return volume.status.phase === 'Available' && matches(selectorOf(claim.spec.selector ?? {}), volume.metadata.labels);
}

export function volumeBinding({ informers, client }: PluginContext): Plugin {
  const claims = informers.of(PersistentVolumeClaim);
  const volumes = informers.of(PersistentVolume);
  /** By claim uid: choices that are made but not yet written. */
  const promised = new Map<string, Choice & { readonly nodeName: string }>();

  const classOf = (claim: PersistentVolumeClaim): StorageClass | undefined =>
    informers.of(StorageClass).getByKey(classNameOf(claim));
  const waitsForPod = (claim: PersistentVolumeClaim): boolean =>
    !claim.spec.volumeName && classOf(claim)?.volumeBindingMode === 'WaitForFirstConsumer';

  function faultIn(pod: Pod, volume: Volume): Refusal | undefined {
    const name = claimNameOf(pod, volume);
    if (name === undefined) return undefined;
    const claim = claims.get({ namespace: pod.metadata.namespace, name });
    const subject = `persistentvolumeclaim ${quote(name)}`;
    if (claim === undefined) {
      return volume.ephemeral
        ? unsuitable(`waiting for ephemeral volume controller to create the ${subject}`)
        : missingClaim(name);
    }
    if (claim.status.phase === 'Lost') {
      return unsuitable(`${subject} bound to non-existent persistentvolume ${quote(claim.spec.volumeName ?? '')}`);
    }
    if (claim.metadata.deletionTimestamp) return unsuitable(`${subject} is being deleted`);
    if (!volume.ephemeral || isControlledBy(claim, pod)) return undefined;
    return unsuitable(`PVC ${keyOf(claim.metadata)} was not created for pod ${keyOf(pod.metadata)} (pod is not owner)`);
  }

  /** The volumes that a claim could have, the smallest first; only its own, if one is set aside for it. */
  function offersFor(claim: PersistentVolumeClaim): PersistentVolume[] {
    const own =
      promised.get(claim.metadata.uid)?.volume ??
      volumes.lookup(byHolder, keyOf(claim.metadata)).find((volume) => isSuitable(volume, claim));
    if (own) return [own];
    const taken = new Set(Array.from(promised.values(), ({ volume }) => volume?.metadata.uid));
    return volumes
      .lookup(byHolder, `free ${classNameOf(claim)}`)
      .filter((volume) => !taken.has(volume.metadata.uid) && isSuitable(volume, claim))
      .sort((a, b) => sizeOf(a) - sizeOf(b));
  }

  function selectedNodeOf({ metadata }: PersistentVolumeClaim): string | undefined {
    const promise = promised.get(metadata.uid);
    return metadata.annotations?.[SELECTED_NODE] ?? (promise?.volume ? undefined : promise?.nodeName);
  }

  /** Gives, for a node, a choice for each waiting claim or the reason why there is none. */
  function chooser(waiting: readonly PersistentVolumeClaim[]): (node: NodeInfo) => Choice[] | string {
    const wishes = waiting
      .toSorted((a, b) => sizeWanted(a) - sizeWanted(b))
      .map((claim) => {
        const selected = selectedNodeOf(claim);
        const offers = selected ? [] : offersFor(claim).map((volume) => ({ volume, reaches: reachOf(volume) }));
        return { claim, selected, offers, storageClass: classOf(claim) };
      });
    return ({ node, name }) => {
      const choices: Choice[] = [];
      for (const { claim, selected = name, offers, storageClass } of wishes) {
        const offer = offers.find(
          ({ volume, reaches }) => reaches(node) && !choices.some((each) => each.volume === volume),
        );
        if (offer === undefined) {
          if (selected !== name || !storageClass || !canProvisionAt(storageClass, node)) return NO_VOLUME;
          if (!hasCapacityAt(claim, storageClass, node, informers)) return NO_SPACE;
        }
        choices.push({ claim, volume: offer?.volume });
      }
      return choices;
    };
  }

  async function write({ claim, volume }: Choice, nodeName: string): Promise<void> {
    if (volume === undefined) {
      await client.modify(PersistentVolumeClaim, claim.metadata, (latest) =>
        annotated(latest, SELECTED_NODE, nodeName),
      );
      return;
    }
    await client.modify(PersistentVolume, volume.metadata, (latest) => {
      if (!latest.spec.claimRef || isReservedFor(latest, claim)) return claimedBy(latest, claim);
      throw new Error(`binding volumes: ${volume.metadata.name} has gone to another claim`);
    });
  }

  function isSettled({ claim: { metadata }, volume }: Choice, nodeName: string): boolean {
    const claim = claims.get(metadata);
    if (claim === undefined)
      throw new Error(
        `binding volumes: failed to check binding: could not find v1.PersistentVolumeClaim ${quote(keyOf(metadata))}`,
      );
    if (isBound(claim)) return true;
    // Removing the annotation is how a provisioner asks for another node.
    if (volume || claim.metadata.annotations?.[SELECTED_NODE] === nodeName) return false;
    throw new Error(`binding volumes: provisioning failed for PVC ${quote(metadata.name)}`);
  }

  return {
    name: 'VolumeBinding',
    reads: [PersistentVolumeClaim, PersistentVolume, StorageClass, CSIDriver, CSIStorageCapacity],
    mayHelp: concernsStorageOf,
    filter(info) {
      if (info.template.volumes.length === 0) return undefined;
      for (const volume of info.template.volumes) {
        const fault = faultIn(info.pod, volume);
        if (fault) return fault;
      }
      const all = claimsOf(info, informers);
      if (all.length === 0) return undefined;
      const waiting = all.filter((claim) => !isBound(claim));
      if (!waiting.every(waitsForPod)) return UNBOUND;
      const reaches = all.filter(isBound).map((claim) => {
        const volume = volumeOf(claim, informers);
        return volume && reachOf(volume);
      });
      const choose = chooser(waiting);
      return (node) => {
        const choices = choose(node);
        const reasons = [
          ...(reaches.some((test) => test?.(node.node) === false) ? [OUT_OF_REACH] : []),
          ...(typeof choices === 'string' ? [choices] : []),
          ...(reaches.includes(undefined) ? [VOLUME_GONE] : []),
        ];
        return reasons.length > 0 ? unsuitable(...reasons) : undefined;
      };
    },
    reserve(info: PodInfo, node): Reservation | undefined {
      if (info.template.volumes.length === 0) return undefined;
      const waiting = claimsOf(info, informers).filter((claim) => !isBound(claim));
      const choices = waiting.length > 0 ? chooser(waiting)(node) : undefined;
      if (typeof choices !== 'object') return undefined;
      for (const choice of choices) promised.set(choice.claim.metadata.uid, { ...choice, nodeName: node.name });
      const forget = (): void => choices.forEach(({ claim }) => promised.delete(claim.metadata.uid));
      return {
        async commit() {
          await Promise.all(choices.map((choice) => write(choice, node.name)));
          forget();
        },
        awaited: () => choices.find((choice) => !isSettled(choice, node.name))?.claim.metadata.uid,
        release: forget,
      };
    },
  };
}

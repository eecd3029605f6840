// Volumes that cannot be shared, that lie in another zone, or that are one too many for a node.
import { own, quote } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import {
  CSINode,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Volume,
  VolumeAttachment,
} from '../../../kube/types.ts';
import { occupied, type Plugin, type PluginContext, unsuitable } from '../../plugin.ts';
import type { PodInfo } from '../../state/node-info.ts';
import { REGION_LABEL, ZONE_LABEL } from '../../state/topology.ts';
import { claimsOf, classNameOf, concernsStorageOf, missingClaim, volumeOf } from './claims.ts';

const DISK_TAKEN = occupied('node(s) had no available disk');
const CLAIM_TAKEN = occupied(
  'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
);
const WRONG_ZONE = unsuitable('node(s) had no available volume zone');
const TOO_MANY = occupied('node(s) exceed max volume count');

/** Each label that places a volume, and the label that has replaced it. */
const PLACE_LABELS = [
  ['failure-domain.beta.kubernetes.io/zone', ZONE_LABEL],
  ['failure-domain.beta.kubernetes.io/region', REGION_LABEL],
  [ZONE_LABEL, ZONE_LABEL],
  [REGION_LABEL, REGION_LABEL],
] as const;

/** The names under which a volume holds a disk, and whether others that only read may hold it too. */
function disksOf({
  gcePersistentDisk: gce,
  awsElasticBlockStore: ebs,
  iscsi,
  rbd,
}: Volume): { id: string; shares?: boolean }[] {
  if (gce) return [{ id: `gce ${gce.pdName}`, shares: gce.readOnly }];
  if (ebs) return [{ id: `ebs ${ebs.volumeID}` }];
  if (iscsi) return [{ id: `iscsi ${iscsi.iqn}`, shares: iscsi.readOnly }];
  return (
    rbd?.monitors?.map((monitor) => ({ id: `rbd ${monitor} ${rbd.pool} ${rbd.image}`, shares: rbd.readOnly })) ?? []
  );
}

export function volumeRestrictions({ informers, state }: PluginContext): Plugin {
  return {
    name: 'VolumeRestrictions',
    reads: [PersistentVolumeClaim],
    mayHelp: (change, info) =>
      change.type === 'pod-left' ? change.other.template.volumes.length > 0 : concernsStorageOf(change, info),
    filter({ pod, template: { volumes } }) {
      if (volumes.length === 0) return undefined;
      const exclusive: string[] = [];
      for (const { persistentVolumeClaim: source } of volumes) {
        if (source === undefined) continue;
        const claim = informers
          .of(PersistentVolumeClaim)
          .get({ namespace: pod.metadata.namespace, name: source.claimName });
        if (claim === undefined) return missingClaim(source.claimName);
        if (claim.spec.accessModes?.includes('ReadWriteOncePod')) exclusive.push(keyOf(claim.metadata));
      }
      const disks = volumes.flatMap(disksOf);
      if (disks.length === 0 && exclusive.length === 0) return undefined;
      const clashes = ({ template }: PodInfo): boolean =>
        template.volumes
          .flatMap(disksOf)
          .some((held) => disks.some(({ id, shares }) => id === held.id && !(shares && held.shares)));
      return ({ pods }) => {
        if (disks.length > 0 && [...pods].some(clashes)) return DISK_TAKEN;
        return exclusive.some((key) => state.isClaimInUse(key)) ? CLAIM_TAKEN : undefined;
      };
    },
  };
}

export function volumeZone({ informers }: PluginContext): Plugin {
  return {
    name: 'VolumeZone',
    reads: [PersistentVolumeClaim, PersistentVolume],
    mayHelp: concernsStorageOf,
    filter(info) {
      if (info.template.volumes.length === 0) return undefined;
      const places: { key: string; successor: string; values: string[] }[] = [];
      for (const claim of claimsOf(info, informers)) {
        const volume = volumeOf(claim, informers);
        if (claim.spec.volumeName && !volume)
          return unsuitable(`persistentvolume ${quote(claim.spec.volumeName)} not found`);
        for (const [key, successor] of PLACE_LABELS) {
          const values = own(volume?.metadata.labels, key)?.split('__');
          if (values) places.push({ key, successor, values });
        }
      }
      if (places.length === 0) return undefined;
      return ({
        node: {
          metadata: { labels },
        },
      }) => {
        // A node that names no place at all is taken to be in a cluster with only one.
        if (PLACE_LABELS.every(([key]) => own(labels, key) === undefined)) return undefined;
        const isThere = places.every(({ key, successor, values }) =>
          values.includes(own(labels, key) ?? own(labels, successor) ?? ''),
        );
        return isThere ? undefined : WRONG_ZONE;
      };
    },
  };
}

const byNode = ({ spec }: VolumeAttachment): string => spec.nodeName;

export function nodeVolumeLimits({ informers }: PluginContext): Plugin {
  /** A volume that is still to be made goes by its claim's name. */
  const attachmentsOf = (info: PodInfo): { driver: string; handle: string }[] =>
    claimsOf(info, informers).flatMap((claim) => {
      const volume = volumeOf(claim, informers);
      const driver = volume
        ? volume.spec.csi?.driver
        : informers.of(StorageClass).getByKey(classNameOf(claim))?.provisioner;
      return driver ? [{ driver, handle: volume?.spec.csi?.volumeHandle ?? keyOf(claim.metadata) }] : [];
    });
  const stillAttached = (nodeName: string, driver: string): string[] =>
    informers
      .of(VolumeAttachment)
      .lookup(byNode, nodeName)
      .filter(({ spec }) => spec.attacher === driver)
      .flatMap(
        ({ spec }) =>
          informers.of(PersistentVolume).getByKey(spec.source.persistentVolumeName ?? '')?.spec.csi?.volumeHandle ?? [],
      );

  return {
    name: 'NodeVolumeLimits',
    reads: [PersistentVolumeClaim, PersistentVolume, StorageClass, CSINode, VolumeAttachment],
    mayHelp: concernsStorageOf,
    filter(info) {
      if (info.template.volumes.length === 0) return undefined;
      const wanted = attachmentsOf(info);
      if (wanted.length === 0) return undefined;
      return (node) => {
        for (const { name, allocatable } of informers.of(CSINode).getByKey(node.name)?.spec.drivers ?? []) {
          const handlesIn = (all: typeof wanted): string[] =>
            all.flatMap(({ driver, handle }) => (driver === name ? handle : []));
          if (allocatable?.count === undefined || handlesIn(wanted).length === 0) continue;
          const attached = new Set([...handlesIn(node.pods.flatMap(attachmentsOf)), ...stillAttached(node.name, name)]);
          const { size } = new Set([...attached, ...handlesIn(wanted)]);
          if (size > attached.size && size > allocatable.count) return TOO_MANY;
        }
        return undefined;
      };
    },
  };
}

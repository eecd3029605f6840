// Asks drivers, through VolumeAttachments, to attach each CSI volume to the nodes whose pods use it.
import { createHash } from 'node:crypto';
import type { Indexer } from '../../client/cache.ts';
import { ignoreNotFound } from '../../kube/errors.ts';
import { own, quote } from '../../kube/json.ts';
import { type ObjectRef, refOf } from '../../kube/kind.ts';
import { isTerminal } from '../../kube/pods.ts';
import { ATTACHED_BY_CONTROLLER } from '../../kube/storage.ts';
import {
  CSIDriver,
  type CSIPersistentVolumeSource,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  VolumeAttachment,
} from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';
import { claimKeyOf, claimKeysOf } from './indexes.ts';

const byVolume: Indexer<VolumeAttachment> = ({ spec }) => spec.source.persistentVolumeName;
const nodeOf = (pod: Pod | undefined): string | undefined => (pod && !isTerminal(pod) ? pod.spec.nodeName : undefined);
const isShareable = ({ spec }: PersistentVolume): boolean =>
  spec.accessModes?.some((mode) => mode.endsWith('Many')) ?? false;

function attachmentName({ volumeHandle, driver }: CSIPersistentVolumeSource, node: string): string {
  return `csi-${createHash('sha256').update(`${volumeHandle}${driver}${node}`).digest('hex')}`;
}

/** The pods that use the volume, by node. */
function usersOf({ informers }: ReconcileContext, volume: PersistentVolume, driver: string): Map<string, Pod[]> {
  const users = new Map<string, Pod[]>();
  if (volume.status.phase !== 'Bound' || informers.of(CSIDriver).getByKey(driver)?.spec.attachRequired === false)
    return users;
  for (const pod of informers.of(Pod).lookup(claimKeysOf, claimKeyOf(volume) ?? '')) {
    const node = informers.of(Node).getByKey(nodeOf(pod) ?? '')?.metadata;
    if (node && own(node.annotations, ATTACHED_BY_CONTROLLER) !== undefined)
      users.set(node.name, [...(users.get(node.name) ?? []), pod]);
  }
  return users;
}

/** Gives whether the node's status had to change. */
async function listOnNode(
  { client, informers }: ReconcileContext,
  node: string,
  csi: CSIPersistentVolumeSource,
  attached: boolean,
): Promise<boolean> {
  const name = `kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`;
  const cached = informers.of(Node).getByKey(node);
  if (cached === undefined || (cached.status.volumesAttached?.some((each) => each.name === name) ?? false) === attached)
    return false;
  const change = (latest: Node): Node => {
    const others = (latest.status.volumesAttached ?? []).filter((each) => each.name !== name);
    return {
      ...latest,
      status: { ...latest.status, volumesAttached: attached ? [...others, { name, devicePath: '' }] : others },
    };
  };
  await client.modify(Node, { name: node }, change, { subresource: 'status' }).catch(ignoreNotFound);
  return true;
}

async function detach({ client }: ReconcileContext, { metadata }: VolumeAttachment): Promise<void> {
  if (!metadata.deletionTimestamp) await client.delete(VolumeAttachment, metadata).catch(ignoreNotFound);
}

function multiAttachMessage(volume: string, holders: readonly Pod[]): string {
  const cause =
    holders.length > 0
      ? `Volume is already used by pod(s) ${holders.map(({ metadata }) => metadata.name).join(', ')}`
      : "Volume is already exclusively attached to one node and can't be attached to another";
  return `Multi-Attach error for volume ${quote(volume)} ${cause}`;
}

function watchUse({ watch, enqueue, informers }: ReconcileContext): void {
  const claims = informers.of(PersistentVolumeClaim);
  const wake = (name: string | undefined): void => (name ? enqueue({ name }) : undefined);
  watch(Pod, (pod, previous) => {
    if (nodeOf(pod) === nodeOf(previous)) return;
    for (const key of claimKeysOf(pod ?? previous) ?? []) wake(claims.get(refOf(key))?.spec.volumeName);
  });
  watch(VolumeAttachment, (attachment, previous) => wake((attachment ?? previous)?.spec.source.persistentVolumeName));
}

const attachmentsOf = ({ informers }: ReconcileContext, { name }: ObjectRef): VolumeAttachment[] =>
  informers.of(VolumeAttachment).lookup(byVolume, name);

export const attachDetachController = defineController({
  name: 'persistentvolume-attach-detach-controller',
  component: 'attachdetach-controller',
  for: PersistentVolume,
  reads: [Node, CSIDriver],
  setUp: watchUse,
  async reconcile(volume, context) {
    const { client, events } = context;
    const {
      metadata: { name },
      spec: { csi },
    } = volume;
    if (csi === undefined) return;
    const users = usersOf(context, volume, csi.driver);
    const ours = (): VolumeAttachment[] =>
      attachmentsOf(context, volume.metadata).filter(
        ({ metadata, spec }) => metadata.name === attachmentName(csi, spec.nodeName),
      );
    for (const attachment of ours().filter(({ spec }) => !users.has(spec.nodeName))) {
      await listOnNode(context, attachment.spec.nodeName, csi, false);
      await detach(context, attachment);
    }
    for (const [nodeName, pods] of users) {
      const existing = ours();
      const attachment = existing.find(({ spec }) => spec.nodeName === nodeName);
      if (attachment) {
        if (!attachment.status.attached || !(await listOnNode(context, nodeName, csi, true))) continue;
        for (const pod of pods)
          events.normal(pod, 'SuccessfulAttachVolume', `AttachVolume.Attach succeeded for volume ${quote(name)} `);
      } else if (existing.length > 0 && !isShareable(volume)) {
        const holders = existing.flatMap(({ spec }) => users.get(spec.nodeName) ?? []);
        for (const pod of pods) events.warning(pod, 'FailedAttachVolume', multiAttachMessage(name, holders));
      } else {
        const spec = { attacher: csi.driver, nodeName, source: { persistentVolumeName: name } };
        await client.create(VolumeAttachment, { metadata: { name: attachmentName(csi, nodeName) }, spec });
      }
    }
  },
  async gone(ref, context) {
    const ours = attachmentsOf(context, ref).filter(({ metadata }) => /^csi-[\da-f]{64}$/.test(metadata.name));
    for (const attachment of ours) await detach(context, attachment);
  },
});

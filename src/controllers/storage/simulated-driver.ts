// A storage driver whose volumes hold nothing. It plays the parts of a CSI driver's provisioner, resizer and attacher.
import { ignoreAlreadyExists, ignoreNotFound, messageOf } from '../../kube/errors.ts';
import { own } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { referenceTo, SELECTED_NODE, storageClassOf } from '../../kube/storage.ts';
import {
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  VolumeAttachment,
  type VolumeNodeAffinity,
} from '../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext, together } from '../controller.ts';
import { PROVISIONED_BY, PROVISIONER } from './binding.ts';
import { wantsMoreRoom } from './expander.ts';
import { unboundByClass } from './indexes.ts';

export const DRIVER = 'simulated.kubetwin.dev';
const PART = { name: 'simulated-volume-controller', component: DRIVER, addOn: true };
/** A volume lives in its first user's zone or, failing that, on its node. */
const TOPOLOGY_KEYS = ['topology.kubernetes.io/zone', 'kubernetes.io/hostname'];

const isOurs = ({ metadata }: PersistentVolumeClaim): boolean => own(metadata.annotations, PROVISIONER) === DRIVER;

function affinityOf(node: Node | undefined, { allowedTopologies }: StorageClass): VolumeNodeAffinity | undefined {
  const [near] = TOPOLOGY_KEYS.flatMap((key) => {
    const value = own(node?.metadata.labels, key);
    return value === undefined ? [] : [[{ key, values: [value] }]];
  });
  const terms = near ? [near] : allowedTopologies?.map(({ matchLabelExpressions = [] }) => matchLabelExpressions);
  const nodeSelectorTerms = terms?.map((term) => ({
    matchExpressions: term.map(({ key, values }) => ({ key, operator: 'In', values: values ?? [] })),
  }));
  return nodeSelectorTerms && { required: { nodeSelectorTerms } };
}

async function provision({ client, informers, events }: ReconcileContext, claim: PersistentVolumeClaim): Promise<void> {
  const { metadata, spec } = claim;
  const name = `pvc-${metadata.uid}`;
  const storageClass = informers.of(StorageClass).getByKey(storageClassOf(claim) ?? '');
  if (storageClass === undefined || metadata.deletionTimestamp || informers.of(PersistentVolume).getByKey(name)) return;
  const selected = own(metadata.annotations, SELECTED_NODE);
  if (storageClass.volumeBindingMode === 'WaitForFirstConsumer' && selected === undefined) return;
  if (spec.selector) {
    const message = `failed to provision volume with StorageClass "${storageClass.metadata.name}": claim Selector is not supported`;
    return events.warning(claim, 'ProvisioningFailed', message);
  }
  events.normal(claim, 'Provisioning', `External provisioner is provisioning volume for claim "${keyOf(metadata)}"`);
  await client.create(PersistentVolume, {
    metadata: { name, annotations: { [PROVISIONED_BY]: DRIVER } },
    spec: {
      capacity: { storage: spec.resources.requests?.storage },
      csi: { driver: DRIVER, volumeHandle: name },
      accessModes: spec.accessModes,
      claimRef: referenceTo(claim),
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      storageClassName: storageClass.metadata.name,
      mountOptions: storageClass.mountOptions,
      volumeMode: spec.volumeMode,
      nodeAffinity: affinityOf(informers.of(Node).getByKey(selected ?? ''), storageClass),
      volumeAttributesClassName: spec.volumeAttributesClassName || undefined,
    },
  });
  events.normal(claim, 'ProvisioningSucceeded', `Successfully provisioned volume ${name}`);
}

async function modify({ client, events }: ReconcileContext, claim: PersistentVolumeClaim, name: string): Promise<void> {
  const { metadata, spec, status } = claim;
  const write = async (volumeSpec: object, claimStatus: object): Promise<void> => {
    await client.patch(PersistentVolume, { name }, 'merge', { spec: volumeSpec });
    await client.patch(PersistentVolumeClaim, metadata, 'merge', { status: claimStatus }, { subresource: 'status' });
  };
  if (wantsMoreRoom(claim)) {
    const capacity = { storage: spec.resources.requests?.storage };
    events.normal(claim, 'Resizing', `External resizer is resizing volume ${name}`);
    await write({ capacity }, { capacity });
    events.normal(claim, 'VolumeResizeSuccessful', 'Resize volume succeeded');
  }
  const { volumeAttributesClassName } = spec;
  if (
    status.phase === 'Bound' &&
    volumeAttributesClassName &&
    volumeAttributesClassName !== status.currentVolumeAttributesClassName
  ) {
    await write({ volumeAttributesClassName }, { currentVolumeAttributesClassName: volumeAttributesClassName });
  }
}

const serveClaims = defineController({
  ...PART,
  for: PersistentVolumeClaim,
  reads: [PersistentVolume, Node],
  cares: isOurs,
  setUp({ watch, enqueue, informers }) {
    watch(StorageClass, (storageClass) => {
      if (storageClass?.provisioner !== DRIVER) return;
      for (const { metadata } of informers.of(PersistentVolumeClaim).lookup(unboundByClass, storageClass.metadata.name))
        enqueue(metadata);
    });
  },
  async reconcile(claim, context) {
    if (!isOurs(claim)) return;
    await (claim.spec.volumeName ? modify(context, claim, claim.spec.volumeName) : provision(context, claim));
  },
});

const isDisposable = ({ metadata, spec, status }: PersistentVolume): boolean =>
  spec.csi?.driver === DRIVER &&
  status.phase === 'Released' &&
  spec.persistentVolumeReclaimPolicy === 'Delete' &&
  !metadata.deletionTimestamp;

const deleteVolumes = defineController({
  ...PART,
  for: PersistentVolume,
  cares: isDisposable,
  async reconcile(volume, { client }) {
    const { uid, resourceVersion } = volume.metadata;
    if (!isDisposable(volume)) return;
    await client
      .delete(PersistentVolume, volume.metadata, { preconditions: { uid, resourceVersion } })
      .catch(ignoreNotFound);
  },
});

const attachVolumes = defineController({
  ...PART,
  for: VolumeAttachment,
  cares: ({ spec, status }) => spec.attacher === DRIVER && !status.attached,
  async reconcile(attachment, { client }) {
    await client.updateStatus(VolumeAttachment, { ...attachment, status: { attached: true } });
  },
});

/** Offered only to a cluster that has no class at all, so that a restart respects the user's own choice. */
const offerDefaultClass: Controller = {
  ...PART,
  async start({ client, logger }) {
    if ((await client.list(StorageClass, { limit: 1 })).items.length > 0) return;
    const metadata = { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } };
    await client
      .create(StorageClass, { metadata, provisioner: DRIVER, allowVolumeExpansion: true })
      .catch(ignoreAlreadyExists)
      .catch((error: unknown) => logger.warn(`there is no default StorageClass: ${messageOf(error)}`));
  },
};

export const simulatedVolumeController = together(serveClaims, deleteVolumes, attachVolumes, offerDefaultClass);

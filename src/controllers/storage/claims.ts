// The binder's work on claims: find a volume, or ask for one.
import { equal, own, quote, withValueAt } from '../../kube/json.ts';
import { keyOf, refOf } from '../../kube/kind.ts';
import { isTerminal } from '../../kube/pods.ts';
import { matches, selectorOf } from '../../kube/selectors.ts';
import {
  annotated,
  BIND_COMPLETED,
  compareSizes,
  defaultStorageClassAmong,
  isReservedFor,
  SELECTED_NODE,
  storageClassOf,
  volumeShortcoming,
} from '../../kube/storage.ts';
import { PersistentVolume, PersistentVolumeClaim, Pod, StorageClass } from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';
import { bind, PROVISIONER } from './binding.ts';
import { availableByClass, byVolumeName, claimKeyOf, claimKeysOf, unboundByClass } from './indexes.ts';

type Claim = PersistentVolumeClaim;

/** The provisioners that Kubernetes once held itself, and the drivers that have taken their place. */
const MIGRATED: Readonly<Record<string, string>> = {
  'kubernetes.io/aws-ebs': 'ebs.csi.aws.com',
  'kubernetes.io/azure-disk': 'disk.csi.azure.com',
  'kubernetes.io/azure-file': 'file.csi.azure.com',
  'kubernetes.io/cinder': 'cinder.csi.openstack.org',
  'kubernetes.io/gce-pd': 'pd.csi.storage.gke.io',
  'kubernetes.io/portworx-volume': 'pxd.portworx.com',
  'kubernetes.io/vsphere-volume': 'csi.vsphere.vmware.com',
};

/** One that is reserved for the claim; else, of those with the fewest access modes, the smallest. */
function bestVolume({ informers }: ReconcileContext, claim: Claim, waitsForPod: boolean): PersistentVolume | undefined {
  const volumes = informers.of(PersistentVolume);
  const serves = (volume: PersistentVolume): boolean => volumeShortcoming(volume, claim) === undefined;
  const reserved = volumes
    .lookup(claimKeyOf, keyOf(claim.metadata))
    .find((each) => isReservedFor(each, claim) && serves(each));
  if (reserved || waitsForPod) return reserved;
  const selector = selectorOf(claim.spec.selector) ?? [];
  return volumes
    .lookup(availableByClass, storageClassOf(claim) ?? '')
    .filter((volume) => serves(volume) && matches(selector, volume.metadata.labels))
    .sort(
      ({ spec: a }, { spec: b }) =>
        (a.accessModes?.length ?? 0) - (b.accessModes?.length ?? 0) ||
        compareSizes(a.capacity?.storage, b.capacity?.storage),
    )
    .at(0);
}

function reportWaiting({ informers, events }: ReconcileContext, claim: Claim): void {
  const names = informers
    .of(Pod)
    .lookup(claimKeysOf, keyOf(claim.metadata))
    .filter((pod) => !pod.spec.nodeName && !isTerminal(pod))
    .map(({ metadata }) => metadata.name);
  if (names.length === 0) {
    events.normal(claim, 'WaitForFirstConsumer', 'waiting for first consumer to be created before binding');
  } else {
    events.normal(
      claim,
      'WaitForPodScheduled',
      `waiting for pod${names.length > 1 ? 's' : ''} ${names.join(',')} to be scheduled`,
    );
  }
}

async function askForVolume(
  { client, events }: ReconcileContext,
  claim: Claim,
  { provisioner: named }: StorageClass,
): Promise<void> {
  const provisioner = own(MIGRATED, named) ?? named;
  if (provisioner.startsWith('kubernetes.io/')) {
    return events.warning(claim, 'ProvisioningFailed', `no volume plugin matched name: ${provisioner}`);
  }
  const asking = annotated(
    annotated(claim, 'volume.beta.kubernetes.io/storage-provisioner', provisioner),
    PROVISIONER,
    provisioner,
  );
  if (!equal(asking, claim)) await client.update(PersistentVolumeClaim, asking);
  const message = `Waiting for a volume to be created either by the external provisioner '${provisioner}' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.`;
  events.normal(claim, 'ExternalProvisioning', message);
}

async function findVolume(context: ReconcileContext, claim: Claim): Promise<unknown> {
  const { client, informers, events } = context;
  const classes = informers.of(StorageClass);
  const className = storageClassOf(claim);
  const storageClass = classes.getByKey(className ?? '');
  const waitsForPod = storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
  const volume = bestVolume(context, claim, waitsForPod);
  if (volume) return bind(client, volume, claim);

  const lateDefault = className === undefined && defaultStorageClassAmong(classes.list());
  if (lateDefault)
    return client.update(PersistentVolumeClaim, withValueAt(claim, ['spec', 'storageClassName'], lateDefault));
  if (waitsForPod && own(claim.metadata.annotations, SELECTED_NODE) === undefined) return reportWaiting(context, claim);
  if (storageClass) return askForVolume(context, claim, storageClass);
  return className
    ? events.warning(claim, 'ProvisioningFailed', `storageclass.storage.k8s.io ${quote(className)} not found`)
    : events.normal(
        claim,
        'FailedBinding',
        'no persistent volumes available for this claim and no storage class is set',
      );
}

async function takeNamedVolume(
  { client, events }: ReconcileContext,
  claim: Claim,
  volume: PersistentVolume,
): Promise<void> {
  const name = quote(volume.metadata.name);
  if (volume.spec.claimRef && !isReservedFor(volume, claim)) {
    return events.warning(claim, 'FailedBinding', `volume ${name} already bound to a different claim.`);
  }
  const sameClass = (storageClassOf(volume) ?? '') === (storageClassOf(claim) ?? '');
  const problem = volumeShortcoming(volume, claim) ?? (sameClass ? undefined : 'storageClassName does not match');
  if (volume.spec.claimRef || problem === undefined) return bind(client, volume, claim);
  events.warning(claim, 'VolumeMismatch', `Cannot bind to requested volume ${name}: ${problem}`);
}

async function checkBound(
  { client, events }: ReconcileContext,
  claim: Claim,
  volume: PersistentVolume | undefined,
): Promise<void> {
  if (volume && (volume.spec.claimRef === undefined || volume.spec.claimRef.uid === claim.metadata.uid))
    return bind(client, volume, claim);
  if (claim.status.phase === 'Lost') return;
  const status = { ...claim.status, phase: 'Lost', accessModes: undefined, capacity: undefined };
  await client.updateStatus(PersistentVolumeClaim, { ...claim, status });
  if (volume)
    return events.warning(
      claim,
      'ClaimMisbound',
      'Two claims are bound to the same volume, this one is bound incorrectly',
    );
  const what = claim.spec.volumeName ? 'its' : 'reference to';
  events.warning(claim, 'ClaimLost', `Bound claim has lost ${what} PersistentVolume. Data on the volume is lost!`);
}

function watchSupply({ watch, enqueue, informers }: ReconcileContext): void {
  const claims = informers.of(PersistentVolumeClaim);
  const wake = (list: readonly Claim[]): void => list.forEach(({ metadata }) => enqueue(metadata));
  watch(PersistentVolume, (volume, previous) => {
    wake(claims.lookup(byVolumeName, (volume ?? previous)?.metadata.name ?? ''));
    const reservedFor = volume && claimKeyOf(volume);
    if (reservedFor) enqueue(refOf(reservedFor));
    const className = volume && availableByClass(volume);
    if (className !== undefined) wake(claims.lookup(unboundByClass, className));
  });
  watch(StorageClass, (storageClass) => {
    if (storageClass) for (const name of [storageClass.metadata.name, '']) wake(claims.lookup(unboundByClass, name));
  });
}

export const bindClaims = defineController({
  name: 'persistentvolume-binder-controller',
  component: 'persistentvolume-controller',
  for: PersistentVolumeClaim,
  reads: [Pod],
  // Claims that looked at the same time would all choose the same volume.
  workers: 1,
  setUp: watchSupply,
  async reconcile(claim, context) {
    const { volumeName = '' } = claim.spec;
    const volume = context.informers.of(PersistentVolume).getByKey(volumeName);
    if (own(claim.metadata.annotations, BIND_COMPLETED) !== undefined) await checkBound(context, claim, volume);
    else if (volume) await takeNamedVolume(context, claim, volume);
    else if (!volumeName) await findVolume(context, claim);
  },
});

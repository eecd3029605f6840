import type { Field } from '../../../kube/field.ts';
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../kube/names.ts';
import type { EphemeralVolumeSource, PodSpec, Volume } from '../../../kube/types.ts';
import { checkTemplateMetadata } from '../../validation/meta.ts';
import { checkDescendingPath, checkEach, checkPresent, checkRequiredName } from './checks.ts';
import { checkClaimSpec } from './claims.ts';
import type { Volumes } from './mounts.ts';
import { FILE_CHECKS } from './volume-files.ts';
import { checkCsiDriverName, type SourceChecks, STORAGE_CHECKS } from './volume-sources.ts';

function checkEphemeral({ volumeClaimTemplate: template }: EphemeralVolumeSource, at: Field): void {
  const here = at.child('volumeClaimTemplate');
  if (!template) return here.required();
  checkTemplateMetadata(template.metadata, here.child('metadata'));
  checkClaimSpec(template.spec, here.child('spec'));
}

const SOURCE_CHECKS: SourceChecks<Volume> = {
  ...STORAGE_CHECKS,
  ...FILE_CHECKS,
  emptyDir({ sizeLimit }, at) {
    if (sizeLimit?.startsWith('-'))
      at.child('sizeLimit').forbidden('SizeLimit field must be a valid resource quantity');
  },
  gitRepo(source, at) {
    checkPresent(source, at, 'repository');
    checkDescendingPath(source.directory ?? '', at.child('directory'));
  },
  csi({ driver, nodePublishSecretRef: secret }, at) {
    checkCsiDriverName(driver, at.child('driver'));
    if (!secret) return;
    if (secret.name) at.child('name').invalidIf(secret.name, dnsSubdomainProblems(secret.name));
    else at.child('nodePublishSecretRef.name').required();
  },
  persistentVolumeClaim: (source, at) => checkPresent(source, at, 'claimName'),
  ephemeral: checkEphemeral,
};

/** Of several sources the real server checks the first in this order, and refuses the rest. */
const SOURCE_ORDER: readonly (keyof Volume)[] = [
  'emptyDir',
  'hostPath',
  'gitRepo',
  'gcePersistentDisk',
  'awsElasticBlockStore',
  'secret',
  'nfs',
  'iscsi',
  'glusterfs',
  'flocker',
  'persistentVolumeClaim',
  'rbd',
  'cinder',
  'cephfs',
  'quobyte',
  'downwardAPI',
  'fc',
  'flexVolume',
  'configMap',
  'azureFile',
  'vsphereVolume',
  'photonPersistentDisk',
  'portworxVolume',
  'azureDisk',
  'storageos',
  'projected',
  'scaleIO',
  'csi',
  'ephemeral',
];

const MISSPELT_SOURCES: { readonly [K in keyof Volume]?: string } = { cephfs: 'cephFS', downwardAPI: 'downwarAPI' };

function checkSource<K extends keyof Volume>(volume: Volume, type: K, at: Field): void {
  const source = volume[type];
  if (source) SOURCE_CHECKS[type]?.(source, at.child(type === 'gcePersistentDisk' ? 'persistentDisk' : type));
}

function checkSources(volume: Volume, podName: string | undefined, at: Field): void {
  const [type, ...others] = Object.keys(volume)
    .filter((key): key is keyof Volume => key !== 'name')
    .sort((a, b) => SOURCE_ORDER.indexOf(a) - SOURCE_ORDER.indexOf(b));
  if (type === undefined) return at.required('must specify a volume type');
  checkSource(volume, type, at);
  const { name, iscsi } = volume;
  if (type === 'ephemeral' && podName && name) {
    const claim = `${podName}-${name}`;
    at.child('name').invalidIf(
      name,
      dnsSubdomainProblems(claim).map((problem) => `PVC name "${claim}": ${problem}`),
    );
  }
  for (const other of others)
    at.child(MISSPELT_SOURCES[other] ?? other).forbidden('may not specify more than 1 volume type');
  if (iscsi?.initiatorName !== undefined && `${name}:${iscsi.targetPortal}`.length > 64) {
    const rule =
      'Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.';
    at.child('name').invalid(name, rule);
  }
}

/** Returns the sound volumes; mounting any other is an error too. `at` is the spec. A template has no `podName`. */
export function checkVolumes(spec: PodSpec, podName: string | undefined, at: Field): Volumes {
  const sound = new Map<string, Volume>();
  checkEach(spec, 'volumes', at, (volume, here) => {
    const errorsBefore = at.errors.length;
    const { name, persistentVolumeClaim: claim } = volume;
    checkSources(volume, podName, here);
    checkRequiredName(name, dnsLabelProblems, here.child('name'));
    if (sound.has(name)) here.child('name').duplicate(name);
    if (at.errors.length === errorsBefore) sound.set(name, volume);
    if (
      claim &&
      podName &&
      spec.volumes?.some((other) => other.ephemeral && claim.claimName === `${podName}-${other.name}`)
    ) {
      here
        .child('persistentVolumeClaim.claimName')
        .invalid(claim.claimName, 'must not reference a PVC that gets created for an ephemeral volume');
    }
  });
  return sound;
}

// Checks on the sources of storage that both a pod's volumes and PersistentVolumes can name.
import type { Field } from '../../../kube/field.ts';
import { dnsLabelProblems, dnsSubdomainProblems, isLongerThan } from '../../../kube/names.ts';
import type { Volume } from '../../../kube/types.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { checkNoBacksteps, checkPresent, checkRange, checkRequiredName } from './checks.ts';

type Source<K extends keyof Volume> = NonNullable<Volume[K]>;

/** For each kind of source, its check. */
export type SourceChecks<Holder> = {
  readonly [K in keyof Holder]?: (source: NonNullable<Holder[K]>, at: Field) => void;
};

const HOST_PATH_TYPES = [
  '',
  'BlockDevice',
  'CharDevice',
  'Directory',
  'DirectoryOrCreate',
  'File',
  'FileOrCreate',
  'Socket',
];

const ISCSI_NAMES: Readonly<Record<string, RegExp>> = {
  iqn: /iqn\.\d{4}-\d{2}\.[a-zA-Z\d.-]+:[^,;*&$|\s]+$/,
  eui: /^eui.[a-zA-Z\d]{16}$/,
  naa: /^naa.[a-zA-Z\d]{32}$/,
};

function checkIscsiName(name: string, at: Field, hint: string): void {
  const pattern = ISCSI_NAMES[name.slice(0, 3)];
  if (pattern === undefined) at.invalid(name, `must be valid format${hint}`);
  else if (!pattern.test(name)) at.invalid(name, 'must be valid format');
}

function checkIscsi(source: Source<'iscsi'>, at: Field): void {
  const { iqn, lun, chapAuthDiscovery, chapAuthSession, secretRef, initiatorName } = source;
  const hint = ' starting with iqn, eui, or naa';
  checkPresent(source, at, 'targetPortal', 'iqn');
  if (iqn !== '') checkIscsiName(iqn, at.child('iqn'), hint);
  checkRange(lun, 0, 255, at.child('lun'));
  if ((chapAuthDiscovery || chapAuthSession) && !secretRef) at.child('secretRef').required();
  if (initiatorName !== undefined) checkIscsiName(initiatorName, at.child('initiatorname'), hint);
}

function checkFibreChannel({ targetWWNs, wwids, lun }: Source<'fc'>, at: Field): void {
  if (!targetWWNs) {
    if (!wwids) at.child('targetWWNs').required('must specify either targetWWNs or wwids, but not both');
    return;
  }
  if (wwids) at.child('targetWWNs').invalid(targetWWNs, 'targetWWNs and wwids can not be specified simultaneously');
  if (lun === undefined) at.child('lun').required('lun is required if targetWWNs is specified');
  checkRange(lun, 0, 255, at.child('lun'));
}

function checkFlocker({ datasetName, datasetUUID }: Source<'flocker'>, at: Field): void {
  if (!datasetName && !datasetUUID) at.required('one of datasetName and datasetUUID is required');
  if (datasetName && datasetUUID)
    at.invalid('resource', 'datasetName and datasetUUID can not be specified simultaneously');
  if (datasetName?.includes('/')) at.child('datasetName').invalid(datasetName, "must not contain '/'");
}

function checkQuobyte(source: Source<'quobyte'>, at: Field): void {
  const rule = 'must be a host:port pair or multiple pairs separated by commas';
  const { registry, tenant = '' } = source;
  if (registry === '') at.child('registry').required(rule);
  else if (isLongerThan(tenant, 64))
    at.child('tenant').required('must be a UUID and may not exceed a length of 64 characters');
  else {
    for (const pair of registry.split(',')) {
      if (!/^(?:\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(pair)) at.child('registry').invalid(registry, rule);
    }
  }
  checkPresent(source, at, 'volume');
}

function checkFlexVolume(source: Source<'flexVolume'>, at: Field): void {
  checkPresent(source, at, 'driver');
  for (const key in source.options) {
    if (!/^(?:[^/]*\.)?(?:kubernetes|k8s)\.io(?:\/|$)/i.test(key)) continue;
    at.child('options').index(key).invalid(key, 'kubernetes.io and k8s.io namespaces are reserved');
  }
}

function checkAzureDisk(source: Source<'azureDisk'>, at: Field): void {
  const { diskURI, cachingMode, kind } = source;
  checkPresent(source, at, 'diskName', 'diskURI');
  checkOneOf(cachingMode, ['None', 'ReadOnly', 'ReadWrite'], at.child('cachingMode'));
  checkOneOf(kind, ['Dedicated', 'Managed', 'Shared'], at.child('kind'));
  const form =
    kind === 'Managed'
      ? '/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}'
      : 'https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd';
  if (!diskURI.startsWith(form.slice(0, form.indexOf('{')))) at.child('diskURI').notSupported(diskURI, [form]);
}

function checkSecretRef({ secretRef }: Pick<Source<'cinder'>, 'secretRef'>, at: Field): void {
  if (secretRef) checkPresent(secretRef, at.child('secretRef'), 'name');
}

export function checkCsiDriverName(name: string, at: Field): void {
  if (name === '') at.required();
  if (isLongerThan(name, 63)) at.tooLong(63);
  at.invalidIf(name, dnsSubdomainProblems(name.toLowerCase()));
}

/** A PersistentVolume's sources ask the same, and sometimes more of their secret references. */
export const STORAGE_CHECKS = {
  hostPath({ path, type }, at) {
    if (path === '') return at.child('path').required();
    checkNoBacksteps(path, at.child('path'));
    checkOneOf(type, HOST_PATH_TYPES, at.child('type'));
  },
  gcePersistentDisk(source, at) {
    checkPresent(source, at, 'pdName');
    if (source.partition) checkRange(source.partition, 1, 255, at.child('partition'));
  },
  awsElasticBlockStore(source, at) {
    checkPresent(source, at, 'volumeID');
    if (source.partition) checkRange(source.partition, 1, 255, at.child('partition'));
  },
  nfs(source, at) {
    checkPresent(source, at, 'server', 'path');
    if (!source.path.startsWith('/')) at.child('path').invalid(source.path, 'must be an absolute path');
  },
  cinder(source, at) {
    checkPresent(source, at, 'volumeID');
    checkSecretRef(source, at);
  },
  storageos(source, at) {
    const { volumeName, volumeNamespace } = source;
    checkRequiredName(volumeName, dnsLabelProblems, at.child('volumeName'));
    if (volumeNamespace) at.child('volumeNamespace').invalidIf(volumeNamespace, dnsLabelProblems(volumeNamespace));
    checkSecretRef(source, at);
  },
  iscsi: checkIscsi,
  fc: checkFibreChannel,
  flocker: checkFlocker,
  quobyte: checkQuobyte,
  flexVolume: checkFlexVolume,
  azureDisk: checkAzureDisk,
  glusterfs: (source, at) => checkPresent(source, at, 'endpoints', 'path'),
  rbd: (source, at) => checkPresent(source, at, 'monitors', 'image'),
  cephfs: (source, at) => checkPresent(source, at, 'monitors'),
  azureFile: (source, at) => checkPresent(source, at, 'secretName', 'shareName'),
  vsphereVolume: (source, at) => checkPresent(source, at, 'volumePath'),
  photonPersistentDisk: (source, at) => checkPresent(source, at, 'pdID'),
  portworxVolume: (source, at) => checkPresent(source, at, 'volumeID'),
  scaleIO: (source, at) => checkPresent(source, at, 'gateway', 'system', 'volumeName'),
} satisfies SourceChecks<Volume>;

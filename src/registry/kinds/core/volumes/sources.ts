// Where a PersistentVolume's storage comes from. Its secrets are named with a namespace, unlike a pod's.
import type { Field } from '../../../../kube/field.ts';
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../../kube/names.ts';
import type {
  CSIPersistentVolumeSource,
  PersistentVolumeSource,
  PersistentVolumeSpec,
  SecretReference,
} from '../../../../kube/types.ts';
import { checkIfSet, checkNoBacksteps, checkPresent, checkRequiredName } from '../../pods/checks.ts';
import { checkCsiDriverName, type SourceChecks, STORAGE_CHECKS } from '../../pods/volume-sources.ts';

/** In the order in which the real server looks for them. */
export const SOURCES = [
  'hostPath',
  'gcePersistentDisk',
  'awsElasticBlockStore',
  'glusterfs',
  'flocker',
  'nfs',
  'rbd',
  'quobyte',
  'cephfs',
  'iscsi',
  'cinder',
  'fc',
  'flexVolume',
  'azureFile',
  'vsphereVolume',
  'photonPersistentDisk',
  'portworxVolume',
  'azureDisk',
  'scaleIO',
  'local',
  'storageos',
  'csi',
] as const;

/** Where the real server's paths differ from the field's name: for the source's own faults, and for a second source. */
const CHECKED_AS: Readonly<Record<string, string>> = { gcePersistentDisk: 'persistentDisk' };
const REFUSED_AS: Readonly<Record<string, string>> = { cephfs: 'cephFS' };

function checkSecret({ name, namespace }: SecretReference, at: Field): void {
  checkRequiredName(name, dnsSubdomainProblems, at.child('name'));
  checkRequiredName(namespace, dnsLabelProblems, at.child('namespace'));
}

function checkSecretNamespace({ secretRef }: { readonly secretRef?: SecretReference }, at: Field): void {
  if (secretRef) checkPresent(secretRef, at.child('secretRef'), 'namespace');
}

function checkCsi(source: CSIPersistentVolumeSource, at: Field): void {
  checkCsiDriverName(source.driver, at.child('driver'));
  checkPresent(source, at, 'volumeHandle');
  for (const key of [
    'controllerPublishSecretRef',
    'controllerExpandSecretRef',
    'nodePublishSecretRef',
    'nodeExpandSecretRef',
  ] as const) {
    checkIfSet(source, key, at, checkSecret);
  }
}

const CHECKS: SourceChecks<PersistentVolumeSource> = {
  ...STORAGE_CHECKS,
  csi: checkCsi,
  glusterfs(source, at) {
    STORAGE_CHECKS.glusterfs(source, at);
    const { endpointsNamespace: namespace } = source;
    const here = at.child('endpointsNamespace');
    if (namespace === '') here.invalid('', 'if the endpointnamespace is set, it must be a valid namespace name');
    else if (namespace) here.invalidIf(namespace, dnsLabelProblems(namespace));
  },
  iscsi(source, at) {
    STORAGE_CHECKS.iscsi(source, at);
    if (source.secretRef) checkPresent(source.secretRef, at.child('secretRef'), 'name');
  },
  cinder(source, at) {
    STORAGE_CHECKS.cinder(source, at);
    checkSecretNamespace(source, at);
  },
  storageos(source, at) {
    STORAGE_CHECKS.storageos(source, at);
    checkSecretNamespace(source, at);
  },
  azureFile(source, at) {
    STORAGE_CHECKS.azureFile(source, at);
    if (source.secretNamespace === '') at.child('secretNamespace').required();
  },
  local({ path }, at) {
    if (path === '') at.child('path').required();
    else checkNoBacksteps(path, at.child('path'));
  },
};

/** `at` is the spec. */
export function checkSource(spec: PersistentVolumeSpec, at: Field): void {
  const [first, ...others] = SOURCES.filter((key) => spec[key] !== undefined);
  if (first === undefined) return at.required('must specify a volume type');
  CHECKS[first]?.(spec[first] as never, at.child(CHECKED_AS[first] ?? first));
  if (first === 'local' && spec.nodeAffinity === undefined)
    at.child('nodeAffinity').required('Local volume requires node affinity');
  for (const key of others) at.child(REFUSED_AS[key] ?? key).forbidden('may not specify more than 1 volume type');
}

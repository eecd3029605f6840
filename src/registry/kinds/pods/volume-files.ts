// Checks on the volumes whose files come from the API: Secrets, ConfigMaps, the downward API and projections of them.
import type { Field } from '../../../kube/field.ts';
import type {
  DownwardAPIVolumeFile,
  KeyToPath,
  ServiceAccountTokenProjection,
  Volume,
  VolumeProjection,
} from '../../../kube/types.ts';
import { checkDescendingPath, checkEach, checkIfSet, checkPresent } from './checks.ts';
import { checkFieldRef, checkResourceRef } from './downward-api.ts';
import type { SourceChecks } from './volume-sources.ts';

function checkMode(mode: number, at: Field): void {
  if (mode < 0 || mode > 0o777) at.invalid(mode, 'must be a number between 0 and 0777 (octal), both inclusive');
}

/** The kubelet keeps names that start with two dots for itself. */
function checkFilePath(path: string, at: Field): void {
  checkDescendingPath(path, at);
  if (path.startsWith('..') && !path.startsWith('../')) at.invalid(path, "must not start with '..'");
}

function checkKeyToPath(item: KeyToPath, at: Field): void {
  checkPresent(item, at, 'key', 'path');
  checkFilePath(item.path, at.child('path'));
  checkIfSet(item, 'mode', at, checkMode);
}

function checkDownwardFile(file: DownwardAPIVolumeFile, at: Field): void {
  const { path, fieldRef, resourceFieldRef } = file;
  checkPresent(file, at, 'path');
  checkFilePath(path, at.child('path'));
  if (fieldRef) {
    checkFieldRef(fieldRef, 'volume', at.child('fieldRef'));
    if (resourceFieldRef) at.invalid('resource', 'fieldRef and resourceFieldRef can not be specified simultaneously');
  } else if (resourceFieldRef) checkResourceRef(resourceFieldRef, 'volume', at.child('resourceFieldRef'));
  else at.required('one of fieldRef and resourceFieldRef is required');
  checkIfSet(file, 'mode', at, checkMode);
}

function checkToken({ expirationSeconds = 0, path }: ServiceAccountTokenProjection, at: Field, volumeAt: Field): void {
  const expiryAt = at.child('expirationSeconds');
  if (expirationSeconds < 600) expiryAt.invalid(expirationSeconds, 'may not specify a duration less than 10 minutes');
  if (expirationSeconds > 2 ** 32)
    expiryAt.invalid(expirationSeconds, 'may not specify a duration larger than 2^32 seconds');
  if (path === '') volumeAt.child('path').required();
  else checkFilePath(path, volumeAt.child('path'));
}

function checkProjection(source: VolumeProjection, paths: Set<string>, at: Field, volumeAt: Field): void {
  const claimPath = (path: string, shown: string): void => {
    if (path !== '' && paths.has(path)) volumeAt.invalid(shown, 'conflicting duplicate paths');
    paths.add(path);
  };
  for (const key of ['secret', 'configMap'] as const) {
    checkIfSet(source, key, at, (projection, here) => {
      checkPresent(projection, here, 'name');
      checkEach(projection, 'items', here, (item, itemAt) => {
        checkKeyToPath(item, itemAt);
        claimPath(item.path, projection.name ?? '');
      });
    });
  }
  for (const file of source.downwardAPI?.items ?? []) {
    checkDownwardFile(file, at.child('downwardAPI'));
    claimPath(file.path, file.path);
  }
  checkIfSet(source, 'serviceAccountToken', at, (token, here) => checkToken(token, here, volumeAt));
  if (Object.keys(source).length > 1) at.forbidden('may not specify more than 1 volume type per source');
}

export const FILE_CHECKS = {
  secret(source, at) {
    checkPresent(source, at, 'secretName');
    checkIfSet(source, 'defaultMode', at, checkMode);
    checkEach(source, 'items', at, checkKeyToPath);
  },
  configMap(source, at) {
    checkPresent(source, at, 'name');
    checkIfSet(source, 'defaultMode', at, checkMode);
    checkEach(source, 'items', at, checkKeyToPath);
  },
  downwardAPI(source, at) {
    checkIfSet(source, 'defaultMode', at, checkMode);
    for (const file of source.items ?? []) checkDownwardFile(file, at);
  },
  projected(source, at) {
    const paths = new Set<string>();
    checkIfSet(source, 'defaultMode', at, checkMode);
    checkEach(source, 'sources', at, (projection, here) => checkProjection(projection, paths, here, at));
  },
} satisfies SourceChecks<Volume>;

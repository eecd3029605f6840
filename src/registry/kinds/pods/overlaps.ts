// Files of one volume that would be written over each other.
import { isEmpty, quote } from '../../../kube/json.ts';
import type { Volume, VolumeProjection } from '../../../kube/types.ts';

interface File {
  readonly path: string;
  /** Where the file comes from, in a projected volume. */
  readonly source?: string;
}

function filesOf(items: readonly File[] | undefined, source?: string): readonly File[] {
  return items?.map(({ path }) => ({ path: path.endsWith('/') ? path.replace(/\/+$/, '') : path, source })) ?? [];
}

function projectedFiles({ configMap, secret, downwardAPI, serviceAccountToken }: VolumeProjection): readonly File[] {
  if (configMap) return filesOf(configMap.items, `ConfigMap "${configMap.name}"`);
  if (secret) return filesOf(secret.items, `Secret "${secret.name}"`);
  if (downwardAPI) return filesOf(downwardAPI.items, 'DownwardAPI');
  return filesOf(serviceAccountToken && [serviceAccountToken], 'ServiceAccountToken');
}

const isWithin = (inner: string, outer: string): boolean =>
  inner.startsWith(outer) && (inner.length === outer.length || inner[outer.length] === '/');

const show = ({ path, source }: File): string => (source ? `${quote(path)} (${source})` : quote(path));

function overlapsAmong(files: readonly File[], volume: string, kind: string): string[] {
  const warnings: string[] = [];
  for (const [i, file] of files.entries()) {
    for (let j = 0; j < i; j++) {
      const earlier = files[j] as File;
      if (!isWithin(file.path, earlier.path) && !isWithin(earlier.path, file.path)) continue;
      warnings.push(`volume "${volume}" (${kind}): overlapping paths: ${show(file)} with ${show(earlier)}`);
    }
  }
  return warnings;
}

export function overlappingPaths({ name, configMap, secret, downwardAPI, projected }: Volume): readonly string[] {
  if (configMap) return overlapsAmong(filesOf(configMap.items), name, `ConfigMap "${configMap.name}"`);
  if (secret) return overlapsAmong(filesOf(secret.items), name, `Secret "${secret.secretName}"`);
  if (downwardAPI) return overlapsAmong(filesOf(downwardAPI.items), name, 'DownwardAPI');
  if (!projected?.sources) return [];
  const warnings = overlapsAmong(projected.sources.flatMap(projectedFiles), name, 'Projected');
  return projected.sources.some(isEmpty)
    ? [`volume "${name}" (Projected) has no sources provided`, ...warnings]
    : warnings;
}

// References from environment variables and volumes to the pod's own fields and resources.
import type { Field } from '../../../kube/field.ts';
import { own } from '../../../kube/json.ts';
import { qualifiedNameProblems } from '../../../kube/names.ts';
import type { ObjectFieldSelector, ResourceFieldSelector } from '../../../kube/types.ts';

type Use = 'env' | 'volume';

const IDENTITY = ['metadata.name', 'metadata.namespace', 'metadata.uid'];
const ADDRESSES = ['status.hostIP', 'status.hostIPs', 'status.podIP', 'status.podIPs'];
const MAPS = ['metadata.annotations', 'metadata.labels'];
const FIELDS: Readonly<Record<Use, readonly string[]>> = {
  env: [...IDENTITY, 'spec.nodeName', 'spec.serviceAccountName', ...ADDRESSES],
  volume: [...MAPS, ...IDENTITY],
};
const KNOWN_FIELDS = [...FIELDS.env, ...MAPS, 'spec.restartPolicy', 'spec.schedulerName', 'status.phase'];

export function checkFieldRef({ apiVersion, fieldPath }: ObjectFieldSelector, use: Use, at: Field): void {
  const here = at.child('fieldPath');
  const unconvertible = (cause: string): void => here.invalid(fieldPath, `error converting fieldPath: ${cause}`);
  if (fieldPath === '') return here.required();
  if (apiVersion !== 'v1') return unconvertible(`unsupported pod version: ${apiVersion}`);
  const [, map, key] = /^(.+?)\['(.*)'\]$/s.exec(fieldPath) ?? [];
  if (map !== undefined && key !== undefined) {
    if (!MAPS.includes(map)) return unconvertible(`field label does not support subscript: ${fieldPath}`);
    const name = map === 'metadata.annotations' ? key.toLowerCase() : key;
    return at.invalidIf(name, qualifiedNameProblems(name));
  }
  const field = fieldPath === 'spec.host' ? 'spec.nodeName' : fieldPath;
  if (!KNOWN_FIELDS.includes(field)) unconvertible(`field label not supported: ${field}`);
  else if (!FIELDS[use].includes(field)) here.notSupported(field, FIELDS[use]);
}

const RESOURCES = ['limits', 'requests'].flatMap((side) => [
  `${side}.cpu`,
  `${side}.ephemeral-storage`,
  `${side}.memory`,
]);
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];
const BYTE_RESOURCES = { memory: 'memory', 'ephemeral-storage': 'local ephemeral storage', 'hugepages-': 'hugepages' };

export function checkResourceRef(
  { containerName, resource, divisor = '0' }: ResourceFieldSelector,
  use: Use,
  at: Field,
): void {
  const [, kind] = /^(?:limits|requests)\.(cpu$|memory$|ephemeral-storage$|hugepages-)/.exec(resource) ?? [];
  if (use === 'volume' && !containerName) at.child('containerName').required();
  else if (resource === '') at.child('resource').required();
  else if (kind === undefined) at.child('resource').notSupported(resource, RESOURCES);
  if (kind === undefined || divisor === '0' || (kind === 'cpu' ? ['1m', '1'] : BYTE_DIVISORS).includes(divisor)) return;
  const divisors = kind === 'cpu' ? '1m and 1' : BYTE_DIVISORS.join(', ');
  const rule = `only divisor's values ${divisors} are supported with the ${own(BYTE_RESOURCES, kind) ?? kind} resource`;
  at.child('divisor').invalid(resource, rule);
}

// A pod's host name, /etc/hosts and /etc/resolv.conf.
import type { Pod } from '../../../../kube/types.ts';
import { CLUSTER_DOMAIN } from './services.ts';

const LONGEST_HOSTNAME = 63;
const lines = (all: readonly string[]): string => all.map((line) => `${line}\n`).join('');

export const hostnameOf = ({ metadata, spec }: Pod): string =>
  (spec.hostname || metadata.name).slice(0, LONGEST_HOSTNAME).replace(/[-.]+$/, '');

export function hostsFile(pod: Pod, ip: string): string {
  const { subdomain, hostAliases = [] } = pod.spec;
  const hostname = hostnameOf(pod);
  const fullName = subdomain ? `${hostname}.${subdomain}.${pod.metadata.namespace}.svc.${CLUSTER_DOMAIN}\t` : '';
  return lines([
    '# Kubernetes-managed hosts file.',
    '127.0.0.1\tlocalhost',
    '::1\tlocalhost ip6-localhost ip6-loopback',
    `${ip}\t${fullName}${hostname}`,
    ...hostAliases.map((alias) => [alias.ip, ...(alias.hostnames ?? [])].join('\t')),
  ]);
}

/** Undefined where the engine's own file should stay. `clusterDns` is absent if pods cannot reach ours. */
export function resolverFile({ metadata, spec }: Pod, clusterDns: string | undefined): string | undefined {
  const { dnsPolicy, dnsConfig: { nameservers = [], searches = [], options = [] } = {} } = spec;
  const ours = dnsPolicy === 'None' ? undefined : clusterDns;
  if (dnsPolicy === 'Default' || (ours === undefined && dnsPolicy !== 'None')) return undefined;
  const domains = ours ? [`${metadata.namespace}.svc.${CLUSTER_DOMAIN}`, `svc.${CLUSTER_DOMAIN}`, CLUSTER_DOMAIN] : [];
  const settings = new Map(
    [...(ours ? [{ name: 'ndots', value: '5' }] : []), ...options].map(({ name, value }) => [
      name,
      value ? `${name}:${value}` : `${name}`,
    ]),
  );
  const listed = (key: string, values: Iterable<string>): string[] => {
    const text = [...values].join(' ');
    return text === '' ? [] : [`${key} ${text}`];
  };
  return lines([
    ...listed('search', new Set([...domains, ...searches])),
    ...[...(ours ? [ours] : []), ...nameservers].map((server) => `nameserver ${server}`),
    ...listed('options', settings.values()),
  ]);
}

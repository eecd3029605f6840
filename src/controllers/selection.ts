import { UsageError } from '../kube/errors.ts';
import type { Controller } from './controller.ts';

/** kube-controller-manager's controllers that have nothing to do here, or whose work is part of another. */
const WITHOUT_COUNTERPART: readonly string[] = [
  'bootstrap-signer-controller',
  'cloud-node-lifecycle-controller',
  'device-taint-eviction-controller',
  'kube-apiserver-serving-clustertrustbundle-publisher-controller',
  'legacy-serviceaccount-token-cleaner-controller',
  'node-ipam-controller',
  'node-route-controller',
  'podcertificaterequest-cleaner-controller',
  'selinux-warning-controller',
  'storage-version-migrator-controller',
  'storageversion-garbage-collector-controller',
  'token-cleaner-controller',
];

/** The older names that are not simply the newer one without its dashes and its `-controller`. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ['endpoint', 'endpoints'],
  ['podgc', 'podgarbagecollector'],
  ['horizontalpodautoscaling', 'horizontalpodautoscaler'],
  ['csrsigning', 'certificatesigningrequestsigning'],
  ['csrapproving', 'certificatesigningrequestapproving'],
  ['csrcleaner', 'certificatesigningrequestcleaner'],
  ['pvcprotection', 'persistentvolumeclaimprotection'],
  ['pvprotection', 'persistentvolumeprotection'],
  ['rootcacertpublisher', 'rootcacertificatepublisher'],
  ['attachdetach', 'persistentvolumeattachdetach'],
  ['route', 'noderoute'],
  ['service', 'servicelb'],
]);

function canonical(name: string): string {
  const short = name.replace(/-controller$/, '').replaceAll('-', '');
  return ALIASES.get(short) ?? short;
}

/** The controllers that a list such as `*,-node-lifecycle-controller` turns on. */
export function selectControllers(all: readonly Controller[], list: string): readonly Controller[] {
  const known = new Set([...all.map(({ name }) => name), ...WITHOUT_COUNTERPART].map(canonical));
  const items = list.split(',').flatMap((item) => item.trim() || []);
  const choices = new Map<string, boolean>();
  for (const item of items.filter((each) => each !== '*')) {
    const name = canonical(item.replace(/^-/, ''));
    if (!known.has(name)) {
      throw new UsageError(
        `controllers: there is no "${item.replace(/^-/, '')}"; there are ${all.map((each) => each.name).join(', ')}`,
      );
    }
    if (!choices.has(name)) choices.set(name, !item.startsWith('-'));
  }
  return all.filter(({ name }) => choices.get(canonical(name)) ?? items.includes('*'));
}

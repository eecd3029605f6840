// Which plugins there are, and in what order they run.
import { UsageError } from '../../kube/errors.ts';
import type { Services } from '../context.ts';
import type { Admission } from './admission.ts';
import { Chain } from './chain.ts';
import type { Plugin } from './plugin.ts';
import { defaultIngressClass, defaultStorageClass } from './plugins/default-classes.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceAutoProvision, namespaceExists, namespaceLifecycle } from './plugins/namespaces.ts';
import { priority } from './plugins/priority.ts';
import { runtimeClass } from './plugins/runtime-class.ts';
import { serviceAccount } from './plugins/service-account.ts';
import { persistentVolumeClaimResize, storageObjectInUseProtection } from './plugins/storage.ts';
import { defaultTolerationSeconds, taintNodesByCondition } from './plugins/taints.ts';

const PLUGINS: readonly Plugin[] = [
  namespaceAutoProvision,
  namespaceLifecycle,
  namespaceExists,
  limitRanger,
  serviceAccount,
  taintNodesByCondition,
  priority,
  defaultTolerationSeconds,
  defaultStorageClass,
  storageObjectInUseProtection,
  persistentVolumeClaimResize,
  runtimeClass,
  // The real server loads these three too, but they do nothing while their feature gates are off.
  { name: 'ClusterTrustBundleAttest' },
  defaultIngressClass,
  { name: 'PodTopologyLabels' },
  { name: 'MutatingAdmissionPolicy' },
];

export function createAdmission({ settings: { enabledPlugins, disabledPlugins } }: Services): Admission {
  const names = PLUGINS.map(({ name }) => name);
  const unknown = [...enabledPlugins, ...disabledPlugins].find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`admission plugin "${unknown}" is not one of ${names.sort().join(', ')}`);
  }
  const both = enabledPlugins.find((name) => disabledPlugins.includes(name));
  if (both !== undefined) throw new UsageError(`admission plugin "${both}" is both enabled and disabled`);
  return new Chain(
    PLUGINS.filter(({ name, optional }) =>
      optional ? enabledPlugins.includes(name) : !disabledPlugins.includes(name),
    ),
  );
}

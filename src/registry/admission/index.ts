// Which plugins there are, and in what order they run.
import { UsageError } from '../../kube/errors.ts';
import type { Services } from '../context.ts';
import type { Admission } from './admission.ts';
import { Chain } from './chain.ts';
import { mutatingAdmissionWebhook, validatingAdmissionPolicy, validatingAdmissionWebhook } from './dynamic/plugins.ts';
import type { Plugin } from './plugin.ts';
import { certificateApproval, certificateSigning, certificateSubjectRestriction } from './plugins/certificates.ts';
import { defaultIngressClass, defaultStorageClass } from './plugins/default-classes.ts';
import { alwaysPullImages, denyServiceExternalIps, extendedResourceToleration } from './plugins/hardening.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceAutoProvision, namespaceExists, namespaceLifecycle } from './plugins/namespaces.ts';
import { nodeRestriction } from './plugins/node-restriction.ts';
import { ownerReferencesPermissionEnforcement } from './plugins/owner-references.ts';
import { priority } from './plugins/priority.ts';
import { resourceQuota } from './plugins/resource-quota.ts';
import { runtimeClass } from './plugins/runtime-class.ts';
import { serviceAccount } from './plugins/service-account.ts';
import { persistentVolumeClaimResize, storageObjectInUseProtection } from './plugins/storage.ts';
import { defaultTolerationSeconds, taintNodesByCondition } from './plugins/taints.ts';
import { podSecurity } from './pod-security/plugin.ts';

/** The real server loads it too, but it does nothing while its feature gate is off. */
const gatedOff = (name: string): Plugin => ({ name });

const PLUGINS: readonly Plugin[] = [
  namespaceAutoProvision,
  namespaceLifecycle,
  namespaceExists,
  limitRanger,
  serviceAccount,
  nodeRestriction,
  taintNodesByCondition,
  alwaysPullImages,
  podSecurity,
  priority,
  defaultTolerationSeconds,
  extendedResourceToleration,
  defaultStorageClass,
  storageObjectInUseProtection,
  ownerReferencesPermissionEnforcement,
  persistentVolumeClaimResize,
  runtimeClass,
  certificateApproval,
  certificateSigning,
  gatedOff('ClusterTrustBundleAttest'),
  certificateSubjectRestriction,
  defaultIngressClass,
  denyServiceExternalIps,
  gatedOff('PodTopologyLabels'),
  gatedOff('MutatingAdmissionPolicy'),
  mutatingAdmissionWebhook,
  validatingAdmissionPolicy,
  validatingAdmissionWebhook,
  resourceQuota,
];

export function createAdmission(
  { settings: { enabledPlugins, disabledPlugins }, objects }: Services,
  first: readonly Plugin[] = [],
): Admission {
  const names = PLUGINS.map(({ name }) => name);
  const unknown = [...enabledPlugins, ...disabledPlugins].find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`admission plugin "${unknown}" is not one of ${names.sort().join(', ')}`);
  }
  const both = enabledPlugins.find((name) => disabledPlugins.includes(name));
  if (both !== undefined) throw new UsageError(`admission plugin "${both}" is both enabled and disabled`);
  return new Chain(
    [...first, ...PLUGINS].filter(({ name, optional }) =>
      optional ? enabledPlugins.includes(name) : !disabledPlugins.includes(name),
    ),
    objects,
  );
}

// Every group version that the server answers itself has an APIService, which the server keeps.
import { ignoreAlreadyExists, ignoreNotFound } from '../../kube/errors.ts';
import { timestamp } from '../../kube/time.ts';
import { APIService, type APIServiceCondition, type APIServiceSpec } from '../../kube/types.ts';
import { byServer, leaves, ownedLabels } from '../bootstrap/seed.ts';
import type { Services } from '../context.ts';

const MANAGED_LABEL = 'kube-aggregator.kubernetes.io/automanaged';

/** By APIService name: the priorities of the group and of the version, which order discovery. */
const BUILT_IN: Readonly<Record<string, readonly [group: number, version: number]>> = {
  'v1.': [18_000, 1],
  'v1.apps': [17_800, 15],
  'v1.events.k8s.io': [17_750, 15],
  'v1.authentication.k8s.io': [17_700, 15],
  'v1.authorization.k8s.io': [17_600, 15],
  'v1.autoscaling': [17_500, 15],
  'v2.autoscaling': [17_500, 30],
  'v1.batch': [17_400, 15],
  'v1.certificates.k8s.io': [17_300, 15],
  'v1.networking.k8s.io': [17_200, 15],
  'v1.policy': [17_100, 15],
  'v1.rbac.authorization.k8s.io': [17_000, 15],
  'v1.storage.k8s.io': [16_800, 15],
  'v1.admissionregistration.k8s.io': [16_700, 15],
  'v1.apiextensions.k8s.io': [16_700, 15],
  'v1.scheduling.k8s.io': [16_600, 15],
  'v1.coordination.k8s.io': [16_500, 15],
  'v1.node.k8s.io': [16_300, 15],
  'v1.discovery.k8s.io': [16_200, 15],
  'v1.resource.k8s.io': [16_200, 21],
  'v1.flowcontrol.apiserver.k8s.io': [16_100, 21],
};
const CUSTOM = [1000, 100] as const;

export function alwaysAvailable(now: number): APIServiceCondition {
  const message = 'Local APIServices are always available';
  return { type: 'Available', status: 'True', lastTransitionTime: timestamp(now), reason: 'Local', message };
}

/** Stored directly, since start-up should not pay for the write path twenty times over. */
async function register(
  { objects, resources, writes, clock }: Services,
  name: string,
  managed: string,
  priorities: readonly [number, number],
): Promise<void> {
  if (objects.get(APIService, name) || resources.find(APIService) === undefined) return;
  const [version, group] = [name.slice(0, name.indexOf('.')), name.slice(name.indexOf('.') + 1)];
  const spec: APIServiceSpec = {
    ...(group && { group }),
    version,
    groupPriorityMinimum: priorities[0],
    versionPriority: priorities[1],
  };
  const labels = { [MANAGED_LABEL]: managed };
  const owned = { ...ownedLabels(labels), 'f:spec': leaves(...Object.keys(spec).sort()) };
  const metadata = { name, labels, managedFields: byServer(APIService, clock.timestamp(), owned) };
  await writes
    .insert(APIService, { metadata, spec, status: { conditions: [alwaysAvailable(clock.now())] } })
    .catch(ignoreAlreadyExists);
}

export async function registerBuiltInGroups(services: Services): Promise<void> {
  const served = services.catalog.groups.flatMap(({ name, versions }) => versions.map((each) => `${each}.${name}`));
  await Promise.all(
    Object.entries(BUILT_IN)
      .filter(([name]) => served.includes(name))
      .map(([name, priorities]) => register(services, name, 'onstart', priorities)),
  );
}

/** Leaves a custom group with an APIService for each of these versions, and with no other that the server made. */
export async function registerCustomGroup(
  services: Services,
  group: string,
  versions: ReadonlySet<string>,
): Promise<void> {
  for (const version of versions) await register(services, `${version}.${group}`, 'true', CUSTOM);
  for (const { metadata, spec } of services.objects.list(APIService)) {
    if (spec.group !== group || metadata.labels?.[MANAGED_LABEL] !== 'true' || versions.has(spec.version ?? ''))
      continue;
    await services.writes.remove(APIService, metadata).catch(ignoreNotFound);
  }
}

// Fields behind feature gates that are off by default in v1.34. The real server drops them without a word.
import { isEmpty, omit } from '../../../kube/json.ts';
import { isSidecar } from '../../../kube/pods.ts';
import type {
  Container,
  ContainerStatus,
  EnvVar,
  Lifecycle,
  PodSpec,
  PodStatus,
  Volume,
  VolumeProjection,
} from '../../../kube/types.ts';
import { edit, editAllContainers, editEach, removeEach } from './edit.ts';

function withoutStopSignal(lifecycle: Lifecycle): Lifecycle | undefined {
  const rest = omit(lifecycle, 'stopSignal');
  return rest !== lifecycle && isEmpty(rest) ? undefined : rest;
}

function dropFromContainer(container: Container): Container {
  const result = edit<Container, 'lifecycle'>(omit(container, 'restartPolicyRules'), 'lifecycle', withoutStopSignal);
  return editEach(result, 'env', (variable) => edit(variable, 'valueFrom', (source) => omit(source, 'fileKeyRef')));
}

function dropFromVolume(volume: Volume): Volume {
  return edit(volume, 'projected', (projected) =>
    editEach(projected, 'sources', (source) => omit(source, 'clusterTrustBundle', 'podCertificate')),
  );
}

/** An image volume takes its mounts with it. */
function dropImageVolumes(spec: PodSpec): PodSpec {
  if (!spec.volumes?.some(({ image }) => image)) return spec;
  const names = new Set(spec.volumes.filter(({ image }) => image).map(({ name }) => name));
  return editAllContainers(
    removeEach(spec, 'volumes', ({ image }) => image !== undefined),
    (container) => removeEach(container, 'volumeMounts', ({ name }) => names.has(name)),
  );
}

const withoutRestartPolicy = (container: Container): Container => omit(container, 'restartPolicy');

const hasFileKey = ({ valueFrom }: EnvVar): boolean => valueFrom?.fileKeyRef !== undefined;
const isGatedProjection = (source: VolumeProjection): boolean =>
  source.clusterTrustBundle !== undefined || source.podCertificate !== undefined;
const isPlainContainer = ({ restartPolicy, restartPolicyRules, lifecycle, env }: Container): boolean =>
  restartPolicy === undefined && !restartPolicyRules && lifecycle?.stopSignal === undefined && !env?.some(hasFileKey);
const isPlainVolume = ({ image, projected }: Volume): boolean => !image && !projected?.sources?.some(isGatedProjection);

/** Nearly every spec is, and looking costs a fraction of what editing does. */
function isPlain({
  hostnameOverride,
  initContainers,
  ephemeralContainers,
  containers,
  volumes = [],
}: PodSpec): boolean {
  if (hostnameOverride !== undefined || initContainers || ephemeralContainers) return false;
  return (containers ?? []).every(isPlainContainer) && volumes.every(isPlainVolume);
}

export function dropDisabledPodFields(spec: PodSpec): PodSpec {
  if (isPlain(spec)) return spec;
  let result = editAllContainers(omit(spec, 'hostnameOverride'), dropFromContainer);
  result = editEach(result, 'initContainers', (container) =>
    isSidecar(container) ? container : withoutRestartPolicy(container),
  );
  result = editEach(editEach(result, 'containers', withoutRestartPolicy), 'ephemeralContainers', withoutRestartPolicy);
  return dropImageVolumes(editEach(result, 'volumes', dropFromVolume));
}

const withoutResourceHealth = (status: ContainerStatus): ContainerStatus => omit(status, 'allocatedResourcesStatus');

export function dropDisabledStatusFields(status: PodStatus): PodStatus {
  let result: PodStatus = omit(status, 'extendedResourceClaimStatus');
  result = editEach(result, 'initContainerStatuses', withoutResourceHealth);
  result = editEach(result, 'containerStatuses', withoutResourceHealth);
  return editEach(result, 'ephemeralContainerStatuses', withoutResourceHealth);
}

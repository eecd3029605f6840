// From a pod's spec to what the engine creates.
import { allContainers } from '../../../kube/pods.ts';
import { milliValue, quantityValue } from '../../../kube/quantity.ts';
import type { Container, Pod } from '../../../kube/types.ts';
import type { Invocation } from '../../provider.ts';
import type { Labels } from './engine.ts';
import { LOOPBACK } from './host-access.ts';
import type { Image } from './images.ts';
import { hostnameOf } from './network/name-files.ts';
import { TOOLS } from './network/programs.ts';
import { bind, type Mount } from './volumes.ts';

const CPU_PERIOD = 100_000;
const SMALLEST_QUOTA = 1000;
const [FEWEST_SHARES, SHARES_PER_CORE, MOST_SHARES] = [2, 1024, 262_144];
/** An image's own health check means nothing to Kubernetes. */
const NO_HEALTH_CHECK = { Test: ['NONE'] };

/** A container has no swap, as under a real kubelet. */
export function limitsOf({ resources: { requests, limits } }: Container): object {
  const shares = Math.floor((milliValue(requests?.cpu) * SHARES_PER_CORE) / 1000);
  const quota = Math.floor((milliValue(limits?.cpu) * CPU_PERIOD) / 1000);
  const memory = quantityValue(limits?.memory);
  return {
    CpuShares: Math.min(Math.max(shares, FEWEST_SHARES), MOST_SHARES),
    ...(quota > 0 && { CpuPeriod: CPU_PERIOD, CpuQuota: Math.max(quota, SMALLEST_QUOTA) }),
    ...(memory > 0 && { Memory: memory, MemorySwap: memory }),
  };
}

function userOf({ metadata, spec }: Pod, { name, securityContext: own }: Container, image: Image): string {
  const { runAsUser, runAsGroup, runAsNonRoot } = { ...spec.securityContext, ...own };
  const [imageUser = '', imageGroup] = image.Config?.User?.split(':') ?? [];
  if (runAsNonRoot && runAsUser === undefined && !(Number(imageUser) > 0)) {
    const fault =
      Number(imageUser) === 0
        ? 'image will run as root'
        : `image has non-numeric user (${imageUser}), cannot verify user is non-root`;
    const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
    throw new Error(`container has runAsNonRoot and ${fault} (pod: "${pod}", container: ${name})`);
  }
  const group = runAsGroup ?? (runAsUser === undefined ? imageGroup : undefined);
  const user = `${runAsUser ?? imageUser}`;
  return group === undefined ? user : `${user || 0}:${group}`;
}

function confinementOf({ spec }: Pod, { securityContext: own = {} }: Container): object {
  const { fsGroup, supplementalGroups = [], ...shared } = spec.securityContext ?? {};
  const { seccompProfile, appArmorProfile } = { ...shared, ...own };
  return {
    Privileged: own.privileged,
    ReadonlyRootfs: own.readOnlyRootFilesystem,
    CapAdd: own.capabilities?.add,
    CapDrop: own.capabilities?.drop,
    GroupAdd: [...(fsGroup === undefined ? [] : [fsGroup]), ...supplementalGroups].map(String),
    SecurityOpt: [
      ...(own.allowPrivilegeEscalation === false ? ['no-new-privileges'] : []),
      ...(seccompProfile?.type === 'Unconfined' ? ['seccomp=unconfined'] : []),
      ...(appArmorProfile?.type === 'Unconfined' ? ['apparmor=unconfined'] : []),
    ],
    ...(own.procMount === 'Unmasked' && { MaskedPaths: [], ReadonlyPaths: [] }),
  };
}

export interface ContainerPlan {
  readonly pod: Pod;
  readonly container: Container;
  readonly image: Image;
  readonly invocation: Invocation;
  readonly labels: Labels;
  readonly mounts: readonly Mount[];
  readonly holder: string;
  /** The container whose processes an ephemeral one is to see. */
  readonly target: string | undefined;
}

export function containerConfig(plan: ContainerPlan): object {
  const { pod, container, image, invocation, holder } = plan;
  const { hostPID, hostIPC, shareProcessNamespace } = pod.spec;
  const processesOf = shareProcessNamespace ? holder : plan.target;
  return {
    Image: image.Id,
    // As in Kubernetes, a command also discards the image's own arguments.
    Entrypoint: invocation.command?.length ? invocation.command : undefined,
    Cmd: invocation.args,
    Env: [...invocation.env].map(([name, value]) => `${name}=${value}`),
    WorkingDir: container.workingDir,
    User: userOf(pod, container, image),
    Tty: container.tty,
    OpenStdin: container.stdin,
    StdinOnce: container.stdinOnce,
    Labels: plan.labels,
    Healthcheck: NO_HEALTH_CHECK,
    HostConfig: {
      ...limitsOf(container),
      ...confinementOf(pod, container),
      Mounts: plan.mounts,
      NetworkMode: `container:${holder}`,
      IpcMode: hostIPC ? 'host' : `container:${holder}`,
      PidMode: hostPID ? 'host' : processesOf && `container:${processesOf}`,
      // The engine's default may be a driver that cannot be read back.
      LogConfig: { Type: 'json-file', Config: { 'max-size': '10m', 'max-file': '2' } },
    },
  };
}

export interface HolderPlan {
  readonly pod: Pod;
  readonly image: Image;
  readonly labels: Labels;
  readonly network: string;
  readonly ip: string;
  readonly tools: string;
  readonly allowHostAccess: boolean;
}

function publishedPorts({ pod, allowHostAccess }: HolderPlan): Record<string, object[]> {
  const bindings: Record<string, object[]> = {};
  const declared = allContainers(pod.spec).flatMap(({ ports = [] }) => ports);
  for (const { containerPort, protocol = 'TCP', hostPort, hostIP } of declared) {
    const binding = { HostIp: hostIP || (allowHostAccess ? '' : LOOPBACK), HostPort: `${hostPort}` };
    if (hostPort) (bindings[`${containerPort}/${protocol.toLowerCase()}`] ??= []).push(binding);
  }
  return bindings;
}

/** The holder borrows the pod's image only because a container must have one. It runs nothing from it. */
export function holderConfig(plan: HolderPlan): object {
  const { pod, network } = plan;
  const common = {
    Image: plan.image.Id,
    Entrypoint: [`${TOOLS}/hold`],
    WorkingDir: '/',
    User: '0:0',
    OpenStdin: true,
    StopSignal: 'SIGKILL',
    Labels: plan.labels,
    Healthcheck: NO_HEALTH_CHECK,
  };
  const host = {
    Mounts: [bind(plan.tools, TOOLS, true)],
    ReadonlyRootfs: true,
    CapDrop: ['ALL'],
    IpcMode: 'shareable',
    LogConfig: { Type: 'none' },
  };
  if (pod.spec.hostNetwork) return { ...common, HostConfig: { ...host, NetworkMode: 'host' } };
  const PortBindings = publishedPorts(plan);
  const sysctls = pod.spec.securityContext?.sysctls ?? [];
  return {
    ...common,
    Hostname: hostnameOf(pod),
    ExposedPorts: Object.fromEntries(Object.keys(PortBindings).map((port) => [port, {}])),
    NetworkingConfig: { EndpointsConfig: { [network]: { IPAMConfig: { IPv4Address: plan.ip } } } },
    HostConfig: {
      ...host,
      NetworkMode: network,
      CapAdd: ['NET_ADMIN'],
      PortBindings,
      Sysctls: Object.fromEntries(sysctls.map(({ name, value }) => [name, value])),
    },
  };
}

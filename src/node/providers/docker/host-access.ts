// The ways in which a pod could reach the machine that it runs on.
import { allContainers } from '../../../kube/pods.ts';
import type { Container, PodSpec, SecurityContext } from '../../../kube/types.ts';

/** What the engine grants every container anyway. */
const USUAL_CAPABILITIES = new Set(
  `AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID
  SYS_CHROOT`.split(/\s+/),
);

/** Those that a kubelet allows by default. */
const SAFE_SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_port_range|ip_local_reserved_ports|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_(time|intvl|probes)|fin_timeout|rmem|wmem)))$/;

export const LOOPBACK = '127.0.0.1';

type Confinement = Pick<SecurityContext, 'seccompProfile' | 'appArmorProfile'>;

function* loosenings({ seccompProfile, appArmorProfile }: Confinement = {}): Generator<string> {
  if (seccompProfile?.type === 'Unconfined') yield 'an unconfined seccomp profile';
  if (appArmorProfile?.type === 'Unconfined') yield 'an unconfined AppArmor profile';
}

function* accessOfContainer({ securityContext = {}, volumeMounts = [], ports = [] }: Container): Generator<string> {
  const { privileged, capabilities, procMount } = securityContext;
  if (privileged) yield 'privileged';
  if (procMount === 'Unmasked') yield 'an unmasked /proc';
  for (const name of capabilities?.add ?? []) {
    if (!USUAL_CAPABILITIES.has(name.toUpperCase().replace(/^CAP_/, ''))) yield `capability ${name}`;
  }
  yield* loosenings(securityContext);
  if (volumeMounts.some(({ mountPropagation = 'None' }) => mountPropagation !== 'None')) yield 'mount propagation';
  for (const { hostPort, hostIP } of ports) {
    if (hostPort && hostIP && hostIP !== LOOPBACK) yield `host port ${hostIP}:${hostPort}`;
  }
}

/** An ephemeral container answers for itself, so that a refused one does not keep the others from restarting. */
export function* hostAccessOf(spec: PodSpec, starting: Container): Generator<string> {
  for (const key of ['hostNetwork', 'hostPID', 'hostIPC'] as const) if (spec[key]) yield key;
  for (const { name, hostPath } of spec.volumes ?? []) if (hostPath) yield `hostPath volume "${name}"`;
  for (const { name } of spec.securityContext?.sysctls ?? []) if (!SAFE_SYSCTLS.test(name)) yield `sysctl ${name}`;
  yield* loosenings(spec.securityContext);
  const lasting = allContainers({ ...spec, ephemeralContainers: undefined });
  for (const container of [...lasting, starting]) yield* accessOfContainer(container);
}

export function refuseHostAccess(asked: Iterable<string>): void {
  const ways = [...new Set(asked)];
  if (ways.length > 0) throw new Error(`refused without --allow-host-access: ${ways.join(', ')}`);
}

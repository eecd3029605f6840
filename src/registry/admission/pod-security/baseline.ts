// The checks of the baseline level.
import { own, quote } from '../../../kube/json.ts';
import { allContainers } from '../../../kube/pods.ts';
import type { EphemeralContainer } from '../../../kube/types.ts';
import {
  type Check,
  containerOffence,
  contextOffence,
  distinct,
  flagged,
  naming,
  plural,
  quoted,
  uses,
  violation,
} from './check.ts';

const DEFAULT_CAPABILITIES = [
  'AUDIT_WRITE',
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'MKNOD',
  'NET_BIND_SERVICE',
  'SETFCAP',
  'SETGID',
  'SETPCAP',
  'SETUID',
  'SYS_CHROOT',
];

/** Each with the minor version from which it is allowed. */
const SAFE_SYSCTLS: Readonly<Record<string, number>> = {
  'kernel.shm_rmid_forced': 0,
  'net.ipv4.ip_local_port_range': 0,
  'net.ipv4.tcp_syncookies': 0,
  'net.ipv4.ping_group_range': 0,
  'net.ipv4.ip_unprivileged_port_start': 0,
  'net.ipv4.ip_local_reserved_ports': 27,
  'net.ipv4.tcp_keepalive_time': 29,
  'net.ipv4.tcp_fin_timeout': 29,
  'net.ipv4.tcp_keepalive_intvl': 29,
  'net.ipv4.tcp_keepalive_probes': 29,
  'net.ipv4.tcp_rmem': 32,
  'net.ipv4.tcp_wmem': 32,
};
const SAFE_SELINUX_TYPES: Readonly<Record<string, number>> = {
  container_t: 0,
  container_init_t: 0,
  container_kvm_t: 0,
  container_engine_t: 31,
};

const isSafe = (table: typeof SAFE_SYSCTLS, name: string, minor: number): boolean =>
  minor >= (own(table, name) ?? Infinity);

const unconfined = (profile: { readonly type: string } | undefined): string[] =>
  !profile || profile.type === 'RuntimeDefault' || profile.type === 'Localhost' ? [] : [profile.type];

const appArmor: Check = ({ metadata, spec }) => {
  const { setters, values } = contextOffence(spec, ({ appArmorProfile }) => unconfined(appArmorProfile));
  const annotations = Object.entries(metadata.annotations ?? {})
    .filter(([key]) => key.startsWith('container.apparmor.security.beta.kubernetes.io/'))
    .filter(([, value]) => value !== '' && value !== 'runtime/default' && !value.startsWith('localhost/'))
    .map(([key, value]) => `${key}=${quote(value)}`);
  const all = [...values, ...annotations.sort()];
  return violation(
    { setters: annotations.length > 0 ? [...setters, plural('annotation', annotations)] : setters },
    plural('forbidden AppArmor profile', all),
    `must not set AppArmor profile type to "${all.join('", "')}"`,
  );
};

export const addedCapabilities =
  (reason: string, allowed: readonly string[]): Check =>
  ({ spec }) => {
    const offence = containerOffence(spec, ({ securityContext }) =>
      (securityContext?.capabilities?.add ?? []).filter((each) => !allowed.includes(each)),
    );
    return violation(offence, reason, `must not include ${quoted(offence.values)} in securityContext.capabilities.add`);
  };

const hostNamespaces: Check = ({ spec }) => {
  const shared = (['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((field) => spec[field]);
  return shared.length > 0 ? ['host namespaces', shared.map((field) => `${field}=true`).join(', ')] : undefined;
};

const hostPathVolumes: Check = ({ spec: { volumes = [] } }) => {
  const names = volumes.filter(({ hostPath }) => hostPath).map(({ name }) => name);
  return names.length > 0 ? ['hostPath volumes', naming('volume', names)] : undefined;
};

const hostPorts: Check = ({ spec }) => {
  const offence = containerOffence(spec, ({ ports = [] }) =>
    ports.flatMap(({ hostPort }) => (hostPort ? [`${hostPort}`] : [])),
  );
  const { containers, values } = offence;
  return violation(offence, 'hostPort', `${uses(containers)} ${plural('hostPort', values)} ${values.join(', ')}`);
};

const dialledHosts = ({ livenessProbe, readinessProbe, startupProbe, lifecycle }: EphemeralContainer): string[] =>
  [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop]
    .flatMap((handler) => [handler?.httpGet?.host, handler?.tcpSocket?.host])
    .flatMap((host) => (host ? [host] : []));

const probeHosts: Check = ({ spec }, minor) => {
  if (minor < 34) return undefined;
  const { containers, values } = containerOffence(spec, dialledHosts);
  const reason = 'probe or lifecycle host';
  if (containers.length === 0) return undefined;
  return [reason, `${naming('container', distinct(containers))} ${uses(containers)} ${naming(reason, values)}`];
};

const privileged: Check = ({ spec }) =>
  violation(
    containerOffence(spec, ({ securityContext }) => flagged(securityContext?.privileged)),
    'privileged',
    'must not set securityContext.privileged=true',
  );

const procMount: Check = ({ spec }) => {
  const offence = containerOffence(spec, ({ securityContext: { procMount: type = 'Default' } = {} }) =>
    type === 'Default' ? [] : [type],
  );
  return violation(offence, 'procMount', `must not set securityContext.procMount to ${quoted(offence.values)}`);
};

const seLinux: Check = ({ spec }, minor) => {
  const badType = (type: string | undefined): string[] =>
    !type || isSafe(SAFE_SELINUX_TYPES, type, minor) ? [] : [type];
  const offence = contextOffence(spec, ({ seLinuxOptions: { type, user, role } = {} }) =>
    flagged(user || role || badType(type).length > 0),
  );
  const types = contextOffence(spec, ({ seLinuxOptions }) => badType(seLinuxOptions?.type)).values;
  const identities = (['user', 'role'] as const)
    .filter(
      (field) => contextOffence(spec, ({ seLinuxOptions }) => flagged(seLinuxOptions?.[field])).setters.length > 0,
    )
    .map((field) => `${field} may not be set`);
  const details = types.length > 0 ? [naming('type', types), ...identities] : identities;
  return violation(offence, 'seLinuxOptions', `set forbidden securityContext.seLinuxOptions: ${details.join('; ')}`);
};

const seccompAnnotations: Check = ({ metadata: { annotations }, spec }) => {
  const keys = allContainers(spec).map(({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`);
  const forbidden = ['seccomp.security.alpha.kubernetes.io/pod', ...keys].flatMap((key) => {
    const value = annotations?.[key];
    return value === undefined || /^((runtime|docker)\/default$|localhost\/)/.test(value)
      ? []
      : [`${key}=${quote(value)}`];
  });
  if (forbidden.length === 0) return undefined;
  return ['seccompProfile', `forbidden ${plural('annotation', forbidden)} ${distinct(forbidden).join(', ')}`];
};

const seccomp: Check = (subject, minor) => {
  if (minor < 19) return seccompAnnotations(subject, minor);
  const offence = contextOffence(subject.spec, ({ seccompProfile }) => unconfined(seccompProfile));
  const rule = `must not set securityContext.seccompProfile.type to ${quoted(offence.values)}`;
  return violation(offence, 'seccompProfile', rule);
};

const sysctls: Check = ({ spec }, minor) => {
  const names = (spec.securityContext?.sysctls ?? []).map(({ name }) => name);
  const unsafe = names.filter((name) => !isSafe(SAFE_SYSCTLS, name, minor));
  return unsafe.length > 0 ? ['forbidden sysctls', unsafe.join(', ')] : undefined;
};

const hostProcess: Check = ({ spec }) =>
  violation(
    contextOffence(spec, ({ windowsOptions }) => flagged(windowsOptions?.hostProcess)),
    'hostProcess',
    'must not set securityContext.windowsOptions.hostProcess=true',
  );

/** In the order in which violations are reported. */
export const BASELINE = {
  appArmor,
  capabilities: addedCapabilities('non-default capabilities', DEFAULT_CAPABILITIES),
  hostNamespaces,
  hostPathVolumes,
  hostPorts,
  probeHosts,
  privileged,
  procMount,
  seLinux,
  seccomp,
  sysctls,
  hostProcess,
};

// Checks that depend on the pod's operating system.
import type { Field } from '../../../kube/field.ts';
import { dnsSubdomainProblems, isLongerThan } from '../../../kube/names.ts';
import type { PodSpec, WindowsSecurityContextOptions } from '../../../kube/types.ts';
import { checkAbsent, checkEachContainer, checkIfSet } from './checks.ts';

const NETBIOS_DOMAIN = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/;
const DNS_DOMAIN = /^[a-zA-Z\d](?:[a-zA-Z\d-]{0,61}[a-zA-Z\d])?(?:\.[a-zA-Z\d](?:[a-zA-Z\d-]{0,61}[a-zA-Z\d])?)*$/;

function* userNameProblems(name: string): Iterable<string> {
  if (name === '') return yield 'runAsUserName cannot be an empty string';
  if (/\p{Cc}/u.test(name)) return yield 'runAsUserName cannot contain control characters';
  const parts = name.split('\\');
  if (parts.length > 2) return yield 'runAsUserName cannot contain more than one backslash';
  const [user = '', domain] = parts.reverse();
  if (domain !== undefined) {
    if (isLongerThan(domain, 255)) yield "runAsUserName's Domain length must be under 256 characters";
    if (!NETBIOS_DOMAIN.test(domain) && !DNS_DOMAIN.test(domain))
      yield "runAsUserName's Domain doesn't match the NetBios nor the DNS format";
  }
  if (user === '') yield "runAsUserName's User cannot be empty";
  else if (isLongerThan(user, 104)) yield "runAsUserName's User length must not be longer than 104 characters";
  if (/^[. ]+$/.test(user)) yield "runAsUserName's User cannot contain only periods or spaces";
  if (/["/\\:;|=,+*?<>@[\]]/.test(user))
    yield 'runAsUserName\'s User cannot contain the following characters: "/\\:;|=,+*?<>@[]';
}

export function checkWindowsOptions(options: WindowsSecurityContextOptions, at: Field): void {
  checkIfSet(options, 'gmsaCredentialSpecName', at, (name, here) => here.invalidIf(name, dnsSubdomainProblems(name)));
  checkIfSet(options, 'gmsaCredentialSpec', at, (text, here) => {
    if (text === '') here.invalid(text, 'gmsaCredentialSpec cannot be an empty string');
    else if (isLongerThan(text, 64 * 1024)) here.invalid(text, 'gmsaCredentialSpec size must be under 64 KiB');
  });
  checkIfSet(options, 'runAsUserName', at, (name, here) => here.invalidIf(name, [...userNameProblems(name)]));
}

/** `at` is the spec. */
export function checkHostProcess(spec: PodSpec, at: Field): void {
  const podLevel = spec.securityContext?.windowsOptions?.hostProcess;
  let containers = 0;
  let hostProcesses = 0;
  checkEachContainer(spec, at, ({ securityContext }, here) => {
    const own = securityContext?.windowsOptions?.hostProcess;
    containers++;
    if (own ?? podLevel) hostProcesses++;
    if (podLevel === undefined || own === undefined || own === podLevel) return;
    const rule = `pod hostProcess value must be identical if both are specified, was ${podLevel}`;
    here.child('securityContext.windowsOptions.hostProcess').invalid(own, rule);
  });
  if (hostProcesses === 0) return;
  if (hostProcesses < containers) {
    at.invalid('', 'If pod contains any hostProcess containers then all containers must be HostProcess containers');
  }
  if (!spec.hostNetwork) {
    at.child('hostNetwork').invalid(false, 'hostNetwork must be true if pod contains any hostProcess containers');
  }
}

function checkLinuxPod(spec: PodSpec, at: Field): void {
  const reason = 'windows options cannot be set for a linux pod';
  checkAbsent(spec.securityContext, ['windowsOptions'], at.child('securityContext'), reason);
  checkEachContainer(spec, at, ({ securityContext }, here) =>
    checkAbsent(securityContext, ['windowsOptions'], here.child('securityContext'), reason),
  );
}

const LINUX_POD_FIELDS = ['seccompProfile', 'fsGroup', 'fsGroupChangePolicy', 'sysctls'] as const;
const LINUX_POD_IDENTITY = [
  'runAsUser',
  'runAsGroup',
  'supplementalGroups',
  'supplementalGroupsPolicy',
  'seLinuxChangePolicy',
] as const;
const LINUX_CONTAINER_FIELDS = [
  'appArmorProfile',
  'seLinuxOptions',
  'seccompProfile',
  'capabilities',
  'readOnlyRootFilesystem',
  'privileged',
  'allowPrivilegeEscalation',
  'procMount',
  'runAsUser',
  'runAsGroup',
] as const;

function checkWindowsPod(spec: PodSpec, at: Field): void {
  const reason = 'cannot be set for a windows pod';
  const contextAt = at.child('securityContext');
  checkAbsent(spec.securityContext, ['appArmorProfile', 'seLinuxOptions'], contextAt, reason);
  checkAbsent(spec, ['hostUsers', 'hostPID', 'hostIPC'], at, reason);
  checkAbsent(spec.securityContext, LINUX_POD_FIELDS, contextAt, reason);
  checkAbsent(spec, ['shareProcessNamespace'], at, reason);
  checkAbsent(spec.securityContext, LINUX_POD_IDENTITY, contextAt, reason);
  checkEachContainer(spec, at, ({ securityContext }, here) =>
    checkAbsent(securityContext, LINUX_CONTAINER_FIELDS, here.child('securityContext'), reason),
  );
}

/** `at` is the spec. */
export function checkOs(spec: PodSpec, at: Field): void {
  const name = spec.os?.name;
  if (name === 'linux') checkLinuxPod(spec, at);
  else if (name === 'windows') checkWindowsPod(spec, at);
  else if (name === '') at.child('os.name').required();
  else if (name !== undefined) at.child('os').notSupported(name, ['linux', 'windows']);
}

// Checks on the security contexts of pods and containers.
import type { Field } from '../../../kube/field.ts';
import { isLongerThan, unixIdProblems } from '../../../kube/names.ts';
import type {
  AppArmorProfile,
  PodSecurityContext,
  PodSpec,
  SeccompProfile,
  SecurityContext,
  Sysctl,
} from '../../../kube/types.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { checkDescendingPath, checkEach, checkEachContainer, checkIfSet } from './checks.ts';
import { checkWindowsOptions } from './os.ts';

const PROFILE_TYPES = ['Localhost', 'RuntimeDefault', 'Unconfined'];

function checkId(id: number, at: Field): void {
  at.invalidIf(id, unixIdProblems(id));
}

function checkSeccompProfile({ type, localhostProfile }: SeccompProfile, at: Field): void {
  if (type === '') at.child('type').required('type is required when seccompProfile is set');
  else checkOneOf(type, PROFILE_TYPES, at.child('type'));
  const here = at.child('localhostProfile');
  if (localhostProfile === undefined) {
    if (type === 'Localhost') here.required('must be set when seccomp type is Localhost');
  } else if (type === 'Localhost') checkDescendingPath(localhostProfile, here);
  else
    here.invalid({ Type: type, LocalhostProfile: localhostProfile }, 'can only be set when seccomp type is Localhost');
}

export function checkAppArmorProfile({ type, localhostProfile }: AppArmorProfile, at: Field): void {
  const here = at.child('localhostProfile');
  if (type === '') at.child('type').required('type is required when appArmorProfile is set');
  else if (!PROFILE_TYPES.includes(type)) at.child('type').notSupported(type, PROFILE_TYPES);
  else if (type !== 'Localhost') {
    if (localhostProfile !== undefined)
      here.invalid(localhostProfile, 'can only be set when AppArmor type is Localhost');
  } else if (!localhostProfile) here.required('must be set when AppArmor type is Localhost');
  else {
    if (localhostProfile !== localhostProfile.trim())
      here.invalid(localhostProfile, 'must not be padded with whitespace');
    if (isLongerThan(localhostProfile, 4095)) here.tooLong(4095);
  }
}

function showSecurityContext(context: SecurityContext): object {
  const { capabilities, seLinuxOptions: seLinux, windowsOptions: windows, seccompProfile, appArmorProfile } = context;
  const profile = (given: SeccompProfile | undefined): object | null =>
    given ? { Type: given.type, LocalhostProfile: given.localhostProfile ?? null } : null;
  return {
    Capabilities: capabilities ? { Add: capabilities.add ?? null, Drop: capabilities.drop ?? null } : null,
    Privileged: context.privileged ?? null,
    SELinuxOptions: seLinux
      ? { User: seLinux.user ?? '', Role: seLinux.role ?? '', Type: seLinux.type ?? '', Level: seLinux.level ?? '' }
      : null,
    WindowsOptions: windows
      ? {
          GMSACredentialSpecName: windows.gmsaCredentialSpecName ?? null,
          GMSACredentialSpec: windows.gmsaCredentialSpec ?? null,
          RunAsUserName: windows.runAsUserName ?? null,
          HostProcess: windows.hostProcess ?? null,
        }
      : null,
    RunAsUser: context.runAsUser ?? null,
    RunAsGroup: context.runAsGroup ?? null,
    RunAsNonRoot: context.runAsNonRoot ?? null,
    ReadOnlyRootFilesystem: context.readOnlyRootFilesystem ?? null,
    AllowPrivilegeEscalation: context.allowPrivilegeEscalation ?? null,
    ProcMount: context.procMount ?? null,
    SeccompProfile: profile(seccompProfile),
    AppArmorProfile: profile(appArmorProfile),
  };
}

export function checkContainerSecurity(context: SecurityContext, spec: PodSpec, at: Field): void {
  checkIfSet(context, 'runAsUser', at, checkId);
  checkIfSet(context, 'runAsGroup', at, checkId);
  checkOneOf(context.procMount, ['Default', 'Unmasked'], at.child('procMount'));
  if (context.procMount === 'Unmasked' && spec.hostUsers !== false) {
    at.child('procMount').invalid(context.procMount, '`hostUsers` must be false to use `Unmasked`');
  }
  checkIfSet(context, 'seccompProfile', at, checkSeccompProfile);
  if (context.allowPrivilegeEscalation === false) {
    const rule = 'cannot set `allowPrivilegeEscalation` to false and';
    if (context.privileged) at.invalid(showSecurityContext(context), `${rule} \`privileged\` to true`);
    if (context.capabilities?.add?.includes('CAP_SYS_ADMIN')) {
      at.invalid(showSecurityContext(context), `${rule} \`capabilities.Add\` CAP_SYS_ADMIN`);
    }
  }
  checkIfSet(context, 'windowsOptions', at, checkWindowsOptions);
  checkIfSet(context, 'appArmorProfile', at, checkAppArmorProfile);
}

const SYSCTL_PATTERN = '^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$';
const SYSCTL_NAME = new RegExp(SYSCTL_PATTERN);
const IPC_SYSCTL = /^(?:kernel[./](?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)$|fs[./]mqueue[./])/;

function checkSysctls(sysctls: readonly Sysctl[], { hostNetwork, hostIPC }: PodSpec, at: Field): void {
  const names = new Set<string>();
  for (const [i, { name }] of sysctls.entries()) {
    const here = at.index(i).child('name');
    if (name === '') here.required();
    else if (name.length > 253 || !SYSCTL_NAME.test(name)) {
      here.invalid(name, `must have at most 253 characters and match regex ${SYSCTL_PATTERN}`);
    } else if (names.has(name)) here.duplicate(name);
    if (hostNetwork && /^net[./]/.test(name)) here.invalid(name, "may not be specified when 'hostNetwork' is true");
    if (hostIPC && IPC_SYSCTL.test(name)) here.invalid(name, "may not be specified when 'hostIPC' is true");
    names.add(name);
  }
}

export function checkPodSecurity(context: PodSecurityContext, spec: PodSpec, at: Field): void {
  for (const key of ['fsGroup', 'runAsUser', 'runAsGroup'] as const) checkIfSet(context, key, at, checkId);
  checkEach(context, 'supplementalGroups', at, checkId);
  if (spec.shareProcessNamespace && spec.hostPID) {
    at.child('shareProcessNamespace').invalid(true, 'ShareProcessNamespace and HostPID cannot both be enabled');
  }
  checkIfSet(context, 'sysctls', at, (sysctls, here) => checkSysctls(sysctls, spec, here));
  checkOneOf(context.fsGroupChangePolicy, ['Always', 'OnRootMismatch'], at.child('fsGroupChangePolicy'));
  checkIfSet(context, 'seccompProfile', at, checkSeccompProfile);
  checkIfSet(context, 'windowsOptions', at, checkWindowsOptions);
  checkIfSet(context, 'appArmorProfile', at, checkAppArmorProfile);
  checkOneOf(context.supplementalGroupsPolicy, ['Merge', 'Strict'], at.child('supplementalGroupsPolicy'));
  checkOneOf(context.seLinuxChangePolicy, ['Recursive'], at.child('seLinuxChangePolicy'));
}

/** A pod in a user namespace of its own cannot share the host's other namespaces. `at` is the spec. */
export function checkUserNamespace(spec: PodSpec, at: Field): void {
  if (spec.hostUsers !== false) return;
  const reason = 'when `hostUsers` is false';
  if (spec.hostNetwork) at.child('hostNetwork').forbidden(reason);
  if (spec.hostPID) at.child('HostPID').forbidden(reason);
  if (spec.hostIPC) at.child('HostIPC').forbidden(reason);
  checkEachContainer(spec, at, ({ volumeDevices }, here) => {
    if (volumeDevices) here.child('volumeDevices').forbidden(reason);
  });
}

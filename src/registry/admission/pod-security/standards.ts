// The restricted level, and how it builds on the baseline.
import { addedCapabilities, BASELINE } from './baseline.ts';
import {
  type Check,
  containerOffence,
  containersWhere,
  contextOffence,
  distinct,
  flagged,
  naming,
  type Subject,
  uses,
  type Violation,
  violation,
} from './check.ts';
import type { Standard } from './labels.ts';

const LATEST_MINOR = 34;
const SAFE_VOLUMES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

const linuxOnly =
  (check: Check): Check =>
  (subject, minor) =>
    minor >= 25 && subject.spec.os?.name === 'windows' ? undefined : check(subject, minor);

const privilegeEscalation: Check = ({ spec }) =>
  violation(
    containerOffence(spec, ({ securityContext }) => flagged(securityContext?.allowPrivilegeEscalation !== false)),
    'allowPrivilegeEscalation != false',
    'must set securityContext.allowPrivilegeEscalation=false',
  );

const capabilities: Check = (subject, minor) => {
  const reason = 'unrestricted capabilities';
  const keeping = containerOffence(subject.spec, ({ securityContext }) =>
    flagged(!securityContext?.capabilities?.drop?.includes('ALL')),
  );
  const details = [
    violation(keeping, reason, 'must set securityContext.capabilities.drop=["ALL"]'),
    addedCapabilities(reason, ['NET_BIND_SERVICE'])(subject, minor),
  ].flatMap((found) => (found ? [found[1]] : []));
  return details.length > 0 ? [reason, details.join('; ')] : undefined;
};

const volumeTypes: Check = ({ spec: { volumes = [] } }) => {
  const bad = volumes.filter((volume) => !SAFE_VOLUMES.some((type) => type in volume));
  if (bad.length === 0) return undefined;
  const names = bad.map(({ name }) => name);
  const types = distinct(bad.map((volume) => Object.keys(volume).find((key) => key !== 'name') ?? 'unknown'));
  return [
    'restricted volume types',
    `${naming('volume', names)} ${uses(bad)} ${naming('restricted volume type', types)}`,
  ];
};

/** A setting that the pod, or else each container, must state. */
function unstated(
  { spec }: Subject,
  field: 'runAsNonRoot' | 'seccompProfile',
  reason: string,
  rule: string,
): Violation | undefined {
  if (spec.securityContext?.[field] !== undefined) return undefined;
  const silent = containersWhere(spec, ({ securityContext }) => securityContext?.[field] === undefined);
  return silent.length > 0
    ? [reason, `pod or ${naming('container', silent)} must set securityContext.${field}${rule}`]
    : undefined;
}

const nonRoot: Check = (subject) => {
  const reason = 'runAsNonRoot != true';
  const offence = contextOffence(subject.spec, ({ runAsNonRoot }) => flagged(runAsNonRoot === false));
  return (
    violation(offence, reason, 'must not set securityContext.runAsNonRoot=false') ??
    unstated(subject, 'runAsNonRoot', reason, '=true')
  );
};

const rootUser: Check = ({ spec }) =>
  violation(
    contextOffence(spec, ({ runAsUser }) => flagged(runAsUser === 0)),
    'runAsUser=0',
    'must not set runAsUser=0',
  );

const seccomp: Check = (subject, minor) =>
  BASELINE.seccomp(subject, minor) ??
  unstated(subject, 'seccompProfile', 'seccompProfile', '.type to "RuntimeDefault" or "Localhost"');

const RESTRICTED: readonly { readonly check: Check; readonly since: number; readonly replaces?: Check }[] = [
  { check: linuxOnly(privilegeEscalation), since: 8 },
  { check: linuxOnly(capabilities), since: 22, replaces: BASELINE.capabilities },
  { check: volumeTypes, since: 0, replaces: BASELINE.hostPathVolumes },
  { check: nonRoot, since: 0 },
  { check: rootUser, since: 23 },
  { check: linuxOnly(seccomp), since: 19, replaces: BASELINE.seccomp },
];

export function violationsOf(subject: Subject, { level, version }: Standard): Violation[] {
  if (level === 'privileged') return [];
  const minor = version === 'latest' ? LATEST_MINOR : Math.min(Number(version.slice('v1.'.length)), LATEST_MINOR);
  const added = level === 'restricted' ? RESTRICTED.filter(({ since }) => since <= minor) : [];
  const kept = Object.values(BASELINE).filter((check) => !added.some(({ replaces }) => replaces === check));
  return [...kept, ...added.map(({ check }) => check)]
    .map((check) => check(subject, minor))
    .filter((found) => found !== undefined);
}

// What the real server accepts in a pod or a template, but warns about.
import { Field } from '../../../kube/field.ts';
import { own, quote } from '../../../kube/json.ts';
import { labelValueProblems } from '../../../kube/names.ts';
import type { Container, ContainerPort, NodeSelectorTerm, PodSpec, PodTemplateSpec } from '../../../kube/types.ts';
import { ipWarnings } from '../../validation/addresses.ts';
import { type Annotations, CONTAINER_APPARMOR, CONTAINER_SECCOMP, POD_SECCOMP } from './annotations.ts';
import { checkEach, checkEachContainer, checkIfSet } from './checks.ts';
import { claimSpecWarnings } from './claims.ts';
import { overlappingPaths } from './overlaps.ts';
import { fractionalByteWarnings } from './resources.ts';
import { PREFERRED, REQUIRED } from './scheduling.ts';

type Warn = (at: Field, message: string) => void;

const replacedIn = (version: string, label: string): string => `deprecated since ${version}; use "${label}" instead`;

export const DEPRECATED_NODE_LABELS: Readonly<Record<string, string>> = {
  'beta.kubernetes.io/arch': replacedIn('v1.14', 'kubernetes.io/arch'),
  'beta.kubernetes.io/os': replacedIn('v1.14', 'kubernetes.io/os'),
  'beta.kubernetes.io/instance-type': replacedIn('v1.17', 'node.kubernetes.io/instance-type'),
  'failure-domain.beta.kubernetes.io/region': replacedIn('v1.17', 'topology.kubernetes.io/region'),
  'failure-domain.beta.kubernetes.io/zone': replacedIn('v1.17', 'topology.kubernetes.io/zone'),
  'node-role.kubernetes.io/master': 'use "node-role.kubernetes.io/control-plane" instead',
};

const USE_SYSCTLS = 'non-functional in v1.11+; use the "sysctls" field instead';
const USE_SECCOMP = 'non-functional in v1.27+; use the "seccompProfile" field instead';
export const USE_APPARMOR = 'deprecated since v1.30; use the "appArmorProfile" field instead';
const BYTE_RESOURCES = ['memory', 'ephemeral-storage'];
const NO_SELECTOR = 'a null labelSelector results in matching no pod';

const DEPRECATED_ANNOTATIONS: Readonly<Record<string, string>> = {
  'scheduler.alpha.kubernetes.io/critical-pod': 'non-functional in v1.16+; use the "priorityClassName" field instead',
  'security.alpha.kubernetes.io/sysctls': USE_SYSCTLS,
  'security.alpha.kubernetes.io/unsafe-sysctls': USE_SYSCTLS,
};

const removedIn = (deprecated: number, removed: number): string =>
  `deprecated in v1.${deprecated}, non-functional in v1.${removed}+`;

export const DEPRECATED_VOLUMES: Readonly<Record<string, string>> = {
  photonPersistentDisk: removedIn(11, 16),
  gitRepo: 'deprecated in v1.11, and disabled by default in v1.33+',
  scaleIO: removedIn(16, 22),
  flocker: removedIn(22, 25),
  storageos: removedIn(22, 25),
  quobyte: removedIn(22, 25),
  glusterfs: removedIn(25, 26),
  cephfs: removedIn(28, 31),
  rbd: removedIn(28, 31),
};

function warnOfNodeLabel(label: string, at: Field, warn: Warn): void {
  const advice = own(DEPRECATED_NODE_LABELS, label);
  if (advice) warn(at, `${label} is ${advice}`);
}

function warnOfNodeTerm(term: NodeSelectorTerm, at: Field, warn: Warn): void {
  checkEach(term, 'matchExpressions', at, (expression, here) => {
    warnOfNodeLabel(expression.key, here.child('key'), warn);
    checkEach(expression, 'values', here, (value, valueAt) => {
      for (const problem of labelValueProblems(value)) warn(valueAt, `${value} is invalid, ${problem}`);
    });
  });
}

function warnOfPlacement(spec: PodSpec, at: Field, warn: Warn): void {
  for (const label in spec.nodeSelector) {
    const advice = own(DEPRECATED_NODE_LABELS, label);
    if (advice) warn(at.child('nodeSelector').index(label), advice);
  }
  checkIfSet(spec.affinity ?? {}, 'nodeAffinity', at.child('affinity'), (affinity, nodeAt) => {
    checkIfSet(affinity, REQUIRED, nodeAt, (selector, selectorAt) =>
      checkEach(selector, 'nodeSelectorTerms', selectorAt, (term, here) => warnOfNodeTerm(term, here, warn)),
    );
    checkEach(affinity, PREFERRED, nodeAt, ({ preference }, here) =>
      warnOfNodeTerm(preference, here.child('preference'), warn),
    );
  });
  checkEach(spec, 'topologySpreadConstraints', at, ({ topologyKey, labelSelector }, here) => {
    warnOfNodeLabel(topologyKey, here.child('topologyKey'), warn);
    if (!labelSelector) warn(here.child('labelSelector'), NO_SELECTOR);
  });
  for (const type of ['podAffinity', 'podAntiAffinity'] as const) {
    checkIfSet(spec.affinity ?? {}, type, at.child('affinity'), (affinity, affinityAt) => {
      checkEach(affinity, REQUIRED, affinityAt, ({ labelSelector }, here) => {
        if (!labelSelector) warn(here.child('labelSelector'), NO_SELECTOR);
      });
      checkEach(affinity, PREFERRED, affinityAt, ({ podAffinityTerm }, here) => {
        if (!podAffinityTerm.labelSelector) warn(here.child('podAffinityTerm.labelSelector'), NO_SELECTOR);
      });
    });
  }
}

function warnOfVolumes(spec: PodSpec, at: Field, warn: Warn): void {
  checkEach(spec, 'volumes', at, (volume, here) => {
    for (const type in volume) {
      const advice = own(DEPRECATED_VOLUMES, type);
      if (advice) warn(here.child(type === 'storageos' ? 'storageOS' : type), advice);
    }
  });
}

function warnOfNames(spec: PodSpec, at: Field, warn: Warn): void {
  spec.hostAliases?.forEach(({ ip }, i, aliases) => {
    const here = at.child('hostAliases').index(i).child('ip');
    if (aliases.findIndex((other) => other.ip === ip) < i) warn(here, `duplicate ip ${quote(ip)}`);
  });
  spec.imagePullSecrets?.forEach(({ name }, i, secrets) => {
    const here = at.child('imagePullSecrets').index(i).child('name');
    if (!name) warn(here, 'invalid empty name ""');
    if (secrets.findIndex((other) => other.name === name) < i) warn(here, `duplicate name ${quote(name ?? '')}`);
  });
}

/** Defining a variable again in terms of itself (`PATH=$(PATH):/bin`) is deliberate. */
function warnOfHiddenVariables(container: Container, at: Field, warn: Warn): void {
  const names = new Set<string>();
  checkEach(container, 'env', at, ({ name, value }, here) => {
    if (names.has(name) && (!value?.includes(`$(${name})`) || value === `$(${name})`)) {
      warn(here, `hides previous definition of ${quote(name)}, which may be dropped when using apply`);
    }
    names.add(name);
  });
}

function portClash(a: ContainerPort, b: ContainerPort): string | undefined {
  if (a.containerPort !== b.containerPort || a.protocol !== b.protocol) return undefined;
  if (a.hostIP === b.hostIP && a.hostPort === b.hostPort) return 'duplicate';
  if (!a.hostPort || !b.hostPort) return 'overlapping';
  return a.hostPort === b.hostPort && (!a.hostIP || !b.hostIP) ? 'dangerously ambiguous' : undefined;
}

function warnOfPorts(spec: PodSpec, at: Field, warn: Warn): void {
  const byNumber = new Map<number, { readonly port: ContainerPort; readonly at: Field }[]>();
  const byName = new Map<string, Field>();
  checkEachContainer(spec, at, (container, containerAt) =>
    checkEach(container, 'ports', containerAt, (port, here) => {
      const { name = '', containerPort, protocol, hostIP, hostPort } = port;
      if (hostIP && !hostPort) {
        warn(
          here,
          `hostIP set without hostPort: {Name:${name} HostPort:0 ContainerPort:${containerPort} Protocol:${protocol} HostIP:${hostIP}}`,
        );
      }
      const earlier = byNumber.get(containerPort) ?? [];
      for (const other of earlier) {
        const clash = portClash(port, other.port);
        if (clash) warn(here, `${clash} port definition with ${other.at.path}`);
      }
      byNumber.set(containerPort, [...earlier, { port, at: here }]);
      const first = byName.get(name)?.path;
      if (first)
        warn(
          here,
          `duplicate port name ${quote(name)} with ${first}, services and probes that select ports by name will use ${first}`,
        );
      else if (name !== '') byName.set(name, here);
    }),
  );
}

/** A pod, which is at the root, hears of its AppArmor annotations when they are turned into fields. */
function warnOfAnnotations(annotations: Annotations, spec: PodSpec, at: Field, warn: Warn): void {
  const warnIfSet = (key: string, advice: string): void => {
    if (own(annotations, key) !== undefined) warn(at.child('metadata.annotations').index(key), advice);
  };
  for (const [key, advice] of Object.entries(DEPRECATED_ANNOTATIONS)) warnIfSet(key, advice);
  if (!spec.securityContext?.seccompProfile) warnIfSet(POD_SECCOMP, USE_SECCOMP);
  checkEachContainer(spec, at, ({ name, securityContext }) => {
    if (!securityContext?.seccompProfile) warnIfSet(CONTAINER_SECCOMP + name, USE_SECCOMP);
    const hasField = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    if (at.path !== '' && !hasField) warnIfSet(CONTAINER_APPARMOR + name, USE_APPARMOR);
  });
}

function* valueWarnings(spec: PodSpec, path: string): Iterable<string> {
  for (const [i, volume] of spec.volumes?.entries() ?? []) {
    const claim = volume.ephemeral?.volumeClaimTemplate?.spec;
    if (claim) yield* claimSpecWarnings(claim, `${path}.volumes[${i}].ephemeral.volumeClaimTemplate.spec`);
    yield* overlappingPaths(volume);
  }
  yield* fractionalByteWarnings(spec.overhead, BYTE_RESOURCES, `${path}.overhead`);
  for (const list of ['initContainers', 'containers'] as const) {
    for (const [i, { resources }] of spec[list]?.entries() ?? []) {
      for (const side of ['limits', 'requests'] as const) {
        yield* fractionalByteWarnings(resources[side], BYTE_RESOURCES, `${path}.${list}[${i}].resources.${side}`);
      }
    }
  }
  for (const [i, ip] of spec.dnsConfig?.nameservers?.entries() ?? [])
    yield* ipWarnings(ip, `${path}.dnsConfig.nameservers[${i}]`);
  for (const [i, { ip }] of spec.hostAliases?.entries() ?? []) yield* ipWarnings(ip, `${path}.hostAliases[${i}].ip`);
}

/** `path` leads to the template; it is empty for a pod. */
export function podTemplateWarnings({ metadata, spec }: PodTemplateSpec, path: string): string[] {
  const warnings: string[] = [];
  const warn: Warn = (where, message) => warnings.push(`${where.path}: ${message}`);
  const at = Field.root().child(path);
  const specAt = at.child('spec');
  warnOfPlacement(spec, specAt, warn);
  if (metadata.annotations) warnOfAnnotations(metadata.annotations, spec, at, warn);
  warnOfVolumes(spec, specAt, warn);
  warnOfNames(spec, specAt, warn);
  checkEachContainer(spec, specAt, (container, here) => warnOfHiddenVariables(container, here, warn));
  warnOfPorts(spec, specAt, warn);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) {
    warn(
      specAt.child('terminationGracePeriodSeconds'),
      'must be >= 0; negative values are invalid and will be treated as 1',
    );
  }
  return [...warnings, ...valueWarnings(spec, specAt.path)];
}

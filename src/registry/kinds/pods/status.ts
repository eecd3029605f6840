// The `status` subresource.
import { findCondition } from '../../../kube/conditions.ts';
import { type Field, NO_VALUE } from '../../../kube/field.ts';
import { parseIp } from '../../../kube/ip.ts';
import { withDefaults, withField } from '../../../kube/json.ts';
import { dnsSubdomainProblems, qualifiedNameProblems, unixIdProblems } from '../../../kube/names.ts';
import { isSidecar } from '../../../kube/pods.ts';
import type { ContainerStatus, Pod, PodCondition, PodIP, PodStatus } from '../../../kube/types.ts';
import type { Endpoint } from '../../strategy.ts';
import { checkLegacyIp, ipWarnings } from '../../validation/addresses.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { checkEach, checkIfSet, checkUnique } from './checks.ts';
import { dropDisabledStatusFields } from './disabled.ts';
import { edit, editEach } from './edit.ts';
import { checkAnnotationUpdate } from './update.ts';

const STATUS_LISTS = ['containerStatuses', 'initContainerStatuses', 'ephemeralContainerStatuses'] as const;
type StatusList = (typeof STATUS_LISTS)[number];

/** Older clients drop the fields that they do not know, which must not clear them. */
function keepingNewerFields(status: PodStatus, old: PodStatus): PodStatus {
  const { qosClass, observedGeneration } = old;
  return editEach(withDefaults(status, { qosClass, observedGeneration }), 'conditions', (condition) =>
    condition.observedGeneration === undefined
      ? withField(condition, 'observedGeneration', findCondition(old.conditions, condition.type)?.observedGeneration)
      : condition,
  );
}

function checkObservedGeneration({ observedGeneration = 0 }: PodStatus | PodCondition, at: Field): void {
  if (observedGeneration < 0)
    at.child('observedGeneration').invalid(observedGeneration, 'must be a non-negative integer');
}

const USUAL_CONDITIONS: ReadonlySet<string> = new Set([
  'PodScheduled',
  'PodReadyToStartContainers',
  'Initialized',
  'ContainersReady',
  'Ready',
]);

const isSuspect = ({ type, observedGeneration = 0 }: PodCondition): boolean =>
  observedGeneration < 0 || !USUAL_CONDITIONS.has(type);

function checkCondition(condition: PodCondition, at: Field): void {
  checkObservedGeneration(condition, at);
  at.child('Type').invalidIf(condition.type, qualifiedNameProblems(condition.type));
}

function mayRestart({ spec }: Pod, list: StatusList, name: string, exitCode: number): boolean {
  if (list === 'ephemeralContainerStatuses') return false;
  if (spec.restartPolicy === 'Always' || (spec.restartPolicy === 'OnFailure' && exitCode !== 0)) return true;
  return (
    list === 'initContainerStatuses' &&
    spec.initContainers?.some((each) => each.name === name && isSidecar(each)) === true
  );
}

function checkStaysTerminated(status: PodStatus, old: Pod, list: StatusList, at: Field): void {
  checkEach(old.status, list, at, ({ name, state: { terminated } }, here) => {
    if (!terminated || mayRestart(old, list, name, terminated.exitCode)) return;
    if (status[list]?.some((now) => now.name === name && !now.state.terminated)) {
      here.child('state').forbidden('may not be transitioned to non-terminated state');
    }
  });
}

function checkClaimStatuses({ spec, status }: Pod, at: Field): void {
  const names = new Set<string>();
  checkEach(status, 'resourceClaimStatuses', at, ({ name, resourceClaimName: claim }, here) => {
    if (!spec.resourceClaims?.some((each) => each.name === name)) {
      here.child('name').invalid(name, 'must match the name of an entry in `spec.resourceClaims`');
    }
    checkUnique(name, names, here.child('name'));
    if (claim !== undefined) here.child('name').invalidIf(claim, dnsSubdomainProblems(claim));
  });
}

function checkAddresses(addresses: readonly PodIP[], at: Field): void {
  const families = new Set(addresses.map(({ ip }, i) => checkLegacyIp(ip, at.index(i))?.family));
  if (addresses.length === 1) return;
  const malformed = addresses.findIndex(({ ip }) => !parseIp(ip));
  if (malformed >= 0) {
    const cause = `invalid IP[${malformed}]: ${addresses[malformed]?.ip}`;
    at.report('InternalError', NO_VALUE, `failed to check for dual stack with error:${cause}`);
  }
  if (malformed >= 0 || addresses.length > 2 || families.size < 2) {
    at.invalid(
      addresses.map(({ ip }) => ({ IP: ip })),
      'may specify no more than one IP for each IP family',
    );
  }
}

function checkHostAddresses(addresses: readonly PodIP[], hostIP: string | undefined, at: Field): void {
  const first = addresses[0]?.ip;
  if (first !== (hostIP ?? '')) at.index(0).child('ip').invalid(first, 'must be equal to `hostIP`');
  checkAddresses(addresses, at);
}

function checkUser({ user }: ContainerStatus, os: string | undefined, containerAt: Field): void {
  if (!user?.linux) return;
  const { linux } = user;
  const at = containerAt.child('user.linux');
  const checkId = (id: number, here: Field): void => here.invalidIf(id, unixIdProblems(id));
  if (os === 'windows') return at.forbidden('cannot be set for a windows pod');
  checkId(linux.uid, at.child('uid'));
  checkId(linux.gid, at.child('gid'));
  checkEach(linux, 'supplementalGroups', at, checkId);
}

const hasEnded = ({ state }: ContainerStatus): boolean => state.terminated !== undefined;
const namesUser = ({ user }: ContainerStatus): boolean => user !== undefined;

function checkStatus(pod: Pod, old: Pod, at: Field): void {
  const { status } = pod;
  if (status.conditions !== old.status.conditions && status.conditions?.some(isSuspect))
    checkEach(status, 'conditions', at, checkCondition);
  checkIfSet(status, 'nominatedNodeName', at, (name, here) => here.invalidIf(name, dnsSubdomainProblems(name)));
  checkObservedGeneration(status, at);
  checkImmutable(status.qosClass, old.status.qosClass, at.child('qosClass'));
  for (const list of STATUS_LISTS) if (old.status[list]?.some(hasEnded)) checkStaysTerminated(status, old, list, at);
  if (status.resourceClaimStatuses) checkClaimStatuses(pod, at);
  if (status.podIPs !== old.status.podIPs) checkIfSet(status, 'podIPs', at, checkAddresses);
  if (status.hostIPs !== old.status.hostIPs || status.hostIP !== old.status.hostIP) {
    checkIfSet(status, 'hostIPs', at, (addresses, here) => checkHostAddresses(addresses, status.hostIP, here));
  }
  for (const list of STATUS_LISTS) {
    if (status[list]?.some(namesUser))
      checkEach(status, list, at, (each, here) => checkUser(each, pod.spec.os?.name, here));
  }
}

export const statusEndpoint: Endpoint<Pod> = {
  prepare(pod, old) {
    // Old kubelets garble owner references when they report a status.
    const owned = edit(pod, 'metadata', (metadata) =>
      withField(metadata, 'ownerReferences', old.metadata.ownerReferences),
    );
    return edit(owned, 'status', (status) => dropDisabledStatusFields(keepingNewerFields(status, old.status)));
  },
  validate(pod, old, root) {
    checkAnnotationUpdate(pod, old, root);
    checkStatus(pod, old, root.child('status'));
  },
  *warnings({ status }) {
    for (const list of ['podIPs', 'hostIPs'] as const) {
      for (const [i, { ip }] of status[list]?.entries() ?? []) yield* ipWarnings(ip, `status.${list}[${i}].ip`);
    }
  },
  ignores: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
};

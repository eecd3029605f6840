import { type Field, NO_VALUE } from '../../../kube/field.ts';
import { parseCidr } from '../../../kube/ip.ts';
import { compareText, equal, omit, own, withField } from '../../../kube/json.ts';
import { findCondition } from '../../../kube/conditions.ts';
import { labelValueProblems, qualifiedNameProblems } from '../../../kube/names.ts';
import { Node, type NodeSpec, type NodeStatus, type Taint } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { type Column, defineKind, type Strategy } from '../../strategy.ts';
import { checkLegacyCidr, cidrWarnings } from '../../validation/addresses.ts';
import { defaultResourceList } from '../pods/defaults.ts';
import { edit } from '../pods/edit.ts';
import { checkResourceAmount } from '../pods/resources.ts';

const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const ROLE_PREFIX = 'node-role.kubernetes.io/';
const UNKNOWN = '<unknown>';

/** Where the two disagree, the older `podCIDR` wins. */
function defaultSpec(spec: NodeSpec): NodeSpec {
  const { podCIDR, podCIDRs } = spec;
  if (podCIDR === undefined) return withField(spec, 'podCIDR', podCIDRs?.[0] || undefined);
  return podCIDRs?.[0] === podCIDR ? spec : { ...spec, podCIDRs: [podCIDR] };
}

function defaultStatus(status: NodeStatus): NodeStatus {
  const rounded = edit(edit(status, 'capacity', defaultResourceList), 'allocatable', defaultResourceList);
  return withField(rounded, 'allocatable', rounded.allocatable ?? rounded.capacity);
}

/** Dynamic kubelet configuration is gone, though its fields remain in the schema. */
function withoutDynamicConfig(node: Node): Node {
  return withField(withField(node, 'spec', omit(node.spec, 'configSource')), 'status', omit(node.status, 'config'));
}

function checkTaints(taints: readonly Taint[] = [], at: Field): void {
  taints.forEach(({ key, value = '', effect, timeAdded }, i) => {
    const here = at.index(i);
    here.child('key').invalidIf(key, qualifiedNameProblems(key));
    const problems = labelValueProblems(value);
    if (problems.length > 0) here.child('value').invalid(value, problems.join(';'));
    if (effect === '') here.child('effect').required();
    else if (!TAINT_EFFECTS.includes(effect)) here.child('effect').notSupported(effect, TAINT_EFFECTS);
    if (taints.findIndex((other) => other.key === key && other.effect === effect) < i) {
      const shown = { Key: key, Value: value, Effect: effect, TimeAdded: timeAdded ?? null };
      here.duplicate(shown, 'taints must be unique by key and effect pair');
    }
  });
}

function checkAmounts({ status }: Node, old: Node | undefined, at: Field): void {
  for (const list of ['capacity', 'allocatable'] as const) {
    if (status[list] === old?.status[list]) continue;
    for (const [name, amount] of Object.entries(status[list] ?? {})) {
      checkResourceAmount(name, amount, at.child('status').child(list).child(name));
    }
  }
}

function checkPodCidrs(cidrs: readonly string[] = [], at: Field): void {
  cidrs.forEach((cidr, i) => checkLegacyCidr(cidr, at.index(i)));
  if (cidrs.length < 2) return;
  const malformed = cidrs.findIndex((cidr) => parseCidr(cidr) === undefined);
  if (malformed >= 0) {
    const cause = `invalid CIDR[${malformed}]: <nil> (invalid CIDR address: ${cidrs[malformed]})`;
    at.report('InternalError', NO_VALUE, `invalid PodCIDRs. failed to check with dual stack with error:${cause}`);
  }
  if (malformed >= 0 || cidrs.length > 2 || new Set(cidrs.map((cidr) => parseCidr(cidr)?.family)).size < 2) {
    at.invalid(cidrs, 'may specify no more than one CIDR for each IP family');
  }
}

function checkNode(node: Node, old: Node | undefined, at: Field): void {
  // The real server reports taints under `metadata`.
  checkTaints(node.spec.taints, at.child('metadata').child('taints'));
  checkAmounts(node, old, at);
  const swap = node.status.nodeInfo.swap?.capacity;
  if (swap !== undefined && swap <= 0)
    at.child('metadata.nodeSwapStatus.capacity').invalid(swap, 'must be greater than zero');
  checkPodCidrs(node.spec.podCIDRs, at.child('spec').child('podCIDRs'));
}

function checkChanges(node: Node, old: Node, at: Field): void {
  const { spec, status } = node;
  checkAmounts(node, old, at);
  status.addresses?.forEach(({ type, address }, i, all) => {
    if (all.findIndex((other) => other.type === type && other.address === address) === i) return;
    at.child('status').child('addresses').index(i).duplicate({ Type: type, Address: address });
  });
  if (old.spec.podCIDRs !== undefined && !equal(spec.podCIDRs, old.spec.podCIDRs)) {
    at.child('spec').child('podCIDRs').forbidden('node updates may not change podCIDR except from "" to valid');
  }
  if (old.spec.providerID !== undefined && spec.providerID !== old.spec.providerID) {
    at.child('spec').child('providerID').forbidden('node updates may not change providerID except from "" to valid');
  }
  if (spec.externalID !== old.spec.externalID) at.child('spec').child('externalID').forbidden('may not be updated');
  if (spec.taints !== old.spec.taints) checkTaints(spec.taints, at.child('metadata').child('taints'));
}

function statusCell({ spec, status }: Node): string {
  const ready = findCondition(status.conditions, 'Ready');
  const state = ready === undefined ? 'Unknown' : ready.status === 'True' ? 'Ready' : 'NotReady';
  return spec.unschedulable ? `${state},SchedulingDisabled` : state;
}

function rolesCell({ metadata: { labels = {} } }: Node): string {
  const roles = Object.keys(labels).flatMap((key) =>
    key.startsWith(ROLE_PREFIX) ? key.slice(ROLE_PREFIX.length) : [],
  );
  return (
    [...new Set([...roles, own(labels, 'kubernetes.io/role') ?? ''])].filter(Boolean).sort(compareText).join(',') ||
    NONE
  );
}

const addressColumn = (name: string, type: string): Column<Node> => ({
  name,
  priority: 1,
  cell: ({ status }) => status.addresses?.find((address) => address.type === type)?.address ?? NONE,
});

export const nodes: Strategy<Node> = defineKind(Node, {
  keepsInitialStatus: true,
  setDefaults: (node) => edit(edit(node, 'spec', defaultSpec), 'status', defaultStatus),
  prepareForCreate: withoutDynamicConfig,
  prepareForUpdate: withoutDynamicConfig,
  validate: (node, at) => checkNode(node, undefined, at),
  validateUpdate(node, old, at) {
    checkNode(node, old, at);
    checkChanges(node, old, at);
  },
  *warnings({ spec }) {
    if (spec.externalID) yield 'spec.externalID: this field is deprecated, and is unused by Kubernetes';
    for (const [i, cidr] of (spec.podCIDRs ?? []).entries()) yield* cidrWarnings(cidr, `spec.podCIDRs[${i}]`);
  },
  endpoints: { status: { prepare: withoutDynamicConfig, validate: checkChanges } },
  fields: { 'spec.unschedulable': ({ spec }) => String(spec.unschedulable ?? false) },
  columns: [
    nameColumn,
    { name: 'Status', cell: statusCell },
    { name: 'Roles', cell: rolesCell },
    ageColumn,
    { name: 'Version', cell: ({ status }) => status.nodeInfo.kubeletVersion },
    addressColumn('Internal-IP', 'InternalIP'),
    addressColumn('External-IP', 'ExternalIP'),
    { name: 'OS-Image', priority: 1, cell: ({ status }) => status.nodeInfo.osImage || UNKNOWN },
    { name: 'Kernel-Version', priority: 1, cell: ({ status }) => status.nodeInfo.kernelVersion || UNKNOWN },
    {
      name: 'Container-Runtime',
      priority: 1,
      cell: ({ status }) => status.nodeInfo.containerRuntimeVersion || UNKNOWN,
    },
  ],
});

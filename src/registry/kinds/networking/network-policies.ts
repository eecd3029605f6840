import type { Field } from '../../../kube/field.ts';
import { cidrContains } from '../../../kube/ip.ts';
import { withDefaults } from '../../../kube/json.ts';
import { portNumberProblems } from '../../../kube/names.ts';
import { formatSelector, selectorOf } from '../../../kube/selectors.ts';
import {
  type IPBlock,
  NetworkPolicy,
  type NetworkPolicyPeer,
  type NetworkPolicyPort,
  type NetworkPolicySpec,
} from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkLegacyCidr, cidrWarnings } from '../../validation/addresses.ts';
import { checkLabelSelector, checkOneOf } from '../../validation/meta.ts';
import { portReferenceProblems, TCP } from '../core/ports.ts';
import { checkEach, checkIfSet } from '../pods/checks.ts';
import { edit, editEach } from '../pods/edit.ts';

interface Rule {
  readonly ports?: readonly NetworkPolicyPort[];
  readonly from?: readonly NetworkPolicyPeer[];
  readonly to?: readonly NetworkPolicyPeer[];
}

const DIRECTIONS = [
  ['ingress', 'from'],
  ['egress', 'to'],
] as const;

const defaultRule = (rule: Rule): Rule => editEach(rule, 'ports', (port) => withDefaults(port, TCP));

function defaultSpec(spec: NetworkPolicySpec): NetworkPolicySpec {
  const policyTypes = spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
  return withDefaults(editEach(editEach(spec, 'ingress', defaultRule), 'egress', defaultRule), { policyTypes });
}

function checkPort({ protocol, port, endPort }: NetworkPolicyPort, at: Field): void {
  checkOneOf(protocol, ['TCP', 'UDP', 'SCTP'], at.child('protocol'));
  if (port !== undefined) at.child('port').invalidIf(port, portReferenceProblems(port));
  if (endPort === undefined) return;
  const end = at.child('endPort');
  if (port === undefined) end.invalid(endPort, 'may not be specified when `port` is not specified');
  else if (typeof port === 'string') end.invalid(endPort, 'may not be specified when `port` is non-numeric');
  else {
    if (endPort < port) end.invalid(port, 'must be greater than or equal to `port`');
    end.invalidIf(endPort, portNumberProblems(endPort));
  }
}

function checkBlock(block: IPBlock, at: Field): void {
  if (block.cidr === '') return at.child('cidr').required();
  const range = checkLegacyCidr(block.cidr, at.child('cidr'));
  if (range === undefined) return;
  checkEach(block, 'except', at, (text, here) => {
    const excepted = checkLegacyCidr(text, here);
    if (excepted && (!cidrContains(range, excepted) || excepted.prefixLength <= range.prefixLength)) {
      here.invalid(text, 'must be a strict subset of `cidr`');
    }
  });
}

function checkPeer(peer: NetworkPolicyPeer, at: Field): void {
  checkLabelSelector(peer.podSelector, at.child('podSelector'));
  checkLabelSelector(peer.namespaceSelector, at.child('namespaceSelector'));
  checkIfSet(peer, 'ipBlock', at, checkBlock);
  const selects = peer.podSelector ?? peer.namespaceSelector;
  if (!selects && !peer.ipBlock) at.required('must specify a peer');
  if (selects && peer.ipBlock) at.forbidden('may not specify both ipBlock and another peer');
}

function validate({ spec }: NetworkPolicy, root: Field): void {
  const at = root.child('spec');
  checkLabelSelector(spec.podSelector, at.child('podSelector'));
  for (const [direction, peers] of DIRECTIONS) {
    checkEach(spec, direction, at, (rule: Rule, here) => {
      checkEach(rule, 'ports', here, checkPort);
      checkEach(rule, peers, here, checkPeer);
    });
  }
  const { policyTypes = [] } = spec;
  if (policyTypes.length > 2) at.child('policyTypes').invalid(policyTypes, 'may not specify more than two policyTypes');
  else checkEach(spec, 'policyTypes', at, (type, here) => checkOneOf(type, ['Ingress', 'Egress'], here));
}

function* warnings({ spec }: NetworkPolicy): Iterable<string> {
  for (const [direction, peers] of DIRECTIONS) {
    const rules: readonly Rule[] = spec[direction] ?? [];
    for (const [i, rule] of rules.entries()) {
      for (const [j, { ipBlock }] of (rule[peers] ?? []).entries()) {
        const path = `spec.${direction}[${i}].${peers}[${j}].ipBlock`;
        if (ipBlock) yield* cidrWarnings(ipBlock.cidr, `${path}.cidr`);
        for (const [k, range] of (ipBlock?.except ?? []).entries()) yield* cidrWarnings(range, `${path}.except[${k}]`);
      }
    }
  }
}

export const networkPolicies: Strategy<NetworkPolicy> = defineKind(NetworkPolicy, {
  revalidates: true,
  generation: true,
  setDefaults: (policy) => edit(policy, 'spec', defaultSpec),
  validate,
  warnings,
  columns: [
    nameColumn,
    { name: 'Pod-Selector', cell: ({ spec }) => formatSelector(selectorOf(spec.podSelector)) || NONE },
    ageColumn,
  ],
});

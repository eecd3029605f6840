// The checks on a pod spec, in the real server's order.
import type { Field } from '../../../kube/field.ts';
import {
  dnsLabelProblems,
  dnsSubdomainProblems,
  type NameCheck,
  qualifiedNameProblems,
  underscoredSubdomainProblems,
} from '../../../kube/names.ts';
import type { HostAlias, PodDNSConfig, PodSpec } from '../../../kube/types.ts';
import { checkLegacyIp } from '../../validation/addresses.ts';
import { checkLabels } from '../../validation/meta.ts';
import { checkEach, checkIfSet, checkRange, checkRequiredChoice, checkUnique } from './checks.ts';
import { checkContainers } from './containers.ts';
import { checkHostProcess, checkOs } from './os.ts';
import { checkOverhead, checkPodLevelResources, checkResourceClaims } from './resources.ts';
import { checkAffinity, checkToleration, checkTopologySpread } from './scheduling.ts';
import { checkPodSecurity, checkUserNamespace } from './security.ts';
import { checkVolumes } from './volumes.ts';

export const MAX_DEADLINE_SECONDS = 2 ** 31 - 1;

const named =
  (problems: NameCheck) =>
  (name: string, at: Field): void =>
    at.invalidIf(name, problems(name));
const checkLabelName = named(dnsLabelProblems);
const checkSubdomainName = named(dnsSubdomainProblems);
const checkQualifiedName = named(qualifiedNameProblems);

/** A template may leave the host port out, since its pods get it by default. */
function checkHostNetworkPorts(spec: PodSpec, at: Field): void {
  checkEach(spec, 'containers', at, (container, containerAt) =>
    checkEach(container, 'ports', containerAt, ({ hostPort, containerPort }, here) => {
      if (hostPort === undefined || hostPort === containerPort) return;
      here.child('hostPort').invalid(hostPort, 'must match `containerPort` when `hostNetwork` is true');
    }),
  );
}

function checkDnsConfig(config: PodDNSConfig, at: Field): void {
  const { nameservers = [], searches = [] } = config;
  if (nameservers.length > 3) at.child('nameservers').invalid(nameservers, 'must not have more than 3 nameservers');
  checkEach(config, 'nameservers', at, checkLegacyIp);
  if (searches.length > 32) at.child('searches').invalid(searches, 'must not have more than 32 search paths');
  if (searches.join(' ').length > 2048) {
    at.child('searches').invalid(
      searches,
      'must not have more than 2048 characters (including spaces) in the search list',
    );
  }
  checkEach(config, 'searches', at, (search, here) => {
    const domain = search.replace(/\.$/, '');
    if (search !== '.') here.invalidIf(domain, underscoredSubdomainProblems(domain));
  });
  checkEach(config, 'options', at, ({ name }, here) => {
    if (!name) here.required('must not be empty');
  });
}

function checkDns({ dnsPolicy, dnsConfig }: PodSpec, at: Field): void {
  if (dnsPolicy === 'None') {
    if (!dnsConfig) return at.required('must provide `dnsConfig` when `dnsPolicy` is None');
    if (!dnsConfig.nameservers)
      return at.child('nameservers').required('must provide at least one DNS nameserver when `dnsPolicy` is None');
  }
  if (dnsConfig) checkDnsConfig(dnsConfig, at);
}

function checkGates(spec: PodSpec, at: Field): void {
  checkEach(spec, 'readinessGates', at, (gate, here) => checkIfSet(gate, 'conditionType', here, checkQualifiedName));
  const names = new Set<string>();
  checkEach(spec, 'schedulingGates', at, ({ name }, here) => {
    checkQualifiedName(name, here);
    checkUnique(name, names, here);
  });
}

function checkHostAlias(alias: HostAlias, at: Field): void {
  checkLegacyIp(alias.ip, at.child('ip'));
  checkEach(alias, 'hostnames', at, checkSubdomainName);
}

/** A template has no `podName`. */
export function checkPodSpec(spec: PodSpec, podName: string | undefined, at: Field): void {
  const volumes = checkVolumes(spec, podName, at);
  checkResourceClaims(spec, at);
  checkContainers(spec, volumes, at);
  checkIfSet(spec, 'resources', at, (resources, here) => checkPodLevelResources(resources, spec, here));
  if (spec.hostNetwork) checkHostNetworkPorts(spec, at);
  checkRequiredChoice(spec.restartPolicy, ['Always', 'OnFailure', 'Never'], at.child('restartPolicy'));
  checkRequiredChoice(
    spec.dnsPolicy,
    ['ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None'],
    at.child('dnsPolicy'),
  );
  checkIfSet(spec, 'nodeSelector', at, checkLabels);
  checkIfSet(spec, 'securityContext', at, (context, here) => checkPodSecurity(context, spec, here));
  checkIfSet(spec, 'affinity', at, checkAffinity);
  checkDns(spec, at.child('dnsConfig'));
  checkGates(spec, at);
  checkIfSet(spec, 'topologySpreadConstraints', at, checkTopologySpread);
  checkHostProcess(spec, at);
  checkUserNamespace(spec, at);
  checkIfSet(spec, 'serviceAccountName', at, checkSubdomainName);
  checkIfSet(spec, 'nodeName', at, checkSubdomainName);
  checkRange(spec.activeDeadlineSeconds, 1, MAX_DEADLINE_SECONDS, at.child('activeDeadlineSeconds'));
  checkIfSet(spec, 'hostname', at, checkLabelName);
  checkIfSet(spec, 'subdomain', at, checkLabelName);
  checkEach(spec, 'tolerations', at, checkToleration);
  checkEach(spec, 'hostAliases', at, checkHostAlias);
  checkIfSet(spec, 'priorityClassName', at, checkSubdomainName);
  checkIfSet(spec, 'runtimeClassName', at, checkSubdomainName);
  checkIfSet(spec, 'preemptionPolicy', at, (policy, here) =>
    checkRequiredChoice(policy, ['PreemptLowerPriority', 'Never'], here),
  );
  checkIfSet(spec, 'overhead', at, checkOverhead);
  checkOs(spec, at);
}

// Checks on a pod's regular, init and ephemeral containers.
import type { Field } from '../../../kube/field.ts';
import { isEmpty } from '../../../kube/json.ts';
import { dnsLabelProblems, portNameProblems, portNumberProblems } from '../../../kube/names.ts';
import { isSidecar } from '../../../kube/pods.ts';
import type { Container, ContainerPort, ContainerResizePolicy, PodSpec } from '../../../kube/types.ts';
import {
  checkAbsent,
  checkEach,
  checkIfSet,
  checkPresent,
  checkRequiredChoice,
  checkRequiredName,
  checkUnique,
} from './checks.ts';
import { checkEnvFrom, checkEnvVar } from './env.ts';
import { checkDevices, checkMounts, type Volumes } from './mounts.ts';
import { checkHooksAndProbes } from './probes.ts';
import { checkContainerResources } from './resources.ts';
import { checkContainerSecurity } from './security.ts';

const HOOKS_AND_PROBES = ['lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'] as const;
const NOT_EPHEMERAL = 'cannot be set for an Ephemeral Container';

function checkPorts(ports: readonly ContainerPort[], at: Field): void {
  const names = new Set<string>();
  for (const [i, { name, containerPort, hostPort, protocol }] of ports.entries()) {
    const here = at.index(i);
    if (name) {
      const problems = portNameProblems(name);
      if (problems.length > 0) here.child('name').invalidIf(name, problems);
      else checkUnique(name, names, here.child('name'));
    }
    if (containerPort === 0) here.child('containerPort').required();
    else here.child('containerPort').invalidIf(containerPort, portNumberProblems(containerPort));
    if (hostPort) here.child('hostPort').invalidIf(hostPort, portNumberProblems(hostPort));
    checkRequiredChoice(protocol, ['SCTP', 'TCP', 'UDP'], here.child('protocol'));
  }
}

/** For containers that run at the same time. `at` is their list. */
function checkHostPorts(containers: readonly Container[], at: Field): void {
  const taken = new Set<string>();
  for (const [i, container] of containers.entries()) {
    checkEach(container, 'ports', at.index(i), ({ protocol, hostIP = '', hostPort }, here) => {
      if (hostPort) checkUnique(`${protocol}/${hostIP}/${hostPort}`, taken, here.child('hostPort'));
    });
  }
}

function checkResizePolicy(policies: readonly ContainerResizePolicy[], spec: PodSpec, at: Field): void {
  const resources = new Set<string>();
  for (const [i, { resourceName, restartPolicy }] of policies.entries()) {
    checkUnique(resourceName, resources, at.index(i));
    checkRequiredChoice(resourceName, ['cpu', 'memory'], at);
    checkRequiredChoice(restartPolicy, ['NotRequired', 'RestartContainer'], at);
    if (spec.restartPolicy === 'Never' && restartPolicy !== 'NotRequired') {
      at.invalid(restartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
  }
}

function checkContainer(container: Container, spec: PodSpec, volumes: Volumes, at: Field): void {
  checkRequiredName(container.name, dnsLabelProblems, at.child('name'));
  checkPresent(container, at, 'image');
  checkRequiredChoice(
    container.terminationMessagePolicy,
    ['File', 'FallbackToLogsOnError'],
    at.child('terminationMessagePolicy'),
  );
  checkIfSet(container, 'ports', at, checkPorts);
  checkEach(container, 'env', at, checkEnvVar);
  checkIfSet(container, 'envFrom', at, checkEnvFrom);
  checkIfSet(container, 'volumeMounts', at, (mounts, here) => checkMounts(mounts, container, volumes, here));
  checkIfSet(container, 'volumeDevices', at, (devices, here) => checkDevices(devices, container, volumes, here));
  checkRequiredChoice(container.imagePullPolicy, ['Always', 'IfNotPresent', 'Never'], at.child('imagePullPolicy'));
  checkContainerResources(container.resources, spec, at.child('resources'));
  checkIfSet(container, 'resizePolicy', at, (policies, here) => checkResizePolicy(policies, spec, here));
  checkIfSet(container, 'securityContext', at, (context, here) => checkContainerSecurity(context, spec, here));
}

/** A template may hold such an image, for a tool to fill in later. A pod may not. */
export function checkImageSpacing({ image }: Container, at: Field): void {
  if (image !== image?.trim()) at.child('image').invalid(image, 'must not have leading or trailing whitespace');
}

function checkEphemeralContainers(spec: PodSpec, volumes: Volumes, at: Field): void {
  const targets = [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ name }) => name);
  const names = new Set(targets);
  checkEach(spec, 'ephemeralContainers', at, (container, here) => {
    const { name, targetContainerName: target } = container;
    checkContainer(container, spec, volumes, here);
    checkImageSpacing(container, here);
    checkUnique(name, names, here.child('name'));
    if (target && !targets.includes(target)) here.child('targetContainerName').notFound(target);
    checkAbsent(container, ['ports'], here, NOT_EPHEMERAL);
    if (!isEmpty(container.resources)) here.child('resources').forbidden(NOT_EPHEMERAL);
    checkAbsent(
      container,
      ['resizePolicy', 'restartPolicy', 'livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle'],
      here,
      NOT_EPHEMERAL,
    );
    checkEach(container, 'volumeMounts', here, (mount, mountAt) =>
      checkAbsent(mount, ['subPath', 'subPathExpr'], mountAt, NOT_EPHEMERAL),
    );
  });
}

/** `at` is the spec. */
export function checkContainers(spec: PodSpec, volumes: Volumes, at: Field): void {
  const gracePeriod = spec.terminationGracePeriodSeconds ?? 0;
  const names = new Set<string>();
  checkPresent(spec, at, 'containers');
  checkEach(spec, 'containers', at, (container, here) => {
    checkContainer(container, spec, volumes, here);
    checkUnique(container.name, names, here.child('name'));
    checkHooksAndProbes(container, gracePeriod, here);
    checkAbsent(container, ['restartPolicy'], here, 'may not be set for non-init containers');
  });
  checkIfSet(spec, 'containers', at, checkHostPorts);
  checkEach(spec, 'initContainers', at, (container, here) => {
    checkContainer(container, spec, volumes, here);
    if (!isSidecar(container))
      checkIfSet(container, 'restartPolicy', here, (policy, policyAt) => policyAt.notSupported(policy, ['Always']));
    if (container.name !== '' || names.has('')) checkUnique(container.name, names, here.child('name'));
    checkHostPorts([container], at.child('initContainers'));
    if (isSidecar(container)) checkHooksAndProbes(container, gracePeriod, here);
    else
      checkAbsent(container, HOOKS_AND_PROBES, here, 'may not be set for init containers without restartPolicy=Always');
  });
  if (spec.ephemeralContainers) checkEphemeralContainers(spec, volumes, at);
}

// The subresources that change a running pod's spec: `ephemeralcontainers` and `resize`.
import type { Field } from '../../../kube/field.ts';
import { equal, omit, own, quote, withField } from '../../../kube/json.ts';
import { isPodLevelResource, isSidecar, qosClass } from '../../../kube/pods.ts';
import type { Container, Pod, PodSpec, ResourceRequirements } from '../../../kube/types.ts';
import type { Endpoint } from '../../strategy.ts';
import { describeChanges, internalForm } from '../../validation/internal-form.ts';
import { MIRROR } from './annotations.ts';
import { checkPod } from './create.ts';
import { dropDisabledPodFields } from './disabled.ts';
import { sameResources } from './resources.ts';

const RESIZABLE_LISTS = ['containers', 'initContainers'] as const;

const isStatic = ({ metadata }: Pod): boolean => metadata.annotations?.[MIRROR] !== undefined;

/** The old pod with another spec. The rest of the metadata stays as sent, for the write path to check. */
function withSpecOnly(pod: Pod, old: Pod, spec: PodSpec): Pod {
  let { metadata } = pod;
  for (const key of ['labels', 'annotations', 'finalizers', 'ownerReferences'] as const) {
    metadata = withField(metadata, key, old.metadata[key]);
  }
  return { ...old, metadata, spec: equal(spec, old.spec) ? old.spec : dropDisabledPodFields(spec) };
}

/** A refusal of the whole request, which the real server reports at an empty path. */
function refuse(root: Field, reason: string): void {
  root.index('').forbidden(reason);
}

export const ephemeralContainersEndpoint: Endpoint<Pod> = {
  prepare: (pod, old) =>
    withSpecOnly(pod, old, withField(old.spec, 'ephemeralContainers', pod.spec.ephemeralContainers)),
  validate(pod, old, root, context) {
    const shown = (container: object): unknown => internalForm('core.v1.EphemeralContainer', container, context);
    if (isStatic(old)) return refuse(root, 'static pods do not support ephemeral containers');
    checkPod(pod, root);
    for (const before of old.spec.ephemeralContainers ?? []) {
      const after = pod.spec.ephemeralContainers?.findLast(({ name }) => name === before.name);
      if (equal(after, before)) continue;
      const change = after ? `changed\n${describeChanges(shown(before), shown(after))}` : 'removed\n';
      root
        .child('spec.ephemeralContainers')
        .forbidden(`existing ephemeral containers ${quote(before.name)} may not be ${change}`);
    }
  },
  ignores: [['status']],
};

/** Containers that were added, removed or renamed stay as sent, so that validation can refuse them. */
function resized({ spec }: Pod, { spec: old }: Pod): PodSpec {
  let result = old;
  for (const list of RESIZABLE_LISTS) {
    if (spec[list]?.length !== old[list]?.length) return spec;
    const containers = spec[list]?.map((sent, i): Container => {
      const before = old[list]?.[i];
      if (before?.name !== sent.name) return sent;
      return withField(withField(before, 'resources', sent.resources), 'resizePolicy', sent.resizePolicy);
    });
    result = withField(result, list, containers);
  }
  return result;
}

function whyNotResizable(pod: Pod): string | undefined {
  const { limits, requests } = pod.spec.resources ?? {};
  if (Object.keys({ ...limits, ...requests }).some(isPodLevelResource)) return 'pods with pod-level resources';
  if (isStatic(pod)) return 'static pods';
  return pod.spec.os?.name === 'windows' ? 'windows pods' : undefined;
}

function checkSameContainers(spec: PodSpec, old: PodSpec, at: Field): void {
  for (const list of RESIZABLE_LISTS) {
    if (spec[list]?.length !== old[list]?.length) {
      at.child(list).forbidden(`${list} may not be added or removed on resize`);
      continue;
    }
    for (const [i, { name }] of spec[list]?.entries() ?? []) {
      if (name !== old[list]?.[i]?.name)
        at.child(list).index(i).child('name').forbidden(`${list} may not be renamed or reordered on resize`);
    }
  }
}

function checkNothingRemoved({ resources }: Container, old: Container, at: Field): void {
  for (const side of ['requests', 'limits'] as const) {
    if (Object.keys(old.resources[side] ?? {}).some((name) => own(resources[side], name) === undefined)) {
      at.child('resources').child(side).forbidden(`resource ${side} cannot be removed`);
    }
  }
}

function isKeptExcept(resizable: readonly string[], container: Container, old: Container): boolean {
  const rest = ({ resources: { limits = {}, requests = {}, claims } }: Container): ResourceRequirements => ({
    limits: omit(limits, ...resizable),
    requests: omit(requests, ...resizable),
    claims,
  });
  return sameResources(rest(container), rest(old)) && equal(container.resizePolicy, old.resizePolicy);
}

function checkResizedContainers(spec: PodSpec, old: PodSpec, list: (typeof RESIZABLE_LISTS)[number], at: Field): void {
  for (const [i, container] of spec[list]?.entries() ?? []) {
    const before = old[list]?.[i] ?? container;
    if (list === 'initContainers' && !isSidecar(container)) {
      if (!isKeptExcept([], container, before)) at.forbidden('resources for non-sidecar init containers are immutable');
      continue;
    }
    checkNothingRemoved(container, before, at.child(list).index(i));
    if (isKeptExcept(['cpu', 'memory'], container, before)) continue;
    at.forbidden(`only cpu and memory resources${list === 'containers' ? '' : ' for sidecar containers'} are mutable`);
  }
}

function checkResize(pod: Pod, old: Pod, root: Field): void {
  const kind = whyNotResizable(old);
  if (kind) return refuse(root, `${kind} cannot be resized`);
  checkPod(pod, root);
  const at = root.child('spec');
  if (qosClass(pod.spec) !== old.status.qosClass)
    at.invalid(old.status.qosClass, 'Pod QOS Class may not change as a result of resizing');
  const running = old.status.containerStatuses?.find(({ state }) => state.running);
  if (running && !running.resources) at.forbidden('Pod running on node without support for resize');
  const errorsBefore = root.errors.length;
  checkSameContainers(pod.spec, old.spec, at);
  if (root.errors.length > errorsBefore) return;
  for (const list of RESIZABLE_LISTS) checkResizedContainers(pod.spec, old.spec, list, at);
}

export const resizeEndpoint: Endpoint<Pod> = {
  prepare: (pod, old) => withSpecOnly(pod, old, resized(pod, old)),
  validate: checkResize,
  ignores: [['status']],
};

import { aggregate } from '../../../kube/field.ts';
import { own, withField } from '../../../kube/json.ts';
import { podLimits, podRequests, type ResourceList, type ResourceTotals } from '../../../kube/pods.ts';
import { formatQuantity, milliValue } from '../../../kube/quantity.ts';
import {
  type Container,
  LimitRange,
  type LimitRangeItem,
  PersistentVolumeClaim,
  Pod,
  type ResourceRequirements,
} from '../../../kube/types.ts';
import { editEach } from '../../kinds/pods/edit.ts';
import type { AdmissionRequest } from '../admission.ts';
import { onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';

const rangesOf = ({ context, target }: AdmissionRequest): readonly LimitRange[] =>
  context.services.objects.list(LimitRange, target.namespace);

function withDefaultResources(pod: Pod, { spec: range }: LimitRange): Pod {
  const items = (range.limits ?? []).filter(({ type }) => type === 'Container');
  const notes: string[] = [];
  const fill = (noun: string) => (container: Container) => {
    let { resources } = container;
    for (const [side, source, word] of [
      ['requests', 'defaultRequest', 'request'],
      ['limits', 'default', 'limit'],
    ] as const) {
      const defaults: ResourceList = Object.fromEntries(items.flatMap((item) => Object.entries(item[source] ?? {})));
      const given = resources[side];
      const added = Object.keys(defaults).filter((name) => own(given, name) === undefined);
      if (added.length === 0) continue;
      resources = { ...resources, [side]: { ...defaults, ...given } };
      notes.push(`${added.sort().join(', ')} ${word} for ${noun} ${container.name}`);
    }
    return withField(container, 'resources', resources);
  };
  const spec = editEach(editEach(pod.spec, 'containers', fill('container')), 'initContainers', fill('init container'));
  if (notes.length === 0) return pod;
  const note = `LimitRanger plugin set: ${notes.join('; ')}`;
  const annotations = { ...pod.metadata.annotations, 'kubernetes.io/limit-ranger': note };
  return { ...pod, metadata: { ...pod.metadata, annotations }, spec };
}

/** A claim has no limits, so its request is held to the maximum as well as to the minimum. */
function* breaches(item: LimitRangeItem, { requests, limits }: ResourceRequirements): Iterable<string> {
  const { type, min = {}, max = {}, maxLimitRequestRatio = {} } = item;
  const sides = { request: requests, limit: limits };
  for (const [word, bounds, sign, order] of [
    ['minimum', min, -1, ['request', 'limit']],
    [
      'maximum',
      max,
      1,
      type === 'PersistentVolumeClaim' ? ['request' as const] : ['limit' as const, 'request' as const],
    ],
  ] as const) {
    for (const [name, bound] of Object.entries(bounds)) {
      const rule = `${word} ${name} usage per ${type} is ${bound}`;
      const beyond = order.find((side) => sign * (milliValue(own(sides[side], name) ?? bound) - milliValue(bound)) > 0);
      if (own(sides[order[0]], name) === undefined) yield `${rule}.  No ${order[0]} is specified`;
      else if (beyond) yield `${rule}, but ${beyond} is ${own(sides[beyond], name)}`;
    }
  }
  if (type === 'PersistentVolumeClaim') return;
  for (const [name, bound] of Object.entries(maxLimitRequestRatio)) {
    const rule = `${name} max limit to request ratio per ${type} is ${bound}`;
    const [request, limit] = [milliValue(own(requests, name)), milliValue(own(limits, name))];
    if (request === 0) yield `${rule}, but no request is specified or request is 0`;
    else if (limit === 0) yield `${rule}, but no limit is specified or limit is 0`;
    else if ((limit / request) * 1000 > milliValue(bound)) {
      yield `${rule}, but provided ratio is ${(limit / request).toFixed(6)}`;
    }
  }
}

const listOf = (totals: ResourceTotals): ResourceList =>
  Object.fromEntries(Array.from(totals, ([name, amount]) => [name, formatQuantity(amount)]));

function podSubjects({ spec }: Pod, type: string): readonly ResourceRequirements[] {
  if (type === 'Container') {
    return [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ resources }) => resources);
  }
  if (type !== 'Pod') return [];
  const bare = { ...spec, overhead: undefined };
  return [{ requests: listOf(podRequests(bare)), limits: listOf(podLimits(bare)) }];
}

/** `subjects` gives what a limit of some type applies to. */
function enforce(request: AdmissionRequest, subjects: (type: string) => readonly ResourceRequirements[]): void {
  if (request.oldObject?.metadata.deletionTimestamp) return;
  for (const { spec } of rangesOf(request)) {
    const problems = (spec.limits ?? []).flatMap((item) =>
      subjects(item.type).flatMap((resources) => [...breaches(item, resources)]),
    );
    if (problems.length > 0) throw refusal(request, aggregate(problems));
  }
}

const applyDefaults = (pod: Pod, request: AdmissionRequest): Pod => rangesOf(request).reduce(withDefaultResources, pod);
const checkPod = (pod: Pod, request: AdmissionRequest): void => enforce(request, (type) => podSubjects(pod, type));
const checkClaim = ({ spec }: PersistentVolumeClaim, request: AdmissionRequest): void =>
  enforce(request, (type) => (type === 'PersistentVolumeClaim' ? [{ requests: spec.resources.requests }] : []));

export const limitRanger: Plugin = {
  name: 'LimitRanger',
  configuredBy: LimitRange,
  mutate: [onCreate(Pod, applyDefaults), onUpdate(Pod, applyDefaults, 'resize')],
  validate: [
    onCreate(Pod, checkPod),
    onUpdate(Pod, checkPod, 'resize'),
    onCreate(PersistentVolumeClaim, checkClaim),
    onUpdate(PersistentVolumeClaim, checkClaim),
  ],
};

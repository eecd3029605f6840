import { invalid } from '../../../kube/errors.ts';
import { equal, valueAt } from '../../../kube/json.ts';
import type { Kind } from '../../../kube/kind.ts';
import { allContainers } from '../../../kube/pods.ts';
import {
  CronJob,
  DaemonSet,
  Deployment,
  Job,
  type KubeObject,
  Namespace,
  Pod,
  PodTemplate,
  ReplicaSet,
  ReplicationController,
  StatefulSet,
} from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { type Hook, onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';
import type { Subject } from './check.ts';
import { isStricter, type NamespacePolicy, policyOf, type Standard } from './labels.ts';
import { violationsOf } from './standards.ts';

const MOST_PODS_CHECKED = 3000;

const policyCache = (): WeakMap<Namespace, NamespacePolicy> => new WeakMap();
const titleOf = ({ level, version }: Standard): string => `"${level}:${version}"`;

function policyFor({ context: { services }, target }: AdmissionRequest): NamespacePolicy {
  const namespace = services.objects.get(Namespace, target.namespace);
  if (namespace === undefined) return policyOf();
  const cache = services.once(policyCache);
  let policy = cache.get(namespace);
  if (policy === undefined) cache.set(namespace, (policy = policyOf(namespace.metadata.labels)));
  return policy;
}

/** `PodSecurity "baseline:latest": …`, if the subject falls short of the standard. */
function complaint(subject: Subject, standard: Standard): string | undefined {
  if (standard.level === 'privileged') return undefined;
  const details = violationsOf(subject, standard).map(([reason, detail]) => `${reason} (${detail})`);
  return details.length > 0 ? `PodSecurity ${titleOf(standard)}: ${details.join(', ')}` : undefined;
}

function warnOf(subject: Subject, request: AdmissionRequest): void {
  const found = complaint(subject, policyFor(request).warn);
  if (found) request.context.warn(`would violate ${found}`);
}

const imagesOf = ({ spec }: Pod): unknown[] => allContainers(spec).map(({ image }) => image);

function checkPod(pod: Pod, request: AdmissionRequest, old?: Pod): void {
  if (old && (pod.spec === old.spec || equal(imagesOf(pod), imagesOf(old)))) return;
  const found = complaint(pod, policyFor(request).enforce);
  if (found) throw refusal(request, `violates ${found}`);
  warnOf(pod, request);
}

/** One line for each way in which the namespace's pods fall short. */
function* existingPodWarnings(pods: readonly Pod[], namespace: string, standard: Standard): Iterable<string> {
  if (pods.length > MOST_PODS_CHECKED) {
    yield `new PodSecurity enforce level only checked against the first ${MOST_PODS_CHECKED} of ${pods.length} existing pods`;
  }
  const groups = new Map<string, { readonly first: string; readonly others: number }>();
  for (const pod of pods.slice(0, MOST_PODS_CHECKED)) {
    const reasons = violationsOf(pod, standard)
      .map(([reason]) => reason)
      .join(', ');
    const { first = pod.metadata.name, others = -1 } = groups.get(reasons) ?? {};
    if (reasons !== '') groups.set(reasons, { first, others: others + 1 });
  }
  if (groups.size > 0) {
    yield `existing pods in namespace "${namespace}" violate the new PodSecurity enforce level ${titleOf(standard)}`;
  }
  for (const [reasons, { first, others }] of groups) {
    yield `${first}${others === 0 ? '' : ` (and ${others} other ${others === 1 ? 'pod' : 'pods'})`}: ${reasons}`;
  }
}

function checkNamespace(
  { metadata: { name, labels } }: Namespace,
  { context }: AdmissionRequest,
  old?: Namespace,
): void {
  const { enforce, errors } = policyOf(labels);
  const before = policyOf(old?.metadata.labels);
  if (errors.length > 0 && !equal(errors, before.errors)) throw invalid(Namespace, name, errors);
  if (!old || enforce.level === 'privileged') return;
  if (enforce.version === before.enforce.version && !isStricter(enforce, before.enforce)) return;
  for (const line of existingPodWarnings(context.services.objects.list(Pod, name), name, enforce)) context.warn(line);
}

/** A workload is never refused, since its pods will be. */
function templateHooks(kind: Kind<KubeObject>, ...path: string[]): Hook<void>[] {
  const check = (object: KubeObject, request: AdmissionRequest): void => {
    const template = valueAt(object, path) as Subject | undefined;
    if (template) warnOf(template, request);
  };
  return [onCreate(kind, check), onUpdate(kind, check)];
}

export const podSecurity: Plugin = {
  name: 'PodSecurity',
  validate: [
    onCreate(Pod, checkPod),
    onUpdate(Pod, checkPod),
    onUpdate(Pod, checkPod, 'ephemeralcontainers'),
    onCreate(Namespace, checkNamespace),
    onUpdate(Namespace, checkNamespace),
    ...[DaemonSet, Deployment, Job, ReplicaSet, ReplicationController, StatefulSet].flatMap((kind) =>
      templateHooks(kind, 'spec', 'template'),
    ),
    ...templateHooks(CronJob, 'spec', 'jobTemplate', 'spec', 'template'),
    ...templateHooks(PodTemplate, 'template'),
  ],
};

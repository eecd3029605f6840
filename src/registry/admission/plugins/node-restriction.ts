// A kubelet may change only its own Node, and the pods that are bound to it.
import { equal, own, quote } from '../../../kube/json.ts';
import type { Labels } from '../../../kube/selectors.ts';
import { type KubeObject, type Node, Pod, type TokenRequest } from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { type Plugin, refusal } from '../plugin.ts';
import { isMirrorPod, usesSecrets } from './pod-references.ts';

const USER_PREFIX = 'system:node:';
const RESERVED_LABEL = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const KUBELET_LABEL =
  /^(([^/]*\.)?(kubelet|node)\.kubernetes\.io\/.*|kubernetes\.io\/(hostname|os|arch)|beta\.kubernetes\.io\/(os|arch|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region))$/;

/** Why the node may not make the request, if there is a reason. */
type Rule = (node: string, request: AdmissionRequest) => string | undefined;

function reservedChanges(labels: Labels | undefined, former: Labels | undefined): string {
  return Object.keys({ ...labels, ...former })
    .filter((key) => own(labels, key) !== own(former, key) && RESERVED_LABEL.test(key) && !KUBELET_LABEL.test(key))
    .sort()
    .join(', ');
}

const nodes: Rule = (node, { operation, target, object, oldObject }) => {
  const [now, old] = [object as Node | undefined, oldObject as Node | undefined];
  const subject = `node ${quote(node)} is not allowed to`;
  if (target.name !== node) return `${subject} modify node ${quote(target.name)}`;
  if (now === undefined) return undefined;
  if (now.spec.configSource && !equal(now.spec.configSource, old?.spec.configSource)) {
    return `${subject} ${old ? 'update configSource to a new' : 'create pods with a'} non-nil configSource`;
  }
  if (old && !equal(now.spec.taints, old.spec.taints)) return `${subject} modify taints`;
  if (old && !equal(now.metadata.ownerReferences, old.metadata.ownerReferences))
    return `${subject} modify ownerReferences`;
  const labels = reservedChanges(now.metadata.labels, old?.metadata.labels);
  if (labels === '') return undefined;
  return operation === 'CREATE'
    ? `${subject} set the following labels: ${labels}`
    : `is not allowed to modify labels: ${labels}`;
};

function mirrorPodProblem(node: string, pod: Pod): string | undefined {
  const { spec, metadata } = pod;
  const subject = `node ${quote(node)} can`;
  if (!isMirrorPod(pod))
    return `pod does not have "kubernetes.io/config.mirror" annotation, ${subject} only create mirror pods`;
  if (spec.nodeName !== node) return `${subject} only create pods with spec.nodeName set to itself`;
  const [owner, ...others] = metadata.ownerReferences ?? [];
  if (others.length > 0) return `${subject} only create pods with a single owner reference set to itself`;
  if (owner?.kind !== 'Node' || owner.name !== node)
    return `${subject} only create pods with an owner reference set to itself`;
  if (!owner.controller) return `${subject} only create pods with a controller owner reference set to itself`;
  if (spec.serviceAccountName) return `${subject} not create pods that reference serviceaccounts`;
  return usesSecrets(spec) ? `${subject} not create pods that reference secrets` : undefined;
}

const pods: Rule = (node, { operation, target, object, oldObject, context }) => {
  const subject = `node ${quote(node)}`;
  const own = (pod: KubeObject | undefined, action: string): string | undefined =>
    (pod as Pod | undefined)?.spec.nodeName === node
      ? undefined
      : `${subject} can only ${action} with spec.nodeName set to itself`;
  switch (`${operation} ${target.subresource}`) {
    case 'CREATE ':
      return mirrorPodProblem(node, object as Pod);
    case 'DELETE ':
      return own(oldObject, 'delete pods');
    case 'CREATE eviction':
      return own(context.services.objects.get(Pod, target.name, target.namespace), 'evict pods');
    case 'UPDATE status': {
      const relabelled = !equal(object?.metadata.labels, oldObject?.metadata.labels);
      return (
        own(oldObject, 'update pod status for pods') ??
        (relabelled ? `${subject} cannot update labels through pod status` : undefined)
      );
    }
    case 'UPDATE ':
      return `unexpected operation "UPDATE", ${subject} can only create and delete mirror pods`;
    default:
      return `unexpected pod subresource ${quote(target.subresource)}, only 'status' and 'eviction' are allowed`;
  }
};

const serviceaccounts: Rule = (node, { target, object, context }) => {
  if (target.subresource !== 'token') return undefined;
  const { kind, name, uid } = (object as TokenRequest).spec.boundObjectRef ?? {};
  if (kind !== 'Pod' || !name) return 'node requested token not bound to a pod';
  if (!uid) return 'node requested token with a pod binding without a uid';
  const pod = context.services.objects.get(Pod, name, target.namespace);
  return pod?.spec.nodeName === node ? undefined : 'node requested token bound to a pod scheduled on a different node';
};

const RULES: Readonly<Record<string, Rule>> = {
  '/nodes': nodes,
  '/pods': pods,
  '/serviceaccounts': serviceaccounts,
  'coordination.k8s.io/leases': (node, { target }) => {
    if (target.namespace !== 'kube-node-lease')
      return 'can only access leases in the "kube-node-lease" system namespace';
    return target.name === node ? undefined : 'can only access node lease with the same name as the requesting node';
  },
  'storage.k8s.io/csinodes': (node, { target }) =>
    target.name === node ? undefined : 'can only access CSINode with the same name as the requesting node',
};

export const nodeRestriction: Plugin = {
  name: 'NodeRestriction',
  optional: true,
  mutate: [
    {
      covers: ({ group, plural, operation }) => operation !== 'CONNECT' && `${group}/${plural}` in RULES,
      run(request) {
        const { username, groups } = request.context.user;
        if (!username.startsWith(USER_PREFIX) || !groups.includes('system:nodes')) return;
        const { group, plural } = request.target;
        const problem = RULES[`${group}/${plural}`]?.(username.slice(USER_PREFIX.length), request);
        if (problem) throw refusal(request, problem);
      },
    },
  ],
};

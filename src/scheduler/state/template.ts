// What the scheduler needs to know of a pod, parsed once for all the pods that are alike.
import { BoundedMap } from '../../kube/bounded-map.ts';
import { nodeAffinityTest, type NodeTest } from '../../kube/fit.ts';
import { equal } from '../../kube/json.ts';
import { LatestByFamily } from '../../kube/latest.ts';
import { controllerOf } from '../../kube/owners.ts';
import { isSidecar } from '../../kube/pods.ts';
import { heldSpec, isResizing } from '../../kube/resize.ts';
import { type Selector, selectorOf } from '../../kube/selectors.ts';
import type { Container, Pod, PodAffinity, PodAffinityTerm, PodSpec, Volume } from '../../kube/types.ts';
import { nominalRequestsOf, requestsOf, type Resources } from './resources.ts';

export interface HostPort {
  readonly ip: string;
  readonly protocol: string;
  readonly port: number;
}

/** One rule of pod affinity or anti-affinity. */
export interface AffinityTerm {
  /** Equal for terms that mean the same. */
  readonly id: string;
  readonly repels: boolean;
  /** Undefined for a required term. */
  readonly weight: number | undefined;
  readonly topologyKey: string;
  readonly selector: Selector | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: Selector | undefined;
}

export interface Template {
  /** Pods with one id are interchangeable: where one fits, so would another. */
  readonly id: string;
  /** Equal only for pods with the same tolerations, node selector and node affinity. */
  readonly nodeRules: number;
  readonly priority: number;
  readonly requests: Resources;
  readonly nominalRequests: Resources;
  readonly hostPorts: readonly HostPort[];
  readonly terms: readonly AffinityTerm[];
  /** Undefined if the pod has neither a node selector nor a required node affinity. */
  readonly nodeAffinity: NodeTest | undefined;
  /** The volumes that have a bearing on placement. */
  readonly volumes: readonly Volume[];
}

export const ANY_ADDRESS = '0.0.0.0';
const REMEMBERED_TEMPLATES = 256;

const isPlaced = (volume: Volume): boolean =>
  !(volume.projected ?? volume.configMap ?? volume.secret ?? volume.emptyDir ?? volume.downwardAPI ?? volume.hostPath);

function idOf(pod: Pod, volumes: readonly Volume[]): string {
  const { metadata, spec } = pod;
  const essence = ({ image, resources, ports, restartPolicy }: Container): unknown => [
    image,
    resources.requests,
    ports?.filter(({ hostPort }) => hostPort),
    restartPolicy,
  ];
  const hasOwnClaims = spec.resourceClaims !== undefined || volumes.some(({ ephemeral }) => ephemeral);
  return JSON.stringify([
    [metadata.namespace, metadata.labels, controllerOf(pod)?.uid, hasOwnClaims && metadata.uid],
    [spec.schedulerName, spec.priority, spec.preemptionPolicy],
    [spec.nodeSelector, spec.affinity, spec.tolerations, spec.topologySpreadConstraints],
    [spec.containers?.map(essence), spec.initContainers?.map(essence), spec.resources, spec.overhead, volumes],
  ]);
}

function areAlike(ours: readonly Container[] | null | undefined, theirs: typeof ours): boolean {
  if (ours === theirs) return true;
  if (!ours || ours.length !== theirs?.length) return false;
  for (let i = 0; i < ours.length; i++) {
    const a = ours[i] as Container;
    const b = theirs[i] as Container;
    const runsTheSame = a.image === b.image && a.restartPolicy === b.restartPolicy;
    if (!runsTheSame || !equal(a.resources, b.resources) || !equal(a.ports, b.ports)) return false;
  }
  return true;
}

/** If so, and volumes aside, the two have the same id. Pods come in runs, and this is far cheaper than making one. */
function isAlike({ metadata, spec }: Pod, other: Pod): boolean {
  return (
    metadata.namespace === other.metadata.namespace &&
    equal(metadata.labels, other.metadata.labels) &&
    equal(metadata.ownerReferences, other.metadata.ownerReferences) &&
    (spec.resourceClaims ?? other.spec.resourceClaims) === undefined &&
    spec.schedulerName === other.spec.schedulerName &&
    spec.priority === other.spec.priority &&
    spec.preemptionPolicy === other.spec.preemptionPolicy &&
    equal(spec.nodeSelector, other.spec.nodeSelector) &&
    equal(spec.affinity, other.spec.affinity) &&
    equal(spec.tolerations, other.spec.tolerations) &&
    equal(spec.topologySpreadConstraints, other.spec.topologySpreadConstraints) &&
    equal(spec.resources, other.spec.resources) &&
    equal(spec.overhead, other.spec.overhead) &&
    areAlike(spec.containers, other.spec.containers) &&
    areAlike(spec.initContainers, other.spec.initContainers)
  );
}

function hostPortsOf({ containers, initContainers }: PodSpec): HostPort[] {
  const found: HostPort[] = [];
  for (const { ports = [] } of [...(initContainers?.filter(isSidecar) ?? []), ...(containers ?? [])]) {
    for (const { hostIP, protocol, hostPort } of ports) {
      if (hostPort) found.push({ ip: hostIP || ANY_ADDRESS, protocol: protocol || 'TCP', port: hostPort });
    }
  }
  return found;
}

function termsOf(rules: PodAffinity | undefined, repels: boolean, home: string): AffinityTerm[] {
  const parse = (term: PodAffinityTerm, weight?: number): AffinityTerm => {
    const meaning = {
      repels,
      weight,
      topologyKey: term.topologyKey,
      selector: selectorOf(term.labelSelector),
      namespaces: term.namespaces ?? (term.namespaceSelector ? [] : [home]),
      namespaceSelector: selectorOf(term.namespaceSelector),
    };
    return { id: JSON.stringify(meaning), ...meaning };
  };
  const required = rules?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const preferred = rules?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  return [...required.map((term) => parse(term)), ...preferred.map((each) => parse(each.podAffinityTerm, each.weight))];
}

export class Templates {
  readonly #known = new BoundedMap<string, Template>(REMEMBERED_TEMPLATES);
  readonly #nodeRules = new BoundedMap<string, number>(REMEMBERED_TEMPLATES);
  #lastNodeRules = 0;
  readonly #latest = new LatestByFamily<{ readonly pod: Pod; readonly template: Template }>();

  of(given: Pod): Template {
    const pod = isResizing(given) ? { ...given, spec: heldSpec(given) } : given;
    const latest = this.#latest.get(pod);
    if (latest?.template.volumes.length === 0 && !pod.spec.volumes?.some(isPlaced) && isAlike(pod, latest.pod))
      return latest.template;
    const volumes = pod.spec.volumes?.filter(isPlaced) ?? [];
    const id = idOf(pod, volumes);
    const template =
      this.#known.get(id) ?? this.#known.set(id, parseTemplate(id, this.#nodeRulesOf(pod.spec), pod, volumes));
    this.#latest.set(pod, { pod, template });
    return template;
  }

  #nodeRulesOf({ tolerations, nodeSelector, affinity }: PodSpec): number {
    const text = JSON.stringify([tolerations, nodeSelector, affinity?.nodeAffinity]);
    return this.#nodeRules.get(text) ?? this.#nodeRules.set(text, ++this.#lastNodeRules);
  }
}

function parseTemplate(
  id: string,
  nodeRules: number,
  { metadata: { namespace = '' }, spec }: Pod,
  volumes: readonly Volume[],
): Template {
  const { affinity, nodeSelector } = spec;
  const isChoosy = nodeSelector ?? affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return {
    id,
    nodeRules,
    priority: spec.priority ?? 0,
    requests: requestsOf(spec),
    nominalRequests: nominalRequestsOf(spec),
    hostPorts: hostPortsOf(spec),
    terms: affinity
      ? [...termsOf(affinity.podAffinity, false, namespace), ...termsOf(affinity.podAntiAffinity, true, namespace)]
      : [],
    nodeAffinity: isChoosy && nodeAffinityTest(spec),
    volumes,
  };
}

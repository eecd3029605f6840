// The plugins that compare a pod with what a node says of itself.
import { nodeSelectorTest, nodeTermTest, tolerates, untoleratedTaint } from '../../kube/fit.ts';
import type { NodeAffinity, NodeSelectorTerm, Taint, Toleration } from '../../kube/types.ts';
import { MAX_SCORE, occupied, type Plugin, scaledToHighest, unsuitable } from '../plugin.ts';
import type { NodeInfo } from '../state/node-info.ts';
import { ANY_ADDRESS, type HostPort } from '../state/template.ts';

const CORDON: readonly Taint[] = [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }];

const CORDONED = unsuitable('node(s) were unschedulable');
const TAINTED = unsuitable('node(s) had untolerated taint(s)');
const NOT_SELECTED = unsuitable("node(s) didn't match Pod's node affinity/selector");
const NOT_IN_PROFILE = unsuitable("node(s) didn't match scheduler-enforced node affinity");
const CONFLICTING_NAMES = unsuitable('pod affinity terms conflict');
const WRONG_NAME = unsuitable("node(s) didn't match the requested node name");
const PORTS_TAKEN = occupied("node(s) didn't have free ports for the requested pod ports");

export const nodeUnschedulable: Plugin = {
  name: 'NodeUnschedulable',
  local: true,
  steady: true,
  filter: ({ pod }) =>
    untoleratedTaint(CORDON, pod.spec.tolerations) && (({ cordoned }) => (cordoned ? CORDONED : undefined)),
};

export const nodeName: Plugin = {
  name: 'NodeName',
  local: true,
  filter: ({ pod: { spec } }) =>
    spec.nodeName ? ({ name }) => (name === spec.nodeName ? undefined : WRONG_NAME) : undefined,
};

export const schedulingGates: Plugin = {
  name: 'SchedulingGates',
  holdsBack: ({ pod }) => pod.spec.schedulingGates !== undefined,
};

const hasSoftTaints = ({ softTaints }: NodeInfo): boolean => softTaints !== undefined;
const coversSoftTaints = ({ effect }: Toleration): boolean => !effect || effect === 'PreferNoSchedule';

function countUntolerated(taints: readonly Taint[], tolerations: readonly Toleration[]): number {
  if (tolerations.length === 0) return taints.length;
  return taints.filter((taint) => !tolerations.some((each) => tolerates(each, taint))).length;
}

export const taintToleration: Plugin = {
  name: 'TaintToleration',
  local: true,
  steady: true,
  filter({ pod }) {
    const { tolerations } = pod.spec;
    return ({ taints }) => (taints && untoleratedTaint(taints, tolerations) ? TAINTED : undefined);
  },
  score({ pod }, nodes) {
    if (!nodes.some(hasSoftTaints)) return undefined;
    const tolerations = pod.spec.tolerations?.filter(coversSoftTaints) ?? [];
    const scores = Array<number>(nodes.length);
    let most = 0;
    for (let i = 0; i < nodes.length; i++) {
      const { softTaints } = nodes[i] as NodeInfo;
      const count = softTaints ? countUntolerated(softTaints, tolerations) : 0;
      scores[i] = count;
      if (count > most) most = count;
    }
    if (most === 0) return undefined;
    for (let i = 0; i < scores.length; i++) {
      const count = scores[i] as number;
      scores[i] = count === 0 ? MAX_SCORE : MAX_SCORE - Math.floor((MAX_SCORE * count) / most);
    }
    return scores;
  },
};

/** Undefined if some term would accept a node of any name. */
function namedNodes(terms: readonly NodeSelectorTerm[] | null | undefined): string[] | undefined {
  if (!terms?.length) return undefined;
  const names = new Set<string>();
  for (const { matchFields = [] } of terms) {
    const [first, ...rest] = matchFields.filter(({ key, operator }) => key === 'metadata.name' && operator === 'In');
    if (first === undefined) return undefined;
    for (const name of first.values ?? []) if (rest.every(({ values }) => values?.includes(name))) names.add(name);
  }
  return [...names];
}

/** `added` applies to every pod of the profile. */
export function nodeAffinity(added?: NodeAffinity): Plugin {
  const addedRequired = added?.requiredDuringSchedulingIgnoredDuringExecution;
  const inProfile = addedRequired && nodeSelectorTest(addedRequired);
  const candidates: Plugin['candidates'] = ({ pod }) =>
    namedNodes(pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms);
  return {
    name: 'NodeAffinity',
    local: true,
    steady: true,
    candidates,
    filter(info) {
      const isSelected = info.template.nodeAffinity;
      if (!isSelected && !inProfile) return undefined;
      if (candidates(info)?.length === 0) return CONFLICTING_NAMES;
      return ({ node }) => {
        if (inProfile?.(node) === false) return NOT_IN_PROFILE;
        return isSelected?.(node) === false ? NOT_SELECTED : undefined;
      };
    },
    score({ pod }, nodes) {
      if (added === undefined && pod.spec.affinity === undefined) return undefined;
      const preferences = [added, pod.spec.affinity?.nodeAffinity]
        .flatMap((affinity) => affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [])
        .map(({ weight, preference }) => ({ weight, holds: nodeTermTest(preference) }));
      if (preferences.length === 0) return undefined;
      return scaledToHighest(
        nodes.map(({ node }) => preferences.reduce((sum, { weight, holds }) => (holds(node) ? sum + weight : sum), 0)),
      );
    },
  };
}

const clash = (a: HostPort, b: HostPort): boolean =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === ANY_ADDRESS || b.ip === ANY_ADDRESS);

export const nodePorts: Plugin = {
  name: 'NodePorts',
  local: true,
  filter({ template: { hostPorts: wanted } }) {
    if (wanted.length === 0) return undefined;
    return ({ hostPorts }) =>
      hostPorts.some((used) => wanted.some((port) => clash(used, port))) ? PORTS_TAKEN : undefined;
  },
};

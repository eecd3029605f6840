import { untoleratedTaint } from '../../kube/fit.ts';
import { own } from '../../kube/json.ts';
import { matches, type Selector, selectorOf } from '../../kube/selectors.ts';
import type { Pod, TopologySpreadConstraint } from '../../kube/types.ts';
import { MAX_SCORE, type NodeFilter, occupied, type Plugin, type PluginContext, unsuitable } from '../plugin.ts';
import { type PodQuery, podQuery } from '../state/census.ts';
import type { NodeInfo, PodInfo } from '../state/node-info.ts';
import type { Template } from '../state/template.ts';
import { type Domain, HOSTNAME_LABEL, type Scope, Tally, type Topology, ZONE_LABEL } from '../state/topology.ts';
import { SIBLING_KINDS, Siblings } from './siblings.ts';

interface Constraint {
  readonly rule: TopologySpreadConstraint;
  readonly selector: Selector | undefined;
  /** Undefined if it counts no pods. */
  readonly query: PodQuery | undefined;
}

interface Measure extends Omit<Constraint, 'query'> {
  readonly tally: Tally;
  readonly everywhere: Topology;
  readonly inScope: Topology;
  /** Gives the function that counts the pods in a domain of `everywhere`. */
  readonly counter: () => (domain: Domain) => number;
}

const SKEWED = occupied("node(s) didn't match pod topology spread constraints");
const UNLABELLED = unsuitable("node(s) didn't match pod topology spread constraints (missing required label)");

const NONE: readonly Constraint[] = [];
const SYSTEM_DEFAULTS: readonly TopologySpreadConstraint[] = [
  { topologyKey: HOSTNAME_LABEL, whenUnsatisfiable: 'ScheduleAnyway', maxSkew: 3 },
  { topologyKey: ZONE_LABEL, whenUnsatisfiable: 'ScheduleAnyway', maxSkew: 5 },
];

function selectorFor({ labelSelector, matchLabelKeys = [] }: TopologySpreadConstraint, pod: Pod): Selector | undefined {
  const sameAsOwn = matchLabelKeys.flatMap((key): Selector => {
    const value = own(pod.metadata.labels, key);
    return value === undefined ? [] : [{ key, operator: '=', values: [value] }];
  });
  return selectorOf(labelSelector)?.concat(sameAsOwn);
}

function constraintOf(rule: TopologySpreadConstraint, selector: Selector | undefined, { metadata }: Pod): Constraint {
  const namespaces = [metadata.namespace ?? ''];
  return {
    rule,
    selector,
    query: selector?.length ? podQuery({ selector, namespaces, skipsTerminating: true }) : undefined,
  };
}

/** Gives a pod's constraints that have one action. They are parsed once for each template and set of siblings. */
function constraintsWith(
  action: 'DoNotSchedule' | 'ScheduleAnyway',
  allDefaults: readonly TopologySpreadConstraint[],
  siblings: Siblings,
): (info: PodInfo) => readonly Constraint[] {
  const hasAction = (rule: TopologySpreadConstraint): boolean => rule.whenUnsatisfiable === action;
  const defaults = allDefaults.filter(hasAction);
  const parsed = new WeakMap<Template | Selector, readonly Constraint[]>();
  return (info) => {
    const { pod, template } = info;
    const stated = pod.spec.topologySpreadConstraints;
    if (!stated && defaults.length === 0) return NONE;
    const selector = stated ? undefined : siblings.selectorFor(info);
    if (selector?.length === 0) return NONE;
    let constraints = parsed.get(selector ?? template);
    if (constraints === undefined) {
      const rules = stated?.filter(hasAction) ?? defaults;
      constraints = rules.map((rule) => constraintOf(rule, selector ?? selectorFor(rule, pod), pod));
      parsed.set(selector ?? template, constraints);
    }
    return constraints;
  };
}

/** The nodes whose pods count: those that have all the `keys`, and that the pod could use as far as the rule cares. */
function scopeOf(
  { pod, template }: PodInfo,
  rule: TopologySpreadConstraint,
  keys: readonly string[],
): Scope | undefined {
  const { tolerations } = pod.spec;
  const isSelected = rule.nodeAffinityPolicy === 'Ignore' ? undefined : template.nodeAffinity;
  const heedsTaints = rule.nodeTaintsPolicy === 'Honor';
  if (!isSelected && !heedsTaints && keys.length <= 1) return undefined;
  return {
    id: `${keys.join()} ${Boolean(isSelected)} ${heedsTaints} ${isSelected || heedsTaints ? template.nodeRules : ''}`,
    admits: ({ node, taints }) =>
      keys.every((key) => own(node.metadata.labels, key) !== undefined) &&
      isSelected?.(node) !== false &&
      !(heedsTaints && untoleratedTaint(taints, tolerations)),
  };
}

/** `listedDefaults` replace the system's, for pods that state no constraints. */
export function topologySpread(context: PluginContext, listedDefaults?: readonly TopologySpreadConstraint[]): Plugin {
  const { census } = context.state;
  const siblings = new Siblings(context);
  const demandsOf = constraintsWith('DoNotSchedule', listedDefaults ?? SYSTEM_DEFAULTS, siblings);
  const wishesOf = constraintsWith('ScheduleAnyway', listedDefaults ?? SYSTEM_DEFAULTS, siblings);

  const measured = new WeakMap<readonly Constraint[], { readonly sweeps: number; readonly measures: Measure[] }>();

  /** A list of constraints belongs to one template, and so do its measures. */
  function measureAll(info: PodInfo, constraints: readonly Constraint[], needsAllKeys: boolean): readonly Measure[] {
    const known = measured.get(constraints);
    if (known?.sweeps === census.sweeps) return known.measures;
    const requiredKeys = needsAllKeys ? constraints.map(({ rule }) => rule.topologyKey) : [];
    const measures = constraints.map((each) => measure(info, each, requiredKeys));
    measured.set(constraints, { sweeps: census.sweeps, measures });
    return measures;
  }

  function measure(info: PodInfo, { rule, selector, query }: Constraint, requiredKeys: readonly string[]): Measure {
    const tally = query ? census.tally(query) : new Tally();
    const everywhere = census.topology(rule.topologyKey);
    const inScope = census.topology(rule.topologyKey, scopeOf(info, rule, requiredKeys));
    /** A node that is out of scope may still lie in a domain that others fill. */
    const counter = (): ((domain: Domain) => number) => {
      const counts = tally.by(inScope);
      return (domain) => counts.in(inScope === everywhere ? domain : inScope.named(domain.value));
    };
    return { rule, selector, tally, everywhere, inScope, counter };
  }

  /** Shared by all pods, since a typed array is dear to make. */
  let scratch = new Float64Array(0);

  return {
    name: 'PodTopologySpread',
    reads: SIBLING_KINDS,
    filter(info) {
      const constraints = demandsOf(info);
      if (constraints.length === 0) return undefined;
      const tests = measureAll(info, constraints, true).map((each) => skewTest(each, info.pod));
      return tests.reduce((first, second) => (node) => first(node) ?? second(node));
    },
    score(info, nodes) {
      const constraints = wishesOf(info);
      if (constraints.length === 0) return undefined;
      // Under the system's defaults a node without a zone still takes part, by its host name.
      const needsAllKeys = info.pod.spec.topologySpreadConstraints !== undefined || listedDefaults !== undefined;
      const measures = measureAll(info, constraints, needsAllKeys);
      const takesPart = (node: NodeInfo): boolean =>
        !needsAllKeys || measures.every(({ everywhere }) => everywhere.domainOf(node));
      const rivals = needsAllKeys ? nodes.filter(takesPart) : nodes;

      if (scratch.length < rivals.length) scratch = new Float64Array(2 * rivals.length);
      const crowding = scratch.fill(0, 0, rivals.length);
      for (const each of measures) addCrowding(crowding, rivals, each);
      const scores = leastCrowdedFirst(crowding, rivals.length);
      let next = 0;
      return rivals.length === nodes.length
        ? scores
        : nodes.map((node) => (takesPart(node) ? (scores[next++] ?? 0) : 0));
    },
    mayHelp(change, info) {
      const { pod } = info;
      if (change.type === 'node') return true;
      if (change.type === 'object') return pod.spec.topologySpreadConstraints === undefined;
      const { namespace, labels } = change.other.pod.metadata;
      if (namespace !== pod.metadata.namespace) return false;
      return demandsOf(info).some(({ selector }) => matches(selector, labels));
    },
  };
}

function skewTest({ rule, selector, tally, everywhere, inScope, counter }: Measure, pod: Pod): NodeFilter {
  const slack = rule.maxSkew - (matches(selector, pod.metadata.labels) ? 1 : 0);
  const counts = tally.by(inScope);
  const hasEnoughDomains = inScope.size >= (rule.minDomains ?? 1);
  const countIn = counter();
  let version = -1;
  let visit = 0;
  return (node) => {
    const domain = everywhere.domainOf(node);
    if (domain === undefined) return UNLABELLED;
    // A zone has hundreds of nodes, and one verdict for them all until the counts change.
    if (version !== counts.version) {
      version = counts.version;
      visit = everywhere.newVisit();
    }
    if (domain.visit !== visit) {
      domain.visit = visit;
      domain.noted = countIn(domain) - slack - (hasEnoughDomains ? counts.least : 0);
    }
    return domain.noted > 0 ? SKEWED : undefined;
  };
}

/** The loops here run for hundreds of nodes for each pod, which is why they are so plain. */
function addCrowding(
  crowding: Float64Array,
  nodes: readonly NodeInfo[],
  { rule, tally, everywhere, counter }: Measure,
): void {
  const base = rule.maxSkew - 1;
  if (rule.topologyKey === HOSTNAME_LABEL) {
    const weight = Math.log(nodes.length + 2);
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i] as NodeInfo;
      if (everywhere.domainOf(node) !== undefined)
        crowding[i] = (crowding[i] as number) + (tally.on(node) * weight + base);
    }
    return;
  }
  const countIn = counter();
  const visit = everywhere.newVisit();
  let distinct = 0;
  let someHaveNone = 0;
  for (let i = 0; i < nodes.length; i++) {
    const domain = everywhere.domainOf(nodes[i] as NodeInfo);
    if (domain === undefined) someHaveNone = 1;
    if (domain === undefined || domain.visit === visit) continue;
    domain.visit = visit;
    domain.noted = countIn(domain);
    distinct++;
  }
  const weight = Math.log(distinct + someHaveNone + 2);
  for (let i = 0; i < nodes.length; i++) {
    const domain = everywhere.domainOf(nodes[i] as NodeInfo);
    if (domain !== undefined) crowding[i] = (crowding[i] as number) + (domain.noted * weight + base);
  }
}

function leastCrowdedFirst(crowding: Float64Array, count: number): number[] {
  const scores = Array<number>(count);
  let least = Infinity;
  let most = 0;
  for (let i = 0; i < scores.length; i++) {
    const amount = Math.round(crowding[i] as number);
    scores[i] = amount;
    if (amount < least) least = amount;
    if (amount > most) most = amount;
  }
  if (most === 0) return scores.fill(MAX_SCORE);
  for (let i = 0; i < scores.length; i++)
    scores[i] = Math.floor((MAX_SCORE * (most + least - (scores[i] as number))) / most);
  return scores;
}

import { matches } from '../../kube/selectors.ts';
import { Namespace, type Pod } from '../../kube/types.ts';
import { MAX_SCORE, occupied, type Plugin, type PluginContext, unsuitable } from '../plugin.ts';
import { podQuery, type TermHolders } from '../state/census.ts';
import type { NodeInfo, PodInfo } from '../state/node-info.ts';
import type { AffinityTerm } from '../state/template.ts';
import { type DomainCounts, Tally } from '../state/topology.ts';

export interface InterPodAffinityArgs {
  /** How much a placed pod's required affinity draws the pods that it selects. */
  readonly hardPodAffinityWeight?: number;
  readonly ignorePreferredTermsOfExistingPods?: boolean;
}

const NO_COMPANY = unsuitable("node(s) didn't match pod affinity rules");
const BAD_COMPANY = occupied("node(s) didn't match pod anti-affinity rules");
const UNWELCOME = occupied("node(s) didn't satisfy existing pods anti-affinity rules");

const demands = ({ weight, repels }: AffinityTerm): boolean => weight === undefined && !repels;
const forbids = ({ weight, repels }: AffinityTerm): boolean => weight === undefined && repels;

function anyAround(all: readonly DomainCounts[], node: NodeInfo): boolean {
  for (const counts of all) if (counts.around(node) > 0) return true;
  return false;
}

export function interPodAffinity(
  { state, informers }: PluginContext,
  { hardPodAffinityWeight = 1, ignorePreferredTermsOfExistingPods }: InterPodAffinityArgs = {},
): Plugin {
  const { census } = state;
  const namespaces = informers.of(Namespace);

  const reaches = (term: AffinityTerm, namespace = ''): boolean =>
    term.namespaces.includes(namespace) ||
    matches(term.namespaceSelector, namespaces.getByKey(namespace)?.metadata.labels);
  const selects = (term: AffinityTerm, { metadata }: Pod): boolean =>
    matches(term.selector, metadata.labels) && reaches(term, metadata.namespace);

  /** The placed pods that every one of the terms selects. */
  function selectedBy(terms: readonly AffinityTerm[]): Tally {
    if (terms.some(({ selector }) => selector === undefined)) return new Tally();
    const narrow = terms.find(({ namespaceSelector }) => namespaceSelector?.length !== 0);
    const names = narrow?.namespaceSelector
      ? namespaces.list().map(({ metadata }) => metadata.name)
      : narrow?.namespaces;
    return census.tally(
      podQuery({
        selector: terms.flatMap(({ selector }) => selector ?? []),
        namespaces: names?.filter((name) => terms.every((term) => reaches(term, name))),
        skipsTerminating: false,
      }),
    );
  }

  const spread = (tally: Tally, { topologyKey }: AffinityTerm): DomainCounts => tally.by(census.topology(topologyKey));
  const termsAbout = (pod: Pod): TermHolders[] =>
    census.termsSelecting(pod).filter(({ term }) => reaches(term, pod.metadata.namespace));

  function companyTest({ pod, template }: PodInfo): ((node: NodeInfo) => boolean) | undefined {
    const terms = template.terms.filter(demands);
    if (terms.length === 0) return undefined;
    const company = selectedBy(terms);
    const all = terms.map((term) => spread(company, term));
    // The first pod of a group that wants its own company has to be let in somewhere.
    const mayBeFirst = terms.every((term) => selects(term, pod));
    return (node) =>
      all.every((counts) => counts.around(node) > 0) ||
      (mayBeFirst && all.every((counts) => counts.isEmpty && counts.topology.domainOf(node)));
  }

  return {
    name: 'InterPodAffinity',
    reads: [Namespace],
    filter(info) {
      const { pod, template } = info;
      if (template.terms.length === 0 && census.termCount === 0 && state.nominated === 0) return undefined;
      const hasCompany = companyTest(info);
      const shunned = template.terms.filter(forbids).map((term) => spread(selectedBy([term]), term));
      let shunning: readonly DomainCounts[] = [];
      let termsSeen = 0;
      return (node) => {
        if (hasCompany?.(node) === false) return NO_COMPANY;
        if (anyAround(shunned, node)) return BAD_COMPANY;
        // A nominated pod that is counted in for this node may bring a new term.
        if (termsSeen !== census.termCount) {
          termsSeen = census.termCount;
          shunning = termsAbout(pod).flatMap(({ term, tally }) => (forbids(term) ? spread(tally, term) : []));
        }
        return anyAround(shunning, node) ? UNWELCOME : undefined;
      };
    },
    score({ pod, template }, nodes) {
      if (template.terms.length === 0 && census.termCount === 0) return undefined;
      const own = template.terms.filter(({ weight }) => weight !== undefined);
      if (own.length === 0 && ignorePreferredTermsOfExistingPods) return undefined;
      const pulls = [...own.map((term) => ({ term, tally: selectedBy([term]) })), ...termsAbout(pod)]
        .filter(({ term, tally }) => !forbids(term) && !tally.isEmpty)
        .map(({ term, tally }) => ({
          counts: spread(tally, term),
          weight: (term.repels ? -1 : 1) * (term.weight ?? hardPodAffinityWeight),
        }));
      if (pulls.length === 0) return undefined;
      const sums = nodes.map((node) =>
        pulls.reduce((sum, { counts, weight }) => sum + weight * counts.around(node), 0),
      );
      const lowest = sums.reduce((a, b) => Math.min(a, b));
      const range = sums.reduce((a, b) => Math.max(a, b)) - lowest;
      return range === 0 ? undefined : sums.map((sum) => Math.floor(MAX_SCORE * ((sum - lowest) / range)));
    },
    mayHelp(change, { pod, template }) {
      if (change.type === 'node' || change.type === 'object') return true;
      if (change.type === 'pod-leaving') return false;
      const { other } = change;
      if (change.type === 'pod-placed') return template.terms.some((term) => demands(term) && selects(term, other.pod));
      return (
        template.terms.some((term) => term.weight === undefined && selects(term, other.pod)) ||
        other.template.terms.some((term) => forbids(term) && selects(term, pod))
      );
    },
  };
}

// Which group grows, where several could.
import type { Random } from '../clock/random.ts';
import type { Estimate } from './estimate.ts';
import type { ExpanderName } from './settings.ts';

/** Undefined for a group that no pattern names. */
export type PriorityOf = (groupName: string) => number | undefined;

const requested = ({ pods }: Estimate, resource: string): number =>
  pods.reduce((sum, { template }) => sum + template.requests.get(resource), 0);

function unusedShare(option: Estimate, resource: string): number {
  const added = option.offer.capacity.get(resource) * option.zones.length;
  return added === 0 ? 0 : 1 - requested(option, resource) / added;
}

/** Cores, with 8 GiB of memory counting as one, which is about how clouds price them. */
const workOf = ({ pods }: Estimate): number =>
  pods.reduce(
    (sum, { template: { nominalRequests } }) => sum + nominalRequests.cpu / 1000 + nominalRequests.memory / 2 ** 33,
    0,
  );

/** Lowest is best. */
const RANKS: Readonly<Record<ExpanderName, (option: Estimate, priorityOf: PriorityOf) => number>> = {
  'least-waste': (option) => unusedShare(option, 'cpu') + unusedShare(option, 'memory'),
  'most-pods': ({ pods }) => -pods.length,
  'least-nodes': ({ zones }) => zones.length,
  price: (option) => ((option.offer.group.hourlyCost ?? Infinity) * option.zones.length) / (workOf(option) || 1),
  priority: ({ offer }, priorityOf) => -(priorityOf(offer.group.name) ?? -Infinity),
  random: () => 0,
};

/** Each expander keeps those that it finds best, and chance picks among the rest. */
export function chooseOption(
  options: readonly Estimate[],
  chain: readonly ExpanderName[],
  priorityOf: PriorityOf,
  random: Random,
): Estimate | undefined {
  const best = chain.reduce((left, name) => {
    const ranks = left.map((option) => RANKS[name](option, priorityOf));
    const lowest = Math.min(...ranks);
    return left.filter((_, at) => ranks[at] === lowest);
  }, options);
  return best[best.length > 1 ? random.below(best.length) : 0];
}

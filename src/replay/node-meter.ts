// Counts nodes by group. As in a cloud, a node counts from when it is asked for, boot time included.
import { groupNameFor, KWOK_GROUP_PREFIX } from '../autoscaler/kwok.ts';
import { own } from '../kube/json.ts';
import type { Node } from '../kube/types.ts';
import type { MemberListener } from '../node/fleet.ts';
import { GROUP_LABEL } from '../node/groups.ts';
import { Resources } from '../scheduler/state/resources.ts';
import { entryOf } from '../trace/trace.ts';
import { Gauge, type Timescale } from './gauge.ts';
import { ResourceGauges } from './resource-gauges.ts';

interface Machine {
  readonly group: Gauge;
  isMember: boolean;
  /** Set while it has a Node. */
  allocatable: Resources | undefined;
}

/** Another autoscaler's nodes get the name that a config would need in order to price them. */
function groupOf({ metadata: { labels, annotations } }: Node): string {
  const foreign = own(annotations, `${KWOK_GROUP_PREFIX}name`) ?? own(labels, 'node.kubernetes.io/instance-type');
  return own(labels, GROUP_LABEL) ?? (groupNameFor(foreign ?? '') || 'other');
}

export class NodeMeter {
  readonly total: Gauge;
  readonly groups = new Map<string, Gauge>();
  readonly available: ResourceGauges;
  readonly #time: Timescale;
  readonly #machines = new Map<string, Machine>();

  constructor(time: Timescale) {
    this.#time = time;
    this.total = new Gauge(time);
    this.available = new ResourceGauges(time);
  }

  gaugeOf(group: string): Gauge {
    return entryOf(this.groups, group, () => new Gauge(this.#time));
  }

  readonly onMember: MemberListener = ({ name, group }, change) =>
    this.#change(name, group, { isMember: change === 'added' });

  onNode(node: Node | undefined, previous: Node | undefined): void {
    const known = node ?? previous;
    if (known === undefined || (node && previous && node.status.allocatable === previous.status.allocatable)) return;
    this.#change(known.metadata.name, groupOf(known), { allocatable: node && new Resources(node.status.allocatable) });
  }

  #change(name: string, group: string, change: Partial<Machine>): void {
    const before = this.#machines.get(name);
    const after = { group: this.gaugeOf(group), isMember: false, allocatable: undefined, ...before, ...change };
    const exists = after.isMember || after.allocatable !== undefined;
    if (exists) this.#machines.set(name, after);
    else this.#machines.delete(name);
    for (const gauge of [this.total, after.group]) gauge.add(Number(exists) - Number(before !== undefined));
    this.available.replace(before?.allocatable, after.allocatable);
  }
}

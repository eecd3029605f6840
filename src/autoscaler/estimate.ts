// How many new nodes of one group the waiting pods would need.
import type { DaemonSet } from '../kube/types.ts';
import type { NodeGroup, NodeTemplate } from '../node/groups.ts';
import type { PodInfo } from '../scheduler/state/node-info.ts';
import type { Resources } from '../scheduler/state/resources.ts';
import type { Scenario } from '../scheduler/what-if.ts';
import { nodeFrom, Packer, sketchNode } from './sketch.ts';

/** A group that may grow. */
export interface Offer {
  readonly group: NodeGroup;
  /** Of one node. */
  readonly capacity: Resources;
  /** The most nodes to add. */
  readonly room: number;
  readonly zones: readonly { readonly name: string; readonly size: number; readonly template: NodeTemplate }[];
}

export interface Estimate {
  readonly offer: Offer;
  /** The zone of each new node. */
  readonly zones: readonly string[];
  readonly pods: readonly PodInfo[];
  /** By the id of a pod template: why not even an empty node takes such a pod. */
  readonly refusals: ReadonlyMap<string, readonly string[]>;
}

/** Packs the pods, largest first, and leaves the scenario as it was. */
export function estimate(
  scenario: Scenario,
  offer: Offer,
  waiting: readonly PodInfo[],
  daemonSets: readonly DaemonSet[],
): Estimate {
  const undo = scenario.checkpoint();
  const packer = new Packer(scenario);
  const seats = offer.zones.map((zone) => ({ ...zone }));
  const zones: string[] = [];
  const refusals = new Map<string, readonly string[]>();

  /** Tries the emptiest zone first. */
  function openNodeFor(info: PodInfo): boolean {
    const name = `new node ${zones.length}`;
    let reasons: readonly string[] = [];
    for (const seat of seats.toSorted((a, b) => a.size - b.size)) {
      const takeBack = scenario.checkpoint();
      const node = sketchNode(scenario, nodeFrom(seat.template, name), daemonSets);
      if (scenario.relocate(info, (attempt) => (attempt.fits(node) ? node : undefined))) {
        seat.size++;
        zones.push(seat.name);
        packer.add(node);
        return true;
      }
      reasons = scenario.attempt(info.pod).verdictOn(node)?.refusal.reasons ?? [];
      takeBack();
    }
    refusals.set(info.template.id, reasons);
    return false;
  }

  const { cpu, memory } = offer.capacity;
  const sizeOf = ({ template: { requests } }: PodInfo): number =>
    requests.cpu / (cpu || 1) + requests.memory / (memory || 1);
  const leftOver = new Set<string>();
  const pods = waiting
    .toSorted((a, b) => sizeOf(b) - sizeOf(a))
    .filter((info) => {
      if (leftOver.has(info.template.id)) return false;
      const isPlaced = packer.place(info) || (zones.length < offer.room && openNodeFor(info));
      if (!isPlaced) leftOver.add(info.template.id);
      return isPlaced;
    });
  undo();
  return { offer, zones, pods, refusals };
}

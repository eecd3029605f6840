import type { NodeInfo } from './node-info.ts';

interface Zone {
  readonly name: string;
  size: number;
  /** Scratch space for `#interleave`. */
  dealt: number;
}

/**
 * The nodes by slot, with what a pass over all of them reads. That lies in a few short arrays, because fetching
 * a node's own record from memory costs far more than any test of it.
 */
export class NodeTable {
  readonly #nodes: (NodeInfo | undefined)[] = [];
  readonly #zones: Zone[] = [];
  /** Slot `n` has the most CPU that a pod may ask for at `2n`, and the most memory at `2n + 1`. */
  readonly #room: number[] = [];
  readonly #versions: number[] = [];
  /** The `nodeRules` and profile of the latest pod that all steady filters have let onto the Node as it is now. */
  readonly #passedRules: number[] = [];
  readonly #passedProfiles: (object | undefined)[] = [];
  readonly #zonesByName = new Map<string, Zone>();
  readonly #byAge: number[] = [];
  #rotation: readonly number[] | undefined;

  /** The slots, the oldest node first. */
  get byAge(): readonly number[] {
    return this.#byAge;
  }

  /** The slots with zones taking turns, so that any run of them is a fair sample. */
  get rotation(): readonly number[] {
    return (this.#rotation ??= this.#interleave());
  }

  /** A pod can still be promised to a node that has gone, and whose slot another has taken. */
  has(node: NodeInfo): boolean {
    return this.#nodes[node.slot] === node;
  }

  /** The slot must hold a node, here and in the other methods that take one. */
  nodeAt(slot: number): NodeInfo {
    return this.#nodes[slot] as NodeInfo;
  }

  versionAt(slot: number): number {
    return this.#versions[slot] as number;
  }

  /** As `NodeInfo.hasRoomFor`. */
  hasRoomAt(slot: number, cpu: number, memory: number): boolean {
    return cpu <= (this.#room[2 * slot] as number) && memory <= (this.#room[2 * slot + 1] as number);
  }

  hasPassedAt(slot: number, nodeRules: number, profile: object): boolean {
    return this.#passedRules[slot] === nodeRules && this.#passedProfiles[slot] === profile;
  }

  setPassedAt(slot: number, nodeRules: number, profile: object | undefined): void {
    this.#passedRules[slot] = nodeRules;
    this.#passedProfiles[slot] = profile;
  }

  add(node: NodeInfo): void {
    this.#nodes[node.slot] = node;
    this.#byAge.push(node.slot);
    this.setPassedAt(node.slot, 0, undefined);
    this.#joinZone(node);
    this.note(node);
  }

  remove({ slot }: NodeInfo): void {
    this.#nodes[slot] = undefined;
    this.#byAge.splice(this.#byAge.lastIndexOf(slot), 1);
    this.#leaveZone(slot);
  }

  update(node: NodeInfo): void {
    this.setPassedAt(node.slot, 0, undefined);
    this.note(node);
    if (this.#zones[node.slot]?.name === node.zone) return;
    this.#leaveZone(node.slot);
    this.#joinZone(node);
  }

  /** Takes in a change to the node's pods. */
  note(node: NodeInfo): void {
    if (!this.has(node)) return;
    const { slot } = node;
    this.#versions[slot] = node.version;
    this.#room[2 * slot] = node.freePods > 0 ? Math.max(node.freeCpu, 0) : -1;
    this.#room[2 * slot + 1] = Math.max(node.freeMemory, 0);
  }

  #joinZone({ slot, zone: name }: NodeInfo): void {
    const zone = this.#zonesByName.get(name) ?? { name, size: 0, dealt: 0 };
    if (zone.size++ === 0) this.#zonesByName.set(name, zone);
    this.#zones[slot] = zone;
    this.#rotation = undefined;
  }

  #leaveZone(slot: number): void {
    const zone = this.#zones[slot] as Zone;
    if (--zone.size === 0) this.#zonesByName.delete(zone.name);
    this.#rotation = undefined;
  }

  /** Round `n` holds the `n`th oldest node of each zone that has so many, the oldest first. */
  #interleave(): number[] {
    const zones = [...this.#zonesByName.values()].sort((a, b) => b.size - a.size);
    for (const zone of zones) zone.dealt = 0;
    const nextOfRound: number[] = [];
    for (let start = 0, left = zones.length; left > 0; ) {
      nextOfRound.push(start);
      start += left;
      while (left > 0 && zones[left - 1]?.size === nextOfRound.length) left--;
    }
    const slots = this.#byAge.slice();
    for (const slot of this.#byAge) {
      const round = (this.#zones[slot] as Zone).dealt++;
      const at = nextOfRound[round] as number;
      slots[at] = slot;
      nextOfRound[round] = at + 1;
    }
    return slots;
  }
}

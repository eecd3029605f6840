// One look at where one pod could go. It writes nothing.
import { type NodeFilter, type Plugin, type Refusal, unsuitable } from './plugin.ts';
import type { Profile } from './profile.ts';
import type { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo, PodInfo } from './state/node-info.ts';

export interface Verdict {
  readonly plugin: Plugin;
  readonly refusal: Refusal;
}

export interface PluginScores {
  readonly name: string;
  readonly weight: number;
  readonly scores: readonly number[];
}

interface Check {
  readonly plugin: Plugin;
  test: NodeFilter;
  /** The latest refusal. Most nodes are refused for the same reason, and can share it. */
  verdict: Verdict | undefined;
}

/** Valid until the next attempt is made, or until the caller yields. */
export class Attempt {
  info: PodInfo;
  readonly profile: Profile;
  /** Set if a plugin refused the pod before looking at any node. */
  readonly veto: Verdict | undefined;
  /** Set if a plugin has ruled out all but a few nodes by name. */
  readonly shortlist: (Verdict & { readonly nodes: readonly NodeInfo[] }) | undefined;
  readonly #state: ClusterState;
  readonly #checks: Check[] = [];
  readonly #unsteadyChecks: Check[] = [];
  /** Those that are not local. */
  readonly #wideChecks: Check[] = [];
  /** The position after the last steady check. */
  readonly #steadyEnd: number = 0;
  readonly #needsRoom: boolean = false;
  /** Whether `#furtherChecks` are all that is left to ask of a node that has room, and has passed the steady checks. */
  readonly #isPlain: boolean = false;
  readonly #furtherChecks: Check[] = [];

  constructor(info: PodInfo, profile: Profile, state: ClusterState) {
    this.info = info;
    this.profile = profile;
    this.#state = state;
    state.census.sweep();
    for (const plugin of profile.filters) {
      const test = plugin.filter?.(info);
      if (typeof test === 'object') {
        this.veto = { plugin, refusal: test };
        return;
      }
      if (test) {
        const check = { plugin, test, verdict: undefined };
        this.#checks.push(check);
        if (!plugin.local) this.#wideChecks.push(check);
        if (plugin.needsRoom) this.#needsRoom = true;
        if (plugin.steady) this.#steadyEnd = this.#checks.length;
        else this.#unsteadyChecks.push(check);
        const isCovered = plugin.steady || (plugin.needsRoom && info.template.requests.others.size === 0);
        if (!isCovered) this.#furtherChecks.push(check);
      }
      const nodes = plugin.candidates?.(info)?.flatMap((name) => state.nodes.get(name) ?? []);
      if (nodes)
        this.shortlist = { plugin, refusal: unsuitable(`node(s) didn't satisfy plugin(s) [${plugin.name}]`), nodes };
    }
    this.#isPlain = this.shortlist === undefined && state.nominated === 0;
  }

  /** Whether it rests on nothing but the template and the node that it is asked about. */
  get isLocal(): boolean {
    return this.#isPlain && this.#wideChecks.length === 0;
  }

  /**
   * Makes the attempt valid again, for a pod of the same template, by asking only the filters that are not local.
   * False if the same ones do not have a say as before, and then the attempt must be dropped.
   */
  turnTo(info: PodInfo): boolean {
    if (!this.#isPlain || this.#state.nominated > 0) return false;
    this.#state.census.sweep();
    let renewed = 0;
    for (const plugin of this.profile.wideFilters) {
      const test = plugin.filter?.(info);
      if (test === undefined) continue;
      const check = this.#wideChecks[renewed++];
      if (typeof test === 'object' || check?.plugin !== plugin) return false;
      check.test = test;
    }
    if (renewed < this.#wideChecks.length) return false;
    this.info = info;
    return true;
  }

  /** Undefined if the pod fits, both with and without the pods that the node has been promised to. */
  verdictOn(node: NodeInfo): Verdict | undefined {
    if (this.veto) return this.veto;
    if (this.shortlist?.nodes.includes(node) === false) return this.shortlist;
    const isPromised = this.#state.nominated > 0 && node.nominees.length > 0;
    return (isPromised ? this.#checkWithNominees(node) : undefined) ?? this.#check(node);
  }

  /** `verdictOn`, for when the reason does not matter. */
  fits(node: NodeInfo): boolean {
    const { cpu, memory } = this.info.template.requests;
    if (this.#needsRoom && !node.hasRoomFor(cpu, memory)) return false;
    return this.#isPlain && this.#hasPassed(node)
      ? this.#passesFurtherChecks(node)
      : this.verdictOn(node) === undefined;
  }

  /**
   * Goes round the `slots` of the node table, beginning at position `from`, and offers the nodes that fit until `take`
   * says that it has enough. Gives the position after the last node that it looked at.
   */
  search(slots: readonly number[], from: number, take: (node: NodeInfo) => boolean): number {
    const { table } = this.#state;
    const { requests, nodeRules } = this.info.template;
    const { cpu, memory } = requests;
    const needsRoom = this.#needsRoom;
    let at = from;
    for (let left = slots.length; left > 0; left--) {
      if (at >= slots.length) at = 0;
      const slot = slots[at++] as number;
      if (needsRoom && !table.hasRoomAt(slot, cpu, memory)) continue;
      const node = table.nodeAt(slot);
      const isPlain = this.#isPlain && table.hasPassedAt(slot, nodeRules, this.profile);
      const fits = isPlain ? this.#passesFurtherChecks(node) : this.verdictOn(node) === undefined;
      if (fits && take(node)) break;
    }
    return at;
  }

  /** A test made of the filters that stay valid after this attempt. A node that it refuses is certainly refused. */
  screen(): NodeFilter {
    const tests = this.#checks.filter(({ plugin }) => plugin.local).map(({ test }) => test);
    return (node) => {
      for (const test of tests) {
        const refusal = test(node);
        if (refusal) return refusal;
      }
      return undefined;
    };
  }

  /** From each plugin that tells the nodes apart. */
  scores(nodes: readonly NodeInfo[]): PluginScores[] {
    const all: PluginScores[] = [];
    for (const { plugin, weight } of this.profile.scorers) {
      const scores = plugin.score?.(this.info, nodes);
      if (scores) all.push({ name: plugin.name, weight, scores });
    }
    return all;
  }

  /** The nodes that share the highest total. */
  best(nodes: readonly NodeInfo[]): readonly NodeInfo[] {
    if (nodes.length <= 1) return nodes;
    const opinions = this.scores(nodes);
    let best: NodeInfo[] = [];
    let highest = 0;
    for (let i = 0; i < nodes.length; i++) {
      let total = 0;
      for (let k = 0; k < opinions.length; k++) {
        const { weight, scores } = opinions[k] as PluginScores;
        total += weight * (scores[i] as number);
      }
      if (total > highest) {
        highest = total;
        best = [nodes[i] as NodeInfo];
      } else if (total === highest) best.push(nodes[i] as NodeInfo);
    }
    return best;
  }

  #hasPassed(node: NodeInfo): boolean {
    const { table } = this.#state;
    return table.has(node) && table.hasPassedAt(node.slot, this.info.template.nodeRules, this.profile);
  }

  #passesFurtherChecks(node: NodeInfo): boolean {
    const checks = this.#furtherChecks;
    for (let i = 0; i < checks.length; i++) if ((checks[i] as Check).test(node) !== undefined) return false;
    return true;
  }

  #check(node: NodeInfo): Verdict | undefined {
    const { table } = this.#state;
    const hasPassed = this.#hasPassed(node);
    const checks = hasPassed ? this.#unsteadyChecks : this.#checks;
    for (let i = 0; i < checks.length; i++) {
      const check = checks[i] as Check;
      if (i === this.#steadyEnd && !hasPassed && table.has(node)) {
        table.setPassedAt(node.slot, this.info.template.nodeRules, this.profile);
      }
      const refusal = check.test(node);
      if (refusal === undefined) continue;
      if (check.verdict?.refusal !== refusal) check.verdict = { plugin: check.plugin, refusal };
      return check.verdict;
    }
    return undefined;
  }

  #checkWithNominees(node: NodeInfo): Verdict | undefined {
    const { pod, template } = this.info;
    const ahead = node.nominees.filter(
      (other) => other.template.priority >= template.priority && other.pod.metadata.uid !== pod.metadata.uid,
    );
    for (const other of ahead) this.#state.count(other, node, 1);
    try {
      return this.#check(node);
    } finally {
      for (const other of ahead) this.#state.count(other, node, -1);
    }
  }
}

/** `0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable.` */
export function summarise(total: number, refusals: Iterable<readonly [Refusal, number]>): string {
  const counts = new Map<string, number>();
  for (const [{ reasons }, nodes] of refusals) {
    for (const reason of nodes > 0 ? reasons : []) counts.set(reason, (counts.get(reason) ?? 0) + nodes);
  }
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${total} nodes are available: ${parts.join(', ')}.`;
}

import type { Attempt, Verdict } from './attempt.ts';
import type { Profile } from './profile.ts';
import type { NodeTable } from './state/node-table.ts';
import type { Template } from './state/template.ts';

/** For all pods that local filters cannot tell from those of its template. Both lists are by slot. */
interface Sheet {
  readonly profile: Profile;
  readonly template: Template;
  readonly versions: number[];
  readonly verdicts: (Verdict | undefined)[];
}

const MOST_SHEETS = 16;

const looksTheSame = (a: Template, b: Template): boolean =>
  a === b ||
  (a.nodeRules === b.nodeRules && a.requests.equals(b.requests) && a.hostPorts.length + b.hostPorts.length === 0);

/** Each pod that fits nowhere needs a verdict on every node. Between two like pods, few nodes have changed. */
export class VerdictMemo {
  readonly #table: NodeTable;
  /** Newest first. */
  readonly #sheets: Sheet[] = [];

  constructor(table: NodeTable) {
    this.#table = table;
  }

  /** Gives the attempt's verdict on the node in a slot. */
  judgeFor(attempt: Attempt): (slot: number) => Verdict | undefined {
    const table = this.#table;
    if (!attempt.isLocal) return (slot) => attempt.verdictOn(table.nodeAt(slot));
    const { versions, verdicts } = this.#sheetFor(attempt);
    return (slot) => {
      while (versions.length <= slot) {
        versions.push(-1);
        verdicts.push(undefined);
      }
      if (versions[slot] !== table.versionAt(slot)) {
        verdicts[slot] = attempt.verdictOn(table.nodeAt(slot));
        versions[slot] = table.versionAt(slot);
      }
      return verdicts[slot];
    };
  }

  #sheetFor({ profile, info: { template } }: Attempt): Sheet {
    const known = this.#sheets.find((sheet) => sheet.profile === profile && looksTheSame(sheet.template, template));
    if (known) return known;
    const sheet = { profile, template, versions: [], verdicts: [] };
    if (this.#sheets.unshift(sheet) > MOST_SHEETS) this.#sheets.pop();
    return sheet;
  }
}

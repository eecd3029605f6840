// Measures the reference cluster and kubetwin in turn, and prints medians and ratios. See README.md.
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { integerFlag, runTool } from '../support/command.ts';
import { LIKE_REFERENCE, launchKubetwin, launchReference } from '../support/servers.ts';
import type { Scenario, Side } from './scenario.ts';
import { SCENARIOS, SURVEYS } from './scenarios/index.ts';

const SIDES: readonly Side[] = [
  { name: 'reference', start: () => launchReference(['--unthrottled']) },
  { name: 'kubetwin', start: (setUp) => launchKubetwin(setUp === 'bare' ? LIKE_REFERENCE : []) },
];

type Medians = Partial<Record<Side['name'], number>>;

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

const rounded = (value: number): string => String(Number(value.toPrecision(3)));

/** The sides alternate, so that other load on the machine weighs on both alike. */
async function compare(scenario: Scenario, sides: readonly Side[], rounds: number, scale: number): Promise<Medians> {
  const samples = sides.map((side) => ({ side, values: [] as number[] }));
  for (let round = 1; round <= rounds; round++) {
    for (const { side, values } of samples) {
      const value = await scenario.measure(side, scale);
      console.error(`${scenario.name} ${round}/${rounds}: ${side.name} ${rounded(value)} ${scenario.unit}`);
      values.push(value);
    }
  }
  return Object.fromEntries(samples.map(({ side, values }) => [side.name, median(values)]));
}

function row({ title, unit, atLeast, aim }: Scenario, { reference, kubetwin }: Medians): string[] {
  const amount = (value: number | undefined): string => (value === undefined ? '' : `${rounded(value)} ${unit}`);
  const ratio = reference && kubetwin ? reference / kubetwin : undefined;
  const shown = ratio === undefined ? '' : `${ratio.toFixed(1)}${ratio < atLeast ? ' (short)' : ''}`;
  return [title, amount(reference), amount(kubetwin), shown, String(atLeast), String(aim)];
}

function markdownTable(header: readonly string[], rows: readonly string[][]): string {
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((cells) => cells[column]?.length ?? 0)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

/** All of them, if none is named. */
function chosen<T extends { name: string }>(all: readonly T[], names: readonly string[]): readonly T[] {
  const known = [...SCENARIOS, ...SURVEYS].map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`no scenario ${unknown}; there are ${known.join(', ')}`);
  return names.length === 0 ? all : all.filter(({ name }) => names.includes(name));
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      rounds: { type: 'string', default: '3' },
      percent: { type: 'string', default: '100' },
      only: { type: 'string' },
    },
  });
  const scenarios = chosen(SCENARIOS, positionals);
  const rounds = integerFlag('rounds', values.rounds, 99);
  const percent = integerFlag('percent', values.percent, 100);
  const sides = SIDES.filter(({ name }) => name === (values.only ?? name));
  if (sides.length === 0) throw new Error('--only must be reference or kubetwin');

  const rows: string[][] = [];
  for (const scenario of scenarios) rows.push(row(scenario, await compare(scenario, sides, rounds, percent / 100)));
  if (rows.length > 0)
    console.log(markdownTable(['Measure', 'Reference', 'kubetwin', 'Times less', 'At least', 'Aim'], rows));
  for (const survey of chosen(SURVEYS, positionals)) {
    const concerned = sides.filter(({ name }) => name === (survey.only ?? name));
    for (const side of concerned) console.log(`\n${await survey.report(side, percent / 100)}`);
  }
  const machine = `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`\nMedians of ${rounds}, at ${percent}% of the stated sizes. ${machine}, Node.js ${process.version}.`);
  return 0;
}

await runTool('bench', main);

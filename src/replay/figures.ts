// The figures of a replay as text, for the terminal and the page alike.
import { humanDuration } from '../kube/time.ts';
import type { Load } from '../trace/play/notes.ts';
import type { ReplayResult } from './result.ts';

export const GIB = 2 ** 30;

export const formatNumber = (value: number, digits = 0): string =>
  value.toLocaleString('en-US', { maximumFractionDigits: digits });

export const formatCost = (cost: number): string =>
  cost.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const formatSeconds = (count: number): string =>
  count < 10 ? `${formatNumber(count, 1)}s` : humanDuration(count * 1000);

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${formatNumber(count)} ${count === 1 ? noun : plural}`;

const formatLoad = ({ pods, cpu, memory }: Load): string =>
  `${counted(pods, 'pod')}, ${formatNumber(cpu, 1)} CPUs, ${formatNumber(memory / GIB, 1)} GiB`;

const percent = (share: number): string => `${formatNumber(share * 100)}%`;

export const hasPrices = ({ nodes }: ReplayResult): boolean =>
  nodes.groups.some((group) => group.hourlyCost !== undefined);

function costOf(run: ReplayResult): string {
  if (!hasPrices(run)) return 'no hourlyCost set';
  const unpriced = run.nodes.groups.filter(({ hourlyCost, hours }) => hourlyCost === undefined && hours > 0);
  return formatCost(run.cost) + (unpriced.length > 0 ? ` (${counted(unpriced.length, 'group')} unpriced)` : '');
}

export interface Figure {
  readonly label: string;
  /** Undefined where a run has nothing to say. */
  text(run: ReplayResult): string | undefined;
  /** Whether the figure means that the run did not carry the whole load. */
  warns?(run: ReplayResult): boolean;
}

/** What was not run comes right after the cost, which it flatters. */
const FIGURES: readonly Figure[] = [
  { label: 'Cost', text: costOf },
  {
    label: 'Dropped load',
    text: ({ notes: { droppedLoad } }) => (droppedLoad.pods > 0 ? formatLoad(droppedLoad) : 'none'),
    warns: ({ notes }) => notes.droppedLoad.pods > 0,
  },
  {
    label: 'Never scheduled',
    text: ({ pods }) => (pods.neverScheduled > 0 ? counted(pods.neverScheduled, 'pod') : 'none'),
    warns: ({ pods }) => pods.neverScheduled > 0,
  },
  {
    label: 'Cut short',
    text: ({ pods }) => (pods.cutShort > 0 ? counted(pods.cutShort, 'pod') : undefined),
    warns: ({ pods }) => pods.cutShort > 0,
  },
  { label: 'Node-hours', text: ({ nodes }) => formatNumber(nodes.hours, 2) },
  { label: 'Node-hours, recorded', text: ({ nodes }) => nodes.recorded && formatNumber(nodes.recorded.hours, 2) },
  { label: 'Peak nodes', text: ({ nodes }) => formatNumber(nodes.peak) },
  { label: 'Peak nodes, recorded', text: ({ nodes }) => nodes.recorded && formatNumber(nodes.recorded.peak) },
  { label: 'Pods created', text: ({ pods }) => formatNumber(pods.created) },
  { label: 'Peak pods', text: ({ pods }) => formatNumber(pods.peak) },
  { label: 'Pods evicted', text: ({ pods }) => formatNumber(pods.evicted) },
  {
    label: 'Wait, p50 / p95 / max',
    text: ({ pods: { waitSeconds } }) =>
      [waitSeconds.p50, waitSeconds.p95, waitSeconds.max].map(formatSeconds).join(' / '),
  },
  { label: 'CPU requested', text: ({ utilization }) => percent(utilization.cpu) },
  { label: 'Memory requested', text: ({ utilization }) => percent(utilization.memory) },
  {
    label: 'GPUs requested',
    text: ({ utilization, series }) => (series.available.gpu.some(Boolean) ? percent(utilization.gpu) : undefined),
  },
];

export const figuresFor = (runs: readonly ReplayResult[]): Figure[] =>
  FIGURES.filter((figure) => runs.some((run) => figure.text(run) !== undefined));

export interface Departure {
  readonly title: string;
  readonly items: readonly string[];
}

/** Where the replay departed from the trace. */
export function departuresOf({ notes }: ReplayResult): Departure[] {
  const lost = (load: Load): string => (load.pods > 0 ? ` (${formatLoad(load)})` : '');
  return [
    { title: 'Refused', items: notes.refused.map(({ object, load, reason }) => `${object}${lost(load)}: ${reason}`) },
    { title: 'Jobs with no recorded run time, whose pods never end', items: notes.untimed },
    {
      title: 'Stand-ins',
      items: notes.standIns.map(({ kind, namespace, name }) => `${kind} ${namespace ? `${namespace}/` : ''}${name}`),
    },
    {
      title: 'Owners outside the trace',
      items: notes.droppedOwners.map(({ object, owner }) => `${owner}, of ${object}`),
    },
    { title: 'Custom kinds whose pods came from their templates', items: notes.expanded },
    { title: 'Schedulers in whose place the default one acted', items: notes.replacedSchedulers },
  ].filter(({ items }) => items.length > 0);
}

export function spanOf({ start, traceSeconds, simulatedSeconds }: ReplayResult): string {
  const trace = `${formatSeconds(traceSeconds)} from ${start.replace('T', ' ').replace('Z', ' UTC')}`;
  return simulatedSeconds < traceSeconds
    ? `${trace}, stopped after ${formatSeconds(simulatedSeconds)}`
    : `${trace}, and ${formatSeconds(simulatedSeconds - traceSeconds)} more`;
}

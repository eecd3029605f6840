import type { JSX } from 'preact';
import { formatNumber, formatSeconds, GIB, hasPrices } from '../figures.ts';
import type { ReplayResult } from '../result.ts';
import { Chart, colourAt, type Line } from './chart.tsx';

const RESOURCES = [
  { resource: 'cpu', title: 'CPU', unit: 'cores', per: 1 },
  { resource: 'memory', title: 'Memory', unit: 'GiB', per: GIB },
  { resource: 'gpu', title: 'GPUs', unit: undefined, per: 1 },
] as const;

const recordedLine = ({ series: { recordedNodes: values } }: ReplayResult): Line[] =>
  values ? [{ label: 'recorded', values, colour: '--muted', look: 'dashed' }] : [];

export function Comparison({ runs }: { runs: readonly ReplayResult[] }): JSX.Element | null {
  const [first] = runs;
  if (first === undefined || runs.length === 1) return null;
  const each = (valuesOf: (run: ReplayResult) => Line['values']): Line[] =>
    runs.map((run, at) => ({ label: run.name, values: valuesOf(run), colour: colourAt(at) }));
  return (
    <div class="grid">
      <Chart title="Nodes" run={first} lines={[...each(({ series }) => series.nodes), ...recordedLine(first)]} />
      <Chart title="Pending pods" run={first} lines={each(({ series }) => series.pods.pending)} />
      {runs.some(hasPrices) && (
        <Chart title="Cost" unit="so far" smooth run={first} lines={each(({ series }) => series.cost)} />
      )}
    </div>
  );
}

function Waits({ run: { pods } }: { run: ReplayResult }): JSX.Element {
  const most = Math.max(1, ...pods.waits.map((each) => each.pods));
  const longest = pods.waits.at(-2)?.upTo ?? 0;
  return (
    <figure class="card">
      <figcaption>
        Waiting times <small>pods, from creation to binding</small>
      </figcaption>
      <div class="bars">
        {pods.waits.flatMap(({ upTo, pods: count }) => [
          <span>{upTo === undefined ? `over ${formatSeconds(longest)}` : `up to ${formatSeconds(upTo)}`}</span>,
          <i style={{ width: `${(100 * count) / most}%`, minWidth: count > 0 ? '2px' : 0 }} />,
          <b>{formatNumber(count)}</b>,
        ])}
      </div>
    </figure>
  );
}

export function Plots({ run }: { run: ReplayResult }): JSX.Element {
  const { pods, groups, requested, available, cost } = run.series;
  const states: Line[] = [
    { label: 'running', values: pods.running, colour: colourAt(0), look: 'area' },
    { label: 'starting', values: pods.starting, colour: colourAt(2) },
    { label: 'pending', values: pods.pending, colour: colourAt(1), look: 'area' },
  ];
  const fleet = groups.map(
    ({ name, nodes }, at): Line => ({ label: name, values: nodes, colour: colourAt(at), look: 'area' }),
  );
  return (
    <div class="grid">
      <Chart title="Pods by state" run={run} lines={states} />
      <Chart title="Nodes by group" run={run} lines={[...fleet, ...recordedLine(run)]} />
      {hasPrices(run) && (
        <Chart
          title="Cost"
          unit="so far"
          smooth
          run={run}
          lines={[{ label: 'cost', values: cost, colour: colourAt(2), look: 'area' }]}
        />
      )}
      {RESOURCES.filter(({ resource }) => resource !== 'gpu' || available.gpu.some(Boolean)).map(
        ({ resource, per, ...heading }) => (
          <Chart
            {...heading}
            run={run}
            lines={[
              { label: 'available', values: available[resource].map((value) => value / per), colour: '--muted' },
              {
                label: 'requested',
                values: requested[resource].map((value) => value / per),
                colour: colourAt(0),
                look: 'area',
              },
            ]}
          />
        ),
      )}
      <Waits run={run} />
    </div>
  );
}

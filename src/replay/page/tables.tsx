import type { JSX } from 'preact';
import { departuresOf, figuresFor, formatCost, formatNumber } from '../figures.ts';
import type { ReplayResult } from '../result.ts';
import { colourAt } from './chart.tsx';

/** More would make the page slow and tell nothing new. The JSON has them all. */
const MOST_ROWS = 500;

const More = ({ of: { length } }: { of: readonly unknown[] }): JSX.Element | null =>
  length > MOST_ROWS ? <p class="muted">{formatNumber(length - MOST_ROWS)} more are in the output of --json.</p> : null;

export const RunName = ({ name, at }: { name: string; at: number }): JSX.Element => (
  <>
    <i class="dot" style={{ background: `var(${colourAt(at)})` }} />
    {name}
  </>
);

/** One block for each run, with the same figures in the same places. */
export function Summary({ runs }: { runs: readonly ReplayResult[] }): JSX.Element {
  return (
    <div class="card summary">
      <table>
        <thead>
          <tr>
            <th>Config</th>
            {figuresFor(runs).map(({ label }) => (
              <th>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {runs.map((run, at) => (
            <tr>
              <th>
                <RunName name={run.name} at={at} />
              </th>
              {figuresFor(runs).map((figure) => (
                <td class={figure.warns?.(run) ? 'warns' : undefined}>{figure.text(run) ?? '–'}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Groups({ run }: { run: ReplayResult }): JSX.Element {
  return (
    <section class="card">
      <h3>Node groups</h3>
      <table class="numbers">
        <tr>
          {['Group', 'Peak nodes', 'Node-hours', 'Price an hour', 'Cost'].map((title) => (
            <th>{title}</th>
          ))}
        </tr>
        {run.nodes.groups.map(({ name, peak, hours, hourlyCost, cost }) => (
          <tr>
            <td>{name}</td>
            <td>{formatNumber(peak)}</td>
            <td>{formatNumber(hours, 2)}</td>
            <td>{hourlyCost === undefined ? '–' : formatNumber(hourlyCost, 4)}</td>
            <td>{hourlyCost === undefined ? '–' : formatCost(cost)}</td>
          </tr>
        ))}
      </table>
    </section>
  );
}

export function NeverRan({ run: { pods } }: { run: ReplayResult }): JSX.Element {
  return (
    <section class="card">
      <h3>Pods that never ran</h3>
      {pods.neverRan.length === 0 && <p class="muted">Every pod ran.</p>}
      <table class="prose">
        {pods.neverRan.slice(0, MOST_ROWS).map(({ namespace, workload, count, reason, pods: names }) => (
          <tr>
            <td class="warns">{formatNumber(count)}</td>
            <td title={names.join('\n')}>
              {workload} <span class="muted">in {namespace}</span>
            </td>
            <td>{reason}</td>
          </tr>
        ))}
      </table>
      <More of={pods.neverRan} />
    </section>
  );
}

export function Departures({ run }: { run: ReplayResult }): JSX.Element {
  const departures = departuresOf(run);
  return (
    <section class="card">
      <h3>Departures from the trace</h3>
      {departures.length === 0 && <p class="muted">None.</p>}
      {departures.map(({ title, items }) => (
        <details open={items.length <= 5}>
          <summary>
            {title} <span class="muted">{formatNumber(items.length)}</span>
          </summary>
          <ul>
            {items.slice(0, MOST_ROWS).map((item) => (
              <li>{item}</li>
            ))}
          </ul>
          <More of={items} />
        </details>
      ))}
    </section>
  );
}

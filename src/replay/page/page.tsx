import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { spanOf } from '../figures.ts';
import type { Report } from '../result.ts';
import { Comparison, Plots } from './plots.tsx';
import { Departures, Groups, NeverRan, RunName, Summary } from './tables.tsx';

export function Page({ report: { trace, warnings, runs } }: { report: Report }): JSX.Element | null {
  const [chosen, choose] = useState(0);
  const run = runs[chosen];
  if (run === undefined) return null;
  return (
    <>
      <header>
        <p class="brand">kubetwin replay</p>
        <h1>{trace}</h1>
        <p class="muted">{spanOf(run)}. Drag across a plot to zoom; double-click to go back.</p>
        {warnings.map((warning) => (
          <p class="warns">Warning: {warning}</p>
        ))}
      </header>
      <Summary runs={runs} />
      <Comparison runs={runs} />
      {runs.length > 1 && (
        <nav>
          <h2>In detail</h2>
          {runs.map(({ name }, at) => (
            <button type="button" aria-pressed={at === chosen} onClick={() => choose(at)}>
              <RunName name={name} at={at} />
            </button>
          ))}
        </nav>
      )}
      <Plots run={run} />
      <NeverRan run={run} />
      <Groups run={run} />
      <Departures run={run} />
    </>
  );
}

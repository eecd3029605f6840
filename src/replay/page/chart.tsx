// A plot over the replay's time. All plots share one cursor and one zoom.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { formatNumber } from '../figures.ts';
import type { ReplayResult, Series } from '../result.ts';

export interface Line {
  readonly label: string;
  readonly values: Series;
  /** The name of a CSS variable. */
  readonly colour: string;
  readonly look?: 'area' | 'dashed';
}

export interface ChartProps {
  readonly title: string;
  readonly unit?: string;
  readonly run: ReplayResult;
  readonly lines: readonly Line[];
  /** For a sum that grows steadily, where the other values hold for a step. */
  readonly smooth?: boolean;
}

const HEIGHT = 190;
const COLOURS = 6;
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const TICKS = [
  [86_400 * 28, '{MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [86_400, '{MMM} {D}', null, null, null, null, null, null, 1],
  [60, '{HH}:{mm}', '\n{MMM} {D}', null, '\n{MMM} {D}', null, null, null, 1],
  [0.001, '{HH}:{mm}:{ss}', '\n{MMM} {D}', null, '\n{MMM} {D}', null, null, null, 1],
];

export const colourAt = (position: number): string => `--series-${position % COLOURS}`;

function optionsFor({ lines, smooth }: ChartProps, width: number): uPlot.Options {
  const style = getComputedStyle(document.documentElement);
  const read = (name: string): string => style.getPropertyValue(name).trim();
  const axis = { stroke: read('--muted'), font: `11px ${read('--font')}`, ticks: { show: false } };
  const isWhole = lines.every(({ values }) => values.every(Number.isInteger));
  return {
    width,
    height: HEIGHT,
    padding: [8, 16, 0, 0],
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), 'Etc/UTC'),
    cursor: { y: false, sync: { key: 'replay' } },
    scales: { y: { range: (_, _least, most) => [0, (most || 1) * 1.08] } },
    axes: [
      { ...axis, grid: { show: false }, size: 38, space: 70, values: TICKS },
      {
        ...axis,
        size: 46,
        grid: { stroke: read('--grid'), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (isWhole && !Number.isInteger(tick) ? '' : compact.format(tick))),
      },
    ],
    series: [
      { label: 'UTC', value: '{MMM} {D} {HH}:{mm}:{ss}' },
      ...lines.map(
        ({ label, colour, look }): uPlot.Series => ({
          label,
          stroke: read(colour),
          fill: look === 'area' ? `${read(colour)}26` : undefined,
          dash: look === 'dashed' ? [5, 4] : undefined,
          width: 1.5,
          points: { show: false },
          paths: smooth ? undefined : uPlot.paths.stepped?.({ align: 1 }),
          value: (_, value) => (value === null ? '' : formatNumber(value, 2)),
        }),
      ),
    ],
  };
}

export function Chart(props: ChartProps): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { run, lines } = props;
    const element = host.current;
    if (element === null) return undefined;
    const times = run.series.nodes.map((_, point) => Date.parse(run.start) / 1000 + point * run.series.stepSeconds);
    const data: uPlot.AlignedData = [times, ...lines.map(({ values }) => [...values])];
    const draw = (): uPlot => new uPlot(optionsFor(props, element.clientWidth), data, element);
    let plot = draw();
    const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => {
      plot.destroy();
      plot = draw();
    };
    return () => {
      scheme.onchange = null;
      sizes.disconnect();
      plot.destroy();
    };
  }, [props]);
  return (
    <figure class="card">
      <figcaption>
        {props.title} <small>{props.unit}</small>
      </figcaption>
      <div ref={host} />
    </figure>
  );
}

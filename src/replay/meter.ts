// Puts the measurements of one replay together.
import { seconds, timestamp } from '../kube/time.ts';
import type { NodeGroup } from '../node/groups.ts';
import type { PlayNotes } from '../trace/play/notes.ts';
import type { RunTimes } from '../trace/play/run-times.ts';
import type { Timeline } from '../trace/timeline.ts';
import type { NodeCount } from '../trace/trace.ts';
import { Gauge, type Reading, sum, Timescale, tidy } from './gauge.ts';
import { NodeMeter } from './node-meter.ts';
import { PodMeter } from './pod-meter.ts';
import { byResource } from './resource-gauges.ts';
import type { ByResource, ReplayResult, Series } from './result.ts';

export interface Setting {
  readonly name: string;
  /** For their prices. */
  readonly groups: readonly NodeGroup[];
  readonly notes: PlayNotes;
  readonly recorded: readonly NodeCount[];
}

const seriesOf = (readings: ByResource<Reading>): ByResource<Series> =>
  byResource((resource) => readings[resource].peaks.map((value) => (resource === 'cpu' ? value / 1000 : value)));

export class Meter {
  readonly time: Timescale;
  readonly pods: PodMeter;
  readonly nodes: NodeMeter;
  readonly #timeline: Timeline;

  /** `elapsed` gives milliseconds of the trace. */
  constructor(timeline: Timeline, runTimes: RunTimes, tail: number, elapsed: () => number) {
    this.#timeline = timeline;
    this.time = new Timescale(seconds(timeline.seconds) + tail, elapsed);
    this.pods = new PodMeter(this.time, runTimes);
    this.nodes = new NodeMeter(this.time);
  }

  /** Call it once, at the end. */
  read({ name, groups: configured, notes, recorded: counts }: Setting): ReplayResult {
    const { time, pods, nodes } = this;
    const names = new Set([...configured.map((group) => group.name), ...nodes.groups.keys()]);
    const groups = [...names].map((groupName) => {
      const hourlyCost = configured.find((group) => group.name === groupName)?.hourlyCost;
      return { name: groupName, hourlyCost, price: hourlyCost ?? 0, ...nodes.gaugeOf(groupName).read() };
    });
    const total = nodes.total.read();
    const [requested, available] = [pods.requested.read(), nodes.available.read()];
    const recorded = counts.length > 0 ? this.#replay(counts) : undefined;
    let spent = 0;
    const cost = total.peaks.map((_, point) => {
      spent += sum(groups.map(({ areas, price }) => (areas[point - 1] ?? 0) * price));
      return tidy(spent);
    });
    const { pending, starting, running } = pods.states;
    return {
      name,
      start: timestamp(seconds(this.#timeline.start)),
      traceSeconds: this.#timeline.seconds,
      simulatedSeconds: time.length / 1000,
      pods: pods.read(),
      nodes: {
        peak: total.peak,
        hours: tidy(total.hours),
        groups: groups.map((group) => ({
          name: group.name,
          peak: group.peak,
          hours: tidy(group.hours),
          hourlyCost: group.hourlyCost,
          cost: tidy(group.hours * group.price),
        })),
        recorded: recorded && { peak: recorded.peak, hours: tidy(recorded.hours) },
      },
      cost: tidy(sum(groups.map(({ hours, price }) => hours * price))),
      utilization: byResource((resource) => tidy(requested[resource].hours / (available[resource].hours || Infinity))),
      notes,
      series: {
        stepSeconds: time.step / 1000,
        pods: { pending: pending.read().peaks, starting: starting.read().peaks, running: running.read().peaks },
        nodes: total.peaks,
        groups: groups.map((group) => ({ name: group.name, nodes: group.peaks })),
        recordedNodes: recorded?.peaks,
        requested: seriesOf(requested),
        available: seriesOf(available),
        cost,
      },
    };
  }

  /** The last count is taken to hold through the tail, so that the hours can be compared. */
  #replay(counts: readonly NodeCount[]): Reading {
    const gauge = new Gauge(this.time);
    for (const { ts, groups } of counts) {
      const at = seconds(ts - this.#timeline.start);
      if (at <= this.time.length) gauge.set(sum(Object.values(groups)), at);
    }
    return gauge.read();
  }
}

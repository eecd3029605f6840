import { gpusIn } from '../autoscaler/marks.ts';
import type { Resources } from '../scheduler/state/resources.ts';
import { Gauge, type Reading, type Timescale } from './gauge.ts';
import type { ByResource } from './result.ts';

export const byResource = <T>(make: (resource: keyof ByResource<T>) => T): ByResource<T> => ({
  cpu: make('cpu'),
  memory: make('memory'),
  gpu: make('gpu'),
});

/** CPU is in thousandths, which add up exactly. */
export class ResourceGauges {
  readonly #gauges: ByResource<Gauge>;

  constructor(time: Timescale) {
    this.#gauges = byResource(() => new Gauge(time));
  }

  replace(before: Resources | undefined, after: Resources | undefined): void {
    if (before === after) return;
    const { cpu, memory, gpu } = this.#gauges;
    cpu.add((after?.cpu ?? 0) - (before?.cpu ?? 0));
    memory.add((after?.memory ?? 0) - (before?.memory ?? 0));
    gpu.add((after ? gpusIn(after) : 0) - (before ? gpusIn(before) : 0));
  }

  read(): ByResource<Reading> {
    return byResource((resource) => this.#gauges[resource].read());
  }
}

// What a node's pods use, as the kubelet's two reports give it.
import type { Clock } from '../../clock/clock.ts';
import { BoundedMap } from '../../kube/bounded-map.ts';
import { timestamp } from '../../kube/time.ts';
import type { Pod } from '../../kube/types.ts';
import type { PodAccess } from '../pod-access.ts';
import type { Usage } from '../provider.ts';

interface Figures extends Usage {
  /** Since the start. */
  readonly cpuSeconds: number;
}

interface ContainerReading extends Figures {
  readonly name: string;
  readonly startedAt: number;
}

interface PodReading extends Figures {
  readonly pod: Pod;
  readonly containers: readonly ContainerReading[];
}

export interface Reading extends Figures {
  readonly nodeName: string;
  readonly time: number;
  /** When the node was first read. */
  readonly since: number;
  readonly pods: readonly PodReading[];
}

const NODES_REMEMBERED = 5000;

function total(parts: readonly Figures[]): Figures {
  const sum = (key: keyof Figures): number => parts.reduce((soFar, part) => soFar + part[key], 0);
  return { cpuCores: sum('cpuCores'), memoryBytes: sum('memoryBytes'), cpuSeconds: sum('cpuSeconds') };
}

/** Providers tell the present rate, but scrapers want counters. So each reading adds to the last one. */
export class UsageMeter {
  readonly #clock: Clock;
  readonly #latest = new BoundedMap<string, Reading>(NODES_REMEMBERED);

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async read(access: PodAccess): Promise<Reading> {
    const usages = await Promise.all(access.pods().map(async (pod) => ({ pod, usage: await access.usage(pod) })));
    const time = this.#clock.now();
    const last = this.#latest.get(access.nodeName);
    const lastPods = new Map(last?.pods.map(({ pod, containers }) => [pod.metadata.uid, containers]));
    const spent = (cores: number, from: number): number => (cores * Math.max(0, time - from)) / 1000;

    const pods = usages
      .filter(({ usage }) => usage.length > 0)
      .map(({ pod, usage }): PodReading => {
        const containers = usage.map((each): ContainerReading => {
          const startedAt = each.startedAt ? Date.parse(each.startedAt) : time;
          const before = lastPods
            .get(pod.metadata.uid)
            ?.find((old) => old.name === each.name && old.startedAt === startedAt);
          const cpuSeconds =
            last && before ? before.cpuSeconds + spent(each.cpuCores, last.time) : spent(each.cpuCores, startedAt);
          return { ...each, startedAt, cpuSeconds };
        });
        return { ...total(containers), pod, containers };
      });
    const figures = total(pods);
    const cpuSeconds = last ? last.cpuSeconds + spent(figures.cpuCores, last.time) : figures.cpuSeconds;
    const reading = { ...figures, cpuSeconds, nodeName: access.nodeName, time, since: last?.since ?? time, pods };
    return this.#latest.set(access.nodeName, reading);
  }
}

/** A `Summary` of stats/v1alpha1. */
export function summaryOf(reading: Reading): object {
  const time = timestamp(reading.time);
  const stats = ({ cpuCores, cpuSeconds, memoryBytes }: Figures): object => ({
    cpu: { time, usageNanoCores: Math.round(cpuCores * 1e9), usageCoreNanoSeconds: Math.round(cpuSeconds * 1e9) },
    memory: { time, usageBytes: Math.round(memoryBytes), workingSetBytes: Math.round(memoryBytes) },
  });
  return {
    node: { nodeName: reading.nodeName, startTime: timestamp(reading.since), ...stats(reading) },
    pods: reading.pods.map(({ pod: { metadata, status }, containers, ...figures }) => ({
      podRef: { name: metadata.name, namespace: metadata.namespace, uid: metadata.uid },
      startTime: status.startTime,
      containers: containers.map((each) => ({ name: each.name, startTime: timestamp(each.startedAt), ...stats(each) })),
      ...stats(figures),
    })),
  };
}

/** Prometheus text. Kubernetes names hold nothing that a label would have to escape. */
export function resourceMetricsOf(reading: Reading): string {
  type Series<T> = readonly (readonly [labels: string, figures: T])[];
  const podLabels = ({ metadata }: Pod): string => `namespace="${metadata.namespace}",pod="${metadata.name}"`;
  const containers: Series<ContainerReading> = reading.pods.flatMap(({ pod, containers }) =>
    containers.map((each) => [`{container="${each.name}",${podLabels(pod)}}`, each] as const),
  );
  const family = <T>(name: string, help: string, series: Series<T>, value: (figures: T) => number): string[] => [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}`,
    ...series.map(([labels, figures]) => `${name}${labels} ${value(figures)} ${reading.time}`),
  ];
  const usage = (level: string, series: Series<Figures>): string[] => [
    ...family(`${level}_cpu_usage_seconds_total`, `Core-seconds used by the ${level}`, series, (f) => f.cpuSeconds),
    ...family(`${level}_memory_working_set_bytes`, `Bytes in use by the ${level}`, series, (f) => f.memoryBytes),
  ];
  const lines = [
    ...usage('container', containers),
    ...family('container_start_time_seconds', 'When the container started', containers, (f) => f.startedAt / 1000),
    ...usage('node', [['', reading]]),
    ...usage(
      'pod',
      reading.pods.map((each) => [`{${podLabels(each.pod)}}`, each]),
    ),
    ...family('resource_scrape_error', '1 if the figures could not be read', [['', 0]], Number),
  ];
  return `${lines.join('\n')}\n`;
}

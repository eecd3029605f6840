// The real server's main Prometheus series, worked out afresh for each scrape.
import { Counter, Gauge, type Metric, Registry } from 'prom-client';
import type { Api } from '../api/api.ts';
import { qualified } from '../kube/kind.ts';
import { BUCKETS, type Series } from './request-counts.ts';

type Labels = Readonly<Partial<Record<string, string>>>;
type Sample = readonly [labels: Labels, value: number];

const DURATION = 'apiserver_request_duration_seconds';

function metric(Type: typeof Counter | typeof Gauge, name: string, help: string, samples: readonly Sample[]): Metric {
  const result = new Type({ name, help, labelNames: Object.keys(samples[0]?.[0] ?? {}), registers: [] });
  for (const [labels, value] of samples) result.inc(labels, value);
  return result;
}

/** The library's own histogram takes single observations, but ours are already in buckets. */
function durations(requests: readonly Series[]): Metric {
  const values = requests.flatMap(({ labels, byBucket, seconds }) => {
    let count = 0;
    const buckets = BUCKETS.map((bound, i) => ({
      metricName: `${DURATION}_bucket`,
      labels: { ...labels, le: Number.isFinite(bound) ? String(bound) : '+Inf' },
      value: (count += byBucket[i] ?? 0),
    }));
    return [
      ...buckets,
      { metricName: `${DURATION}_sum`, labels, value: seconds },
      { metricName: `${DURATION}_count`, labels, value: count },
    ];
  });
  const family = { name: DURATION, help: 'Time taken to answer requests.', type: 'histogram', values };
  return { name: DURATION, get: () => family } as unknown as Metric;
}

function objectCounts({ services }: Api): { group: string; resource: string; count: number }[] {
  const stored = services.resources.all().filter(({ info }) => info.verbs.includes('watch'));
  const byCollection = new Map(stored.map((each) => [each.collection, each.storedKind]));
  return Array.from(byCollection, ([{ size }, { group, plural }]) => ({ group, resource: plural, count: size }));
}

export function gatherMetrics(api: Api, requests: readonly Series[]): Registry {
  const { major, minor, gitVersion, platform } = api.version;
  const { user, system } = process.cpuUsage();
  const objects = objectCounts(api);
  const answers = requests.flatMap(({ labels, byCode }) =>
    Array.from(byCode, ([code, count]): Sample => [{ code: String(code), ...labels }, count]),
  );
  const registry = new Registry();
  for (const each of [
    durations(requests),
    metric(Counter, 'apiserver_request_total', 'Requests answered, by resource, verb and status code.', answers),
    metric(
      Gauge,
      'apiserver_resource_objects',
      'Objects stored, by group and resource.',
      objects.map(({ count, ...labels }) => [labels, count]),
    ),
    metric(
      Gauge,
      'apiserver_storage_objects',
      'Objects stored, by resource.',
      objects.map(({ group, resource, count }) => [{ resource: qualified(resource, group) }, count]),
    ),
    metric(Gauge, 'kubernetes_build_info', 'The version that the server reports.', [
      [{ git_version: gitVersion, major, minor, platform }, 1],
    ]),
    metric(Counter, 'process_cpu_seconds_total', 'CPU time used by the process.', [[{}, (user + system) / 1e6]]),
    metric(Gauge, 'process_resident_memory_bytes', 'Resident memory of the process.', [
      [{}, process.memoryUsage.rss()],
    ]),
    metric(Gauge, 'process_start_time_seconds', 'When the process started, in Unix time.', [
      [{}, performance.timeOrigin / 1000],
    ]),
  ]) {
    registry.registerMetric(each);
  }
  return registry;
}

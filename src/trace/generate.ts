// A synthetic workload with a daily cycle: services that scale with it, and batch Jobs that arrive with it.
import { Random } from '../clock/random.ts';
import type { JsonObject } from '../kube/json.ts';
import { podHash, specHash } from './format/hashes.ts';
import { trackKinds } from './format/tracer-config.ts';
import { entryOf, idOf, type Run, type Trace, type TraceObject } from './trace.ts';

export interface WorkloadSize {
  readonly seed: number;
  readonly seconds: number;
  /** How many pods a replay creates in all. */
  readonly pods: number;
  /** How many default nodes the peak may need. */
  readonly nodes: number;
}

/** A Monday, at midnight. */
const START = Date.UTC(2025, 0, 6) / 1000;
const DAY = 86_400;
const SCALING_PERIOD = 900;
const SERVICE_SHARE = 0.4;
/** Of a default node's 16 CPUs and 110 pods. The rest is room for imperfect packing. */
const PER_NODE = { millicpu: 13_500, servicePods: 50, jobPods: 15 };
const TEAMS = ['shop', 'search', 'payments', 'media'];

/** From 0.35 at three in the morning to 1 at three in the afternoon. */
const loadAt = (second: number): number => 0.675 - 0.325 * Math.cos((2 * Math.PI * (second - 3 * 3600)) / DAY);

/** From `at` seconds on, a service has so many pods; or a Job starts with so many, to run for `runs` seconds. */
interface Step {
  readonly at: number;
  readonly number: number;
  readonly pods: number;
  /** A pod's size relative to others. */
  readonly weight: number;
  readonly runs?: readonly number[];
}

function planServices({ seconds, pods, nodes }: WorkloadSize, random: Random): { steps: Step[]; created: number } {
  const createdPerPeakPod = loadAt(0) + 0.65 * Math.ceil(seconds / DAY);
  const peak = Math.floor(Math.min((pods * SERVICE_SHARE) / createdPerPeakPod, nodes * PER_NODE.servicePods));
  const count = Math.ceil(Math.sqrt(peak) / 2);
  const steps: Step[] = [];
  let created = 0;
  for (let number = 0; number < count; number++) {
    const most = Math.floor((peak / count) * (0.5 + random.fraction()));
    const weight = 2 ** random.between(0, 2);
    const lag = random.between(-7200, 7200);
    const offset = random.below(SCALING_PERIOD);
    for (let at = 0, before = 0; at < seconds; at += at === 0 ? SCALING_PERIOD + offset : SCALING_PERIOD) {
      const replicas = Math.round(most * loadAt(at + lag));
      if (replicas !== before) steps.push({ at, number, pods: replicas, weight });
      created += Math.max(replicas - before, 0);
      before = replicas;
    }
  }
  return { steps, created };
}

function planJobs({ seconds, nodes }: WorkloadSize, pods: number, random: Random): Step[] {
  const meanRun = Math.min(1800, seconds / 8, (nodes * PER_NODE.jobPods * seconds) / pods);
  const steps: Step[] = [];
  for (let left = pods; left > 0; ) {
    const at = random.below(seconds);
    if (random.fraction() > loadAt(at)) continue;
    const size = Math.min(left, 2 ** random.between(0, 3));
    const typical = meanRun * (0.2 - 0.8 * Math.log(1 - random.fraction()));
    const runs = Array.from({ length: size }, () => Math.ceil(typical * (0.9 + 0.2 * random.fraction())));
    steps.push({ at, number: steps.length, pods: size, weight: 2 ** random.between(1, 3), runs });
    left -= size;
  }
  return steps;
}

function peakWeight(steps: readonly Step[]): number {
  const replicas = new Map<number, number>();
  const changes = steps.flatMap(({ at, number, pods, weight, runs }) => {
    if (runs) return [{ at, by: pods * weight }, ...runs.map((run) => ({ at: at + run, by: -weight }))];
    const by = (pods - (replicas.get(number) ?? 0)) * weight;
    replicas.set(number, pods);
    return [{ at, by }];
  });
  let total = 0;
  return changes.sort((a, b) => a.at - b.at).reduce((peak, { by }) => Math.max(peak, (total += by)), 1);
}

function podSpecOf(millicpu: number, isJob: boolean): JsonObject {
  const resources = { requests: { cpu: `${millicpu}m`, memory: `${millicpu * (isJob ? 2 : 3)}Mi` } };
  const name = isJob ? 'worker' : 'server';
  return {
    containers: [{ name, image: `example.com/${name}:1`, resources }],
    restartPolicy: isJob ? 'Never' : 'Always',
  };
}

function objectOf({ number, pods, runs }: Step, podSpec: JsonObject): TraceObject {
  if (runs) {
    const spec = { parallelism: pods, completions: pods, ttlSecondsAfterFinished: 60, template: { spec: podSpec } };
    return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: `task-${number}`, namespace: 'batch' }, spec };
  }
  const labels = { app: `service-${number}` };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: labels.app, namespace: TEAMS[number % TEAMS.length] },
    spec: { replicas: pods, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } },
  };
}

export function generateTrace(size: WorkloadSize): Trace {
  const random = new Random(size.seed);
  const services = planServices(size, random);
  const steps = [...services.steps, ...planJobs(size, size.pods - services.created, random)].sort(
    (a, b) => a.at - b.at,
  );
  const millicpuPerWeight = Math.max(
    1,
    Math.min(1000, Math.floor((size.nodes * PER_NODE.millicpu) / peakWeight(steps))),
  );

  const applied = new Map<number, TraceObject[]>([[0, []]]);
  const index = new Map<string, bigint>();
  const runs = new Map<string, Map<bigint, Run[]>>();
  for (const step of steps) {
    const podSpec = podSpecOf(step.weight * millicpuPerWeight, step.runs !== undefined);
    const object = objectOf(step, podSpec);
    const start = START + step.at;
    entryOf(applied, step.at, () => []).push(object);
    index.set(idOf(object), specHash(object.spec));
    if (step.runs)
      runs.set(idOf(object), new Map([[podHash(podSpec), step.runs.map((run) => ({ start, end: start + run }))]]));
  }
  applied.set(size.seconds, []);
  return {
    config: trackKinds(['apps/v1.Deployment'], ['batch/v1.Job']),
    events: [...applied].map(([at, objects]) => ({ ts: START + at, applied: objects, deleted: [] })),
    index,
    runs,
    nodeCounts: [],
  };
}

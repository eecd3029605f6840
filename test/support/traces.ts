// Small traces, and clusters to play them in.
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { VirtualClock } from '../../src/clock/virtual.ts';
import type { ClusterOptions } from '../../src/cluster/options.ts';
import { startCluster } from '../../src/cluster/start.ts';
import { isTerminal } from '../../src/kube/pods.ts';
import { Pod } from '../../src/kube/types.ts';
import { Player } from '../../src/trace/play/player.ts';
import { RunTimes } from '../../src/trace/play/run-times.ts';
import { timelineOf } from '../../src/trace/timeline.ts';
import { idOf, type Trace, type TraceObject } from '../../src/trace/trace.ts';

export const START = Date.UTC(2025, 0, 1) / 1000;

export const traceFixture = (name: string) => join(import.meta.dirname, '../fixtures/traces', name);

export const podSpec = (more: object = {}) => ({
  containers: [{ name: 'app', image: 'example.test/app:1', resources: { requests: { cpu: '1', memory: '1Gi' } } }],
  ...more,
});

export const traced = (
  apiVersion: string,
  kind: string,
  name: string,
  fields: object = {},
  metadata: object = {},
): TraceObject => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', ...metadata },
  ...fields,
});

export const aDeployment = (name: string, replicas: number, spec: object = {}) =>
  traced('apps/v1', 'Deployment', name, {
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: podSpec(spec) },
    },
  });

export const aJob = (name: string, pods = 1) =>
  traced('batch/v1', 'Job', name, {
    spec: { parallelism: pods, completions: pods, template: { spec: podSpec({ restartPolicy: 'Never' }) } },
  });

export const aPod = (name: string, spec: object = {}, metadata: object = {}) =>
  traced('v1', 'Pod', name, { spec: podSpec(spec) }, metadata);

type Change = readonly [second: number, applied: TraceObject[], deleted?: TraceObject[]];

/** `runs` gives, for each owner, its pods' run times in seconds; null for one that did not end. */
export function aTrace(
  changes: Change[],
  runs: [TraceObject, (number | null)[]][] = [],
  paths: Record<string, string[]> = {},
): Trace {
  const runOf = (length: number | null) => ({ start: START, end: length === null ? undefined : START + length });
  return {
    config: new Map(
      Object.entries(paths).map(([gvk, templatePaths]) => [
        gvk,
        { templatePaths, trackLifecycle: true, skipOwned: false },
      ]),
    ),
    events: changes.map(([second, applied, deleted = []]) => ({ ts: START + second, applied, deleted })),
    index: new Map(),
    runs: new Map(runs.map(([owner, lengths]) => [idOf(owner), new Map([[1n, lengths.map(runOf)]])])),
    nodeCounts: [],
  };
}

/** A cluster on the virtual clock, which counts its pods and stops when the test ends. */
export async function countingCluster(options: ClusterOptions = {}) {
  const cluster = await startCluster({ clock: 'virtual', seed: 1, ...options });
  onTestFinished(() => cluster.lifetime.end());
  const context = cluster.components.contextFor('test');
  const pods = { created: 0, peak: 0, unfinished: 0 };
  context.informers.of(Pod).onChange((pod, previous) => {
    if (previous === undefined) pods.created++;
    pods.unfinished +=
      Number(pod !== undefined && !isTerminal(pod)) - Number(previous !== undefined && !isTerminal(previous));
    pods.peak = Math.max(pods.peak, pods.unfinished);
  });
  return {
    ...cluster,
    context,
    pods,
    advance: (seconds: number) => (cluster.clock as VirtualClock).advance(seconds * 1000),
    running: () =>
      context.informers
        .of(Pod)
        .list()
        .filter(({ status }) => status.phase === 'Running'),
  };
}

/** Resolves once the events of the trace's first second have played. */
export async function playing(trace: Trace, options: ClusterOptions = {}) {
  const startTime = new Date(timelineOf(trace).start * 1000);
  const cluster = await countingCluster({ startTime, behaviourOf: new RunTimes(trace).behaviourOf, ...options });
  const player = new Player(trace, cluster.context);
  const played = player.play();
  await cluster.advance(0);
  return { ...cluster, player, played };
}

// Kubernetes' largest supported size, beside a run of a tenth of it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment } from '../../../src/kube/types.ts';
import { Client, loopbackTarget } from '../../loadgen/client.ts';
import { cpuSeconds, memoryMiB } from '../../loadgen/meter.ts';
import { deployment } from '../../loadgen/objects.ts';
import { LIKE_REFERENCE, launchKubetwin, type Server, withServer } from '../../support/servers.ts';
import { runLoad } from '../load.ts';
import type { Survey } from '../scenario.ts';

const NODES = 5000;
const PODS = 150_000;
const REPLICAS = 100;
const PROBE_PERIOD_MS = 50;
const START_TIMEOUT_MS = 300_000;
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';

interface Size {
  readonly nodes: number;
  readonly pods: number;
}

/** Rolls the pods out, and gives the CPU seconds that the server spent on it. */
type Rollout = (server: Server, size: Size, api: Client) => Promise<number>;

/** The p99, in milliseconds, of reads that are sent at a steady rate, answered or not, for as long as the work lasts. */
async function latencyDuring<T>(kubeconfig: string, work: Promise<T>): Promise<[result: T, p99: number]> {
  const api = new Client(loopbackTarget(kubeconfig));
  const probes: Promise<number>[] = [];
  const probe = async (): Promise<number> => {
    const started = performance.now();
    return api.bytes('/api/v1/namespaces/default').then(
      () => performance.now() - started,
      () => Infinity,
    );
  };
  const timer = setInterval(() => probes.push(probe()), PROBE_PERIOD_MS);
  const result = await work.finally(() => clearInterval(timer));
  const latencies = (await Promise.all(probes)).sort((a, b) => a - b);
  return [result, Math.round(latencies[Math.floor(latencies.length * 0.99)] ?? 0)];
}

/** Every Deployment has a Service, and every fourth keeps its pods on different nodes. */
const runningRollout: Rollout = async ({ pids: [pid = 0] }, { pods }, api) => {
  const before = cpuSeconds(pid);
  const count = Math.ceil(pods / REPLICAS);
  for (let index = 0; index < count; index++) {
    const object = deployment(index, { pool: '', replicas: REPLICAS }) as Deployment;
    const { selector, template } = object.spec;
    const apart = [{ labelSelector: selector, topologyKey: 'kubernetes.io/hostname' }];
    const affinity =
      index % 4 === 0 ? { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } : undefined;
    const spec = { ...template.spec, nodeSelector: undefined, affinity };
    await api.json('POST', DEPLOYMENTS, { ...object, spec: { ...object.spec, template: { ...template, spec } } });
    const service = {
      metadata: object.metadata,
      spec: { selector: selector?.matchLabels, ports: [{ port: 80, targetPort: 'http' }] },
    };
    await api.json('POST', '/api/v1/namespaces/default/services', service);
  }
  for (let index = 0; index < count; index++) {
    while ((await api.json<Deployment>('GET', `${DEPLOYMENTS}/app-${index}`)).status.readyReplicas !== REPLICAS)
      await sleep(250);
  }
  return cpuSeconds(pid) - before;
};

function scaleSurvey(
  name: string,
  title: string,
  flagsFor: (size: Size) => readonly string[],
  rollout: Rollout,
): Survey {
  const measure = (size: Size): Promise<string> =>
    withServer(launchKubetwin(flagsFor(size), {}, START_TIMEOUT_MS), async (server) => {
      const api = new Client(loopbackTarget(server.kubeconfig));
      const [cpu, duringRollout] = await latencyDuring(server.kubeconfig, rollout(server, size, api));
      const [, duringList] = await latencyDuring(server.kubeconfig, api.drain('/api/v1/pods'));
      const peak = Math.round(memoryMiB(server.pids[0] ?? 0, 'VmHWM'));
      return (
        `${size.pods} pods on ${size.nodes} nodes: ${((cpu * 1000) / size.pods).toFixed(2)} ms of CPU for each, a peak of ${peak} MiB, ` +
        `and other requests had a p99 of ${duringRollout} ms in the rollout and ${duringList} ms in a list of every pod.`
      );
    });
  return {
    name,
    only: 'kubetwin',
    async report(_side, scale) {
      const sizeAt = (share: number): Size => ({
        nodes: Math.ceil(NODES * scale * share),
        pods: Math.ceil(PODS * scale * share),
      });
      return [title, await measure(sizeAt(0.1)), await measure(sizeAt(1))].join('\n');
    },
  };
}

export const bareScale: Survey = scaleSurvey(
  'scale-bare',
  'Bare, with nodes that run nothing:',
  () => LIKE_REFERENCE,
  (server, { nodes, pods }) => runLoad(server, 'rollout', { size: pods, nodes }),
);

export const runningScale: Survey = scaleSurvey(
  'scale-running',
  'With our nodes running the pods, Services and anti-affinity:',
  ({ nodes }) => [`--nodes=${Math.max(nodes, REPLICAS * 1.2)}`],
  runningRollout,
);

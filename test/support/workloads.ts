// A cluster with no scheduler and no nodes, in which the test plays the kubelet.
import { test as base, onTestFinished } from 'vitest';
import { type Cluster, createCluster } from '../../src/index.ts';
import type { ClusterOptions } from '../../src/cluster/options.ts';
import { CONTROLLERS } from '../../src/controllers/index.ts';
import type { Draft, Kind } from '../../src/kube/kind.ts';
import { timestamp } from '../../src/kube/time.ts';
import { Event, type KubeObject, Pod, type PodSpec, type PodStatus } from '../../src/kube/types.ts';

/** These would clear away the nodes and pods that no kubelet speaks for. */
const NEED_KUBELETS = ['node-lifecycle-controller', 'pod-garbage-collector-controller'];

export const image = (tag: number) => ({ containers: [{ name: 'app', image: `example.test/app:${tag}` }] });

/** The selector and template of a workload. */
export const selecting = (app: string, spec: Draft<PodSpec> = {}) => ({
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: { ...image(1), ...spec } },
});

export const jobTemplate = (spec: Draft<PodSpec> = {}) => ({
  template: { spec: { ...image(1), restartPolicy: 'Never', ...spec } },
});

/** Every change settles before it resolves. */
export class Stage {
  readonly cluster: Cluster;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  static async start(options: ClusterOptions = {}): Promise<Stage> {
    const controllers = CONTROLLERS.map(({ name }) => name)
      .filter((name) => !NEED_KUBELETS.includes(name))
      .join(',');
    const cluster = await createCluster({
      clock: 'virtual',
      seed: 1,
      bare: true,
      scheduler: false,
      controllers,
      ...options,
    });
    onTestFinished(() => cluster.stop());
    await cluster.settle();
    return new Stage(cluster);
  }

  async create<T extends KubeObject & { spec: unknown }>(
    kind: Kind<T>,
    name: string,
    spec: Draft<T['spec']>,
    metadata = {},
  ): Promise<void> {
    await this.cluster.client.create(kind, { metadata: { name, ...metadata }, spec } as Draft<T>);
    await this.cluster.settle();
  }

  async patch(kind: Kind, name: string, patch: object): Promise<void> {
    await this.cluster.client.patch(kind, { name }, 'merge', patch);
    await this.cluster.settle();
  }

  async delete(kind: Kind, name: string): Promise<void> {
    await this.cluster.client.delete(kind, { name });
    await this.cluster.settle();
  }

  get<T>(kind: Kind<T>, name: string): Promise<T> {
    return this.cluster.client.get(kind, { name });
  }

  async list<T>(kind: Kind<T>): Promise<readonly T[]> {
    return (await this.cluster.client.list(kind, { namespace: 'default' })).items;
  }

  async names(kind: Kind<KubeObject>): Promise<string[]> {
    return (await this.list(kind)).map(({ metadata }) => metadata.name);
  }

  async messages(reason: string): Promise<(string | undefined)[]> {
    return (await this.list(Event)).filter((event) => event.reason === reason).map(({ message }) => message);
  }

  async pending(): Promise<Pod[]> {
    return (await this.list(Pod)).filter(({ status }) => status.phase === 'Pending');
  }

  /** Makes pods ready: by default, all that are pending. */
  async run(pods?: readonly Pod[]): Promise<void> {
    const now = timestamp(this.cluster.now().getTime());
    await this.#report(pods, {
      phase: 'Running',
      startTime: now,
      conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: now }],
    });
  }

  async exit(exitCode: number, pods?: readonly Pod[]): Promise<void> {
    const terminated = { exitCode, finishedAt: timestamp(this.cluster.now().getTime()) };
    const containerStatuses = [{ name: 'app', image: 'app', state: { terminated } }];
    await this.#report(pods, { phase: exitCode === 0 ? 'Succeeded' : 'Failed', conditions: [], containerStatuses });
  }

  async #report(pods: readonly Pod[] | undefined, status: Draft<PodStatus>): Promise<void> {
    for (const { metadata } of pods ?? (await this.pending())) {
      await this.cluster.client.patch(Pod, metadata, 'merge', { status }, { subresource: 'status' });
    }
    await this.cluster.settle();
  }
}

export const test = base.extend<{ stage: Stage }>({
  // oxlint-disable-next-line no-empty-pattern
  stage: async ({}, use) => use(await Stage.start()),
});

import { Client } from '../client/client.ts';
import { isolated } from '../client/isolated.ts';
import { VirtualClock } from '../clock/virtual.ts';
import { UsageError } from '../kube/errors.ts';
import type { KubeObject } from '../kube/types.ts';
import { applyManifests, type Manifests } from './manifests.ts';
import type { ClusterOptions } from './options.ts';
import { type RunningCluster, startCluster } from './start.ts';
import { durationOf } from './time.ts';

export interface Cluster extends AsyncDisposable {
  /** The administrator's client, in process. */
  readonly client: Client;
  /** The administrator's kubeconfig as YAML text, for any other client. */
  readonly kubeconfig: string;
  readonly url: string;
  /** The time on the cluster's clock. */
  now(): Date;
  apply(manifests: Manifests): Promise<KubeObject[]>;
  /** Resolves once everything that is due now has happened. */
  settle(): Promise<void>;
  /** Moves the virtual clock forward, by milliseconds or by a duration such as `24h`, running all that falls due. */
  advance(duration: number | string): Promise<void>;
  /** Leaves no timer or socket behind. */
  stop(): Promise<void>;
}

function facadeOf({ client: inner, kubeconfig, endpoint, clock, lifetime }: RunningCluster): Cluster {
  const client = new Client(isolated(inner.connection));
  const stop = (): Promise<void> => lifetime.end();
  return {
    client,
    kubeconfig,
    url: endpoint.url,
    now: () => new Date(clock.now()),
    apply: (manifests) => applyManifests(client, manifests),
    settle: () => clock.settle(),
    async advance(duration) {
      if (!(clock instanceof VirtualClock)) throw new UsageError("advance needs a cluster made with clock: 'virtual'");
      await clock.advance(durationOf(duration));
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** Starts a cluster in this process, and resolves once it is usable. */
export async function createCluster(options: ClusterOptions = {}): Promise<Cluster> {
  return facadeOf(await startCluster(options));
}

import type { RequestRecord } from '../../api/request-log.ts';
import type { RequestMatch } from '../../api/request-match.ts';
import { Client } from '../../client/client.ts';
import { isolated } from '../../client/isolated.ts';
import { UsageError } from '../../kube/errors.ts';
import type { Kind, ObjectRef } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Fault, InjectedFault } from './faults.ts';
import { Snapshot } from './fork.ts';
import { applyManifests, type Manifests } from './manifests.ts';
import { checkOptionNames } from './option-names.ts';
import type { ClusterOptions } from '../options.ts';
import { type RunningCluster, startCluster } from '../start.ts';
import { advanceClock, durationOf } from '../time.ts';
import { type Goal, waitFor } from './wait.ts';

interface WaitOptions {
  /** On the wall clock: milliseconds, or text such as `30s`. By default, 10 seconds. */
  readonly timeout?: number | string;
}

export interface Cluster extends AsyncDisposable {
  /** The administrator's client, in process. */
  readonly client: Client;
  /** The administrator's kubeconfig as YAML text, for any other client. */
  readonly kubeconfig: string;
  readonly url: string;
  /** The time on the cluster's clock. */
  now(): Date;
  apply(manifests: Manifests): Promise<KubeObject[]>;
  /** A name alone is looked for in `default`. On a timeout, the error says what stands in the way. */
  waitFor(kind: Kind, object: string | ObjectRef, goal: 'delete', options?: WaitOptions): Promise<undefined>;
  waitFor<T>(kind: Kind<T>, object: string | ObjectRef, goal?: Goal<T>, options?: WaitOptions): Promise<T>;
  /** Resolves once everything that is due now has happened. */
  settle(): Promise<void>;
  /** Moves the virtual clock forward, by milliseconds or by a duration such as `24h`, running all that falls due. */
  advance(duration: number | string): Promise<void>;
  /** Settles, and keeps the objects, the time, the state of chance and the options, for `createCluster({ from })`. */
  snapshot(): Promise<Snapshot>;
  inject(fault: Fault): Promise<InjectedFault>;
  /** The latest 10,000 requests from outside the cluster's own components, oldest first. */
  requests(match?: RequestMatch): RequestRecord[];
  /** Leaves no timer or socket behind. */
  stop(): Promise<void>;
}

function facadeOf(running: RunningCluster, options: ClusterOptions): Cluster {
  const { api, kubeconfig, endpoint, clock, injector, components, lifetime } = running;
  const client = new Client(isolated(running.client.connection));
  // Waiting is no part of what a test's code does, so it meets no fault and leaves no record.
  const { client: own, signal } = components.contextFor('kubetwin');
  const observer = new Client(isolated(own.connection));
  const settle = (): Promise<void> => clock.settle();
  const checkRunning = (): void => {
    if (signal.aborted) throw new UsageError('the cluster has stopped');
  };
  const stop = (): Promise<void> => lifetime.end();
  const wait = async <T>(
    kind: Kind<T>,
    object: string | ObjectRef,
    goal?: Goal<T>,
    { timeout = '10s' }: WaitOptions = {},
  ): Promise<T | undefined> => {
    const ref = typeof object === 'string' ? { name: object } : object;
    return waitFor(observer, { kind, ref, goal, timeout: durationOf(timeout), signal, virtual: clock.virtual });
  };
  return {
    client,
    kubeconfig,
    url: endpoint.url,
    now: () => new Date(clock.now()),
    apply: (manifests) => applyManifests(client, manifests, settle),
    waitFor: wait as Cluster['waitFor'],
    settle,
    async advance(duration) {
      checkRunning();
      await advanceClock(clock, duration);
    },
    async snapshot() {
      await settle();
      return new Snapshot(running, options);
    },
    async inject(fault) {
      checkRunning();
      return injector.inject(fault);
    },
    requests: (match) => api.requests.records(match),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** Starts a cluster in this process, and resolves once it is usable. A fork has its parent's options, unless given others. */
export async function createCluster({
  from,
  ...own
}: ClusterOptions & { readonly from?: Snapshot } = {}): Promise<Cluster> {
  checkOptionNames(own);
  if (from !== undefined && !(from instanceof Snapshot))
    throw new UsageError('from: must be what `await cluster.snapshot()` gives');
  const [options, origin] = from?.forkWith(own) ?? [own];
  return facadeOf(await startCluster(options, { origin }), options);
}

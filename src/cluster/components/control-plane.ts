// Our controllers and scheduler, working for an API server that runs elsewhere.
import { hostname } from 'node:os';
import { Client } from '../../client/client.ts';
import { onStop } from '../../client/component.ts';
import type { KubeconfigChoice } from '../../client/kubeconfig.ts';
import { runLeaderElection } from '../../client/leader-election.ts';
import { RemoteConnection } from '../../client/remote.ts';
import { loadRemoteSettings, type RemoteSettings } from '../../client/remote-settings.ts';
import { Random } from '../../clock/random.ts';
import { RealClock } from '../../clock/real.ts';
import { CONTROLLERS } from '../../controllers/index.ts';
import { selectControllers } from '../../controllers/selection.ts';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { Lifetime } from '../../kube/lifetime.ts';
import { SILENT } from '../../kube/logger.ts';
import { Namespace } from '../../kube/types.ts';
import { type ComponentHost, Components, startControllers } from './components.ts';
import type { ClusterOptions } from '../options.ts';
import { schedulerSettingsOf, startClusterScheduler } from './scheduler.ts';

const LEASE = { namespace: 'kube-system', name: 'kubetwin-control-plane' };

export interface ControlPlaneOptions
  extends Pick<ClusterOptions, 'controllers' | 'scheduler' | 'schedulerConfig' | 'maxPods' | 'logger'> {
  readonly target: KubeconfigChoice;
  /** Work only while holding a Lease, so that several replicas can stand by. */
  readonly leaderElect?: boolean;
  /** Ends the run. */
  readonly signal: AbortSignal;
  /** Told each time the components have started. */
  readonly onWorking?: (server: string) => void;
}

type Surroundings = Pick<ComponentHost, 'clock' | 'random' | 'logger'>;

/** Informers retry for ever, so a server that cannot be reached, or that refuses us, has to surface before them. */
async function requireAccess(client: Client, { server }: RemoteSettings): Promise<void> {
  try {
    await client.list(Namespace, { limit: 1 });
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(`cannot use ${server.origin}: ${messageOf(error)}`);
  }
}

/** Each term has caches and a connection of its own, so that nothing of it can write once it is over. */
async function startTerm(
  term: AbortSignal,
  surroundings: Surroundings,
  settings: RemoteSettings,
  options: ControlPlaneOptions,
): Promise<void> {
  const lifetime = new Lifetime();
  const connection = new RemoteConnection(settings);
  lifetime.defer(() => connection.close());
  const components = new Components({ ...surroundings, lifetime, connect: () => connection });
  onStop({ signal: term }, () => void lifetime.end());
  // Made-up addresses and volumes have no place in a cluster that may be real.
  await startControllers(components, { ...options, bare: true }, { rootCa: settings.ca });
  await startClusterScheduler(components, options);
  if (!term.aborted) options.onWorking?.(settings.server.origin);
}

/** Resolves once the signal has aborted and everything has stopped. */
export async function runControlPlane(options: ControlPlaneOptions): Promise<void> {
  const { controllers = '*', logger = SILENT } = options;
  selectControllers(CONTROLLERS, controllers);
  const settings = await loadRemoteSettings(options.target);
  const surroundings = { clock: new RealClock(), random: new Random(), logger };
  // A replica that stands by must not learn of a bad file only when its turn comes.
  await schedulerSettingsOf(options, surroundings.clock);
  const client = new Client(new RemoteConnection(settings));
  const lifetime = new Lifetime();
  lifetime.defer(() => surroundings.clock.stop());
  lifetime.defer(() => client.close());
  const lead = (term: AbortSignal): Promise<void> => startTerm(term, surroundings, settings, options);
  const stopped = new Promise<void>((resolve) => onStop(options, resolve));
  try {
    await Promise.race([requireAccess(client, settings), stopped]);
    if (options.signal.aborted) return;
    if (options.leaderElect) {
      const identity = `${hostname()}_${surroundings.random.uid()}`;
      await runLeaderElection({ ...surroundings, client, signal: options.signal }, { lease: LEASE, identity, lead });
    } else {
      await Promise.race([lead(lifetime.signal()), stopped]);
      await stopped;
    }
  } finally {
    await lifetime.end();
  }
}

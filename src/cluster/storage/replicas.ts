// Of the processes that share one etcd, a Lease elects the one that runs controllers, scheduler and nodes.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { runLeaderElection } from '../../client/leader-election.ts';
import { RealClock } from '../../clock/real.ts';
import { messageOf } from '../../kube/errors.ts';
import { Lease } from '../../kube/types.ts';
import type { Components } from '../components/components.ts';
import type { FleetPlan } from '../nodes/fleet.ts';
import type { OwnNodes } from '../nodes/nodes.ts';
import { Lifetime } from '../../kube/lifetime.ts';
import { standbyNodes } from '../nodes/standby-nodes.ts';

const LEASE = { namespace: 'kube-system', name: 'kubetwin' };
const RETRY_PERIOD = 1000;

export interface Replica {
  /** Those that last as long as the process. */
  readonly components: Components;
  readonly plan: FleetPlan;
  readonly ownNodes: OwnNodes;
  readonly lifetime: Lifetime;
  /** Whether it may be elected. */
  readonly stands: boolean;
}

/**
 * Calls `lead` for each term that this process wins; what it starts must end with the term. Resolves once the first
 * term's work has started, or another replica is seen to hold the Lease.
 */
export async function joinReplicas(replica: Replica, lead: (term: Lifetime) => Promise<unknown>): Promise<void> {
  const { components, plan, ownNodes, lifetime } = replica;
  const replicaContext = components.contextFor('kubetwin');
  const { client, logger } = replicaContext;
  const standby = standbyNodes(replicaContext, plan);
  ownNodes.directory = standby;
  if (!replica.stands) return;

  // Processes fail by the wall, whatever the cluster's clock says.
  const clock = new RealClock();
  const identity = `${hostname()}_${process.pid}_${randomUUID()}`;
  const stopping = new AbortController();
  let starting: Promise<void> | undefined;
  let ending: Promise<void> | undefined;

  async function serve(signal: AbortSignal): Promise<void> {
    const term = new Lifetime();
    const end = (): void => {
      if (!stopping.signal.aborted) logger.warn('this replica has lost the lead');
      ownNodes.directory = standby;
      ending = term.end().catch((error: unknown) => logger.error('cannot stop leading', { error }));
    };
    logger.info('this replica leads');
    signal.addEventListener('abort', end, { once: true });
    await lead(term).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  async function campaign(): Promise<void> {
    const context = { client, clock, logger, signal: stopping.signal };
    const election = {
      lease: LEASE,
      identity,
      retryPeriod: RETRY_PERIOD,
      lead: (signal: AbortSignal) => (starting = serve(signal)),
    };
    while (!stopping.signal.aborted) {
      await runLeaderElection(context, election).catch((error: unknown) =>
        logger.error(`cannot lead: ${messageOf(error)}`),
      );
    }
  }

  const campaigning = campaign();
  lifetime.defer(async () => {
    stopping.abort();
    await campaigning;
    await ending;
    clock.stop();
  });
  while (starting === undefined) {
    await clock.settle();
    const holder = (await client.find(Lease, LEASE))?.spec.holderIdentity;
    if (holder && holder !== identity) return;
    if (starting === undefined) await clock.sleep(RETRY_PERIOD / 10);
  }
  await starting;
}

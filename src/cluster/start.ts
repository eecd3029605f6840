// The one place where the parts of a cluster are wired together.
import type { Api } from '../api/api.ts';
import { MASTERS } from '../auth/users.ts';
import { Client } from '../client/client.ts';
import { formatKubeconfig } from '../client/format-kubeconfig.ts';
import { InProcessConnection } from '../client/in-process.ts';
import type { Clock } from '../clock/clock.ts';
import { Random } from '../clock/random.ts';
import { type Logger, SILENT } from '../kube/logger.ts';
import type { User } from '../kube/request.ts';
import { Waivers } from '../kube/waivers.ts';
import type { Fleet } from '../node/fleet.ts';
import type { NodeDirectory } from '../node/pod-access.ts';
import type { Plugin } from '../registry/admission/plugin.ts';
import { bootstrap } from '../registry/bootstrap.ts';
import { serveCustomResources } from '../registry/custom/controller.ts';
import { expireEvents } from '../registry/event-expiry.ts';
import { ApiServer } from '../server/server.ts';
import { createAggregation } from './aggregation.ts';
import { adminRoute } from './admin-route.ts';
import { createApi } from './api.ts';
import { writeAuditLog } from './audit-log.ts';
import { Components, startControllers } from './components.ts';
import { ADMIN, type Credentials } from './credentials.ts';
import { type Endpoint, type Mount, openEndpoint } from './endpoint.ts';
import { FaultInjector } from './faults.ts';
import { type FleetPlan, fillFleet } from './fleet.ts';
import type { Origin } from './fork.ts';
import { Lifetime } from './lifetime.ts';
import { applyManifests } from './manifests.ts';
import { serveMetricsApi } from './metrics-api.ts';
import { createNodes, planNodes } from './nodes.ts';
import type { ClusterOptions } from './options.ts';
import { startClusterScheduler } from './scheduler.ts';
import { openStorage } from './storage.ts';
import { clusterStreams } from './streams.ts';
import { createClock } from './time.ts';

/** A cluster with its parts in view, for the layers above. Users get a `Cluster`. */
export interface RunningCluster {
  readonly api: Api;
  readonly server: ApiServer;
  readonly endpoint: Endpoint;
  readonly credentials: Credentials;
  readonly kubeconfig: string;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly components: Components;
  /** The administrator, in process. It shares the store's objects. */
  readonly client: Client;
  /** Undefined under `apiOnly`, and under `bare` unless nodes were asked for. */
  readonly fleet: Fleet | undefined;
  readonly plan: FleetPlan;
  readonly injector: FaultInjector;
  readonly waivers: Waivers;
  /** Ending it stops the cluster. */
  readonly lifetime: Lifetime;
}

/** What the layers above may add, and users may not. */
export interface Embedding {
  /** In place of a port of the cluster's own. */
  readonly mount?: Mount;
  /** Admission plugins that run before the built-in ones. */
  readonly plugins?: readonly Plugin[];
  /** Makes the cluster a fork. */
  readonly origin?: Origin;
}

/** Resolves once the cluster is usable. If it cannot start, it leaves nothing running. */
export async function startCluster(options: ClusterOptions, embedding: Embedding = {}): Promise<RunningCluster> {
  const lifetime = new Lifetime();
  try {
    return await assemble(options, embedding, lifetime);
  } catch (error) {
    await lifetime.end();
    throw error;
  }
}

async function assemble(
  options: ClusterOptions,
  { mount, plugins, origin }: Embedding,
  lifetime: Lifetime,
): Promise<RunningCluster> {
  const { name = 'kubetwin', logger = SILENT, logRequests } = options;
  const clock = createClock(options);
  clock.lastNanos = origin?.lastNanos ?? 0n;
  lifetime.defer(() => clock.stop());
  const waivers = new Waivers(options);
  const plan = origin?.plan ?? (await planNodes(options));
  const storage = await openStorage(options, { clock, logger, lifetime }, origin?.image);
  const { store, credentials } = storage;
  const random = new Random(origin?.random ?? storage.seed);
  const { authority } = credentials;

  const api = createApi(
    { clock, random, logger, store, waivers, signal: lifetime.signal() },
    credentials,
    options,
    plugins,
  );
  const connectAs = (user: User, isComponent = false): InProcessConnection => {
    const connection = new InProcessConnection(api, user, { isComponent });
    lifetime.defer(() => connection.close());
    return connection;
  };
  const connect = (component: string): InProcessConnection =>
    connectAs({ username: `system:${component}`, groups: [MASTERS, 'system:authenticated'] }, true);
  const injector = new FaultInjector({ faults: api.faults, client: new Client(connect('kubetwin')), clock, logger });
  if (options.auditLog !== undefined) writeAuditLog(options.auditLog, api.requests, logger, lifetime);
  const ownNodes: { directory?: NodeDirectory } = {};
  const streams = clusterStreams(api, authority, options, () => ownNodes.directory);
  const aggregation = createAggregation(api, options);
  const server = new ApiServer({
    api,
    routes: [adminRoute(api, injector), aggregation.route, streams],
    logRequests,
    pathPrefix: mount?.pathPrefix,
  });
  const endpoint =
    mount?.endpoint ?? (await openEndpoint(server, authority, { ...options, port: storage.port }, lifetime));
  const rootCa = mount?.ca ?? authority.cert;
  await storage.rememberPort(endpoint.port);
  await bootstrap(api.services, { address: endpoint.host, port: endpoint.port, clientCa: authority.cert });
  await serveCustomResources(api.services);
  await aggregation.start();
  expireEvents(api.services);

  const components = new Components({ clock, random, logger, lifetime, connect });
  const fleet = createNodes(components, plan, options, { waivers, lifetime });
  ownNodes.directory = fleet?.kubelet;
  if (fleet && !options.bare) serveMetricsApi(api.services, components.informers, fleet.kubelet);
  // Before the controllers, which must find the nodes of a restarted cluster alive.
  if (fleet) await fillFleet(fleet, plan);
  if (!options.apiOnly) {
    await startControllers(components, options, {
      rootCa,
      signer: authority,
      isNodeAlive: (node) => fleet?.kubelet.nodes.isAlive(node) === true,
      legacyToken: (account, secretName) => api.services.tokens.issueLegacy(account, secretName),
    });
    await startClusterScheduler(components, options);
  }
  const client = new Client(connectAs(ADMIN));
  if (plan.daemonSets) await applyManifests(new Client(connect('kubetwin')), plan.daemonSets, () => clock.settle());
  for (const fault of plan.faults ?? []) await injector.add(fault);
  for (const fault of options.faults ?? []) await injector.inject(fault);
  await clock.settle();

  const kubeconfig = formatKubeconfig({
    name,
    server: endpoint.url + (mount?.pathPrefix ?? ''),
    ca: rootCa,
    token: credentials.adminToken,
  });
  return {
    api,
    server,
    endpoint,
    credentials,
    kubeconfig,
    clock,
    logger,
    components,
    client,
    fleet,
    plan,
    injector,
    waivers,
    lifetime,
  };
}

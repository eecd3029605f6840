// The one place where the parts of a cluster are wired together.
import type { Api } from '../api/api.ts';
import { MASTERS } from '../auth/users.ts';
import { Client } from '../client/client.ts';
import { formatKubeconfig } from '../client/format-kubeconfig.ts';
import { InProcessConnection } from '../client/in-process.ts';
import type { Clock } from '../clock/clock.ts';
import { Random } from '../clock/random.ts';
import { formatIp, ipAt } from '../kube/ip.ts';
import { Lifetime } from '../kube/lifetime.ts';
import { type Logger, SILENT } from '../kube/logger.ts';
import type { User } from '../kube/request.ts';
import { Node } from '../kube/types.ts';
import { Waivers } from '../kube/waivers.ts';
import type { Fleet } from '../node/fleet.ts';
import type { NodeDirectory } from '../node/pod-access.ts';
import type { Plugin } from '../registry/admission/plugin.ts';
import { bootstrap } from '../registry/bootstrap.ts';
import { serveCustomResources } from '../registry/custom/controller.ts';
import { expireEvents } from '../registry/event-expiry.ts';
import { primaryRange } from '../registry/kinds/core/services/cluster-ips.ts';
import { ApiServer } from '../server/server.ts';
import { createAggregation } from './aggregation.ts';
import { adminRoute } from './admin-route.ts';
import { createApi } from './api.ts';
import { writeAuditLog } from './audit-log.ts';
import { autoscale } from './autoscaling.ts';
import { Components, startControllers } from './components.ts';
import { ADMIN, type Credentials } from './credentials.ts';
import { DockerLink } from './docker.ts';
import { type Endpoint, type Mount, openEndpoint } from './endpoint.ts';
import { FaultInjector } from './faults.ts';
import { type FleetPlan, fillFleet } from './fleet.ts';
import type { Origin } from './fork.ts';
import { applyManifests } from './manifests.ts';
import { serveMetricsApi } from './metrics-api.ts';
import { createNodes, hasOwnNodes, planNodes } from './nodes.ts';
import type { ClusterOptions } from './options.ts';
import { startClusterScheduler } from './scheduler.ts';
import type { ServerSettings } from './server-settings.ts';
import { snapshotRoute } from './snapshots/route.ts';
import { serveStages } from './stage-api.ts';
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
  /** Undefined under `apiOnly` and `etcdServers`, and under `bare` unless nodes were asked for. */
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
  readonly settings?: ServerSettings;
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
  { mount, plugins, origin, settings = {} }: Embedding,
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

  const { dataDir, allowHostAccess } = options;
  const docker: DockerLink = new DockerLink(() => ({
    clusterName: name,
    dataDir,
    allowHostAccess,
    apiServer: endpoint,
  }));
  const api = createApi(
    { clock, random, logger, store, waivers, realPods: docker, signal: lifetime.signal() },
    credentials,
    options,
    plugins,
    settings,
  );
  const connectAs = (user: User, isComponent = false, until = lifetime): InProcessConnection => {
    const connection = new InProcessConnection(api, user, { isComponent });
    until.defer(() => connection.close());
    return connection;
  };
  const connect = (component: string, until = lifetime): InProcessConnection =>
    connectAs({ username: `system:${component}`, groups: [MASTERS, 'system:authenticated'] }, true, until);
  const injector = new FaultInjector({ faults: api.faults, client: new Client(connect('kubetwin')), clock, logger });
  if (options.auditLog !== undefined) writeAuditLog(options.auditLog, api.requests, logger, lifetime);
  const ownNodes: { directory?: NodeDirectory } = {};
  const streams = clusterStreams(api, authority, options, () => ownNodes.directory);
  const aggregation = createAggregation(api, options);
  const server = new ApiServer({
    api,
    routes: [snapshotRoute(api.services), adminRoute(api, injector), aggregation.route, streams],
    logRequests,
    pathPrefix: mount?.pathPrefix,
    limits: options,
  });
  // Pods know the API server by its Service's address.
  const tlsSans = [...(options.tlsSans ?? []), formatIp(ipAt(primaryRange(api.services), 1))];
  const endpoint =
    mount?.endpoint ??
    (await openEndpoint(server, authority, { ...options, port: storage.port, tlsSans }, lifetime, settings));
  const rootCa = mount?.ca ?? settings.serving?.cert ?? authority.cert;
  const clientCa = settings.clientCa ?? authority.cert;
  await storage.rememberPort(endpoint.port);
  await bootstrap(api.services, { address: endpoint.host, port: endpoint.port, clientCa });
  await serveCustomResources(api.services);
  await aggregation.start();
  expireEvents(api.services);

  const componentsFor = (term: Lifetime): Components =>
    new Components({ clock, random, logger, lifetime: term, connect: (component) => connect(component, term) });
  const client = new Client(connectAs(ADMIN));
  const components = componentsFor(lifetime);
  if (hasOwnNodes(plan, options) && !options.bare) {
    serveMetricsApi(api.services, components.informers, { accessTo: (node) => ownNodes.directory?.accessTo(node) });
    serveStages(api.services);
  }

  /** Starts what only one process may run at a time. */
  async function lead(leaders: Components, term: Lifetime): Promise<Fleet | undefined> {
    const fleet = createNodes(leaders, plan, options, { waivers, docker, lifetime: term });
    ownNodes.directory = fleet?.kubelet;
    // Before the controllers, which must find the nodes of a restarted cluster alive.
    if (fleet) await fillFleet(fleet, plan);
    if (!options.apiOnly) {
      await startControllers(leaders, options, {
        rootCa,
        signer: authority,
        forkedAt: origin?.image.revision,
        isNodeAlive: (node) => fleet?.kubelet.nodes.isAlive(node) === true,
        legacyToken: (account, secretName) => api.services.tokens.issueLegacy(account, secretName),
      });
      const scheduling = { ...options, schedulerConfig: options.schedulerConfig ?? plan.schedulerConfig };
      await startClusterScheduler(leaders, scheduling);
      if (fleet) await autoscale(leaders.contextFor('cluster-autoscaler'), fleet, plan, scheduling);
    }
    if (plan.daemonSets)
      await applyManifests(new Client(connect('kubetwin', term)), plan.daemonSets, () => clock.settle());
    return fleet;
  }
  const fleet = storage.shared ? undefined : await lead(components, lifetime);
  if (storage.shared) {
    const { joinReplicas } = await clock.load(import('./replicas.ts'));
    const replica = { components, plan, ownNodes, lifetime, stands: !options.apiOnly };
    await joinReplicas(replica, (term) => lead(componentsFor(term), term));
  }
  if (fleet) await injector.revive(components.informers.of(Node).list());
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

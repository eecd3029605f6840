// Wires the parts of a cluster together, in the order in which they start.
import type { Api } from '../api/api.ts';
import { Client } from '../client/client.ts';
import { formatKubeconfig } from '../client/format-kubeconfig.ts';
import type { Clock } from '../clock/clock.ts';
import { Random } from '../clock/random.ts';
import { Lifetime } from '../kube/lifetime.ts';
import { type Logger, SILENT } from '../kube/logger.ts';
import { Node } from '../kube/types.ts';
import { Waivers } from '../kube/waivers.ts';
import type { Fleet } from '../node/fleet.ts';
import type { Plugin } from '../registry/admission/plugin.ts';
import type { ApiServer } from '../server/server.ts';
import { Components } from './components/components.ts';
import { lead, type Leadership } from './components/lead.ts';
import { FaultInjector } from './library/faults.ts';
import type { Origin } from './library/fork.ts';
import { DockerLink } from './nodes/docker.ts';
import type { FleetPlan } from './nodes/fleet.ts';
import { hasOwnNodes, type OwnNodes, planNodes } from './nodes/nodes.ts';
import type { ClusterOptions } from './options.ts';
import { createApi } from './serving/api.ts';
import { writeAuditLog } from './serving/audit-log.ts';
import { connectorFor } from './serving/connector.ts';
import { ADMIN, type Credentials } from './serving/credentials.ts';
import type { Endpoint, Mount } from './serving/endpoint.ts';
import { serveMetricsApi } from './serving/metrics-api.ts';
import { serve } from './serving/serve.ts';
import type { ServerSettings } from './serving/server-settings.ts';
import { serveStages } from './serving/stage-api.ts';
import { openStorage } from './storage/storage.ts';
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
  const { name = 'kubetwin', logger = SILENT } = options;
  const clock = createClock(options);
  clock.lastNanos = origin?.lastNanos ?? 0n;
  lifetime.defer(() => clock.stop());
  const waivers = new Waivers(options);
  const plan = origin?.plan ?? (await planNodes(options));
  const storage = await openStorage(options, { clock, logger, lifetime }, origin?.image);
  const { store, credentials } = storage;
  const random = new Random(origin?.random ?? storage.seed);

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
  const { connect, connectAs } = connectorFor(api, lifetime);
  const injector = new FaultInjector({ faults: api.faults, client: new Client(connect('kubetwin')), clock, logger });
  if (options.auditLog !== undefined) writeAuditLog(options.auditLog, api.requests, logger, lifetime);
  const ownNodes: OwnNodes = {};
  const { server, endpoint, rootCa } = await serve(
    { api, storage, injector, ownNodes, lifetime },
    options,
    settings,
    mount,
  );

  const componentsFor = (term: Lifetime): Components =>
    new Components({ clock, random, logger, lifetime: term, connect: (component) => connect(component, term) });
  const client = new Client(connectAs(ADMIN));
  const components = componentsFor(lifetime);
  if (hasOwnNodes(plan, options) && !options.bare) {
    serveMetricsApi(api.services, components.informers, { accessTo: (node) => ownNodes.directory?.accessTo(node) });
    serveStages(api.services);
  }

  const signer = credentials.authority;
  const forkedAt = origin?.image.revision;
  const leadership: Leadership = { api, options, plan, ownNodes, waivers, docker, connect, rootCa, signer, forkedAt };
  const fleet = storage.shared ? undefined : await lead(leadership, components, lifetime);
  if (storage.shared) {
    const { joinReplicas } = await clock.load(import('./storage/replicas.ts'));
    const replica = { components, plan, ownNodes, lifetime, stands: !options.apiOnly };
    await joinReplicas(replica, (term) => lead(leadership, componentsFor(term), term));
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

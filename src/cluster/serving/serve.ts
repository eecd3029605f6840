// Gives the API its HTTPS face, and the objects and loops that belong to an API server.
import type { Api } from '../../api/api.ts';
import { formatIp, ipAt } from '../../kube/ip.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import { bootstrap } from '../../registry/bootstrap.ts';
import { serveCustomResources } from '../../registry/custom/controller.ts';
import { expireEvents } from '../../registry/event-expiry.ts';
import { primaryRange } from '../../registry/kinds/core/services/cluster-ips.ts';
import { ApiServer } from '../../server/server.ts';
import type { FaultInjector } from '../library/faults.ts';
import type { OwnNodes } from '../nodes/nodes.ts';
import type { ClusterOptions } from '../options.ts';
import { snapshotRoute } from '../snapshots/route.ts';
import type { Storage } from '../storage/storage.ts';
import { adminRoute } from './admin-route.ts';
import { createAggregation } from './aggregation.ts';
import { type Endpoint, type Mount, openEndpoint } from './endpoint.ts';
import type { ServerSettings } from './server-settings.ts';
import { clusterStreams } from './streams.ts';

export interface ServedParts {
  readonly api: Api;
  readonly storage: Storage;
  readonly injector: FaultInjector;
  readonly ownNodes: OwnNodes;
  readonly lifetime: Lifetime;
}

export interface Serving {
  readonly server: ApiServer;
  readonly endpoint: Endpoint;
  /** What clients must trust to reach the endpoint. */
  readonly rootCa: string;
}

export async function serve(
  { api, storage, injector, ownNodes, lifetime }: ServedParts,
  options: ClusterOptions,
  settings: ServerSettings,
  mount: Mount | undefined,
): Promise<Serving> {
  const { authority } = storage.credentials;
  const streams = clusterStreams(api, authority, options, () => ownNodes.directory);
  const aggregation = createAggregation(api, options);
  const server = new ApiServer({
    api,
    routes: [snapshotRoute(api.services), adminRoute(api, injector), aggregation.route, streams],
    logRequests: options.logRequests,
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
  return { server, endpoint, rootCa };
}

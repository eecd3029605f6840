// The one place where the parts of `kubetwin cloud` are wired together.
import { RealClock } from '../clock/real.ts';
import { Random } from '../clock/random.ts';
import { routesOf } from '../cluster/serving/api.ts';
import { addressesOf, endpointAt } from '../cluster/serving/endpoint.ts';
import { Lifetime } from '../kube/lifetime.ts';
import { SILENT } from '../kube/logger.ts';
import { issueServing } from '../transport/certificates.ts';
import type { Exchange, Upgrade } from '../transport/exchange.ts';
import { type ListenOptions, listen } from '../transport/listen.ts';
import { Gateway, type Scheme } from './gateway.ts';
import { Estate } from './model/estate.ts';
import type { CloudOptions } from './options.ts';
import { Clusters } from './runtime/clusters.ts';
import { memoryReleaser } from './runtime/memory.ts';
import { openState } from './state.ts';

export interface RunningCloud {
  /** Of EKS and GKE. */
  readonly url: string;
  /** Of AKS and the clusters. */
  readonly tlsUrl: string;
  /** PEM. It certifies every endpoint. */
  readonly ca: string;
  /** Ending it stops every cluster. */
  readonly lifetime: Lifetime;
}

/** Resolves once the APIs, and any clusters from an earlier run, are usable. */
export async function startCloud(options: CloudOptions = {}): Promise<RunningCloud> {
  const lifetime = new Lifetime();
  try {
    return await assemble(options, lifetime);
  } catch (error) {
    await lifetime.end();
    throw error;
  }
}

async function assemble(options: CloudOptions, lifetime: Lifetime): Promise<RunningCloud> {
  const { logger = SILENT, logRequests, routes, dataDir, delay = 0, defaultNodes = 0 } = options;
  const { host, advertised, names } = addressesOf(options);
  // Checked now, or the first cluster would be the one to fail.
  routesOf(options);
  const state = await openState(dataDir, lifetime);
  const { authority } = state.found;

  // Clusters need to know the port, so it opens first.
  const front: { gateway?: Gateway } = {};
  const open = async (scheme: Scheme, port = 0, tls?: ListenOptions['tls']): Promise<number> => {
    const handle = (exchange: Exchange, upgrade?: Upgrade): void =>
      front.gateway
        ? void front.gateway.handle(scheme, exchange, upgrade)
        : exchange.respond(503, { 'retry-after': '1' });
    const onUpgrade: ListenOptions['onUpgrade'] = (exchange, socket, head) => handle(exchange, { socket, head });
    const listener = await listen({ host, port, tls, onRequest: handle, onUpgrade });
    lifetime.defer(() => listener.close());
    return listener.port;
  };
  const port = await open('http', options.port || state.found.port);
  const tlsPort = await open('https', options.tlsPort || state.found.tlsPort, issueServing(authority, names));

  const clock = new RealClock();
  lifetime.defer(() => clock.stop());
  const endpoint = endpointAt(advertised, tlsPort);
  const clusters = new Clusters({
    endpoint,
    ca: authority.cert,
    folder: state.clustersFolder,
    defaultNodes,
    logger,
    common: { logRequests, routes, clock: options.clock },
    onDestroyed: memoryReleaser(clock, logger),
  });
  lifetime.defer(() => clusters.stop());
  const estate = new Estate({
    resources: new Map(state.found.resources.map((resource) => [resource.path, resource])),
    clock,
    logger,
    delay,
    async realise(resources) {
      await state.save({ authority, port, tlsPort, resources: [...resources.values()] });
      await clusters.match(resources);
    },
  });
  lifetime.defer(() => estate.close());
  clusters.warnOfLostData(state.found.resources);
  await estate.start();

  front.gateway = new Gateway({
    estate,
    clusters,
    names: names.map((name) => name.toLowerCase()),
    random: new Random(),
    logger,
  });
  const url = endpointAt(advertised, port).url.replace('https:', 'http:');
  return { url, tlsUrl: endpoint.url, ca: authority.cert, lifetime };
}

// Takes every request on both ports, and hands it to a cluster or to a cloud's adapter.
import type { Random } from '../clock/random.ts';
import { messageOf, StatusError, unauthorized } from '../kube/errors.ts';
import type { Logger } from '../kube/logger.ts';
import type { Exchange, Upgrade } from '../transport/exchange.ts';
import type { Adapter } from './adapter.ts';
import { ADAPTERS } from './adapters.ts';
import { objectionTo } from './http/guard.ts';
import { Answer, bearerTokenIn, type CloudRequest, paramIn } from './http/operation.ts';
import { rememberCaller } from './model/callers.ts';
import { CloudError, notImplemented } from './model/errors.ts';
import type { Estate } from './model/estate.ts';
import { type Clusters, clusterIdIn } from './runtime/clusters.ts';

export interface GatewayOptions {
  readonly estate: Estate;
  readonly clusters: Clusters;
  /** The host names and addresses that we answer to. */
  readonly names: readonly string[];
  readonly random: Random;
  readonly logger: Logger;
}

export type Scheme = 'http' | 'https';

const MAX_BODY_BYTES = 1024 * 1024;

/** A path says more than a signature does, so EKS is asked last. What nobody claims goes by the port. */
function adapterFor(request: CloudRequest, scheme: Scheme): Adapter {
  const { eks, gke, aks } = ADAPTERS;
  return [gke, aks, eks].find((adapter) => adapter.claims(request)) ?? (scheme === 'https' ? aks : eks);
}

function requestOf({ method, url, headers }: Exchange, origin: string, body: Buffer | undefined): CloudRequest {
  const [, target = '', search = ''] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  // Clients join an endpoint that ends in a slash to a path that starts with one.
  const path = target.replace(/^\/+/, '/').replace(/(?<=.)\/$/, '');
  return { method, path, query: new URLSearchParams(search), headers, origin, body: body?.toString() ?? '' };
}

function send(exchange: Exchange, { status, headers, body }: Answer): void {
  if (typeof body !== 'object') return exchange.respond(status, headers, body);
  exchange.respond(status, { ...headers, 'content-type': 'application/json' }, JSON.stringify(body));
}

export class Gateway {
  readonly #options: GatewayOptions;

  constructor(options: GatewayOptions) {
    this.#options = options;
  }

  /** Never rejects. */
  async handle(scheme: Scheme, exchange: Exchange, upgrade?: Upgrade): Promise<void> {
    const { names, logger } = this.#options;
    const origin = `${scheme}://${exchange.authority}`;
    const objection = objectionTo(exchange, origin, names);
    const clusterId = scheme === 'https' ? clusterIdIn(exchange.url) : undefined;
    if (clusterId !== undefined) return this.#serveCluster(clusterId, objection, exchange, upgrade);

    const body = upgrade ? Buffer.alloc(0) : await exchange.readBody(MAX_BODY_BYTES).catch(() => undefined);
    const request = requestOf(exchange, origin, body);
    const adapter = adapterFor(request, scheme);
    try {
      if (objection) throw new CloudError('forbidden', objection);
      if (body === undefined) throw new CloudError('malformed', `The request body is over ${MAX_BODY_BYTES} bytes.`);
      send(exchange, await this.#call(adapter, request));
    } catch (error) {
      if (!(error instanceof CloudError)) logger.error(`${request.method} ${request.path} failed`, { error });
      const failure = error instanceof CloudError ? error : new CloudError('internal', messageOf(error));
      send(exchange, adapter.refusal(failure, request));
    }
    logger.info(`${adapter.name}: ${request.method} ${request.path} ${exchange.status}`);
  }

  async #call(adapter: Adapter, request: CloudRequest): Promise<Answer> {
    const { estate, clusters, random } = this.#options;
    const { method, path } = request;
    const credential = adapter.credentialIn?.(request);
    // On its own, since a caller has been seen even if the call fails.
    if (credential !== undefined)
      await estate.transact((inventory) => rememberCaller(inventory, adapter.name, credential));
    const operation = adapter.operations.find((each) => each.method === method && each.pattern.test(path));
    if (operation === undefined) throw notImplemented(`${method} ${path}`);
    const param = (name: string): string => paramIn(operation, path, name);
    const result = await estate.transact((inventory) =>
      operation.handle({ ...request, inventory, clusters, random, param }),
    );
    return result instanceof Answer ? result : new Answer(200, result);
  }

  async #serveCluster(id: string, objection: string | undefined, exchange: Exchange, upgrade?: Upgrade): Promise<void> {
    const cluster = this.#options.clusters.find(id);
    const refuse = (error: StatusError): void => send(exchange, new Answer(error.code, error.status));
    if (objection) return refuse(new StatusError(403, 'Forbidden', objection));
    if (!cluster) return refuse(new StatusError(404, 'NotFound', `there is no cluster ${id}`));
    if (bearerTokenIn(exchange.headers) === undefined) return refuse(unauthorized());
    await cluster.serve(exchange, upgrade);
  }
}

import type { Api } from '../api/api.ts';
import { ConnectionDropped } from '../api/faults.ts';
import { impersonate, ImpersonationError } from '../auth/impersonation.ts';
import { internalError, messageOf, StatusError } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import type { User } from '../kube/request.ts';
import type { Exchange, Upgrade } from '../transport/exchange.ts';
import { Codecs } from './codecs.ts';
import { Load, type LoadLimits } from './load.ts';
import { addressOf, type ResourceAddress, type Route, type ServerRequest } from './request.ts';
import { RequestCounts } from './request-counts.ts';
import { accessFor, ResourceHandler, respondPageNotFound } from './resources.ts';
import { headersFor, respondError, TEXT } from './respond.ts';
import { discoveryRoute } from './routes/discovery.ts';
import { healthRoute } from './routes/health.ts';
import { identityRoute } from './routes/identity.ts';
import { metricsRoute } from './routes/metrics.ts';
import { openApiRoute } from './routes/openapi.ts';

export interface ServerOptions {
  readonly api: Api;
  /** Asked in order, before the server's own. */
  readonly routes?: readonly Route[];
  /** `bodies` adds what clients send, except where that may be a secret. */
  readonly logRequests?: 'lines' | 'bodies';
  /** What clients put before every path, so that the links in answers can have it too. */
  readonly pathPrefix?: string;
  readonly limits?: LoadLimits;
}

/** Resources whose bodies hold credentials. */
const SECRET_BEARING: readonly string[] = ['secrets', 'tokenreviews'];

/** The HTTPS face of the API: it finds out who is asking and for what, and hands the request on. */
export class ApiServer {
  readonly #api: Api;
  readonly #routes: readonly Route[];
  readonly #resources: ResourceHandler;
  readonly #codecs: Codecs;
  readonly #counts: RequestCounts;
  readonly #load: Load;
  readonly #logsRequests: boolean;

  constructor({ api, routes = [], logRequests, pathPrefix = '', limits = {} }: ServerOptions) {
    this.#api = api;
    this.#load = new Load(api.memory, limits);
    this.#codecs = new Codecs(api.services.catalog);
    this.#counts = new RequestCounts(api.services.resources);
    this.#routes = [
      ...routes,
      discoveryRoute(api, this.#codecs),
      healthRoute,
      openApiRoute(api, pathPrefix),
      identityRoute(api, pathPrefix),
      metricsRoute(api, this.#counts),
    ];
    this.#resources = new ResourceHandler(api, this.#codecs, logRequests === 'bodies' ? this.#logBody : undefined);
    this.#logsRequests = logRequests !== undefined;
  }

  /** `url` differs from the exchange's own where the cluster is served under a path prefix. Never rejects. */
  async handle(exchange: Exchange, upgrade?: Upgrade, url = exchange.url): Promise<void> {
    const started = performance.now();
    const { logger, store } = this.#api.services;
    const warnings: string[] = [];
    const mark = url.indexOf('?');
    const path = (mark < 0 ? url : url.slice(0, mark)).replace(/(?<=.)\/$/, '');
    const query = new URLSearchParams(mark < 0 ? '' : url.slice(mark + 1));
    let address: ResourceAddress | undefined;
    try {
      // Who is asking, what they may do and which kinds exist may all have just been changed through another replica.
      const catchingUp = path.startsWith('/api') ? store.catchUp() : undefined;
      if (catchingUp) await catchingUp;
      const user = this.#identify(exchange);
      address = addressOf(exchange.method, path, query);
      const request = { exchange, upgrade, user, path, query, address, warnings };
      this.#load.enter(request, started);
      await this.#dispatch(request);
    } catch (error) {
      await this.#fail(exchange, path, error, warnings);
    }
    this.#load.leave(exchange);
    void this.#api.memory.note(url.length + (exchange.headers['user-agent']?.length ?? 0));
    const elapsed = performance.now() - started;
    this.#counts.add(exchange, address, query.has('dryRun'), elapsed);
    if (this.#logsRequests) logger.info(`${exchange.method} ${path} ${exchange.status || 101} ${elapsed.toFixed(1)}ms`);
  }

  async #fail(exchange: Exchange, path: string, error: unknown, warnings: readonly string[]): Promise<void> {
    if (error instanceof ConnectionDropped) return exchange.destroy();
    if (error instanceof ImpersonationError) {
      return exchange.respond(500, headersFor(TEXT), `Internal Server Error: ${quote(path)}: ${error.message}\n`);
    }
    if (!(error instanceof StatusError))
      this.#api.services.logger.error(`${exchange.method} ${path} failed`, { error });
    const failure = error instanceof StatusError ? error : internalError(messageOf(error));
    await respondError(exchange, this.#codecs, failure, warnings).catch(() => exchange.destroy());
  }

  #identify(exchange: Exchange): User {
    const { authenticator, authorizer } = this.#api.services;
    const { headers, peer } = exchange;
    const user = authenticator.authenticate({ authorization: headers.authorization, peer });
    return impersonate(user, (name) => exchange.headerValues(name), Object.keys(headers), authorizer);
  }

  async #dispatch(request: ServerRequest): Promise<void> {
    const { address, user, path, exchange } = request;
    const route = this.#routes.find((each) => each.matches(request));
    if (route === undefined && address) return this.#resources.serve(request, address);
    const access = address ? accessFor(request, address) : { user, verb: exchange.method.toLowerCase(), path };
    await this.#api.pass(access, { userAgent: exchange.headers['user-agent'] ?? '' }, async () => {
      await (route ? route.serve(request) : respondPageNotFound(request));
      return { code: exchange.status || 101 };
    });
  }

  readonly #logBody = ({ exchange, path, address }: ServerRequest, body: unknown): void => {
    const shown = SECRET_BEARING.includes(address?.plural ?? '') ? '(not shown)' : JSON.stringify(body);
    this.#api.services.logger.info(`${exchange.method} ${path} body: ${shown}`);
  };
}

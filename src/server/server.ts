import { type Api, accessOf } from '../api/api.ts';
import { impersonate } from '../auth/impersonation.ts';
import { internalError, messageOf, StatusError } from '../kube/errors.ts';
import type { User } from '../kube/request.ts';
import type { Exchange, Upgrade } from '../transport/exchange.ts';
import { addressOf, type Route, type ServerRequest } from './request.ts';
import { callOf, ResourceHandler, respondPageNotFound } from './resources.ts';
import { respondError } from './respond.ts';
import { discoveryRoute } from './routes/discovery.ts';
import { healthRoute } from './routes/health.ts';
import { identityRoute } from './routes/identity.ts';
import { openApiRoute } from './routes/openapi.ts';

export interface ServerOptions {
  readonly api: Api;
  /** Asked in order, before the server's own. */
  readonly routes?: readonly Route[];
  /** `bodies` adds what clients send, except where that may be a secret. */
  readonly logRequests?: 'lines' | 'bodies';
}

/** Resources whose bodies hold credentials. */
const SECRET_BEARING: readonly string[] = ['secrets', 'tokenreviews'];

/** The HTTPS face of the API: it finds out who is asking and for what, and hands the request on. */
export class ApiServer {
  readonly #api: Api;
  readonly #routes: readonly Route[];
  readonly #resources: ResourceHandler;
  readonly #logsRequests: boolean;

  constructor({ api, routes = [], logRequests }: ServerOptions) {
    this.#api = api;
    this.#routes = [...routes, discoveryRoute(api), healthRoute, openApiRoute(api), identityRoute(api)];
    this.#resources = new ResourceHandler(api, logRequests === 'bodies' ? this.#logBody : undefined);
    this.#logsRequests = logRequests !== undefined;
  }

  /** `url` differs from the exchange's own where the cluster is served under a path prefix. Never rejects. */
  async handle(exchange: Exchange, upgrade?: Upgrade, url = exchange.url): Promise<void> {
    const started = this.#logsRequests ? performance.now() : 0;
    const { logger } = this.#api.services;
    const warnings: string[] = [];
    const mark = url.indexOf('?');
    const path = (mark < 0 ? url : url.slice(0, mark)).replace(/(?<=.)\/$/, '');
    try {
      const query = new URLSearchParams(mark < 0 ? '' : url.slice(mark + 1));
      const user = this.#identify(exchange);
      const address = addressOf(exchange.method, path, query);
      await this.#dispatch({ exchange, upgrade, user, path, query, address, warnings });
    } catch (error) {
      if (!(error instanceof StatusError)) logger.error(`${exchange.method} ${path} failed`, { error });
      respondError(exchange, error instanceof StatusError ? error : internalError(messageOf(error)), warnings);
    }
    if (this.#logsRequests) {
      logger.info(`${exchange.method} ${path} ${exchange.status || 101} ${(performance.now() - started).toFixed(1)}ms`);
    }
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
    this.#api.authorise(
      address ? accessOf(callOf(request, address), user) : { user, verb: exchange.method.toLowerCase(), path },
    );
    return route ? route.serve(request) : respondPageNotFound(request);
  }

  readonly #logBody = ({ exchange, path, address }: ServerRequest, body: unknown): void => {
    const shown = SECRET_BEARING.includes(address?.plural ?? '') ? '(not shown)' : JSON.stringify(body);
    this.#api.services.logger.info(`${exchange.method} ${path} body: ${shown}`);
  };
}

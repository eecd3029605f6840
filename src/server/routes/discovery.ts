import { createHash } from 'node:crypto';
import type { Api } from '../../api/api.ts';
import { methodNotAllowed, noSuchResource } from '../../kube/errors.ts';
import { MEDIA_TYPES, mediaRanges } from '../negotiation.ts';
import type { Route, ServerRequest } from '../request.ts';
import { respondPageNotFound } from '../resources.ts';
import { headersFor, respondJson } from '../respond.ts';

const AGGREGATED = `${MEDIA_TYPES.json};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;
const OTHER_PATHS = [
  '/.well-known/openid-configuration',
  '/healthz',
  '/livez',
  '/metrics',
  '/openapi/v2',
  '/openapi/v3',
  '/openid/v1/jwks',
  '/readyz',
  '/version',
];

function wantsAggregated({ exchange }: ServerRequest): boolean {
  const chosen = mediaRanges(exchange.headers.accept).find(({ parameters }) => (parameters.get('v') ?? 'v2') === 'v2');
  return chosen?.parameters.get('as') === 'APIGroupDiscoveryList';
}

/** `/`, `/version`, and the discovery documents in both their forms. */
export function discoveryRoute({ discovery, version, services }: Api): Route {
  const encodings = new WeakMap<object, { text: string; etag: string }>();

  const respondAggregated = ({ exchange }: ServerRequest, document: object): void => {
    let encoded = encodings.get(document);
    if (encoded === undefined) {
      const text = JSON.stringify(document);
      encoded = { text, etag: `"${createHash('sha512').update(text).digest('hex').toUpperCase()}"` };
      encodings.set(document, encoded);
    }
    const headers = { ...headersFor(AGGREGATED), 'cache-control': 'public', vary: 'Accept', etag: encoded.etag };
    if (exchange.headers['if-none-match'] === encoded.etag) exchange.respond(304, headers);
    else exchange.respond(200, headers, encoded.text);
  };

  const documentAt = ({ path, exchange }: ServerRequest): object | undefined => {
    if (path === '/version') return version;
    if (path === '/') return { paths: ['/api', '/apis', ...discovery.paths(), ...OTHER_PATHS].sort() };
    if (path !== '/api') return discovery.document(path);
    const serverAddressByClientCIDRs = [{ clientCIDR: '0.0.0.0/0', serverAddress: exchange.authority }];
    return { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs };
  };

  return {
    matches: ({ path, address }) => address === undefined && /^\/(|version|apis?(\/.*)?)$/.test(path),
    serve(request) {
      const { path, exchange } = request;
      if (exchange.method !== 'GET' && exchange.method !== 'HEAD') throw methodNotAllowed();
      if ((path === '/api' || path === '/apis') && wantsAggregated(request)) {
        return respondAggregated(request, discovery.aggregated(path));
      }
      const document = documentAt(request);
      if (document) return respondJson(request, 200, document);
      const group = path.startsWith('/apis/') ? path.split('/')[2] : '';
      if (services.catalog.groups.some(({ name }) => name === group)) throw noSuchResource();
      respondPageNotFound(request);
    },
  };
}

import { createHash } from 'node:crypto';
import type { Api } from '../../api/api.ts';
import { methodNotAllowed, noSuchResource } from '../../kube/errors.ts';
import type { Codecs } from '../codecs.ts';
import { MEDIA_TYPES, mediaRanges, notAcceptable, preferredEncoding } from '../negotiation.ts';
import type { Route, ServerRequest } from '../request.ts';
import { respondPageNotFound } from '../resources.ts';
import { headersFor, respondJson, respondObject } from '../respond.ts';
import { healthPaths } from './health.ts';

const AGGREGATED = `${MEDIA_TYPES.json};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;
const OTHER_PATHS = [
  '/.well-known/openid-configuration',
  '/metrics',
  '/openapi/v2',
  '/openapi/v3',
  '/openid/v1/jwks',
  '/version',
];

function wantsAggregated({ exchange }: ServerRequest): boolean {
  const chosen = mediaRanges(exchange.headers.accept).find(({ parameters }) => (parameters.get('v') ?? 'v2') === 'v2');
  return chosen?.parameters.get('as') === 'APIGroupDiscoveryList';
}

/** `/`, `/version`, and the discovery documents in both their forms. */
export function discoveryRoute({ discovery, version, services }: Api, codecs: Codecs): Route {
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
    if (path === '/')
      return { paths: ['/api', '/apis', ...discovery.paths(), ...healthPaths(), ...OTHER_PATHS].sort() };
    if (path !== '/api') return discovery.document(path);
    const serverAddressByClientCIDRs = [{ clientCIDR: '0.0.0.0/0', serverAddress: exchange.authority }];
    return { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs };
  };

  return {
    matches: ({ path, address }) => address === undefined && /^\/(|version|apis?(\/.*)?)$/.test(path),
    serve(request) {
      const { path, exchange } = request;
      if (exchange.method !== 'GET' && exchange.method !== 'HEAD' && path !== '/apis') throw methodNotAllowed();
      if ((path === '/api' || path === '/apis') && wantsAggregated(request)) {
        return respondAggregated(request, discovery.aggregated(path));
      }
      const document = documentAt(request);
      if (document && !path.startsWith('/api')) return respondJson(request, 200, document);
      if (document) {
        const encoding = preferredEncoding(exchange.headers.accept);
        if (encoding === undefined) throw notAcceptable();
        // The documents of the core group are older than `apiVersion`, which only protobuf cannot do without.
        return respondObject(
          request,
          codecs,
          encoding,
          200,
          encoding === 'protobuf' ? { apiVersion: 'v1', ...document } : document,
        );
      }
      const group = path.startsWith('/apis/') ? path.split('/')[2] : '';
      if (services.catalog.groups.some(({ name }) => name === group)) throw noSuchResource();
      respondPageNotFound(request);
    },
  };
}

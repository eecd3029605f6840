import type { Api } from '../../api/api.ts';
import type { Route } from '../request.ts';
import { respondJson } from '../respond.ts';

const CONFIGURATION = '/.well-known/openid-configuration';
const KEYS = '/openid/v1/jwks';

/** What an outside party needs to verify ServiceAccount tokens. */
export function identityRoute({ services: { tokens } }: Api, pathPrefix: string): Route {
  return {
    matches: ({ path }) => path === CONFIGURATION || path === KEYS,
    serve(request) {
      if (request.path === KEYS) respondJson(request, 200, tokens.jwks(), 'application/jwk-set+json');
      else respondJson(request, 200, tokens.discoveryDocument(`https://${request.exchange.authority}${pathPrefix}`));
    },
  };
}

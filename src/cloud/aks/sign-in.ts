// What `az login` asks for. The ending `/adfs` keeps its library from asking Microsoft about the authority.
import { type Call, type Operation, operation } from '../http/operation.ts';
import { SUBSCRIPTION, SUBSCRIPTION_ID, TENANT_ID } from './common.ts';

const TOKEN_SECONDS = 24 * 60 * 60;

const subscription = (id: string): object => ({
  id: `/subscriptions/${id}`,
  subscriptionId: id,
  tenantId: TENANT_ID,
  displayName: 'kubetwin',
  state: 'Enabled',
});

const endpoints = ({ origin }: Call): object => ({
  galleryEndpoint: `${origin}/`,
  graphEndpoint: `${origin}/`,
  portalEndpoint: `${origin}/`,
  authentication: { loginEndpoint: `${origin}/adfs`, audiences: [`${origin}/`] },
});

export const SIGN_IN_OPERATIONS: readonly Operation[] = [
  operation('SignIn_Endpoints', 'GET /metadata/endpoints', endpoints),
  operation('SignIn_OpenIdConfiguration', 'GET /adfs(/adfs)?/.well-known/openid-configuration', ({ origin }) => ({
    issuer: `${origin}/adfs`,
    authorization_endpoint: `${origin}/adfs/oauth2/authorize`,
    token_endpoint: `${origin}/adfs/oauth2/token`,
  })),
  // No call checks this token, and no cluster accepts it.
  operation('SignIn_Token', 'POST /adfs/oauth2/token', () => ({
    token_type: 'Bearer',
    expires_in: TOKEN_SECONDS,
    access_token: 'kubetwin',
  })),
  operation('Subscriptions_List', 'GET /subscriptions', () => ({ value: [subscription(SUBSCRIPTION_ID)] })),
  operation('Subscriptions_Get', `GET ${SUBSCRIPTION}`, (call) => subscription(call.param('subscription'))),
];

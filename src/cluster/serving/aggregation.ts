// Aggregated APIs, and the certificate with which the API server vouches for users to the servers behind them.
import { Aggregator } from '../../api/aggregation/aggregator.ts';
import type { Api } from '../../api/api.ts';
import { isEmpty } from '../../kube/json.ts';
import { ConfigMap } from '../../kube/types.ts';
import type { Route } from '../../server/request.ts';
import { aggregatedRoute } from '../../server/routes/aggregated.ts';
import { createAuthority, issueClient, type KeyPair } from '../../transport/certificates.ts';
import type { ClusterOptions } from '../options.ts';

const CLIENT_NAME = 'front-proxy-client';
const SETTINGS = { namespace: 'kube-system', name: 'extension-apiserver-authentication' };

export interface Aggregation {
  readonly route: Route;
  /** Call it once the server has made its own objects. */
  start(): Promise<void>;
}

export function createAggregation(api: Api, { routes }: ClusterOptions): Aggregation {
  // An authority of its own, so that no certificate that the cluster signs can speak for other users.
  let authority: KeyPair | undefined;
  let client: KeyPair | undefined;
  const ownAuthority = (): KeyPair => (authority ??= createAuthority('front-proxy-ca'));
  const aggregator = new Aggregator(api, () => (client ??= issueClient(ownAuthority(), CLIENT_NAME, [])));
  return {
    route: aggregatedRoute(aggregator),
    async start() {
      aggregator.start();
      if (isEmpty(routes)) return;
      const trust = {
        'requestheader-client-ca-file': ownAuthority().cert,
        'requestheader-allowed-names': JSON.stringify([CLIENT_NAME]),
        'requestheader-username-headers': '["X-Remote-User"]',
        'requestheader-uid-headers': '["X-Remote-Uid"]',
        'requestheader-group-headers': '["X-Remote-Group"]',
        'requestheader-extra-headers-prefix': '["X-Remote-Extra-"]',
      };
      await api.services.writes.change(ConfigMap, SETTINGS, (old) => ({ ...old, data: { ...old.data, ...trust } }));
    },
  };
}

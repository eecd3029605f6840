// How the API server reaches nodes, for logs, exec, attach, port-forward and proxying.
import type { Api } from '../../api/api.ts';
import { MASTERS } from '../../auth/users.ts';
import { serviceUnavailable, UsageError } from '../../kube/errors.ts';
import { type Cidr, parseCidr } from '../../kube/ip.ts';
import type { UsageMeter } from '../../node/api/usage-meter.ts';
import { fleetKindOf } from '../../node/groups.ts';
import { isDown } from '../../node/kubelet/host.ts';
import type { NodeDirectory } from '../../node/pod-access.ts';
import type { Route } from '../../server/request.ts';
import { streamsRoute } from '../../server/routes/streams.ts';
import { issueClient, type KeyPair } from '../../transport/certificates.ts';
import { routesOf } from './api.ts';
import type { ClusterOptions } from '../options.ts';

function rangeOf(text: string): Cidr {
  const range = parseCidr(text);
  if (range === undefined) throw new UsageError(`reach-nodes: "${text}" is not an address range such as 10.0.0.0/24`);
  return range;
}

/** `ownNodes` is asked at each request, since the nodes start after the server. */
export function clusterStreams(
  api: Api,
  authority: KeyPair,
  options: ClusterOptions,
  ownNodes: () => NodeDirectory | undefined,
): Route {
  const { clock } = api.services;
  let certificate: KeyPair | undefined;
  let meter: UsageMeter | undefined;
  return streamsRoute(api, {
    routes: routesOf(options),
    reachableNodes: (options.reachNodes ?? []).map(rangeOf),
    clientCertificate: () => (certificate ??= issueClient(authority, 'kube-apiserver-kubelet-client', [MASTERS])),
    async ownKubelet(node) {
      const { name } = node.metadata;
      const access = ownNodes()?.accessTo(name);
      if (access === undefined && fleetKindOf(node) === 'own') {
        throw serviceUnavailable(`node ${name} has a simulated address, and only the process that runs it can answer`);
      }
      if (access === undefined) return undefined;
      if (isDown(node)) throw serviceUnavailable(`node ${name} is down, and does not answer`);
      const [{ LocalKubelet }, { UsageMeter }] = await clock.load(
        Promise.all([import('../../node/api/routes.ts'), import('../../node/api/usage-meter.ts')]),
      );
      return new LocalKubelet(access, clock, (meter ??= new UsageMeter(clock)));
    },
  });
}

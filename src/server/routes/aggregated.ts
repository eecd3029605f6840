import type { Aggregator, Extension } from '../../api/aggregation/aggregator.ts';
import { messageOf, serviceUnavailable } from '../../kube/errors.ts';
import type { Destination } from '../../transport/dial.ts';
import type { Route, ServerRequest } from '../request.ts';
import { headersFor, TEXT } from '../respond.ts';

async function forward(
  { exchange, upgrade, user, path, query }: ServerRequest,
  destination: Destination,
): Promise<void> {
  const [{ dial }, { relay }, { identityHeaders }] = await Promise.all([
    import('../../transport/dial.ts'),
    import('../../transport/relay.ts'),
    import('../../api/aggregation/extension-server.ts'),
  ]);
  const connection = await dial(destination, ['http/1.1'], exchange.signal);
  const search = query.size > 0 ? `?${query.toString()}` : '';
  await relay(exchange, upgrade, { connection, path: path + search, headers: identityHeaders(user) });
}

/** Everything under `/apis/GROUP/VERSION`, where an APIService hands that to another server. */
export function aggregatedRoute(aggregator: Aggregator): Route {
  const extensionOf = ({ path, address }: ServerRequest): Extension | undefined => {
    if (address) return address.group === '' ? undefined : aggregator.extensionFor(address.group, address.version);
    const [, group, version] = /^\/apis\/([^/]+)\/([^/]+)$/.exec(path) ?? [];
    return group && version ? aggregator.extensionFor(group, version) : undefined;
  };
  return {
    matches: (request) => extensionOf(request) !== undefined,
    async serve(request) {
      const { exchange } = request;
      const { name = '', destination, waiver } = extensionOf(request) ?? {};
      if (!destination) return exchange.respond(503, headersFor(TEXT, waiver ? [waiver] : []), 'service unavailable\n');
      try {
        await forward(request, destination);
      } catch (error) {
        if (exchange.status || exchange.closed) return exchange.destroy();
        aggregator.check(name);
        throw serviceUnavailable(`error trying to reach service: ${messageOf(error)}`);
      }
    },
  };
}

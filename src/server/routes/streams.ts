import type { Api } from '../../api/api.ts';
import type { Route } from '../request.ts';
import type { StreamSettings } from '../streams/kubelet.ts';

const SUBRESOURCES: ReadonlySet<string> = new Set([
  'pods/log',
  'pods/exec',
  'pods/attach',
  'pods/portforward',
  'pods/proxy',
  'services/proxy',
  'nodes/proxy',
]);

/** The subresources that lead to a node or into a pod. */
export function streamsRoute(api: Api, settings: StreamSettings): Route {
  return {
    matches: ({ address }) => address?.group === '' && SUBRESOURCES.has(`${address.plural}/${address.subresource}`),
    async serve(request) {
      const { serveStream } = await api.services.clock.load(import('../streams/subresources.ts'));
      if (request.address) await serveStream(api, settings, request, request.address);
    },
  };
}

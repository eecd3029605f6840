import type { Api } from '../../api/api.ts';
import type { Route } from '../request.ts';
import type { RequestCounts } from '../request-counts.ts';
import { headersFor } from '../respond.ts';

export function metricsRoute(api: Api, counts: RequestCounts): Route {
  return {
    matches: ({ path }) => path === '/metrics',
    async serve({ exchange }) {
      const { gatherMetrics } = await import('../metrics.ts');
      const registry = gatherMetrics(api, counts.all());
      exchange.respond(200, headersFor(registry.contentType), await registry.metrics());
    },
  };
}

import type { Api } from '../../api/api.ts';
import { CustomResourceDefinition } from '../../kube/types.ts';
import type { OpenApiRoutes } from '../openapi.ts';
import type { Route } from '../request.ts';
import { respondPageNotFound } from '../resources.ts';

export function openApiRoute({ services: { catalog, objects }, version }: Api, pathPrefix: string): Route {
  let routes: Promise<OpenApiRoutes> | undefined;
  const load = async (): Promise<OpenApiRoutes> => {
    const { OpenApiRoutes } = await import('../openapi.ts');
    const definitions = (): readonly CustomResourceDefinition[] => objects.list(CustomResourceDefinition);
    return new OpenApiRoutes({ catalog, version: version.gitVersion, definitions, pathPrefix });
  };
  return {
    matches: ({ path }) => path.startsWith('/openapi/'),
    async serve(request) {
      const { path, query, exchange } = request;
      const { accept, 'if-none-match': ifNoneMatch } = exchange.headers;
      const answer = await (await (routes ??= load())).answer({ path, query, accept, ifNoneMatch });
      if (answer) exchange.respond(answer.status, answer.headers, answer.body);
      else respondPageNotFound(request);
    },
  };
}

import { quote } from '../../kube/json.ts';
import type { Route } from '../request.ts';
import { respondPageNotFound } from '../resources.ts';
import { headersFor, TEXT } from '../respond.ts';

const hooks = (...names: string[]): string[] => names.map((name) => `poststarthook/${name}`);

/** Scripts wait for these by name, so they are those of the real server. */
const START_UP = [
  ...hooks(
    'start-apiserver-admission-initializer',
    'generic-apiserver-start-informers',
    'priority-and-fairness-config-consumer',
    'priority-and-fairness-filter',
    'storage-object-count-tracker-hook',
    'start-apiextensions-informers',
    'start-apiextensions-controllers',
    'crd-informer-synced',
    'start-system-namespaces-controller',
    'start-cluster-authentication-info-controller',
    'start-kube-apiserver-identity-lease-controller',
    'start-kube-apiserver-identity-lease-garbage-collector',
    'start-legacy-token-tracking-controller',
    'start-service-ip-repair-controllers',
    'rbac/bootstrap-roles',
    'scheduling/bootstrap-system-priority-classes',
    'priority-and-fairness-config-producer',
    'bootstrap-controller',
    'start-kubernetes-service-cidr-controller',
    'start-kube-aggregator-informers',
    'apiservice-status-local-available-controller',
    'apiservice-status-remote-available-controller',
    'apiservice-registration-controller',
    'apiservice-discovery-controller',
    'kube-apiserver-autoregistration',
  ),
  'autoregister-completion',
  ...hooks('apiservice-openapi-controller', 'apiservice-openapiv3-controller'),
];
const LIVENESS = ['ping', 'log', 'etcd', ...START_UP];
const READINESS = ['ping', 'log', 'etcd', 'etcd-readiness', 'informer-sync', ...START_UP, 'shutdown'];

const checksOf = (probe: string): readonly string[] => (probe === 'readyz' ? READINESS : LIVENESS);

export function healthPaths(): string[] {
  return ['healthz', 'livez', 'readyz'].flatMap((probe) => [
    `/${probe}`,
    ...checksOf(probe).map((check) => `/${probe}/${check}`),
  ]);
}

function report(probe: string, excluded: readonly string[]): string {
  const checks = checksOf(probe);
  const lines = checks.map((name) => `[+]${name} ${excluded.includes(name) ? 'excluded: ' : ''}ok`);
  const unknown = excluded
    .filter((name) => !checks.includes(name))
    .sort()
    .map(quote);
  if (unknown.length > 0)
    lines.push(`warn: some health checks cannot be excluded: no matches for ${unknown.join(',')}`);
  return `${lines.join('\n')}\n${probe} check passed\n`;
}

/** The server listens only once it is ready, so whenever it answers, it is healthy. */
export const healthRoute: Route = {
  matches: ({ path }) => /^\/(healthz|livez|readyz)(\/|$)/.test(path),
  serve(request) {
    const { path, query, exchange } = request;
    const [, probe = '', ...rest] = path.split('/');
    const check = rest.join('/');
    if (check !== '' && !checksOf(probe).includes(check)) return respondPageNotFound(request);
    const verbose = check === '' && query.has('verbose');
    exchange.respond(200, headersFor(TEXT), verbose ? report(probe, query.getAll('exclude')) : 'ok');
  },
};

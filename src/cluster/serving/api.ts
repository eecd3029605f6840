// Puts the API together, from the store up.
import { Api } from '../../api/api.ts';
import { Faults } from '../../api/faults.ts';
import { versionInfo } from '../../api/version-info.ts';
import { Random } from '../../clock/random.ts';
import { UsageError } from '../../kube/errors.ts';
import { keyOf } from '../../kube/kind.ts';
import { KUBERNETES_VERSION } from '../../kube/version.ts';
import { createAdmission } from '../../registry/admission/index.ts';
import type { Plugin } from '../../registry/admission/plugin.ts';
import type { HostPort } from '../../registry/backends.ts';
import type { Services } from '../../registry/context.ts';
import { Registry } from '../../registry/registry.ts';
import { type BackendOptions, RoutedBackends } from '../../registry/routed-backends.ts';
import { Catalog } from '../../schema/catalog/catalog.ts';
import { ADMIN, type Credentials } from './credentials.ts';
import type { RealPods } from '../nodes/docker.ts';
import type { ClusterOptions } from '../options.ts';
import type { ServerSettings } from './server-settings.ts';

const ISSUER = 'https://kubernetes.default.svc';
const SERVICE_CIDR = '10.96.0.0/16';

export function routesOf({ routes = {} }: Pick<ClusterOptions, 'routes'>): Map<string, HostPort> {
  return new Map(
    Object.entries(routes).map(([service, target]) => {
      const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d{1,5})$/.exec(target) ?? [];
      if (host === undefined || Number(port) > 65_535 || !/^[\w.-]+\/[\w.-]+$/.test(service)) {
        throw new UsageError(`route: "${service}=${target}" is not of the form NAMESPACE/SERVICE=HOST:PORT`);
      }
      return [service, { host, port: Number(port) }];
    }),
  );
}

export function createApi(
  {
    waivers,
    realPods,
    signal,
    ...parts
  }: Pick<Services, 'clock' | 'random' | 'logger' | 'store'> &
    Pick<BackendOptions, 'waivers' | 'signal'> & { realPods?: RealPods },
  credentials: Credentials,
  options: ClusterOptions,
  plugins: readonly Plugin[] = [],
  { serves, serviceCidr = SERVICE_CIDR, serviceAccounts, alwaysAllow, refusesAnonymous }: ServerSettings = {},
): Api {
  const version = versionInfo(options.kubeVersion ?? KUBERNETES_VERSION);
  if (options.kubeVersion !== undefined) {
    parts.logger.warn(`the cluster reports version ${version.gitVersion}, but behaves as ${KUBERNETES_VERSION} does`);
  }
  const routes = routesOf(options);
  const registry = new Registry({
    ...parts,
    catalog: new Catalog(serves),
    settings: {
      serviceCidr,
      enabledPlugins: options.enableAdmissionPlugins ?? [],
      disabledPlugins: options.disableAdmissionPlugins ?? [],
    },
    alwaysAllow,
    refusesAnonymous,
    serviceAccounts: serviceAccounts ?? { issuer: ISSUER, signingKey: credentials.signingKey },
    staticTokens: new Map([[credentials.adminToken, ADMIN]]),
    backends: (services) =>
      new RoutedBackends(services, {
        sources: [(service) => routes.get(keyOf(service)), (service) => realPods?.addressOf(service)],
        isSimulated: (pod) => !realPods?.includes(pod),
        waivers: options.bare ? undefined : waivers,
        signal,
      }),
    admission: (services) => createAdmission(services, plugins),
  });
  return new Api(registry, version, new Faults(new Random(options.seed), signal));
}

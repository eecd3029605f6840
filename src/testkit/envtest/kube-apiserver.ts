// A cluster that is set up by kube-apiserver's flags.
import { addressesOf } from '../../cluster/serving/endpoint.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import type { ServerSettings } from '../../cluster/serving/server-settings.ts';
import { startCluster } from '../../cluster/start.ts';
import { isNotFound, UsageError } from '../../kube/errors.ts';
import { formatCidr, parseCidr } from '../../kube/ip.ts';
import type { Logger } from '../../kube/logger.ts';
import { Role } from '../../kube/types.ts';
import { KUBERNETES_VERSION } from '../../kube/version.ts';
import { type ApiResource, Catalog } from '../../schema/catalog/catalog.ts';
import type { Flags } from './flags.ts';
import { clientAuthority, serviceAccountKeys, servingPair } from './keys.ts';
import type { Program } from './program.ts';
import { readRuntimeConfig } from './runtime-config.ts';

/** Admission plugins that only the real server has. All are off by default. */
const ABSENT_PLUGINS = [
  'AlwaysAdmit',
  'AlwaysDeny',
  'EventRateLimit',
  'ImagePolicyWebhook',
  'LimitPodHardAntiAffinityTopology',
  'PodNodeSelector',
  'PodTolerationRestriction',
];
const AUTHORIZERS = ['RBAC', 'AlwaysAllow'];
const ABSENT_AUTHORIZERS = ['Node', 'Webhook', 'ABAC', 'AlwaysDeny'];

/** Suites written for envtest assume that nothing reconciles. Only with every controller are there nodes as well. */
function componentsOf(wanted = ''): ClusterOptions {
  const items = wanted.split(',').flatMap((item) => item.trim().replace(/^all$/, '*') || []);
  if (items.length === 0) return { bare: true, apiOnly: true };
  const controllers = items.join(',');
  return items.includes('*') ? { controllers } : { controllers, bare: true, scheduler: false };
}

function addressOf(flags: Flags): ClusterOptions {
  const port = flags.text('secure-port') ?? '6443';
  if (!/^[1-9]\d*$/.test(port)) throw new UsageError(`--secure-port: "${port}" is not from 1 to 65535`);
  return { port: Number(port), host: flags.text('bind-address'), advertiseAddress: flags.text('advertise-address') };
}

function admissionOf(flags: Flags, logger: Logger): ClusterOptions {
  const enabled = flags.list('enable-admission-plugins');
  const isOurs = (name: string): boolean => !ABSENT_PLUGINS.includes(name);
  for (const name of enabled.filter((each) => !isOurs(each))) {
    logger.warn(`--enable-admission-plugins: kubetwin does not have ${name}`);
  }
  return {
    enableAdmissionPlugins: enabled.filter(isOurs),
    disableAdmissionPlugins: flags.list('disable-admission-plugins').filter(isOurs),
  };
}

/** Without a policy the real server records nothing. */
function auditOf(flags: Flags, logger: Logger): ClusterOptions {
  if (flags.text('audit-policy-file') === undefined) return {};
  const path = flags.text('audit-log-path');
  if (flags.text('audit-log-format') === 'legacy') logger.warn('--audit-log-format: the log is always JSON');
  logger.warn('--audit-policy-file is not read: --audit-log-path gets every request, at the level Metadata');
  return { auditLog: path === '-' ? '/dev/stdout' : path };
}

function accessOf(flags: Flags, logger: Logger): ServerSettings {
  const modes = flags.list('authorization-mode');
  for (const mode of modes.filter((each) => !AUTHORIZERS.includes(each))) {
    if (!ABSENT_AUTHORIZERS.includes(mode)) throw new UsageError(`--authorization-mode: there is no mode "${mode}"`);
    logger.warn(`--authorization-mode: kubetwin does not have ${mode}`);
  }
  const alwaysAllow = modes.length === 0 || modes.includes('AlwaysAllow');
  // The real server too never allows everything to someone who has no credentials.
  return { alwaysAllow, refusesAnonymous: flags.boolean('anonymous-auth') === false || alwaysAllow };
}

function serviceRangeOf(flags: Flags, logger: Logger): string {
  const [primary = '10.0.0.0/24', secondary] = flags.list('service-cluster-ip-range');
  const range = parseCidr(primary);
  if (range === undefined) throw new UsageError(`--service-cluster-ip-range: "${primary}" is not an address range`);
  if (secondary) logger.warn(`--service-cluster-ip-range: Services have one IP family, so ${secondary} is not used`);
  return formatCidr(range);
}

function featuresOf(flags: Flags, logger: Logger): ServerSettings {
  for (const gate of flags.pairs('feature-gates').keys()) {
    logger.warn(`--feature-gates: ${gate} stays as it is by default in ${KUBERNETES_VERSION}`);
  }
  if (flags.boolean('allow-privileged') !== true) {
    logger.warn('--allow-privileged is not true, but kubetwin always allows privileged containers');
  }
  const { serves, unmet } = readRuntimeConfig(flags.pairs('runtime-config'), new Catalog().resources);
  for (const key of unmet) {
    logger.warn(`--runtime-config: ${key} cannot be switched on; kubetwin has only the APIs that are on by default`);
  }
  return { serves };
}

/** Without its roles, not even the health check would be allowed, and envtest would wait in vain. */
function requireRoles({ alwaysAllow, serves }: ServerSettings): void {
  const isMissing = (resource: ApiResource): boolean => resource.group === Role.group && serves?.(resource) === false;
  if (!alwaysAllow && new Catalog().resources.some(isMissing)) {
    throw new UsageError(`--runtime-config: RBAC needs all of ${Role.apiVersion}`);
  }
}

export const kubeApiserver: Program = {
  version: `Kubernetes ${KUBERNETES_VERSION}`,
  help: `Stands in for kube-apiserver under envtest. Any other flag gives a warning.

  --bind-address IP, --advertise-address IP, --secure-port PORT
  --cert-dir DIRECTORY, --tls-cert-file FILE, --tls-private-key-file FILE, --client-ca-file FILE
  --service-account-issuer URL, --service-account-key-file FILE, --service-account-signing-key-file FILE
  --api-audiences LIST, --anonymous-auth, --authorization-mode RBAC|AlwaysAllow
  --enable-admission-plugins LIST, --disable-admission-plugins LIST
  --service-cluster-ip-range CIDR, --runtime-config LIST
  --audit-log-path FILE, --audit-policy-file FILE

Nothing reconciles, unless KUBETWIN_CONTROLLERS is "all" or a list such as "garbagecollector,namespace".
`,
  async start(flags, { env, logger, lifetime }) {
    flags.accept('etcd-servers');
    const options = {
      ...componentsOf(env.KUBETWIN_CONTROLLERS),
      ...addressOf(flags),
      ...admissionOf(flags, logger),
      ...auditOf(flags, logger),
      logger,
    };
    const settings = {
      ...accessOf(flags, logger),
      ...featuresOf(flags, logger),
      serviceCidr: serviceRangeOf(flags, logger),
      serving: await servingPair(flags, addressesOf(options).names),
      clientCa: await clientAuthority(flags),
      serviceAccounts: await serviceAccountKeys(flags, logger),
    };
    requireRoles(settings);
    const cluster = await startCluster(options, { settings }).catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
      throw new UsageError('KUBETWIN_CONTROLLERS needs an API that --runtime-config switches off', { cause: error });
    });
    lifetime.defer(() => cluster.lifetime.end());
  },
};

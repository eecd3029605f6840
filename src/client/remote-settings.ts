// From a kubeconfig's context to all that is needed to reach its server.
import type { OutgoingHttpHeaders } from 'node:http';
import { UsageError } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import type { Destination } from '../transport/dial.ts';
import { proxyFromEnvironment } from '../transport/proxy.ts';
import { CredentialCache, loadCredentials, readPemSetting } from './credentials.ts';
import { type ClusterEntry, type KubeconfigChoice, selectContext, type UserEntry } from './kubeconfig.ts';

export interface RemoteSettings extends Omit<Destination, 'clientCertificate'> {
  readonly credentials: CredentialCache;
  /** Sent with every request. */
  readonly headers?: OutgoingHttpHeaders;
  /** The context's namespace, if it names one. */
  readonly namespace?: string;
}

function urlOf(text: string, schemes: readonly string[], what: string): URL {
  const withScheme = text.includes('://') ? text : `${schemes[0]}://${text}`;
  const url = URL.canParse(withScheme) ? new URL(withScheme) : undefined;
  if (url && schemes.includes(url.protocol.slice(0, -1))) return url;
  throw new UsageError(`${what} must be a URL with one of the schemes ${schemes.join(', ')}`);
}

function impersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  if (!user.as) return {};
  const extra = Object.entries(user['as-user-extra'] ?? {});
  return {
    'impersonate-user': user.as,
    ...(user['as-uid'] && { 'impersonate-uid': user['as-uid'] }),
    ...(user['as-groups']?.length && { 'impersonate-group': user['as-groups'] }),
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values])),
  };
}

/** The cluster, as a credential plugin is told of it. */
function describeCluster(cluster: ClusterEntry, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

export async function loadRemoteSettings(choice: KubeconfigChoice = {}): Promise<RemoteSettings> {
  const { env = process.env } = choice;
  const { cluster, user, namespace } = await selectContext(choice);
  const server = urlOf(
    cluster.server ?? '',
    ['https', 'http'],
    `${cluster.file}: the server ${quote(cluster.server ?? '')}`,
  );
  const proxy = cluster['proxy-url'] || proxyFromEnvironment(server, env);
  const proxySource = cluster['proxy-url'] ? `${cluster.file}: proxy-url` : 'the proxy in the environment';
  const ca = await readPemSetting(cluster, 'certificate-authority');
  const insecure = cluster['insecure-skip-tls-verify'] ?? false;
  if (ca && insecure)
    throw new UsageError(`${cluster.file}: insecure-skip-tls-verify cannot go with a certificate authority`);
  // Like kubectl, never send credentials in the clear.
  const secure = server.protocol === 'https:';
  return {
    server,
    proxy: proxy ? urlOf(proxy, ['http', 'https', 'socks5'], proxySource) : undefined,
    ca,
    insecure,
    serverName: cluster['tls-server-name'] ?? undefined,
    credentials: new CredentialCache(async () =>
      secure ? loadCredentials(user, describeCluster(cluster, ca), env) : {},
    ),
    headers: impersonationHeaders(user),
    namespace,
  };
}

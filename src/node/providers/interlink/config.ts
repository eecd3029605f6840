// InterLinkConfig.yaml, bare or in its ConfigMap.
import { UsageError } from '../../../kube/errors.ts';
import { isObject, type JsonObject } from '../../../kube/json.ts';
import type { ObjectRef } from '../../../kube/kind.ts';
import { dnsSubdomainProblems, labelValueProblems } from '../../../kube/names.ts';
import { parseDocuments, readDocuments } from '../../../schema/files.ts';
import { readVirtualNode, type VirtualNode } from './node.ts';
import { fieldOf, fold, Section } from './section.ts';

export interface KeyFiles {
  readonly cert: string;
  readonly key: string;
}

export interface OAuthConfig {
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly grant: 'refresh_token' | 'client_credentials';
  readonly audience: string | undefined;
  /** Holds `clientSecret` and `refreshToken`. */
  readonly secret: ObjectRef;
}

export interface SiteConfig {
  /** Whether the other end is a plugin, and not interLink's API server. */
  readonly direct: boolean;
  readonly url: URL;
  readonly socketPath?: string;
  readonly tokenFile?: string;
  readonly oauth?: OAuthConfig;
  readonly clientFiles?: KeyFiles;
  /** The only authority to trust. */
  readonly caFile?: string;
  /** A file or PEM text, trusted beside the public authorities. */
  readonly extraCa?: string;
  readonly insecure?: boolean;
}

export interface PodSettings {
  readonly apiServer?: { readonly host: string; readonly port: number };
  readonly apiServerCa?: string;
  readonly sendsProjectedVolumes: boolean;
  readonly resolvesEnvironment: boolean;
  readonly jobScriptUrl: string;
  /** The addresses for pods that ask for one on the site's VPN. */
  readonly vpnAddresses: readonly string[];
}

export interface InterlinkConfig {
  readonly node: VirtualNode;
  readonly site: SiteConfig;
  readonly pods: PodSettings;
  readonly servingFiles: KeyFiles | undefined;
  readonly warnings: readonly string[];
  /** What stops the node from running, although its Node can be shown. */
  readonly obstacles: readonly string[];
}

export interface ConfigChoices {
  readonly name?: string;
  /** False leaves interLink's own taint off. */
  readonly taint?: boolean;
}

const FILE_NAME = 'InterLinkConfig.yaml';
/** The fields that end up in a Node's name, labels and taints. */
const TEXT_FIELDS = /^node_?(name|labels|taints)|\.model$/i;
const TELLTALE_KEYS = [
  'InterlinkURL',
  'InterlinkPort',
  'InterlinkAddress',
  'SidecarURL',
  'VKTokenFile',
  'Resources',
  'Network',
  'CPU',
  'Memory',
  'Pods',
  'NodeName',
  'NodeLabels',
  'NodeTaints',
].map(fold);
const KEYS_WITHOUT_EFFECT = [
  'VerboseLogging',
  'ErrorsOnlyLogging',
  'Pprof',
  'KubeletHTTP',
  'ServiceAccount',
  'PodIP',
  'VKConfigPath',
  'ExportPodData',
  'DisableCSR',
  'KubeletCSRSignerName',
];
const TUNNEL_SETTINGS = [
  'TunnelImage',
  'WildcardDNS',
  'WSTunnelExecutable',
  'WstunnelTemplatePath',
  'WstunnelCommand',
  'UnshareMode',
  'MeshScriptTemplatePath',
  'ServiceCIDR',
  'PodCIDRCluster',
  'DNSServiceIP',
  'DNSService',
  'WireguardGoURL',
  'WgToolURL',
  'Slirp4netnsURL',
];
/** Stands in where there is no host to name. It is never dialled. */
const NO_HOST = 'http://localhost';

const isWebUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);

function keyFilesOf(cert: Section, key: Section): KeyFiles | undefined {
  return (cert.text() ?? key.text()) === undefined ? undefined : { cert: cert.required(), key: key.required() };
}

function addressOf(address: Section, port: Section): Pick<SiteConfig, 'url' | 'socketPath'> {
  const text = address.text() ?? NO_HOST;
  const socketPath = /^unix:\/\/(.+)$/i.exec(text)?.[1];
  if (socketPath !== undefined) return { url: new URL(NO_HOST), socketPath };
  if (!isWebUrl(text)) address.refuse(`"${text}" is not an http://, https:// or unix:// address`);
  const url = new URL(text);
  url.port ||= String(port.wholeNumber(1, 65_535) ?? '');
  return { url };
}

function oauthOf(oauth: Section, namespace: string, obstacles: string[]): OAuthConfig | undefined {
  if (oauth.keys().length === 0) return undefined;
  const tokenUrl = oauth.at('TokenURL').required();
  if (!isWebUrl(tokenUrl)) obstacles.push(oauth.at('TokenURL').say(`"${tokenUrl}" is not an http(s):// address`));
  return {
    tokenUrl,
    clientId: oauth.at('ClientID').required(),
    // Any other grant needs a person, and has left a refresh token behind.
    grant: oauth.at('GrantType').text() === 'client_credentials' ? 'client_credentials' : 'refresh_token',
    audience: oauth.at('Audience').text(),
    secret: { namespace, name: oauth.at('SecretName').checked(dnsSubdomainProblems) },
  };
}

function siteOf(root: Section, obstacles: string[]): SiteConfig {
  const [server, serverPort] = [root.at('InterlinkURL'), root.at('InterlinkPort')];
  const [plugin, pluginPort] = [root.at('SidecarURL'), root.at('SidecarPort')];
  const direct = plugin.text() !== undefined;
  if (direct && server.text()) plugin.refuse(`give either this or ${server.path}`);
  if (!direct && !server.text()) obstacles.push(server.say('is required, or SidecarURL to talk straight to a plugin'));

  const [tls, http] = [root.at('TLS'), root.at('HTTP')];
  tls.ignore('CertFile', 'KeyFile', 'CACertFile');
  const usesTls = tls.at('Enabled').flag();
  const caFile = usesTls ? tls.at('CACertFile').text() : undefined;
  const address = direct ? addressOf(plugin, pluginPort) : addressOf(server, serverPort);
  if (usesTls && !address.socketPath && address.url.protocol !== 'https:') {
    obstacles.push(tls.at('Enabled').say('needs an https:// address'));
  }
  const tokenFile = root.at('VKTokenFile').text();
  return {
    direct,
    ...address,
    tokenFile: tokenFile === '/dev/null' ? undefined : tokenFile,
    oauth: oauthOf(root.at('OAuth'), root.at('Namespace').text() ?? 'default', obstacles),
    clientFiles: usesTls ? keyFilesOf(tls.at('CertFile'), tls.at('KeyFile')) : undefined,
    caFile,
    extraCa: http.at('CaCert').text(),
    // interLink's samples all say `Insecure: true`, also those that name the site's authority.
    insecure: http.at('Insecure').flag() && caFile === undefined,
  };
}

function podSettingsOf(root: Section): PodSettings {
  const [host, port] = [root.at('KubernetesApiAddr').text(), root.at('KubernetesApiPort').wholeNumber(1, 65_535)];
  const range = root.at('PodCIDR');
  const network = /^(\d+\.\d+\.\d+)\./.exec(range.at('Subnet').text() ?? '')?.[1];
  const first = Math.max(range.at('MinIP').wholeNumber(0, 255) ?? 0, 2);
  const last = Math.min(range.at('MaxIP').wholeNumber(0, 255) || 255, 250);
  return {
    apiServer: host && port ? { host, port } : undefined,
    apiServerCa: root.at('KubernetesApiCaCrt').text()?.concat('\n'),
    sendsProjectedVolumes: !root.at('DisableProjectedVolumes').flag(),
    resolvesEnvironment: !root.at('SkipDownwardAPIResolution').flag(),
    jobScriptUrl: root.at('JobScriptBuilderURL').text() ?? '',
    vpnAddresses: network ? Array.from({ length: last - first + 1 }, (_, at) => `${network}.${first + at}`) : [],
  };
}

export function parseInterlinkConfig(value: unknown, source: string, choices: ConfigChoices): InterlinkConfig {
  const root = new Section(value, source);
  const nameInFile = root.at('NodeName').text();
  const name = choices.name ?? nameInFile;
  if (name === undefined) throw new UsageError(`${source} is a config of interLink's, so the node needs a --name`);
  const [nameProblem] = [...dnsSubdomainProblems(name), ...labelValueProblems(name)];
  if (nameProblem !== undefined) throw new UsageError(`"${name}" cannot be a node's name: ${nameProblem}`);

  root.ignore(...KEYS_WITHOUT_EFFECT);
  root.at('Network').ignore(...TUNNEL_SETTINGS);
  const obstacles = ['EnableTunnel', 'FullMesh']
    .map((key) => root.at('Network').at(key))
    .flatMap((setting) => (setting.flag() ? [setting.say('tunnels to remote pods are not supported')] : []));
  const config = {
    node: readVirtualNode(root, name, choices.taint !== false),
    site: siteOf(root, obstacles),
    pods: podSettingsOf(root),
    servingFiles: keyFilesOf(root.at('KubeletCertFile'), root.at('KubeletKeyFile')),
  };
  return { ...config, obstacles, warnings: root.unread().map((part) => part.say('unknown key, ignored')) };
}

interface Found {
  readonly value: JsonObject;
  readonly source: string;
}

async function configsIn(document: unknown, source: string): Promise<Found[]> {
  const within = async (documents: readonly unknown[], name: string): Promise<Found[]> =>
    (await Promise.all(documents.map((each) => configsIn(each, name)))).flat();
  if (!isObject(document)) return [];
  if (document.kind === 'List' && Array.isArray(document.items)) return within(document.items, source);
  if (document.kind === undefined) {
    const isInterlink = Object.keys(document).some((key) => TELLTALE_KEYS.includes(fold(key)));
    return isInterlink && document.nodeGroups === undefined ? [{ value: document, source }] : [];
  }
  const text = document.kind === 'ConfigMap' ? fieldOf(document.data, FILE_NAME) : undefined;
  const inner = `${source} (${FILE_NAME})`;
  return typeof text === 'string' ? within(await parseDocuments(text, inner, TEXT_FIELDS), inner) : [];
}

/** Undefined if the file is not interLink's. Other manifests may stand beside the ConfigMap, as a chart renders them. */
export async function readInterlinkConfig(path: string, choices: ConfigChoices): Promise<InterlinkConfig | undefined> {
  const found = (
    await Promise.all((await readDocuments(path, TEXT_FIELDS)).map((each) => configsIn(each, path)))
  ).flat();
  if (found.length === 0) return undefined;
  const [config, second] = found.filter(({ value }) => fieldOf(value, 'InterlinkAddress') === undefined);
  if (config === undefined) {
    throw new UsageError(`${path}: InterlinkAddress: this is the config of interLink's API server, not of a node`);
  }
  if (second !== undefined) throw new UsageError(`${path}: it holds the configs of several nodes`);
  return parseInterlinkConfig(config.value, config.source, choices);
}

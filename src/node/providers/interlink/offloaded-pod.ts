// A pod as the site sees it, and the objects that travel with it.
import { isUtf8 } from 'node:buffer';
import type { Informers } from '../../../client/informers.ts';
import { omit, own } from '../../../kube/json.ts';
import type { Draft } from '../../../kube/kind.ts';
import { allContainers } from '../../../kube/pods.ts';
import { ConfigMap, type Container, type Pod, Secret, type Volume } from '../../../kube/types.ts';
import type { ManagedPod } from '../../provider.ts';
import type { PodSettings } from './config.ts';

/** The body of the API server's `/create`, but for its spelling. */
export interface Submission {
  readonly pod: Pod;
  readonly configMaps: readonly Draft<ConfigMap>[];
  readonly secrets: readonly Draft<Secret>[];
  /** One for each projected or downward API volume, named after it. */
  readonly projections: readonly Draft<ConfigMap>[];
  readonly jobScriptUrl: string;
}

function withContainers(pod: Pod, change: (list: readonly Container[], annotation: string) => Container[]): Pod {
  const { containers, initContainers } = pod.spec;
  const spec = {
    ...pod.spec,
    containers: change(containers ?? [], 'interlink.eu/disable-offload-containers'),
    initContainers: initContainers && change(initContainers, 'interlink.eu/disable-offload-init-containers'),
  };
  return { ...pod, spec };
}

/** Without the containers that its annotations keep back. */
export function offloaded(pod: Pod): Pod {
  return withContainers({ ...pod, metadata: omit(pod.metadata, 'managedFields') }, (list, annotation) => {
    const kept = own(pod.metadata.annotations, annotation)?.split(',');
    return list.filter(({ name }) => !kept?.some((each) => each.trim() === name));
  });
}

/** The cluster's own address for its API is of no use at a site. */
function apiVariables({ apiServer }: PodSettings): [string, string][] {
  if (apiServer === undefined) return [];
  const [host, port] = [apiServer.host, String(apiServer.port)];
  return Object.entries({
    KUBERNETES_SERVICE_HOST: host,
    KUBERNETES_SERVICE_PORT: port,
    KUBERNETES_SERVICE_PORT_HTTPS: port,
    KUBERNETES_PORT: `tcp://${host}:${port}`,
    KUBERNETES_PORT_443_TCP: `tcp://${host}:${port}`,
    KUBERNETES_PORT_443_TCP_PROTO: 'tcp',
    KUBERNETES_PORT_443_TCP_PORT: port,
    KUBERNETES_PORT_443_TCP_ADDR: host,
  });
}

function resolved(container: Container, managed: ManagedPod, settings: PodSettings): Container {
  const added = apiVariables(settings).filter(([name]) => !container.env?.some((each) => each.name === name));
  const listed = (pairs: Iterable<[string, string]>): Container['env'] =>
    Array.from(pairs, ([name, value]) => ({ name, value }));
  if (!settings.resolvesEnvironment) return { ...container, env: [...(container.env ?? []), ...(listed(added) ?? [])] };
  const { command, args, env } = managed.invocation(container);
  return { ...omit(container, 'envFrom'), command, args, env: listed(new Map([...env, ...added])) };
}

/** The names of the ConfigMaps and Secrets that the site must read for itself. */
export function sourcesOf(
  volumes: readonly Volume[],
  containers: readonly Container[],
): Record<'configMaps' | 'secrets', Set<string>> {
  const whole = containers.flatMap(({ envFrom = [] }) => envFrom);
  const keys = containers.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  const names = (...found: (string | undefined)[]): Set<string> => new Set(found.filter((name) => name !== undefined));
  return {
    configMaps: names(
      ...volumes.map(({ configMap }) => configMap?.name),
      ...whole.map(({ configMapRef }) => configMapRef?.name),
      ...keys.map((from) => from?.configMapKeyRef?.name),
    ),
    secrets: names(
      ...volumes.map(({ secret }) => secret?.secretName),
      ...whole.map(({ secretRef }) => secretRef?.name),
      ...keys.map((from) => from?.secretKeyRef?.name),
    ),
  };
}

async function projectionOf(volume: Volume, managed: ManagedPod, settings: PodSettings): Promise<Draft<ConfigMap>> {
  const caPaths = (volume.projected?.sources ?? [])
    .filter(({ configMap }) => configMap?.name === 'kube-root-ca.crt')
    .flatMap(({ configMap }) => configMap?.items?.map(({ path }) => path) ?? ['ca.crt']);
  const files = ((await managed.volumeFiles(volume.name)) ?? []).map(({ path, content }) => ({
    path,
    content: Buffer.from((caPaths.includes(path) && settings.apiServerCa) || content),
  }));
  const encoded = (encoding: 'utf8' | 'base64'): [string, string][] =>
    files
      .filter(({ content }) => isUtf8(content) === (encoding === 'utf8'))
      .map(({ path, content }) => [path, content.toString(encoding)]);
  const binary = encoded('base64');
  return {
    metadata: { name: volume.name, namespace: managed.pod.metadata.namespace },
    data: Object.fromEntries(encoded('utf8')),
    ...(binary.length > 0 && { binaryData: Object.fromEntries(binary) }),
  };
}

/** An optional source that is missing travels as an empty one, since a site refuses a pod without it. */
export async function submissionOf(
  given: Pod,
  managed: ManagedPod,
  informers: Informers,
  settings: PodSettings,
): Promise<Submission> {
  const pod = withContainers(offloaded(given), (list) => list.map((each) => resolved(each, managed, settings)));
  const { namespace } = pod.metadata;
  const { volumes = [] } = pod.spec;
  const { configMaps, secrets } = sourcesOf(volumes, allContainers(pod.spec));
  const projected = volumes.filter((each) => settings.sendsProjectedVolumes && (each.projected ?? each.downwardAPI));
  return {
    pod,
    configMaps: Array.from(configMaps, (name) => {
      const { data = {}, binaryData } = informers.of(ConfigMap).get({ namespace, name }) ?? {};
      return { metadata: { name, namespace }, data, binaryData };
    }),
    secrets: Array.from(secrets, (name) => {
      const { data = {}, type } = informers.of(Secret).get({ namespace, name }) ?? {};
      return { metadata: { name, namespace }, data, type };
    }),
    projections: await Promise.all(projected.map((volume) => projectionOf(volume, managed, settings))),
    jobScriptUrl: settings.jobScriptUrl,
  };
}

// The contents of the volumes that are filled from the API.
import type { Client } from '../../client/client.ts';
import {
  type ConfigMapProjection,
  type Pod,
  ServiceAccount,
  type ServiceAccountTokenProjection,
  type TokenRequest,
  type Volume,
  type VolumeProjection,
} from '../../kube/types.ts';
import type { VolumeFile } from '../provider.ts';
import { fieldValue, type PodFacts, resourceValue } from './downward-api.ts';
import type { SourceKind, Sources } from './sources.ts';

const DEFAULT_MODE = 0o644;

async function tokenFor(
  client: Client,
  { metadata, spec }: Pod,
  wanted: ServiceAccountTokenProjection,
): Promise<string> {
  const account = { namespace: metadata.namespace, name: spec.serviceAccountName ?? 'default' };
  const { status } = await client.subresource<TokenRequest>('create', ServiceAccount, account, 'token', {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: {
      audiences: wanted.audience ? [wanted.audience] : [],
      expirationSeconds: wanted.expirationSeconds,
      boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: metadata.uid },
    },
  });
  return status.token;
}

/** Each call for a volume with a token asks for a new one. */
export async function filesOf(
  { configMap, secret, downwardAPI, projected }: Volume,
  facts: PodFacts,
  sources: Sources,
  client: Client,
): Promise<VolumeFile[] | undefined> {
  const whole = configMap ?? secret ?? downwardAPI ?? projected;
  if (whole === undefined) return undefined;
  const file = (path: string, content: string | Buffer, mode = whole.defaultMode ?? DEFAULT_MODE): VolumeFile => ({
    path,
    content: Buffer.from(content),
    mode,
  });
  const filesFrom = (kind: SourceKind, { name, items }: ConfigMapProjection): VolumeFile[] => {
    const data = sources.data(kind, facts.pod, name) ?? new Map<string, Buffer>();
    if (!items?.length) return [...data].map(([key, content]) => file(key, content));
    return items.flatMap(({ key, path, mode }) => {
      const content = data.get(key);
      return content ? [file(path, content, mode)] : [];
    });
  };
  const project = async (source: VolumeProjection): Promise<VolumeFile[]> => {
    const { serviceAccountToken: token } = source;
    if (token) return [file(token.path, await tokenFor(client, facts.pod, token))];
    if (source.configMap) return filesFrom('ConfigMap', source.configMap);
    if (source.secret) return filesFrom('Secret', source.secret);
    return (source.downwardAPI?.items ?? []).map(({ path, fieldRef, resourceFieldRef: resource, mode }) =>
      file(path, resource ? resourceValue(facts, resource) : fieldValue(facts, fieldRef?.fieldPath ?? ''), mode),
    );
  };
  const projections = projected
    ? (projected.sources ?? [])
    : [{ configMap, downwardAPI, secret: secret && { ...secret, name: secret.secretName } }];
  return (await Promise.all(projections.map(project))).flat();
}

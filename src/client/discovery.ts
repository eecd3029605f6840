import { ignoreNotFound, StatusError } from '../kube/errors.ts';
import { type Kind, kindOf } from '../kube/kind.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Connection } from './connection.ts';

export interface ServedKind extends Kind<KubeObject> {
  readonly verbs: readonly string[];
}

interface ResourceList {
  readonly resources: readonly { name: string; kind: string; namespaced: boolean; verbs: readonly string[] }[];
}

interface GroupList {
  readonly groups: readonly { readonly versions: readonly { readonly groupVersion: string }[] }[];
}

async function kindsOf(connection: Connection, apiVersion: string): Promise<ServedKind[]> {
  const path = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const list = (await connection.read(path).catch(ignoreNotFound)) as ResourceList | undefined;
  return (list?.resources ?? [])
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, namespaced, verbs }) => ({ ...kindOf<KubeObject>(apiVersion, kind, name, namespaced), verbs }));
}

export async function findKind(
  connection: Connection,
  apiVersion: string,
  kind: string,
): Promise<ServedKind | undefined> {
  return (await kindsOf(connection, apiVersion)).find((served) => served.kind === kind);
}

/** An aggregated API that is down must not hide the rest. */
function skipUnavailable(error: unknown): ServedKind[] {
  if (error instanceof StatusError && error.code === 503) return [];
  throw error;
}

export async function discoverKinds(connection: Connection): Promise<readonly ServedKind[]> {
  const { groups } = (await connection.read('/apis')) as GroupList;
  const versions = ['v1', ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
  const lists = await Promise.all(versions.map((version) => kindsOf(connection, version).catch(skipUnavailable)));
  const preferred = new Map<string, ServedKind>();
  for (const kind of lists.flat()) {
    const id = `${kind.group}/${kind.plural}`;
    if (!preferred.has(id)) preferred.set(id, kind);
  }
  return [...preferred.values()];
}

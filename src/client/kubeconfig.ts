// Kubeconfig files, found and merged as kubectl does it.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import { readDocuments } from '../schema/files.ts';

const text = z.string().nullish();
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const execSchema = z.object({
  apiVersion: z.string(),
  command: z.string(),
  args: listOf(z.string()),
  env: listOf(z.object({ name: z.string(), value: z.string() })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: z.boolean().nullish(),
});

const clusterSchema = z.object({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'proxy-url': text,
  extensions: listOf(z.object({ name: text, extension: z.unknown().optional() })),
});

const userSchema = z.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': listOf(z.string()),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  'auth-provider': z.object({ name: text }).nullish(),
  exec: execSchema.nullish(),
});

const contextSchema = z.object({ cluster: text, user: text, namespace: text });

const fileSchema = z.object({
  kind: z.literal('Config').nullish(),
  'current-context': text,
  clusters: listOf(z.object({ name: text, cluster: clusterSchema.nullish() })),
  users: listOf(z.object({ name: text, user: userSchema.nullish() })),
  contexts: listOf(z.object({ name: text, context: contextSchema.nullish() })),
});

export type ExecPlugin = z.output<typeof execSchema>;
/** `file` is the kubeconfig that holds the entry; the paths in it are relative to that. */
export type ClusterEntry = Partial<z.output<typeof clusterSchema>> & { readonly file: string };
export type UserEntry = Partial<z.output<typeof userSchema>> & { readonly file: string };
type KubeconfigFile = z.output<typeof fileSchema> & { readonly file: string };

export interface KubeconfigChoice {
  /** A file, or several as in `KUBECONFIG`. By default that variable, then `~/.kube/config`, then the pod's own account. */
  readonly kubeconfig?: string;
  /** By default, the current one. */
  readonly context?: string;
  readonly env?: NodeJS.ProcessEnv;
}

export interface Selection {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  readonly namespace?: string;
}

const IN_CLUSTER = '/var/run/secrets/kubernetes.io/serviceaccount';

export const pathIn = ({ file }: { readonly file: string }, path: string): string => resolve(dirname(file), path);

function filesOf({ kubeconfig, env = process.env }: KubeconfigChoice): string[] {
  const listed = (kubeconfig || env.KUBECONFIG || join(env.HOME ?? homedir(), '.kube', 'config')).split(delimiter);
  // A list may name files that do not exist; a file that was asked for on its own must.
  return kubeconfig && listed.length === 1 ? listed : listed.filter((file) => existsSync(file));
}

async function readKubeconfig(file: string): Promise<KubeconfigFile> {
  const [document = {}, ...others] = await readDocuments(file);
  if (others.length > 0) {
    throw new UsageError(
      `${file}: holds ${others.length + 1} documents, and a kubeconfig is one; save them apart, and list them in KUBECONFIG`,
    );
  }
  const { data, error } = fileSchema.safeParse(document);
  if (data) return { ...data, file };
  const problems = error.issues.map(({ path, message }) => `${path.join('.') || 'not a kubeconfig'}: ${message}`);
  throw new UsageError(`${file}: ${problems[0]}`);
}

/** The first file to define a name wins. */
function findEntry<Section extends 'clusters' | 'users' | 'contexts'>(
  files: readonly KubeconfigFile[],
  section: Section,
  name: string,
): KubeconfigFile[Section][number] & { readonly file: string } {
  for (const { file, [section]: entries } of files) {
    const entry = entries.find((candidate) => candidate.name === name);
    if (entry) return { ...entry, file };
  }
  throw new UsageError(`${describe(files)}: there is no ${section.slice(0, -1)} named ${quote(name)}`);
}

const describe = (files: readonly KubeconfigFile[]): string => files.map(({ file }) => file).join(delimiter);

function inClusterSelection({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): Selection | undefined {
  const file = `${IN_CLUSTER}/token`;
  if (!host || !port || !existsSync(file)) return undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return { cluster: { file, server, 'certificate-authority': 'ca.crt' }, user: { file, tokenFile: 'token' } };
}

/** The cluster and the user of the chosen context. */
export async function selectContext(choice: KubeconfigChoice): Promise<Selection> {
  const files = await Promise.all(filesOf(choice).map(readKubeconfig));
  const name = choice.context || files.map((file) => file['current-context']).find(Boolean);
  const inCluster = name || choice.kubeconfig ? undefined : inClusterSelection(choice.env ?? process.env);
  if (inCluster) return inCluster;
  if (files.length === 0) throw new UsageError('found no kubeconfig: pass --kubeconfig, or set KUBECONFIG');
  if (!name) throw new UsageError(`${describe(files)}: no current-context is set`);

  const { context } = findEntry(files, 'contexts', name);
  const { cluster, file: clusterFile } = findEntry(files, 'clusters', context?.cluster ?? '');
  const { user, file: userFile } = context?.user
    ? findEntry(files, 'users', context.user)
    : { user: {}, file: clusterFile };
  return {
    cluster: { ...cluster, file: clusterFile },
    user: { ...user, file: userFile },
    namespace: context?.namespace || undefined,
  };
}

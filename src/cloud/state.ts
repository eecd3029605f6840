// What a data directory holds: `cloud.json`, and under `clusters/` the data directory of each cluster.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../kube/errors.ts';
import { isObject } from '../kube/json.ts';
import type { Lifetime } from '../kube/lifetime.ts';
import { readDocuments } from '../schema/files.ts';
import { occupy } from '../store/log/directory.ts';
import { writeWhole } from '../store/log/disk.ts';
import { createAuthority, type KeyPair } from '../transport/certificates.ts';
import type { Resource } from './model/resource.ts';

export interface CloudState {
  readonly authority: KeyPair;
  /** Kept so that earlier kubeconfigs stay good. */
  readonly port?: number;
  readonly tlsPort?: number;
  readonly resources: readonly Resource[];
}

export interface StateFile {
  readonly found: CloudState;
  /** Holds a data directory for each cluster. */
  readonly clustersFolder?: string;
  /** Resolves once the state would survive a loss of power. */
  save(state: CloudState): Promise<void>;
}

const FORMAT = 1;
const FILE = 'cloud.json';

function isKeyPair({ cert, key }: KeyPair): boolean {
  try {
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

const Stored = z.object({
  format: z.literal(FORMAT),
  authority: z.object({ cert: z.string(), key: z.string() }).refine(isKeyPair),
  port: z.int(),
  tlsPort: z.int(),
  resources: z.array(
    z.custom<Resource>((value) => isObject(value) && typeof value.path === 'string' && isObject(value.document)),
  ),
});

const newState = (): CloudState => ({ authority: createAuthority('kubetwin cloud'), resources: [] });

async function readState(path: string, clustersFolder: string): Promise<CloudState> {
  if (!existsSync(path)) {
    if (!existsSync(clustersFolder) || readdirSync(clustersFolder).length === 0) return newState();
    throw new UsageError(`${path} is missing, although ${clustersFolder} is not empty`);
  }
  const [content] = await readDocuments(path);
  if (isObject(content) && typeof content.format === 'number' && content.format !== FORMAT) {
    throw new UsageError(`${path} has format ${content.format}, and this version of kubetwin reads only ${FORMAT}`);
  }
  const { data, error } = Stored.safeParse(content);
  if (data) return data;
  throw new UsageError(
    `${path} is damaged: ${error.issues[0]?.path.join('.') || 'its content'} is not as it was written`,
  );
}

export async function openState(dataDir: string | undefined, lifetime: Lifetime): Promise<StateFile> {
  if (dataDir === undefined) return { found: newState(), save: async () => {} };
  const [path, clustersFolder] = [join(dataDir, FILE), join(dataDir, 'clusters')];
  const { opened, leave } = await occupy(dataDir, async (disk) => ({
    disk,
    state: await readState(path, clustersFolder),
    close: async () => {},
  }));
  lifetime.defer(leave);
  return {
    found: opened.state,
    clustersFolder,
    async save(state) {
      const content = Buffer.from(JSON.stringify({ format: FORMAT, ...state }));
      await writeWhole(opened.disk, FILE, [content]).catch((error: unknown) => {
        throw new UsageError(`cannot write ${path}: ${messageOf(error)}`, { cause: error });
      });
    },
  };
}

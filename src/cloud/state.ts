// What a data directory holds: `cloud.json`, and under `clusters/` the data directory of each cluster.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { writePrivateFile } from '../cluster/private-file.ts';
import { UsageError } from '../kube/errors.ts';
import { isObject } from '../kube/json.ts';
import type { Lifetime } from '../kube/lifetime.ts';
import { readDocuments } from '../schema/files.ts';
import { occupy } from '../store/log/directory.ts';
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
  save(state: CloudState): void;
}

const FORMAT = 1;

const Stored = z.object({
  authority: z.object({ cert: z.string(), key: z.string() }),
  port: z.int(),
  tlsPort: z.int(),
  resources: z.array(
    z.custom<Resource>((value) => isObject(value) && typeof value.path === 'string' && isObject(value.document)),
  ),
});

const newState = (): CloudState => ({ authority: createAuthority('kubetwin cloud'), resources: [] });

async function readState(path: string): Promise<CloudState> {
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
  if (dataDir === undefined) return { found: newState(), save: () => {} };
  const path = join(dataDir, 'cloud.json');
  const directory = await occupy(dataDir, async () => ({
    state: existsSync(path) ? await readState(path) : newState(),
    close: async () => {},
  }));
  lifetime.defer(() => directory.leave());
  return {
    found: directory.opened.state,
    save: (state) => writePrivateFile(path, JSON.stringify({ format: FORMAT, ...state })),
  };
}

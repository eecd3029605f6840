// Makes a snapshot out of another cluster's objects.
import type { Client } from '../../client/client.ts';
import { connect } from '../../client/connect.ts';
import type { ServedKind } from '../../client/discovery.ts';
import type { KubeconfigChoice } from '../../client/kubeconfig.ts';
import { Random } from '../../clock/random.ts';
import { RealClock } from '../../clock/real.ts';
import { messageOf, StatusError, UsageError } from '../../kube/errors.ts';
import { withField } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import type { Logger } from '../../kube/logger.ts';
import type { KubeObject } from '../../kube/types.ts';
import { Waivers } from '../../kube/waivers.ts';
import { adopt } from '../../registry/adopt.ts';
import type { Services } from '../../registry/context.ts';
import { serveCustomResources } from '../../registry/custom/controller.ts';
import { DecodeError } from '../../schema/decode-error.ts';
import { readDocuments } from '../../schema/files.ts';
import { MemoryStore } from '../../store/memory.ts';
import { imageOf } from '../../store/store.ts';
import { createApi } from '../api.ts';
import { createCredentials } from '../credentials.ts';
import { objectsIn } from '../manifests.ts';
import { CREDENTIALS_NOTE, clusterCodec } from '../storage.ts';
import { snapshotOf, writeSnapshot } from './file.ts';
import { adjusted, groupKindOf, type ImportContext, isMachinery, isNamed, LEFT_OUT_KINDS } from './import-rules.ts';

export interface ImportSource extends KubeconfigChoice {
  /** Files of `kubectl get -o yaml` or `-o json`. Without any, the kubeconfig's cluster is read. */
  readonly filename?: readonly string[];
  readonly secretValues?: boolean;
}

interface Found {
  readonly object: KubeObject;
  /** Where it is not from a cluster. The user can then mend it, so a fault in it is an error. */
  readonly file?: string;
}

const PAGE_SIZE = 500;

async function listAll(client: Client, kind: ServedKind): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  let next: string | undefined;
  do {
    const { items, metadata } = await client.list(kind, { limit: PAGE_SIZE, continue: next });
    objects.push(...items);
    next = metadata.continue;
  } while (next);
  return objects;
}

/** Only ever reads. */
async function readCluster(choice: KubeconfigChoice, logger: Logger): Promise<Found[]> {
  const client = await connect(choice);
  try {
    const lists: KubeObject[][] = [];
    for (const kind of await client.kinds()) {
      if (!kind.verbs.includes('list') || LEFT_OUT_KINDS.includes(groupKindOf(kind))) continue;
      await listAll(client, kind).then(
        (objects) => lists.push(objects),
        (error: unknown) => {
          if (!(error instanceof StatusError)) throw error;
          logger.warn(`${kind.plural} are left out: ${error.message}`);
        },
      );
    }
    return lists.flat().map((object) => ({ object }));
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(messageOf(error));
  } finally {
    client.close();
  }
}

async function readFile(file: string): Promise<Found[]> {
  const objects = objectsIn(await readDocuments(file), file);
  if (objects.length === 0) throw new UsageError(`${file} holds no objects`);
  const nameless = objects.find((object) => !isNamed(object));
  if (nameless) throw new UsageError(`${file}: a ${nameless.kind} has no metadata.name`);
  return objects.map((object) => ({ object, file }));
}

/** Each object once, definitions before what they define, and with the namespaces that the objects are in. */
function inOrder(found: readonly Found[]): Found[] {
  const namespaces = found.flatMap(({ object: { metadata }, file }) =>
    metadata.namespace
      ? [
          {
            object: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace } } as KubeObject,
            file,
          },
        ]
      : [],
  );
  const unique = new Map(
    [...namespaces, ...found].map((each) => [`${groupKindOf(each.object)} ${keyOf(each.object.metadata)}`, each]),
  );
  const rank = ({ object }: Found): number => Number(object.kind !== 'CustomResourceDefinition');
  return [...unique.values()].filter(({ object }) => !isMachinery(object)).sort((a, b) => rank(a) - rank(b));
}

async function takeIn(services: Services, found: readonly Found[], secretValues: boolean): Promise<void> {
  const { logger, resources, clock } = services;
  const counts = new Map<string, number>();
  const note = (what: string): void => void counts.set(what, (counts.get(what) ?? 0) + 1);
  const context: ImportContext = {
    uids: new Set(found.map(({ object }) => object.metadata.uid)),
    nodes: new Set(found.flatMap(({ object }) => (groupKindOf(object) === '/Node' ? object.metadata.name : []))),
    secretValues,
    note,
  };
  for (const { object, file } of found) {
    const { apiVersion, kind, metadata } = object;
    const resource = resources.ofKind(apiVersion, kind);
    if (!resource?.info.verbs.includes('watch')) {
      note(`${kind} objects were left out, since nothing that was imported serves them in ${apiVersion}`);
      continue;
    }
    const namespace = resource.kind.namespaced ? metadata.namespace || 'default' : undefined;
    const placed = { ...object, metadata: withField(metadata, 'namespace', namespace) };
    await adopt(services, resource, placed, (valid) => adjusted(valid, context)).catch((error: unknown) => {
      if (!(error instanceof StatusError || error instanceof DecodeError)) throw error;
      if (file !== undefined) throw new UsageError(`${file}: ${kind} ${keyOf(metadata)}: ${error.message}`);
      logger.warn(`${kind} ${keyOf(metadata)} is left out: ${error.message}`);
    });
    if (kind === 'CustomResourceDefinition') await clock.settle();
  }
  for (const [what, count] of counts) logger.warn(`${count} ${what}`);
}

export async function importSnapshot(path: string, source: ImportSource, logger: Logger): Promise<void> {
  const { filename: files, secretValues = false } = source;
  const found = files ? (await Promise.all(files.map(readFile))).flat() : await readCluster(source, logger);
  const [clock, codec, credentials] = [new RealClock(), clusterCodec(), createCredentials()];
  const store = new MemoryStore(codec);
  try {
    await store.note(CREDENTIALS_NOTE, credentials);
    const parts = {
      clock,
      random: new Random(),
      logger,
      store,
      waivers: new Waivers({}),
      signal: new AbortController().signal,
    };
    const { services } = createApi(parts, credentials, {});
    await serveCustomResources(services);
    await takeIn(services, inOrder(found), secretValues);
  } finally {
    clock.stop();
  }
  await writeSnapshot(path, snapshotOf(imageOf(store), codec));
}

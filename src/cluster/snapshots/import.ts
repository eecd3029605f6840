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
import { createApi } from '../serving/api.ts';
import { createCredentials } from '../serving/credentials.ts';
import { objectsIn } from '../library/manifests.ts';
import { type ClusterImage, CREDENTIALS_NOTE, clusterCodec } from '../storage/storage.ts';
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

/** Counts what the user should know of, to say each thing once. */
function tally(logger: Logger): { readonly note: (what: string) => void; report(): void } {
  const counts = new Map<string, number>();
  return {
    note: (what) => void counts.set(what, (counts.get(what) ?? 0) + 1),
    report: () => counts.forEach((count, what) => logger.warn(`${count} ${what}`)),
  };
}

/** Gives the objects that had to be left out. */
async function takeIn(services: Services, found: readonly Found[], context: ImportContext): Promise<Set<Found>> {
  const { logger, resources, clock } = services;
  const leftOut = new Set<Found>();
  const unserved = tally(logger);
  for (const each of found) {
    const { object, file } = each;
    const { apiVersion, kind, metadata } = object;
    const resource = resources.ofKind(apiVersion, kind);
    if (!resource?.info.verbs.includes('watch')) {
      unserved.note(`${kind} objects were left out, since nothing that was imported serves them in ${apiVersion}`);
      leftOut.add(each);
      continue;
    }
    const namespace = resource.kind.namespaced ? metadata.namespace || 'default' : undefined;
    const placed = { ...object, metadata: withField(metadata, 'namespace', namespace) };
    await adopt(services, resource, placed, (valid) => adjusted(valid, context)).catch((error: unknown) => {
      if (!(error instanceof StatusError || error instanceof DecodeError)) throw error;
      if (file !== undefined) throw new UsageError(`${file}: ${kind} ${keyOf(metadata)}: ${error.message}`);
      logger.warn(`${kind} ${keyOf(metadata)} is left out: ${error.message}`);
      leftOut.add(each);
    });
    if (kind === 'CustomResourceDefinition') await clock.settle();
  }
  unserved.report();
  return leftOut;
}

const isNode = ({ object }: Found): boolean => groupKindOf(object) === '/Node';

async function clusterOf(found: readonly Found[], secretValues: boolean, logger: Logger): Promise<ClusterImage> {
  const [clock, credentials, store] = [new RealClock(), createCredentials(), new MemoryStore(clusterCodec())];
  const changes = tally(logger);
  const context: ImportContext = {
    uids: new Set(found.map(({ object }) => object.metadata.uid)),
    nodes: new Set(found.filter(isNode).map(({ object }) => object.metadata.name)),
    secretValues,
    note: changes.note,
  };
  let leftOut: ReadonlySet<Found>;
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
    leftOut = await takeIn(services, found, context);
  } finally {
    clock.stop();
  }
  const kept = found.filter((each) => !leftOut.has(each));
  const owners = new Set(kept.flatMap(({ object }) => object.metadata.ownerReferences?.map(({ uid }) => uid) ?? []));
  // Objects were adjusted in the belief that these would be there, and would be deleted for want of them.
  if ([...leftOut].some((each) => isNode(each) || owners.has(each.object.metadata.uid))) {
    return clusterOf(kept, secretValues, logger);
  }
  changes.report();
  return imageOf(store);
}

export async function importSnapshot(path: string, source: ImportSource, logger: Logger): Promise<void> {
  const { filename: files, secretValues = false } = source;
  const found = files ? (await Promise.all(files.map(readFile))).flat() : await readCluster(source, logger);
  await writeSnapshot(path, snapshotOf(await clusterOf(inOrder(found), secretValues, logger), clusterCodec()));
}

// Each scenario sets up, measures one or more phases, then checks that the server really did the work.
import { valueAt } from '../../src/kube/json.ts';
import type { Deployment, Node, ObjectMeta, Pod } from '../../src/kube/types.ts';
import { ApiError, Client } from './client.ts';
import type { Meter } from './meter.ts';
import * as objects from './objects.ts';

interface Run {
  api: Client;
  meter: Meter;
  namespace: string;
  size: number;
  nodes: number;
  watchers: number;
}

interface SeenEvent {
  line: Buffer;
  name: string;
  version: string;
  stamp: string;
}

const IN_FLIGHT = 16;
const PAGE_SIZE = 500;
const LIST_REPEATS = 5;
const REPLICAS = 100;

function verify(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(`verification failed: ${problem}`);
}

async function times<T>(count: number, task: (index: number) => Promise<T>, inFlight = IN_FLIGHT): Promise<T[]> {
  const results: T[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    for (let index: number; (index = next++) < count; ) results[index] = await task(index);
  };
  await Promise.all(Array.from({ length: inFlight }, worker));
  return results;
}

const parseEvent = (line: Buffer): { type: string; object: Pod } =>
  JSON.parse(String(line)) as { type: string; object: Pod };
const podsPath = (run: Run): string => `/api/v1/namespaces/${run.namespace}/pods`;
const deploymentsPath = (run: Run): string => `/apis/apps/v1/namespaces/${run.namespace}/deployments`;
/** Identifies one write. */
const stamp = ({ metadata }: { metadata: ObjectMeta }): string =>
  `${metadata.name} ${metadata.uid} ${metadata.resourceVersion}`;

/** Yields a list's pages unparsed, to keep the driver cheap. */
async function* pages(api: Client, path: string): AsyncGenerator<Buffer> {
  const marker = '"continue":"';
  let token = '';
  do {
    const page = await api.bytes(`${path}?limit=${PAGE_SIZE}${token && `&continue=${encodeURIComponent(token)}`}`);
    const at = page.indexOf(marker);
    token = at < 0 ? '' : page.toString('utf8', at + marker.length, page.indexOf('"', at + marker.length));
    yield page;
  } while (token);
}

async function* items<T>(lists: Iterable<Buffer> | AsyncIterable<Buffer>): AsyncGenerator<T> {
  for await (const list of lists) yield* (JSON.parse(String(list)) as { items: T[] }).items;
}

async function verifyPods(pods: AsyncIterable<Pod>, stamps: readonly string[]): Promise<void> {
  const missing = new Set(stamps);
  for await (const pod of pods) {
    verify(missing.delete(stamp(pod)), `unexpected or repeated pod ${stamp(pod)}`);
    verify(pod.spec.containers[0]?.env?.length === 3, `${pod.metadata.name} lost its spec`);
  }
  verify(missing.size === 0, `${missing.size} acknowledged pods are not listed`);
}

async function createPod(run: Run, index: number): Promise<string> {
  const pod = await run.api.json<Pod>('POST', podsPath(run), objects.pod(index));
  verify(pod.metadata.name === `pod-${index}` && pod.metadata.uid, `pod-${index} came back as ${stamp(pod)}`);
  verify(pod.spec.dnsPolicy === 'ClusterFirst' && pod.status?.phase === 'Pending', `pod-${index} was not defaulted`);
  return stamp(pod);
}

const currentVersion = async (run: Run): Promise<string> =>
  (await run.api.json<{ metadata: { resourceVersion: string } }>('GET', podsPath(run))).metadata.resourceVersion;

/** Also creates the default service account, which no controller does on a bare API server. */
export async function createNamespace(api: Client, name: string): Promise<void> {
  await api.json('POST', '/api/v1/namespaces', { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } };
  await api.json('POST', `/api/v1/namespaces/${name}/serviceaccounts`, account).catch((error) => {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
  });
}

async function create(run: Run): Promise<void> {
  const { api, meter, size } = run;
  const stamps = await meter.phase('create', () => times(size, (i) => meter.op(() => createPod(run, i))));
  await verifyPods(items(pages(api, podsPath(run))), stamps);
}

async function apply(run: Run): Promise<void> {
  const { api, meter, namespace, size } = run;
  const send = async (index: number, version: string): Promise<void> => {
    const body = objects.deployment(index, { pool: namespace, replicas: 0, version });
    const path = `${deploymentsPath(run)}/${body.metadata.name}?fieldManager=loadgen`;
    await api.json('PATCH', path, body, 'application/apply-patch+yaml');
  };
  await meter.phase('create', () => times(size, (i) => meter.op(() => send(i, '1.0.0'))));
  await meter.phase('update', () => times(size, (i) => meter.op(() => send(i, '2.0.0'))));

  const names = new Set();
  for await (const { metadata, spec } of items<Deployment>(pages(api, deploymentsPath(run)))) {
    const owner = metadata.managedFields?.find((entry) => entry.manager === 'loadgen');
    verify(
      owner?.operation === 'Apply' && valueAt(owner.fieldsV1, ['f:spec']),
      `${metadata.name} has no field ownership`,
    );
    const updated = (metadata.generation ?? 0) >= 2 && spec.template.spec.containers[0]?.image?.endsWith(':2.0.0');
    verify(updated, `${metadata.name} lost its update`);
    names.add(metadata.name);
  }
  verify(names.size === size, `${names.size} of ${size} Deployments are listed`);
}

async function get(run: Run): Promise<void> {
  const { api, meter, size } = run;
  const stamps = await times(Math.min(size, 1000), (i) => createPod(run, i));
  const read = async (index: number): Promise<void> => {
    const pod = await api.json<Pod>('GET', `${podsPath(run)}/pod-${index}`);
    verify(stamp(pod) === stamps[index], `pod-${index} came back as ${stamp(pod)}`);
  };
  await meter.phase('get', () => times(size, (i) => meter.op(() => read(i % stamps.length))));
}

async function list(run: Run): Promise<void> {
  const { api, meter, size } = run;
  const stamps = await times(size, (i) => createPod(run, i));
  const whole = async (): Promise<Buffer[]> => [await api.bytes(podsPath(run))];
  const paged = async (): Promise<Buffer[]> => {
    const all: Buffer[] = [];
    for await (const page of pages(api, podsPath(run))) all.push(page);
    verify(all.length >= size / PAGE_SIZE, 'the server ignored limit');
    return all;
  };
  for (const [name, read] of Object.entries({ whole, paged })) {
    const lists = await meter.phase(name, () => times(LIST_REPEATS, () => meter.op(read), 1));
    for (const each of lists) await verifyPods(items(each), stamps);
  }
}

async function watch(run: Run): Promise<object> {
  const { api, meter, size, watchers } = run;
  const start = await currentVersion(run);
  const sentAt = new Map<string, number>();
  /** The first copy seen of each event; later copies are parsed only if their bytes differ. */
  const events: SeenEvent[] = [];
  const parse = (line: Buffer): SeenEvent => {
    const { type, object } = parseEvent(line);
    verify(type === 'ADDED', `unexpected event ${line.toString('utf8', 0, 300)}`);
    return {
      line: Buffer.from(line),
      name: object.metadata.name,
      version: object.metadata.resourceVersion,
      stamp: stamp(object),
    };
  };
  const streams = await times(watchers, () => {
    let seen = 0;
    const since = (): string => events[seen - 1]?.version ?? start;
    return new Client(api.target).watch(`${podsPath(run)}?watch=true`, since, (line) => {
      const event = (events[seen] ??= parse(line));
      verify(line.equals(event.line) || parse(line).stamp === event.stamp, `watchers disagree on event ${seen}`);
      meter.count(sentAt.get(event.name) ?? NaN);
      return ++seen === size;
    });
  });
  const write = (index: number): Promise<string> => {
    sentAt.set(`pod-${index}`, performance.now());
    return createPod(run, index);
  };
  const [stamps] = await meter.phase('watch', () =>
    Promise.all([times(size, write), ...streams.map(({ done }) => done)]),
  );

  const unseen = new Set(stamps);
  let previous = start;
  for (const { stamp, version } of events) {
    verify(unseen.delete(stamp), `unexpected or repeated event ${stamp}`);
    verify(BigInt(version) > BigInt(previous), `event ${stamp} is out of order`);
    previous = version;
  }
  return { watchers };
}

async function rollout(run: Run): Promise<object> {
  const { api, meter, namespace: pool, size, nodes } = run;
  const room = (nodes - (nodes % objects.ZONES.length)) * objects.PODS_PER_NODE;
  if (size > room * 0.9) throw new Error(`${size} pods need more than ${nodes} nodes`);
  const nodeNames = await times(nodes, async (i) => {
    const { metadata, spec } = await api.json<Node>('POST', '/api/v1/nodes', objects.node(pool, i));
    // Admission taints a new node not-ready, and the node lifecycle controller may be off.
    if (spec?.taints)
      await api.json(
        'PATCH',
        `/api/v1/nodes/${metadata.name}`,
        { spec: { taints: null } },
        'application/merge-patch+json',
      );
    return metadata.name;
  });

  let version = await currentVersion(run);
  let started = 0;
  const bound = new Set();
  const { done } = await api.watch(
    `${podsPath(run)}?watch=true&fieldSelector=spec.nodeName!%3D`,
    () => version,
    (line) => {
      const { type, object } = parseEvent(line);
      verify(type !== 'ERROR' && type !== 'DELETED', `unexpected event ${line.toString('utf8', 0, 300)}`);
      version = object.metadata.resourceVersion;
      if (object.spec.nodeName && !bound.has(object.metadata.uid)) {
        bound.add(object.metadata.uid);
        meter.count(started);
      }
      return bound.size === size;
    },
  );
  const replicas = (index: number): number => Math.min(REPLICAS, size - index * REPLICAS);
  const deploy = (index: number): Promise<unknown> =>
    api.json('POST', deploymentsPath(run), objects.deployment(index, { pool, replicas: replicas(index) }));
  const deployments = Math.ceil(size / REPLICAS);
  await meter.phase('rollout', () => {
    started = performance.now();
    return Promise.all([times(deployments, deploy), done]);
  });

  const nodeIndex = new Map(nodeNames.map((name, index) => [name, index]));
  const perNode = nodeNames.map(() => 0);
  const perZone = Array.from({ length: deployments }, () => objects.ZONES.map(() => 0));
  for await (const { metadata, spec } of items<Pod>(pages(api, podsPath(run)))) {
    const node = nodeIndex.get(spec.nodeName ?? '');
    verify(node !== undefined && bound.has(metadata.uid), `${metadata.name} is not bound to a node of the pool`);
    verify(metadata.ownerReferences?.[0]?.kind === 'ReplicaSet', `${metadata.name} has no ReplicaSet`);
    perNode[node] = (perNode[node] ?? 0) + 1;
    verify(perNode[node] <= objects.PODS_PER_NODE, `${spec.nodeName} is overcommitted`);
    const counts = perZone[Number(metadata.labels?.app?.slice('app-'.length))];
    verify(counts, `${metadata.name} belongs to no Deployment`);
    const zone = node % objects.ZONES.length;
    counts[zone] = (counts[zone] ?? 0) + 1;
  }
  perZone.forEach((counts, index) => {
    verify(counts.reduce((a, b) => a + b) === replicas(index), `app-${index} has the wrong number of pods`);
    verify(Math.max(...counts) - Math.min(...counts) <= 1, `app-${index} is skewed over the zones: ${counts.join()}`);
  });
  return { nodes };
}

export const scenarios: Record<string, { run: (run: Run) => Promise<object | void>; defaultSize: number }> = {
  create: { run: create, defaultSize: 10_000 },
  apply: { run: apply, defaultSize: 2_000 },
  get: { run: get, defaultSize: 20_000 },
  list: { run: list, defaultSize: 10_000 },
  watch: { run: watch, defaultSize: 1_000 },
  rollout: { run: rollout, defaultSize: 1_000 },
};

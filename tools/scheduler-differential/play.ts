// Plays cases against one cluster, through nothing but its API.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../src/client/client.ts';
import { findCondition } from '../../src/kube/conditions.ts';
import { ignoreAlreadyExists } from '../../src/kube/errors.ts';
import type { Draft } from '../../src/kube/kind.ts';
import { timestamp } from '../../src/kube/time.ts';
import {
  Namespace,
  Node,
  Pod,
  PodDisruptionBudget,
  PriorityClass,
  Service,
  ServiceAccount,
} from '../../src/kube/types.ts';
import { APPS, type Case, NAMESPACES, PRIORITIES } from './generate.ts';

export interface Outcome {
  readonly node?: string;
  readonly message?: string;
  readonly nominated?: string;
  readonly victims?: readonly string[];
}

export interface Subject {
  readonly client: Client;
  /** Resolves once the scheduler can be expected to have seen, and acted on, what was written. */
  catchUp(): Promise<void>;
}

const PATIENCE_MS = 20_000;
const AT_ONCE = { gracePeriodSeconds: 0 };

export async function prepare({ client }: Subject): Promise<void> {
  const [served = '', guarded = ''] = APPS;
  for (const [name, value] of Object.entries(PRIORITIES)) {
    await client.create(PriorityClass, { metadata: { name }, value }).catch(ignoreAlreadyExists);
  }
  for (const namespace of NAMESPACES) {
    const metadata = { namespace, name: 'default' };
    await client.create(Namespace, { metadata: { name: namespace } }).catch(ignoreAlreadyExists);
    await Promise.all(
      [
        client.create(ServiceAccount, { metadata }),
        client.create(Service, { metadata, spec: { selector: { app: served }, ports: [{ port: 80 }] } }),
        client.create(PodDisruptionBudget, {
          metadata,
          spec: { selector: { matchLabels: { app: guarded } }, minAvailable: 1 },
        }),
      ].map((creation: Promise<unknown>) => creation.catch(ignoreAlreadyExists)),
    );
  }
}

async function outcomeOf(subject: Subject, { metadata }: Pod): Promise<Outcome> {
  const { client } = subject;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(3)) {
    const { spec, status } = await client.get(Pod, metadata);
    const { message } = findCondition(status.conditions, 'PodScheduled') ?? {};
    if (spec.nodeName) return { node: spec.nodeName };
    if (message === undefined) continue;
    if (!status.nominatedNodeName) return { message };
    await subject.catchUp();
    const leaving = (await client.list(Pod)).items.filter((pod) => pod.metadata.deletionTimestamp);
    return { message, nominated: status.nominatedNodeName, victims: leaving.map((pod) => pod.metadata.name).sort() };
  }
  throw new Error(`the scheduler said nothing about ${metadata.name}`);
}

async function addNode(client: Client, node: Draft<Node>): Promise<void> {
  const { metadata } = await client.create(Node, node);
  // The API server marks a new node as not ready.
  await client.patch(Node, metadata, 'merge', { spec: { taints: node.spec?.taints ?? null } });
}

/** Start times settle ties between victims, so each pod gets its own. */
async function addResident(client: Client, pod: Draft<Pod>, position: number): Promise<void> {
  const { metadata } = await client.create(Pod, pod);
  const status = { startTime: timestamp(Date.UTC(2024, 0, 1, position)) };
  await client.patch(Pod, metadata, 'merge', { status }, { subresource: 'status' });
}

/** `inspect` may add to each outcome while its pod still exists. */
export async function play<T>(
  subject: Subject,
  { nodes, residents, probes }: Case,
  inspect: (outcome: Outcome, pod: Pod) => Promise<T> | T,
): Promise<T[]> {
  const { client } = subject;
  const outcomes: T[] = [];
  try {
    await Promise.all([
      ...nodes.map((node) => addNode(client, node)),
      ...residents.map((pod, i) => addResident(client, pod, i)),
    ]);
    await subject.catchUp();
    for (const probe of probes) {
      const pod = await client.create(Pod, probe);
      outcomes.push(await inspect(await outcomeOf(subject, pod), pod));
      await client.delete(Pod, pod.metadata, AT_ONCE);
    }
    return outcomes;
  } finally {
    await Promise.all(NAMESPACES.map((namespace) => client.deleteCollection(Pod, { namespace, ...AT_ONCE })));
    await Promise.all(nodes.map(({ metadata }) => client.delete(Node, { name: metadata?.name ?? '' })));
  }
}

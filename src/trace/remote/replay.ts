// A replay on a cluster that has other users, as SimKube's driver runs one: apart from them, and leaving nothing behind.
import type { ComponentContext } from '../../client/component.ts';
import { ignoreNotFound, isAlreadyExists, UsageError } from '../../kube/errors.ts';
import type { Kind } from '../../kube/kind.ts';
import { dnsLabelProblems } from '../../kube/names.ts';
import { minutes } from '../../kube/time.ts';
import { type KubeObject, Namespace, Node, PriorityClass, RuntimeClass } from '../../kube/types.ts';
import { Player } from '../play/player.ts';
import { RunTimes } from '../play/run-times.ts';
import { SimulationRoot } from '../simulation/kinds.ts';
import { appliedObjects, idOf, type Trace } from '../trace.ts';
import { keepPods, originalNameOf } from './pod-keeper.ts';
import { labelValue, ownerReferenceTo, prefixed, SIMULATION_LABEL, sharedCluster } from './venue.ts';
import { confinementFor, toLabelledNodes } from './virtual-nodes.ts';

export interface RemoteOptions {
  /** Labels everything that the replay makes, and names its root. */
  readonly name: string;
  /** By default, `virtual`. */
  readonly namespacePrefix?: string;
  /** Scales the gaps between events and pods' run times. The cluster's own timers stay as they are. */
  readonly speed?: number;
  /** In seconds of the trace. */
  readonly duration?: number;
  /** Says which nodes are virtual, where there may be none yet because an autoscaler adds them. */
  readonly nodeSelector?: Readonly<Record<string, string>>;
  readonly podAnnotations?: Readonly<Record<string, string>>;
  readonly rescheduleInterruptedBarePods?: boolean;
  /** A cluster-scoped object whose deletion should take the replay with it. */
  readonly owner?: KubeObject;
}

export interface RemoteReplay {
  readonly player: Player;
  readonly runTimes: RunTimes;
  /** Matches the replay's pods. */
  readonly labelSelector: string;
  /** Stops the player, and resolves once all that it made is gone. It works after the context's signal has aborted too. */
  cleanUp(): Promise<void>;
}

const CLEAN_UP_LIMIT = minutes(5);
const CLEAN_UP_CHECK = 250;

const selectorFor = (name: string): string => `${SIMULATION_LABEL}=${labelValue(name)}`;

/** Without SimKube's resources, an empty namespace is the most harmless cluster-scoped owner. */
async function rootKindOf({ client }: ComponentContext): Promise<Kind<KubeObject>> {
  return (await client.kindFor(SimulationRoot.apiVersion, SimulationRoot.kind)) ?? Namespace;
}

/** Removes what a replay of this name has made. The garbage collector would too, but gives no sign of being done. */
export async function removeReplay(context: ComponentContext, name: string): Promise<void> {
  const { client, clock } = context;
  const kinds = new Set<Kind<KubeObject>>([Namespace, PriorityClass, RuntimeClass, await rootKindOf(context)]);
  const deleteAll = async (): Promise<string[]> => {
    const left: string[] = [];
    for (const kind of kinds) {
      for (const { metadata } of (await client.list(kind, { labelSelector: selectorFor(name) })).items) {
        if (!metadata.deletionTimestamp) await client.delete(kind, metadata).catch(ignoreNotFound);
        left.push(`${kind.kind} ${metadata.name}`);
      }
    }
    return left;
  };
  const deadline = clock.now() + CLEAN_UP_LIMIT;
  for (let left; (left = await clock.track(deleteAll())).length > 0; await clock.sleep(CLEAN_UP_CHECK)) {
    if (clock.now() > deadline)
      throw new UsageError(`after five minutes, these are still being deleted: ${left.join(', ')}`);
  }
}

/** Others' objects must never end up under our root, and be deleted with it. */
async function requireFreeNamespaces({ client }: ComponentContext, trace: Trace, prefix: string): Promise<void> {
  if (dnsLabelProblems(prefix).length > 0) throw new UsageError(`"${prefix}" cannot start the name of a namespace`);
  const wanted = new Set<string>();
  for (const { kind, metadata } of appliedObjects(trace)) {
    wanted.add(prefixed(prefix, kind === 'Namespace' ? metadata.name : metadata.namespace || 'default'));
  }
  const taken = (await client.list(Namespace)).items.find(({ metadata }) => wanted.has(metadata.name));
  if (taken)
    throw new UsageError(`the namespace ${taken.metadata.name} already exists; delete it, or choose another prefix`);
}

async function createRoot(context: ComponentContext, { name, owner }: RemoteOptions): Promise<KubeObject> {
  const kind = await rootKindOf(context);
  const metadata = {
    name: prefixed('sk', `${name.replaceAll('.', '-')}-root`),
    labels: { [SIMULATION_LABEL]: labelValue(name) },
    ownerReferences: owner && [ownerReferenceTo(owner)],
  };
  const root = { metadata, spec: {} };
  try {
    return await context.client.create(kind, root);
  } catch (error) {
    if (!isAlreadyExists(error)) throw error;
    throw new UsageError(
      `another replay is running, or was killed; to remove it: kubectl delete ${kind.plural} ${metadata.name}`,
    );
  }
}

/** Checks that the replay can work, and makes its root. Nothing plays before `player.play()`. */
export async function openRemoteReplay(
  trace: Trace,
  outer: ComponentContext,
  options: RemoteOptions,
): Promise<RemoteReplay> {
  const { name, namespacePrefix = 'virtual', speed = 1, duration, nodeSelector, podAnnotations } = options;
  const confine = nodeSelector
    ? toLabelledNodes(nodeSelector)
    : confinementFor(trace, (await outer.client.list(Node)).items);
  await requireFreeNamespaces(outer, trace, namespacePrefix);
  const root = await createRoot(outer, options);

  const ending = new AbortController();
  const context = {
    ...outer,
    client: outer.client.as('simkube'),
    signal: AbortSignal.any([outer.signal, ending.signal]),
  };
  const venue = sharedCluster({ name, namespacePrefix, root, confine, podAnnotations });
  const player = new Player(trace, context, { venue, speed, duration });
  const runTimes = new RunTimes(trace);
  keepPods(context, {
    name,
    speed,
    runTimes,
    shouldReschedule: (pod) =>
      options.rescheduleInterruptedBarePods === true &&
      player.holds(idOf({ apiVersion: 'v1', kind: 'Pod', metadata: { ...pod.metadata, name: originalNameOf(pod) } })),
  });
  return {
    player,
    runTimes,
    labelSelector: selectorFor(name),
    cleanUp() {
      ending.abort();
      return removeReplay(outer, name);
    },
  };
}

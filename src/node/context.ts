// What nodes need in order to run against any cluster, outside that cluster's process.
import { setMaxListeners } from 'node:events';
import { Client } from '../client/client.ts';
import { type ComponentContext, onStop } from '../client/component.ts';
import { Informers } from '../client/informers.ts';
import { Random } from '../clock/random.ts';
import { RealClock } from '../clock/real.ts';
import { messageOf, UsageError } from '../kube/errors.ts';
import type { Kind } from '../kube/kind.ts';
import { type Logger, SILENT } from '../kube/logger.ts';
import type { ResourceCall } from '../kube/request.ts';
import { ConfigMap, Node, PersistentVolumeClaim, Pod, Secret, Service } from '../kube/types.ts';
import { KUBERNETES_VERSION } from '../kube/version.ts';

export interface NodeContextOptions {
  /** Stops the caches and timers, and whatever was started with the context. */
  readonly signal: AbortSignal;
  readonly logger?: Logger;
  /** Watch only this node's pods, instead of all. */
  readonly nodeName?: string;
}

const WATCHED: readonly Kind[] = [Node, Pod, Service, ConfigMap, Secret, PersistentVolumeClaim];

function withPodsOf(nodeName: string, { connection, userAgent }: Client): Client {
  const narrowed = (call: ResourceCall): ResourceCall =>
    call.plural === Pod.plural && call.group === Pod.group
      ? { ...call, parameters: { ...call.parameters, fieldSelector: `spec.nodeName=${nodeName}` } }
      : call;
  return new Client(
    {
      call: (call) => connection.call(narrowed(call)),
      watch: (call, listener) => connection.watch(narrowed(call), listener),
      read: (path) => connection.read(path),
      close: () => connection.close(),
    },
    userAgent,
  );
}

/** One set of caches, for any number of nodes. Rejects if the cluster cannot be reached, or refuses the client. */
export async function createNodeContext(given: Client, options: NodeContextOptions): Promise<ComponentContext> {
  const { signal, logger = SILENT, nodeName } = options;
  const client = given.as(`kubelet/${KUBERNETES_VERSION}`);
  const reader = nodeName === undefined ? client : withPodsOf(nodeName, client);
  // Informers would retry in silence for ever.
  await Promise.all(WATCHED.map((kind) => reader.list(kind, { limit: 1 }))).catch((error: unknown) => {
    throw new UsageError(messageOf(error), { cause: error });
  });
  setMaxListeners(0, signal);
  const clock = new RealClock();
  const informers = new Informers(reader, clock, logger);
  const context = { client: informers.consistent(client), informers, clock, random: new Random(), logger, signal };
  onStop(context, () => {
    informers.stop();
    clock.stop();
  });
  return context;
}

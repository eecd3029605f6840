// One call that makes a provider a node of any cluster.
import { once } from 'node:events';
import type { Client } from '../client/client.ts';
import { type ComponentContext, onStop } from '../client/component.ts';
import { connect } from '../client/connect.ts';
import { ignoreNotFound, UsageError } from '../kube/errors.ts';
import { Lifetime } from '../kube/lifetime.ts';
import type { Logger } from '../kube/logger.ts';
import type { ResourceList } from '../kube/pods.ts';
import { Node, type Pod, type Taint } from '../kube/types.ts';
import { type KubeletApiOptions, type KubeletEndpoint, openKubeletApi } from './api/endpoint.ts';
import { createNodeContext } from './context.ts';
import { DEFAULT_RESOURCES, type NodeTemplate, systemInfo } from './groups.ts';
import { Kubelet } from './kubelet/kubelet.ts';
import type { Provider } from './provider.ts';
import { otlpTracer, type Tracer, traced } from './tracing.ts';

export interface NodeOptions {
  readonly name: string;
  readonly provider: Provider;
  /** By default the cluster is found as kubectl finds it. A client that is given is left open. */
  readonly client?: Client;
  /** In place of `client` and `logger`: nodes that are given the same context share its caches. */
  readonly context?: ComponentContext;
  /** On top of 16 CPUs, 64Gi of memory and 110 pods. */
  readonly resources?: ResourceList;
  /** These three apply when the Node is created. One that exists keeps its own. */
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly taints?: readonly Taint[];
  /** A pod of this node that it refuses is left to someone else. */
  readonly podFilter?: (pod: Pod) => boolean;
  /** The HTTPS API for logs, exec and port-forward. `false` opens no port. */
  readonly api?: KubeletApiOptions | false;
  /** Puts the provider's calls in spans: of your OpenTelemetry tracer, or sent to this OTLP/HTTP URL. */
  readonly tracing?: Tracer | string;
  readonly logger?: Logger;
}

export interface RunningNode {
  /** Resolves once the Node is registered and takes pods. Rejects if it never gets that far. */
  readonly ready: Promise<void>;
  /** Resolves after `stop`. Rejects if the node could not start, or someone deleted its Node. */
  readonly done: Promise<void>;
  /** Leaves the Node and its pods for the next start to take back, unless told to `remove` the Node. */
  stop(options?: { readonly remove?: boolean }): Promise<void>;
}

function templateOf(options: NodeOptions, endpoint: KubeletEndpoint | undefined): NodeTemplate {
  const { name, annotations, taints } = options;
  const capacity = { ...DEFAULT_RESOURCES, ...options.resources };
  const platform = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
  return {
    metadata: { name, labels: { 'kubernetes.io/hostname': name, ...platform, ...options.labels }, annotations },
    spec: { taints },
    status: {
      capacity,
      allocatable: capacity,
      addresses: endpoint && [{ type: 'InternalIP', address: endpoint.address }],
      daemonEndpoints: { kubeletEndpoint: { Port: endpoint?.port ?? 0 } },
      nodeInfo: systemInfo(name),
    },
  };
}

function requireProvider({ provider }: NodeOptions): void {
  if (provider && ('startContainer' in provider || ('createPod' in provider && 'deletePod' in provider))) return;
  throw new UsageError('provider: it must have either startContainer, or createPod and deletePod');
}

class NodeRun {
  readonly #options: NodeOptions;
  /** Aborts when the node is asked to stop. */
  readonly #stopping = new AbortController();
  readonly #lifetime = new Lifetime();
  #removesNode = false;
  #failure: Error | undefined;

  constructor(options: NodeOptions) {
    this.#options = options;
  }

  stop(remove = false): void {
    this.#removesNode ||= remove;
    this.#stopping.abort();
  }

  async run(onReady: () => void): Promise<void> {
    const stopped = once(this.#stopping.signal, 'abort');
    try {
      requireProvider(this.#options);
      const [context, provider] = [await this.#context(), await this.#provider()];
      const kubelet = this.#kubelet(context);
      const { name, api } = this.#options;
      const endpoint = api === false ? undefined : await openKubeletApi(context, kubelet, api);
      this.#lifetime.defer(() => endpoint?.close());
      if (this.#stopping.signal.aborted) return;
      await Promise.race([kubelet.add(templateOf(this.#options, endpoint), provider), stopped]);
      if (!this.#stopping.signal.aborted) onReady();
      await stopped;
      if (this.#failure) throw this.#failure;
      kubelet.remove(name);
      if (this.#removesNode) await context.client.delete(Node, { name }).catch(ignoreNotFound);
    } finally {
      await this.#lifetime.end();
    }
  }

  async #context(): Promise<ComponentContext> {
    const { context, client: given, logger, name } = this.#options;
    if (context) {
      onStop(context, () => this.stop());
      return context;
    }
    const client = given ?? (await connect());
    if (!given) this.#lifetime.defer(() => client.close());
    return createNodeContext(client, { signal: this.#lifetime.signal(), logger, nodeName: name });
  }

  async #provider(): Promise<Provider> {
    const { provider, tracing } = this.#options;
    if (typeof tracing !== 'string') return tracing ? traced(provider, tracing) : provider;
    const exporter = await otlpTracer(tracing);
    this.#lifetime.defer(() => exporter.close());
    return traced(provider, exporter.tracer);
  }

  #kubelet(context: ComponentContext): Kubelet {
    const onNodeDeleted = (name: string): void => {
      this.#failure = new Error(`node ${name} was deleted`);
      this.stop();
    };
    // The kubelet stops first, or it would report the containers that a closing provider ends.
    this.#lifetime.defer(() => kubelet.closeProviders());
    const { podFilter } = this.#options;
    const kubelet = new Kubelet({ ...context, signal: this.#lifetime.signal() }, { podFilter, onNodeDeleted });
    return kubelet;
  }
}

/** Registers a node, keeps its status and lease, runs its pods on the provider, and serves its logs and streams. */
export function startNode(options: NodeOptions): RunningNode {
  const node = new NodeRun(options);
  let markReady = (): void => {};
  const started = new Promise<void>((resolve) => (markReady = resolve));
  const done = node.run(markReady);
  const ready = Promise.race([
    started,
    done.then(() => Promise.reject(new Error(`node ${options.name} was stopped before it was ready`))),
  ]);
  // A caller may await either one, and the other must not then crash the process.
  ready.catch(() => {});
  return {
    ready,
    done,
    stop({ remove } = {}) {
      node.stop(remove);
      return done;
    },
  };
}

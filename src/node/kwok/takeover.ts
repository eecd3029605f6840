// Gives a kubelet to the Nodes that users create for KWOK.
import { type ComponentContext, onStop } from '../../client/component.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { ignoreNotFound, messageOf } from '../../kube/errors.ts';
import { equal, isEmpty, own } from '../../kube/json.ts';
import type { ResourceList } from '../../kube/pods.ts';
import { Node } from '../../kube/types.ts';
import type { Fleet, KubeletEndpoint } from '../fleet.ts';
import { fleetKindOf, GUEST_TAINT, type NodeTemplate, systemInfo } from '../groups.ts';
import type { Provider } from '../provider.ts';

/** Names the process that runs a Node, since a cluster and any number of `kubetwin node` may all see it. */
const CLAIM_ANNOTATION = 'kubetwin.dev/taken-over-by';
const DEFAULT_CAPACITY: ResourceList = { cpu: '1k', memory: '1Ti', pods: '1M' };

export const isKwokNode = ({ metadata }: Node): boolean =>
  own(metadata.annotations, GUEST_TAINT.key) === GUEST_TAINT.value;

export const internalAddressOf = ({ status }: Node): string | undefined =>
  status.addresses?.find(({ type }) => type === 'InternalIP')?.address;

/** All that the Node's author has said stands, and the gaps are filled. */
function templateOf({ metadata: { name }, status }: Node, { address, port, joined }: KubeletEndpoint): NodeTemplate {
  const given = status.addresses ?? [];
  const wanted = [{ type: 'InternalIP', address }, ...(joined ? [] : [{ type: 'Hostname', address: name }])];
  const stated = Object.entries(status.nodeInfo).filter(([, value]) => value !== '');
  return {
    metadata: { name },
    status: {
      ...(isEmpty(status.capacity) && { capacity: DEFAULT_CAPACITY }),
      phase: 'Running',
      addresses: [...given, ...wanted.filter(({ type }) => !given.some((each) => each.type === type))],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      nodeInfo: { ...systemInfo(name), ...Object.fromEntries(stated) },
    },
  };
}

export interface TakeoverOptions {
  readonly fleet: Fleet;
  readonly provider: Provider;
  /** Must stay the same over a restart. */
  readonly claimant: string;
  readonly selects: (node: Node) => boolean;
}

interface Guest {
  readonly endpoint: KubeletEndpoint;
  readonly template: NodeTemplate;
}

export class Takeover {
  readonly #context: ComponentContext;
  readonly #options: TakeoverOptions;
  readonly #guests = new Map<string, Guest>();

  constructor(context: ComponentContext, options: TakeoverOptions) {
    this.#context = context;
    this.#options = options;
  }

  /** Resolves once the Nodes that are there have been taken, so that no controller finds them dead. */
  async start(): Promise<void> {
    const { informers, clock, logger } = this.#context;
    const nodes = informers.of(Node);
    const queue = new WorkQueue({ name: 'kwok-nodes', clock, logger, process: (name) => this.#sync(name) });
    await nodes.synced;
    const unsubscribe = nodes.onChange((node, _, name) => {
      if (node === undefined) this.#release(name);
      else if (this.#guests.has(name) || this.#wants(node)) queue.add(name);
    });
    onStop(this.#context, () => {
      unsubscribe();
      queue.stop();
    });
    // What fails here is tried again from the queue.
    await Promise.allSettled(nodes.list().map(({ metadata }) => this.#sync(metadata.name)));
    queue.start();
  }

  endpointOf(nodeName: string): KubeletEndpoint | undefined {
    return this.#guests.get(nodeName)?.endpoint;
  }

  #wants(node: Node): boolean {
    const { claimant, selects } = this.#options;
    const holder = own(node.metadata.annotations, CLAIM_ANNOTATION) ?? claimant;
    return holder === claimant && fleetKindOf(node) === undefined && selects(node);
  }

  #release(name: string): void {
    if (this.#guests.delete(name)) this.#options.fleet.kubelet.remove(name);
  }

  async #sync(name: string): Promise<void> {
    const { client, informers } = this.#context;
    const nodes = informers.of(Node);
    const found = nodes.getByKey(name);
    if (found && this.#wants(found) && own(found.metadata.annotations, CLAIM_ANNOTATION) === undefined) {
      const { resourceVersion } = found.metadata;
      const metadata = { resourceVersion, annotations: { [CLAIM_ANNOTATION]: this.#options.claimant } };
      await client.patch(Node, { name }, 'merge', { metadata }).catch(ignoreNotFound);
    }
    const node = nodes.getByKey(name);
    if (node && this.#wants(node)) this.#run(node);
    else this.#release(name);
  }

  #run(node: Node): void {
    const { fleet, provider } = this.#options;
    const { name } = node.metadata;
    const known = this.#guests.get(name);
    const endpoint = known?.endpoint ?? fleet.newEndpoint();
    const template = templateOf(node, endpoint);
    this.#guests.set(name, { endpoint, template });
    if (known === undefined) {
      const { logger } = this.#context;
      fleet.kubelet.add(template, provider).catch((error: unknown) => logger.debug(messageOf(error)));
    } else if (!equal(template, known.template)) fleet.kubelet.nodes.update(template);
  }
}

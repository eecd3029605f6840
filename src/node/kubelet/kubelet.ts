import type { ComponentContext } from '../../client/component.ts';
import { Pod } from '../../kube/types.ts';
import type { NodeTemplate } from '../groups.ts';
import { type NodeDirectory, PodAccess } from '../pod-access.ts';
import type { Provider } from '../provider.ts';
import { NodeController, type NodeControllerOptions } from './node-controller.ts';
import { PodController, type PodControllerOptions } from './pod-controller.ts';

export type KubeletOptions = NodeControllerOptions & PodControllerOptions;

/** The kubelet of any number of nodes. It stops when the context's signal aborts. */
export class Kubelet implements NodeDirectory {
  readonly nodes: NodeController;
  readonly pods: PodController;
  readonly #context: ComponentContext;
  readonly #providers = new Map<string, Provider>();
  readonly #recoveries = new Map<Provider, Promise<void>>();
  readonly #started: Promise<unknown>;

  constructor(context: ComponentContext, options: KubeletOptions = {}) {
    this.#context = context;
    this.pods = new PodController(context, options);
    this.nodes = new NodeController(context, {
      ...options,
      onNodeDeleted: (name) => {
        this.remove(name);
        options.onNodeDeleted?.(name);
      },
    });
    this.#started = Promise.all([this.pods.start(), this.nodes.start()]);
  }

  /** Resolves once the node is registered and runs pods. */
  async add(template: NodeTemplate, provider: Provider): Promise<void> {
    const { name } = template.metadata;
    this.#providers.set(name, provider);
    if (!this.#recoveries.has(provider)) this.#recoveries.set(provider, this.#recover(provider));
    await this.#recoveries.get(provider);
    if (!this.#providers.has(name) || this.#context.signal.aborted) return;
    const node = await this.nodes.add(template, provider);
    if (this.#providers.has(name)) this.pods.addNode(node, provider);
  }

  /** Stops the node's pods, status and lease. The API is not told. */
  remove(name: string): void {
    this.#providers.delete(name);
    this.nodes.remove(name);
    this.pods.removeNode(name);
  }

  has(name: string): boolean {
    return this.#providers.has(name);
  }

  providerOf(name: string): Provider | undefined {
    return this.#providers.get(name);
  }

  accessTo(name: string): PodAccess | undefined {
    const provider = this.#providers.get(name);
    return provider && new PodAccess(name, provider, this.#context.informers.of(Pod));
  }

  onlyNode(): string | undefined {
    return this.#providers.size === 1 ? [...this.#providers.keys()][0] : undefined;
  }

  /** For after the signal has aborted. */
  async closeProviders(): Promise<void> {
    await Promise.all([...this.#recoveries.keys()].map(async (provider) => provider.close?.()));
  }

  async #recover(provider: Provider): Promise<void> {
    await this.#started;
    await provider.recover?.(this.#context.informers.of(Pod).list());
  }
}

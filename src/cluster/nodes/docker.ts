// The Docker provider's place in a cluster. Nothing of it is loaded until a node group asks for it.
import type { ComponentContext } from '../../client/component.ts';
import type { Pod } from '../../kube/types.ts';
import type { Fleet } from '../../node/fleet.ts';
import type { DockerOptions, DockerProvider } from '../../node/providers/docker/provider.ts';
import type { HostPort, ServiceAddress } from '../../registry/backends.ts';

/** What the API server needs to know of the pods that run code. */
export interface RealPods {
  addressOf(service: ServiceAddress): HostPort | undefined;
  includes(pod: Pod): boolean;
}

export class DockerLink implements RealPods {
  readonly #optionsOf: () => DockerOptions | Promise<DockerOptions>;
  #open: { readonly fleet: Fleet; readonly provider: Promise<DockerProvider> } | undefined;
  #provider: DockerProvider | undefined;

  /** The options are asked for late, since the API server has no address yet when it is given this. */
  constructor(optionsOf: () => DockerOptions | Promise<DockerOptions>) {
    this.#optionsOf = optionsOf;
  }

  /** One for all groups of a fleet. A replica that leads again has a new fleet. */
  providerFor(fleet: Fleet, context: ComponentContext): Promise<DockerProvider> {
    if (this.#open?.fleet !== fleet) this.#open = { fleet, provider: this.#connect(context) };
    return this.#open.provider;
  }

  addressOf(service: ServiceAddress): HostPort | undefined {
    return this.#provider?.addressOf(service);
  }

  /** A pod without a node counts if every group would run it in Docker. */
  includes({ spec: { nodeName } }: Pod): boolean {
    const fleet = this.#open?.fleet;
    if (fleet === undefined) return false;
    const groups = fleet.groups().filter(({ name }) => !nodeName || name === fleet.member(nodeName)?.group);
    return groups.length > 0 && groups.every(({ provider }) => provider === 'docker');
  }

  async #connect(context: ComponentContext): Promise<DockerProvider> {
    const { DockerProvider } = await context.clock.load(import('../../node/providers/docker/provider.ts'));
    return (this.#provider = await DockerProvider.connect(context, await this.#optionsOf()));
  }
}

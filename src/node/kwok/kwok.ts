// What a fleet does for KWOK's users.
import type { ComponentContext } from '../../client/component.ts';
import type { Node, Pod } from '../../kube/types.ts';
import type { Fleet } from '../fleet.ts';
import type { Provider } from '../provider.ts';
import type { Behaviour } from '../providers/simulated/behaviour.ts';
import { annotatedBehaviour } from './annotations.ts';
import { isKwokNode, Takeover } from './takeover.ts';

export interface KwokOptions {
  /** Under this name it takes over Nodes. Without one it does not. */
  readonly claimant?: string;
}

export class Kwok {
  readonly #context: ComponentContext;
  readonly #options: KwokOptions;
  #takeover: Takeover | undefined;

  constructor(context: ComponentContext, options: KwokOptions) {
    this.#context = context;
    this.#options = options;
  }

  async start(fleet: Fleet, provider: Provider): Promise<void> {
    const { claimant } = this.#options;
    if (claimant === undefined) return;
    this.#takeover = new Takeover(this.#context, { fleet, provider, claimant, selects: isKwokNode });
    await this.#takeover.start();
  }

  readonly kubeletOptions = {
    admitsAll: ({ metadata }: Node): boolean => this.#takeover?.endpointOf(metadata.name) !== undefined,
  };

  readonly behaviourOf = (pod: Pod): Behaviour | undefined => annotatedBehaviour(pod, () => false);
}

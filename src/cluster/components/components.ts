// Everything above the API. It sees only connections, so it runs in process or against any API server.
import { Client } from '../../client/client.ts';
import type { ComponentContext } from '../../client/component.ts';
import type { Connection } from '../../client/connection.ts';
import { Informers } from '../../client/informers.ts';
import type { Clock } from '../../clock/clock.ts';
import type { Random } from '../../clock/random.ts';
import { CONTROLLERS } from '../../controllers/index.ts';
import { selectControllers } from '../../controllers/selection.ts';
import { type ControllerSettings, DEFAULT_MAX_PODS } from '../../controllers/settings.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { Logger } from '../../kube/logger.ts';
import { KUBERNETES_VERSION } from '../../kube/version.ts';
import type { ClusterOptions } from '../options.ts';

export interface ComponentHost {
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  /** The components stop when it ends. */
  readonly lifetime: Lifetime;
  /** A connection for a component, such as `kube-scheduler`. */
  connect(component: string): Connection;
}

/** Gives each component its own identity, and all of them one set of caches. */
export class Components {
  readonly informers: Informers;
  readonly #host: ComponentHost;
  readonly #signal: AbortSignal;

  constructor(host: ComponentHost) {
    this.#host = host;
    this.informers = new Informers(this.#clientFor('kube-controller-manager'), host.clock, host.logger);
    host.lifetime.defer(() => this.informers.stop());
    this.#signal = host.lifetime.signal();
  }

  /** The component's name is also its field manager. */
  contextFor(component: string): ComponentContext {
    const { clock, random, logger } = this.#host;
    const { informers } = this;
    return {
      client: informers.consistent(this.#clientFor(component)),
      informers,
      clock,
      random,
      logger,
      signal: this.#signal,
    };
  }

  #clientFor(component: string): Client {
    return new Client(this.#host.connect(component), `${component}/${KUBERNETES_VERSION}`);
  }
}

export async function startControllers(
  components: Components,
  { controllers = '*', bare, maxPods = DEFAULT_MAX_PODS }: ClusterOptions,
  settings: Omit<ControllerSettings, 'maxPods'>,
): Promise<void> {
  const context = { ...components.contextFor('kube-controller-manager'), settings: { ...settings, maxPods } };
  const chosen = selectControllers(CONTROLLERS, controllers).filter(({ addOn }) => !(bare && addOn));
  await Promise.all(chosen.map((controller) => controller.start(context)));
}

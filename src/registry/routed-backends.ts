import { quote } from '../kube/json.ts';
import { keyOf } from '../kube/kind.ts';
import { matches, selectorOfLabels } from '../kube/selectors.ts';
import { Pod, Service } from '../kube/types.ts';
import type { Waivers } from '../kube/waivers.ts';
import type { Backends, HostPort, ServiceAddress, WebhookAddress } from './backends.ts';
import type { Services } from './context.ts';

/** Knows the real address behind some Services. */
type AddressSource = (service: ServiceAddress) => HostPort | undefined;

export interface BackendOptions {
  /** Asked in order. */
  readonly sources: readonly AddressSource[];
  /** A pod that runs code will answer once it is ready, so nothing is waived for its sake. */
  isSimulated(pod: Pod): boolean;
  /** Without them, nothing is waived. */
  readonly waivers: Waivers | undefined;
  /** Ends the calls that are under way. */
  readonly signal: AbortSignal;
}

/** Reaches webhooks by URL, and Services only where a source knows a real address for them. */
export class RoutedBackends implements Backends {
  readonly #services: Services;
  readonly #options: BackendOptions;
  /** For each Service, the name of the pod that was last found to back it. */
  readonly #backers = new WeakMap<Service, string>();

  constructor(services: Services, options: BackendOptions) {
    this.#services = services;
    this.#options = options;
  }

  get signal(): AbortSignal {
    return this.#options.signal;
  }

  find(service: ServiceAddress): HostPort | undefined {
    return this.#options.sources.map((source) => source(service)).find(Boolean);
  }

  waive(service: ServiceAddress | undefined, noun: string, name: string): string | undefined {
    const { waivers } = this.#options;
    if (!service || !waivers || this.find(service)) return undefined;
    if (!(waivers.allows({ name }) || waivers.allows(service)) || !this.#hasPods(service)) return undefined;
    const message = `${noun} ${quote(name)} was skipped: only simulated pods back Service ${keyOf(service)}`;
    waivers.note(message);
    return message;
  }

  post(address: WebhookAddress, body: object, timeout: number): Promise<unknown> {
    const { clock } = this.#services;
    const locate = (service: ServiceAddress): HostPort => this.#require(service);
    const posting = import('./webhook-client.ts').then(({ post }) =>
      post({ address, body, timeout, locate, signal: this.signal }),
    );
    return clock.track(posting);
  }

  #require(service: ServiceAddress): HostPort {
    const found = this.find(service);
    if (found) return found;
    const { name, namespace } = service;
    const exists = this.#services.objects.get(Service, name, namespace) !== undefined;
    throw new Error(exists ? `no endpoints available for service ${quote(name)}` : `service ${quote(name)} not found`);
  }

  /** A Service that selects no pod would fail in a real cluster too. */
  #hasPods({ name, namespace }: ServiceAddress): boolean {
    const { objects } = this.#services;
    const service = objects.get(Service, name, namespace);
    if (!service?.spec.selector) return false;
    const selector = selectorOfLabels(service.spec.selector);
    const backs = (pod: Pod | undefined): boolean =>
      pod !== undefined && matches(selector, pod.metadata.labels) && this.#options.isSimulated(pod);
    if (backs(objects.get(Pod, this.#backers.get(service) ?? '', namespace))) return true;
    const backer = objects.list(Pod, namespace).find(backs);
    if (backer) this.#backers.set(service, backer.metadata.name);
    return backer !== undefined;
  }
}

import { quote } from '../kube/json.ts';
import { keyOf } from '../kube/kind.ts';
import { Service } from '../kube/types.ts';
import { parseJson } from '../schema/json.ts';
import type { Backends, ServiceAddress, WebhookAddress } from './backends.ts';
import type { Services } from './context.ts';

export interface HostPort {
  readonly host: string;
  readonly port: number;
}

/** Reaches webhooks by URL, and Services only where the user has routed them to a real address. */
export class RoutedBackends implements Backends {
  readonly #services: Services;
  readonly #routes: ReadonlyMap<string, HostPort>;

  /** `routes` is keyed by `namespace/service`. */
  constructor(services: Services, routes: ReadonlyMap<string, HostPort>) {
    this.#services = services;
    this.#routes = routes;
  }

  resolve(service: ServiceAddress): HostPort {
    const routed = this.#routes.get(keyOf(service));
    if (routed) return routed;
    const exists = this.#services.objects.get(Service, service.name, service.namespace) !== undefined;
    throw new Error(
      exists ? `no endpoints available for service ${quote(service.name)}` : `service ${quote(service.name)} not found`,
    );
  }

  post(address: WebhookAddress, body: object, timeout: number): Promise<unknown> {
    return this.#services.clock.track(this.#post(address, body, timeout));
  }

  async #post({ url, service, caBundle }: WebhookAddress, body: object, timeout: number): Promise<unknown> {
    const { request } = await import('../transport/request.ts');
    const real = service && this.resolve(service);
    const target = new URL(real ? `https://${real.host}:${real.port}${service.path ?? ''}` : (url ?? ''));
    target.pathname = target.pathname.replace(/\/{2,}/g, '/');
    target.search = `timeout=${Math.ceil(timeout / 1000)}s`;
    const answer = await request({
      url: target,
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, */*' },
      body: JSON.stringify(body),
      ca: caBundle && Buffer.from(caBundle, 'base64').toString(),
      serverName: service && `${service.name}.${service.namespace}.svc`,
      timeout,
    });
    if (answer.status >= 300) throw new Error(`the server answered ${answer.status}`);
    return parseJson(answer.body.toString());
  }
}

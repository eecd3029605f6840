// How the API server reaches what runs behind it: webhooks, aggregated APIs, proxied Services.

export interface ServiceAddress {
  readonly namespace: string;
  readonly name: string;
  readonly port?: number;
  readonly path?: string;
}

/** A `clientConfig`, as admission and conversion webhooks state it. */
export interface WebhookAddress {
  readonly url?: string;
  readonly service?: ServiceAddress;
  readonly caBundle?: string;
}

export interface HostPort {
  readonly host: string;
  readonly port: number;
}

/** The name that the certificate of a Service's server must carry. */
export const serverNameOf = ({ name, namespace }: ServiceAddress): string => `${name}.${namespace}.svc`;

export const originOf = ({ host, port }: HostPort): string =>
  `https://${host.includes(':') ? `[${host}]` : host}:${port}`;

export interface Backends {
  /** Aborts when the cluster stops. */
  readonly signal: AbortSignal;
  /** The real address behind a Service, if there is one. */
  find(service: ServiceAddress): HostPort | undefined;
  /**
   * If only simulated pods back the Service, and the cluster may carry on without the webhook or APIService of this
   * name, takes note of that and gives the warning for the client.
   */
  waive(service: ServiceAddress | undefined, noun: string, name: string): string | undefined;
  /** Posts JSON to a webhook and gives its JSON answer. Its errors are worded as the real server's. The timeout is in wall time. */
  post(address: WebhookAddress, body: object, timeout: number): Promise<unknown>;
}

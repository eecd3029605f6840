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

/** Nothing real backs the Service, and the cluster's settings say to carry on without it. The message says which. */
export class Waived extends Error {
  override readonly name = 'Waived';
}

export interface Backends {
  /** The real address behind a Service. Throws `Waived`, or an error worded as the real server's. */
  resolve(service: ServiceAddress): { readonly host: string; readonly port: number };
  /** Posts JSON to a webhook and gives its JSON answer. Throws as `resolve` does. The timeout is in wall time. */
  post(address: WebhookAddress, body: object, timeout: number): Promise<unknown>;
}

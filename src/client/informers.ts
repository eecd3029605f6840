import type { Clock } from '../clock/clock.ts';
import type { Kind } from '../kube/kind.ts';
import type { Logger } from '../kube/logger.ts';
import type { ResourceCall } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import { Client } from './client.ts';
import { Informer } from './informer.ts';

/** What a write answers with: the object, or a `Status`. */
interface WriteAnswer {
  readonly metadata?: { readonly resourceVersion?: string };
  readonly details?: { readonly uid?: string };
}

/** One informer for each kind, over all namespaces, shared by every component that asks for it. */
export class Informers {
  readonly #options: { readonly client: Client; readonly clock: Clock; readonly logger: Logger };
  /** By plural, so that finding one builds no key. */
  readonly #informers = new Map<string, readonly Informer<KubeObject>[]>();

  constructor(client: Client, clock: Clock, logger: Logger) {
    this.#options = { client, clock, logger };
  }

  /** Starts the informer if this is its first use; it is empty until `synced`. */
  of<T extends KubeObject>(kind: Kind<T>): Informer<T> {
    let informer = this.running(kind);
    if (informer === undefined) {
      informer = new Informer<KubeObject>(kind, this.#options);
      this.#informers.set(kind.plural, [...(this.#informers.get(kind.plural) ?? []), informer]);
    }
    return informer as unknown as Informer<T>;
  }

  /** The informer of a kind, if some component has started it. */
  running({ group, version, plural }: Pick<Kind, 'group' | 'version' | 'plural'>): Informer<KubeObject> | undefined {
    for (const informer of this.#informers.get(plural) ?? []) {
      if (informer.kind.group === group && informer.kind.version === version) return informer;
    }
    return undefined;
  }

  /** Resolves once every informer that has been started has its first list. */
  async synced(): Promise<void> {
    await Promise.all(this.#all().map(({ synced }) => synced));
  }

  /** Stops the informer of a kind that is no longer served. */
  drop(kind: Kind): void {
    const informer = this.running(kind);
    informer?.stop();
    this.#informers.set(kind.plural, this.#informers.get(kind.plural)?.filter((each) => each !== informer) ?? []);
  }

  stop(): void {
    for (const informer of this.#all()) informer.stop();
  }

  #all(): Informer<KubeObject>[] {
    return [...this.#informers.values()].flat();
  }

  /**
   * A client whose writes resolve only once these caches show them. A reconciler that awaits its writes therefore
   * never acts twice on a stale cache, and needs none of the "expectations" that upstream's controllers keep.
   */
  consistent(client: Client): Client {
    const { connection, userAgent } = client;
    const call = (request: ResourceCall): Promise<unknown> =>
      connection
        .call(request)
        .then((answer) => this.#lagBehind(request, answer as WriteAnswer)?.then(() => answer) ?? answer);
    return new Client(
      {
        call,
        watch: (request, listener) => connection.watch(request, listener),
        read: (path) => connection.read(path),
        close: () => connection.close(),
      },
      userAgent,
    );
  }

  #lagBehind(call: ResourceCall, { metadata, details }: WriteAnswer): Promise<void> | undefined {
    const { verb, parameters } = call;
    if (verb === 'get' || verb === 'list' || verb === 'deletecollection' || parameters.dryRun?.length) return undefined;
    const informer = this.running(call);
    const version = metadata?.resourceVersion;
    if (informer === undefined || (version && informer.hasSeen(version))) return undefined;
    if (version) return informer.until(() => informer.hasSeen(version));
    if (verb !== 'delete' || details?.uid === undefined) return undefined;
    return informer.until(() => informer.get(call)?.metadata.uid !== details.uid);
  }
}

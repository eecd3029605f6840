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

const idOf = ({ group, version, plural }: Pick<Kind, 'group' | 'version' | 'plural'>): string =>
  `${group}/${version}/${plural}`;

/** One informer for each kind, over all namespaces, shared by every component that asks for it. */
export class Informers {
  readonly #options: { readonly client: Client; readonly clock: Clock; readonly logger: Logger };
  readonly #informers = new Map<string, Informer<KubeObject>>();
  readonly #byKind = new WeakMap<Kind, Informer<KubeObject>>();

  constructor(client: Client, clock: Clock, logger: Logger) {
    this.#options = { client, clock, logger };
  }

  /** Starts the informer if this is its first use; it is empty until `synced`. */
  of<T extends KubeObject>(kind: Kind<T>): Informer<T> {
    let informer = this.#byKind.get(kind);
    if (informer === undefined || informer.stopped) {
      informer = this.#informers.get(idOf(kind)) ?? new Informer<KubeObject>(kind, this.#options);
      this.#informers.set(idOf(kind), informer);
      this.#byKind.set(kind, informer);
    }
    return informer as unknown as Informer<T>;
  }

  /** The informer of a kind, if some component has started it. */
  running(kind: Kind): Informer<KubeObject> | undefined {
    return this.#informers.get(idOf(kind));
  }

  /** Resolves once every informer that has been started has its first list. */
  async synced(): Promise<void> {
    await Promise.all([...this.#informers.values()].map(({ synced }) => synced));
  }

  /** Stops the informer of a kind that is no longer served. */
  drop(kind: Kind): void {
    this.#informers.get(idOf(kind))?.stop();
    this.#informers.delete(idOf(kind));
  }

  stop(): void {
    for (const informer of this.#informers.values()) informer.stop();
  }

  /**
   * A client whose writes resolve only once these caches show them. A reconciler that awaits its writes therefore
   * never acts twice on a stale cache, and needs none of the "expectations" that upstream's controllers keep.
   */
  consistent(client: Client): Client {
    const { connection, userAgent } = client;
    const call = async (request: ResourceCall): Promise<unknown> => {
      const answer = await connection.call(request);
      const lag = this.#lagBehind(request, answer as WriteAnswer);
      if (lag) await lag;
      return answer;
    };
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
    const informer = this.#informers.get(idOf(call));
    const version = metadata?.resourceVersion;
    if (version) return informer?.until(() => informer.hasSeen(version));
    if (verb !== 'delete' || details?.uid === undefined) return undefined;
    return informer?.until(() => informer.get(call)?.metadata.uid !== details.uid);
  }
}

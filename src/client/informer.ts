import type { Clock } from '../clock/clock.ts';
import { hasReason, isNotFound, messageOf } from '../kube/errors.ts';
import { type Kind, keyOf } from '../kube/kind.ts';
import type { Logger } from '../kube/logger.ts';
import type { Watch, WatchEvent } from '../kube/request.ts';
import { seconds } from '../kube/time.ts';
import type { KubeObject } from '../kube/types.ts';
import { Cache } from './cache.ts';
import type { Client } from './client.ts';

/**
 * `object` is undefined after a deletion, and `previous` for a new object. A listener runs inside the commit that it
 * hears of, so it only takes note (adds to a queue, updates an index) and never calls the API.
 */
export type ChangeListener<T> = (object: T | undefined, previous: T | undefined, key: string) => void;

export interface InformerOptions {
  readonly client: Client;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

const LONGEST_RETRY = seconds(10);

/** A cache that a list and a watch keep up to date, through lost connections and expired history. */
export class Informer<T extends KubeObject> extends Cache<T> {
  readonly kind: Kind<T>;
  /** Resolves once the first list is in, or the informer is stopped. A kind that is not served counts as empty. */
  readonly synced: Promise<void>;
  readonly #options: InformerOptions;
  /** Replaced, not changed, so that each change is told to those who were listening when it came. */
  #listeners: readonly ChangeListener<T>[] = [];
  readonly #stopping = new AbortController();
  #waiters: { readonly isMet: () => boolean; readonly wake: () => void }[] = [];
  #resourceVersion: string | undefined;
  #watch: Watch | undefined;
  #markSynced = (): void => {};

  constructor(kind: Kind<T>, options: InformerOptions) {
    super();
    this.kind = kind;
    this.#options = options;
    this.synced = new Promise((resolve) => {
      this.#markSynced = resolve;
    });
    void this.#connect(0);
  }

  /** Calls back for each object that is already there, then for every change, until the result is called. */
  onChange(listener: ChangeListener<T>): () => void {
    this.forEach((object, key) => listener(object, undefined, key));
    return this.onLaterChange(listener);
  }

  /** Like `onChange`, but not for what is already there. */
  onLaterChange(listener: ChangeListener<T>): () => void {
    this.#listeners = [...this.#listeners, listener];
    return () => {
      this.#listeners = this.#listeners.filter((each) => each !== listener);
    };
  }

  get stopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  hasSeen(resourceVersion: string): boolean {
    return this.#resourceVersion === resourceVersion || Number(this.#resourceVersion) >= Number(resourceVersion);
  }

  /** Resolves once the condition holds of the cache, or the informer is stopped. Undefined if there is no need to wait. */
  until(isMet: () => boolean): Promise<void> | undefined {
    if (isMet() || this.#stopping.signal.aborted) return undefined;
    return new Promise((wake) => this.#waiters.push({ isMet, wake }));
  }

  stop(): void {
    this.#stopping.abort();
    this.#watch?.stop();
    this.#listeners = [];
    this.#markSynced();
    for (const { wake } of this.#waiters.splice(0)) wake();
  }

  async #connect(failures: number): Promise<void> {
    const { clock, logger } = this.#options;
    const { signal } = this.#stopping;
    if (failures > 0) await clock.sleep(Math.min(50 * 2 ** failures, LONGEST_RETRY), signal);
    if (signal.aborted) return;
    try {
      await clock.track(this.#listAndWatch());
    } catch (error) {
      if (signal.aborted) return;
      if (hasReason(error, 'Expired') || isNotFound(error)) this.#resourceVersion = undefined;
      if (isNotFound(error)) this.#replace([]);
      else logger.warn(`cannot watch ${this.kind.plural}: ${messageOf(error)}`);
      void this.#connect(failures + 1);
    }
  }

  async #listAndWatch(): Promise<void> {
    const { client, namespace, labelSelector, fieldSelector } = this.#options;
    const scope = { namespace, labelSelector, fieldSelector };
    if (this.#resourceVersion === undefined) {
      const { items, metadata } = await client.list(this.kind, scope);
      this.#resourceVersion = metadata.resourceVersion;
      this.#replace(items);
    }
    const watch = await client.watch(
      this.kind,
      { ...scope, resourceVersion: this.#resourceVersion, allowWatchBookmarks: true },
      {
        event: (event, key) => this.#receive(event, key),
        end: (error) => {
          const expired = hasReason(error, 'Expired');
          if (expired) this.#resourceVersion = undefined;
          void this.#connect(error === undefined || expired ? 0 : 1);
        },
      },
    );
    this.#watch = watch;
    if (this.#stopping.signal.aborted) watch.stop();
  }

  /** The store's own copy of a key has been hashed, and maps that hold that copy find it without reading it. */
  #receive({ type, object }: WatchEvent<T>, key: string | undefined): void {
    this.#resourceVersion = object.metadata.resourceVersion;
    if (type !== 'BOOKMARK') this.#change(key ?? keyOf(object.metadata), type === 'DELETED' ? undefined : object);
    this.#wakeWaiters();
  }

  #replace(items: readonly T[]): void {
    if (this.size === 0) for (const item of items) this.#change(keyOf(item.metadata), item);
    else this.#reconcileWith(items);
    this.#markSynced();
    this.#wakeWaiters();
  }

  #reconcileWith(items: readonly T[]): void {
    const listed = new Map(items.map((item) => [keyOf(item.metadata), item]));
    for (const key of this.keys()) {
      // An object that was replaced under the same name while we were away is a deletion and a creation.
      if (listed.get(key)?.metadata.uid !== this.getByKey(key)?.metadata.uid) this.#change(key, undefined);
    }
    for (const [key, item] of listed) {
      if (this.getByKey(key)?.metadata.resourceVersion !== item.metadata.resourceVersion) this.#change(key, item);
    }
  }

  #change(key: string, object: T | undefined): void {
    const previous = this.store(key, object);
    if (object === undefined && previous === undefined) return;
    const listeners = this.#listeners;
    for (let i = 0; i < listeners.length; i++) {
      try {
        listeners[i]?.(object, previous, key);
      } catch (error) {
        this.#options.logger.error(`a listener for ${this.kind.plural} failed on ${key}`, { error });
      }
    }
  }

  #wakeWaiters(): void {
    if (this.#waiters.length === 0) return;
    this.#waiters = this.#waiters.filter(({ isMet, wake }) => {
      if (!isMet()) return true;
      wake();
      return false;
    });
  }
}

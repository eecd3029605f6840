import type { Awaitable } from '../../kube/awaitable.ts';
import { expired } from '../../kube/errors.ts';
import type { Watch, WatchListener } from '../../kube/request.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Change, Collection } from '../../store/store.ts';
import { atRevision } from '../codec.ts';
import type { RegistryRequest } from '../request.ts';
import { type Filter, filterOf } from './filter.ts';
import { candidates } from './list.ts';
import { requireReached, revisionOf } from './revisions.ts';
import { WatchHub } from './watch-hub.ts';

const hubCache = (): Map<Collection<KubeObject>, WatchHub> => new Map();
/** An object that leaves a watch is shown as it last was, at the revision of its leaving. All watchers share that copy. */
const departureCache = (): WeakMap<KubeObject, KubeObject> => new WeakMap();

const INITIAL_EVENTS_END = { 'k8s.io/initial-events-end': 'true' };

/** One open watch. Events are delivered inside the commit that causes them, unless a conversion has to wait. */
export class Watcher implements Watch {
  readonly #request: RegistryRequest;
  readonly #listener: WatchListener<KubeObject>;
  readonly #filter: Filter;
  readonly #after: number;
  #unsubscribe: (() => void) | undefined;
  #onStop: (() => void) | undefined;
  #stopped = false;
  /** The deliveries that wait for a conversion webhook; later ones queue behind them. */
  #backlog: Promise<void> | undefined;

  constructor(request: RegistryRequest, listener: WatchListener<KubeObject>) {
    const { resource, call, services } = request;
    const { collection } = resource;
    const { sendInitialEvents } = call.parameters;
    this.#request = request;
    this.#listener = listener;
    this.#filter = filterOf(resource, call);
    const revision = revisionOf(call);
    const startsWithState = sendInitialEvents ?? revision === 0;
    if (startsWithState) requireReached(revision, services.store.revision);
    this.#after = startsWithState || revision === 0 ? services.store.revision : revision;

    const hubs = services.once(hubCache);
    const hub = hubs.get(collection) ?? new WatchHub(collection);
    hubs.set(collection, hub);
    this.#unsubscribe = hub.add(this.#filter, this.#receive);
    resource.onRetire.add(this.end);

    if (startsWithState) this.#sendState();
    else this.#replay();
  }

  /** Tells the client how far it has got, if it asked to be told. */
  bookmark(annotations?: Readonly<Record<string, string>>): void {
    const { resource, call, services } = this.#request;
    if (!call.parameters.allowWatchBookmarks) return;
    const { apiVersion, kind } = resource.kind;
    const metadata = { resourceVersion: String(Math.max(services.store.revision, this.#after)), annotations };
    const object = { ...resource.zero, kind, apiVersion, metadata } as KubeObject;
    this.#inOrder([], () => this.#listener.event({ type: 'BOOKMARK', object }));
  }

  /** Calls back when the watch stops for any reason, or at once if it has. */
  onStop(callback: () => void): void {
    if (this.#stopped) callback();
    else this.#onStop = callback;
  }

  stop(): void {
    this.#stopped = true;
    this.#onStop?.();
    this.#unsubscribe?.();
    this.#request.resource.onRetire.delete(this.end);
  }

  /** Ends the watch from the server's side. */
  readonly end = (error?: Error): void => {
    if (this.#stopped) return;
    this.stop();
    this.#listener.end(error);
  };

  #sendState(): void {
    const { resource, call } = this.#request;
    const stored = Array.from(candidates(resource, resource.collection.view(), this.#filter), ({ value }) => value);
    this.#inOrder(resource.allFromStored(stored), (objects) => {
      for (const object of objects) if (this.#matches(object)) this.#listener.event({ type: 'ADDED', object });
    });
    if (call.parameters.sendInitialEvents) this.bookmark(INITIAL_EVENTS_END);
  }

  #replay(): void {
    const { collection, servedSince } = this.#request.resource;
    const oldest = Math.max(collection.compactedAt, servedSince);
    const missed = this.#after < oldest ? undefined : collection.changesSince(this.#after, Number.POSITIVE_INFINITY);
    if (missed === undefined) this.end(expired(`too old resource version: ${this.#after} (${oldest})`));
    else for (const change of missed) this.#receive(change);
  }

  readonly #receive = ({ revision, key, entry, previous }: Change<KubeObject>): void => {
    if (revision <= this.#after || this.#stopped) return;
    const { resource } = this.#request;
    if (resource.strategy.conversion === undefined) return this.#deliver(entry?.value, previous?.value, revision, key);
    const stored = [entry, previous].flatMap((each) => (each ? [each.value] : []));
    try {
      this.#inOrder(resource.allFromStored(stored), (objects) =>
        this.#deliver(entry && objects[0], previous && objects.at(-1), revision, key),
      );
    } catch (error) {
      this.end(error as Error);
    }
  };

  #matches(object: KubeObject): boolean {
    const { namespace, test } = this.#filter;
    return (namespace === '' || object.metadata.namespace === namespace) && (test === undefined || test(object));
  }

  #deliver(object: KubeObject | undefined, previous: KubeObject | undefined, revision: number, key: string): void {
    const matched = previous !== undefined && this.#matches(previous);
    if (object !== undefined && this.#matches(object)) {
      this.#listener.event({ type: matched ? 'MODIFIED' : 'ADDED', object }, key);
    } else if (matched) {
      const departures = this.#request.services.once(departureCache);
      const last = departures.get(previous) ?? atRevision(previous, revision);
      departures.set(previous, last);
      this.#listener.event({ type: 'DELETED', object: last }, key);
    }
  }

  #inOrder(objects: Awaitable<readonly KubeObject[]>, deliver: (objects: readonly KubeObject[]) => void): void {
    if (this.#backlog === undefined && !(objects instanceof Promise)) {
      if (!this.#stopped) deliver(objects);
      return;
    }
    const delivered = Promise.all([objects, this.#backlog]).then(([converted]) => {
      if (this.#backlog === backlog) this.#backlog = undefined;
      if (!this.#stopped) deliver(converted);
    });
    const backlog: Promise<void> = this.#request.services.clock.track(delivered).catch(this.end);
    this.#backlog = backlog;
  }
}

// Keeps a cache of every kind that the server has, as kinds come and go.
import { onStop } from '../../client/component.ts';
import type { ServedKind } from '../../client/discovery.ts';
import { Informer } from '../../client/informer.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { isConditionTrue } from '../../kube/conditions.ts';
import { serviceUnavailable } from '../../kube/errors.ts';
import { qualified, splitApiVersion } from '../../kube/kind.ts';
import { seconds } from '../../kube/time.ts';
import { APIService, CustomResourceDefinition, type KubeObject, type OwnerReference } from '../../kube/types.ts';
import type { ControllerContext } from '../controller.ts';

export interface Source {
  /** `Deployment.apps`: the same in every version. */
  readonly id: string;
  readonly kind: ServedKind;
  /** Absent for a kind that is not collected. */
  readonly cache?: Informer<KubeObject>;
}

export interface SourceListener {
  changed(source: Source, object: KubeObject | undefined, previous: KubeObject | undefined): void;
  /** The set of kinds has been read again, or a new kind's cache has been filled. */
  refreshed(): void;
}

/** Events expire by themselves, and there are too many to watch. */
const IGNORED = ['Event', 'Event.events.k8s.io'];
const NEEDED_VERBS = ['list', 'watch', 'delete'];
/** A real server's discovery trails its definitions. */
const DISCOVERY_LAG = seconds(5);
const REFRESH = 'discovery';

export const sourceIdOf = ({ apiVersion, kind }: Pick<OwnerReference, 'apiVersion' | 'kind'>): string =>
  qualified(kind, splitApiVersion(apiVersion).group);

const definedId = ({ spec }: CustomResourceDefinition): string => qualified(spec.names.kind, spec.group);

const isServed = ({ spec, status }: CustomResourceDefinition): boolean =>
  isConditionTrue(status.conditions, 'Established') &&
  isConditionTrue(status.conditions, 'NamesAccepted') &&
  (spec.versions ?? []).some(({ served }) => served);

export class ServedKinds {
  readonly #context: ControllerContext;
  readonly #listener: SourceListener;
  readonly #sources = new Map<string, Source & { readonly stop: () => void }>();

  constructor(context: ControllerContext, listener: SourceListener) {
    this.#context = context;
    this.#listener = listener;
  }

  get(id: string): Source | undefined {
    return this.#sources.get(id);
  }

  /** Whether a CustomResourceDefinition still holds the kind's objects, even if it serves no version of them. */
  isDefined(id: string): boolean {
    return this.#context.informers.of(CustomResourceDefinition).count(definedId, id) > 0;
  }

  start(): void {
    const context = this.#context;
    const { clock, logger, informers } = context;
    const queue = new WorkQueue({
      name: 'garbage-collector-controller',
      clock,
      logger,
      process: () => this.#refresh(),
    });
    const refresh = (object: KubeObject | undefined): void => {
      queue.add(REFRESH);
      if (object === undefined) queue.addAfter(REFRESH, DISCOVERY_LAG);
    };
    onStop(context, informers.of(CustomResourceDefinition).onChange(refresh));
    onStop(context, informers.of(APIService).onChange(refresh));
    onStop(context, () => {
      queue.stop();
      for (const source of this.#sources.values()) source.stop();
    });
    queue.add(REFRESH);
    queue.start();
  }

  async #refresh(): Promise<void> {
    const { client, informers, signal } = this.#context;
    const served = new Map((await client.kinds()).map((kind) => [sourceIdOf(kind), kind]));
    if (signal.aborted) return;
    for (const [id, { kind, cache, stop }] of this.#sources) {
      const now = served.get(id);
      if (now?.version === kind.version && now.plural === kind.plural && !cache?.stopped) continue;
      stop();
      this.#sources.delete(id);
    }
    // All are added before any is listened to, or every dependent of a kind that comes later would seem to lack its owner.
    const added = [...served].flatMap(([id, kind]) => (this.#sources.has(id) ? [] : this.#add(id, kind)));
    for (const listen of added) listen();
    this.#listener.refreshed();

    const definitions = informers.of(CustomResourceDefinition).list();
    const awaited = definitions.find((each) => isServed(each) && !served.has(definedId(each)));
    if (awaited) throw serviceUnavailable(`discovery does not list ${awaited.metadata.name} yet`);
  }

  /** Gives the function that starts listening. */
  #add(id: string, kind: ServedKind): () => void {
    if (IGNORED.includes(id) || !NEEDED_VERBS.every((verb) => kind.verbs.includes(verb))) {
      this.#sources.set(id, { id, kind, stop: () => {} });
      return () => {};
    }
    const { client, clock, logger, informers } = this.#context;
    // A kind that only we need stays out of the shared caches: if it cannot be listed, it must hold up nobody else.
    const shared = informers.running(kind);
    const cache =
      shared ?? new Informer(kind, { client, clock, logger: { ...logger, warn: (text) => logger.debug(text) } });
    let unwatch: (() => void) | undefined;
    const source = { id, kind, cache, stop: () => (shared ? unwatch?.() : cache.stop()) };
    this.#sources.set(id, source);
    return () => {
      unwatch = cache.onChange((object, previous) => this.#listener.changed(source, object, previous));
      void cache.synced.then(() => this.#listener.refreshed());
    };
  }
}

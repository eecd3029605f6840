// The watch cache: a copy in memory of our keys in etcd, which one watch keeps up to date.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { Code, GrpcError } from '../etcd-protocol/grpc.ts';
import type { KeyValue, WatchEvent } from '../etcd-protocol/messages.ts';
import { emptyImage, MemoryStore } from '../memory.ts';
import { type Change, type Codec, imageOf, type StoreImage, type Write } from '../store.ts';
import { ATTEMPT_TIMEOUT, type EtcdClient } from './client.ts';
import type { Charter, EtcdLayout } from './layout.ts';
import { DEFAULT_PATIENCE, persist, RETRY_DELAY } from './patience.ts';

export interface MirrorParts<V> {
  readonly client: EtcdClient;
  readonly layout: EtcdLayout;
  readonly codec: Codec<V>;
  readonly logger: Logger;
  readonly charter: Charter;
  /** The keys that someone else has filled with what the codec cannot read. The copy lacks them. */
  readonly unreadable: Set<string>;
}

/** A commit of this process, which the mirror looks out for. */
export interface Expected<V> {
  /** By etcd's key. They spare the decoding, and keep what they share with other values. */
  readonly values: ReadonlyMap<string, V | undefined>;
  seen?: { readonly revision: number; readonly changes: readonly Change<V>[] };
}

interface Listing<V> {
  readonly image: StoreImage<V>;
  /** These three are etcd's own revisions. */
  readonly readAt: number;
  readonly fence: number;
  readonly charter: number;
}

const PAGE_SIZE = 500;

function decodeOrSkip<V>(
  { codec, logger, unreadable }: MirrorParts<V>,
  { key, value }: KeyValue,
  similar: V | undefined,
): V | undefined {
  try {
    return codec.decode(value, similar);
  } catch (error) {
    unreadable.add(key);
    logger.error(`the key ${key} in etcd is ignored, since its value cannot be read: ${messageOf(error)}`);
    return undefined;
  }
}

async function list<V>(parts: MirrorParts<V>): Promise<Listing<V>> {
  const { client, layout, codec, charter } = parts;
  const offset = charter.revisionOffset;
  const store = new MemoryStore(codec);
  parts.unreadable.clear();
  const ours = new Map<string, number>();
  let [readAt, latest, start] = [0, 0, layout.range.key];
  let neighbour: V | undefined;
  for (let more = true; more; ) {
    const request = { ...layout.range, key: start, revision: readAt, limit: PAGE_SIZE };
    const page = await persist(performance.now() + DEFAULT_PATIENCE, () => client.call('range', request));
    for (const kv of page.kvs) {
      latest = Math.max(latest, kv.modRevision);
      start = `${kv.key}\0`;
      const place = layout.locate(kv.key);
      if (place === undefined) ours.set(kv.key, kv.modRevision);
      else if ((neighbour = decodeOrSkip(parts, kv, neighbour)) !== undefined) {
        const [createRevision, modRevision] = [kv.createRevision + offset, kv.modRevision + offset];
        const value = codec.stamp(neighbour, modRevision);
        store
          .collection(place.collection)
          .load({ key: place.key, value, createRevision, modRevision, version: kv.version });
      }
    }
    readAt ||= page.header.revision;
    more = page.more;
  }
  // Not `readAt`, which other users of etcd move on too: every replica must give one state the same revision.
  const image = { ...emptyImage<V>(latest + offset), collections: imageOf(store).collections };
  return { image, readAt, fence: ours.get(layout.fence) ?? 0, charter: ours.get(layout.charter) ?? 0 };
}

/** The commits that turn what a store holds into an image, by revision. Each key gets only its last. */
function commitsBetween<V>(store: MemoryStore<V>, image: StoreImage<V>): [number, Write<V>[]][] {
  const commits = new Map<number, Write<V>[]>([[image.revision, []]]);
  const add = (revision: number, write: Write<V>): unknown =>
    commits.get(revision)?.push(write) ?? commits.set(revision, [write]);
  for (const [collection, view] of image.collections) {
    for (const { key, value, createRevision, modRevision } of view.range()) {
      const old = store.collection(collection).get(key);
      if (old && old.createRevision !== createRevision)
        add(Math.max(createRevision - 1, store.revision), { collection, key, value: undefined });
      if (old?.modRevision !== modRevision) add(modRevision, { collection, key, value });
    }
  }
  for (const [collection, view] of imageOf(store).collections) {
    for (const { key } of view.range()) {
      if (!image.collections.get(collection)?.get(key)) add(image.revision, { collection, key, value: undefined });
    }
  }
  return [...commits].sort(([a], [b]) => a - b);
}

export class Mirror<V> {
  readonly state: MemoryStore<V>;
  /** By the commit's id. */
  readonly expected = new Map<string, Expected<V>>();
  /** The fence's revision in etcd. */
  fence: number;
  /** How often changes were missed, because etcd had compacted them before the watch came back. */
  gaps = 0;
  readonly #parts: MirrorParts<V>;
  readonly #charter: number;
  readonly #waiters = new Set<() => void>();
  #through: number;
  #ended: GrpcError | undefined;

  private constructor(parts: MirrorParts<V>, { image, readAt, fence, charter }: Listing<V>) {
    this.#parts = parts;
    this.state = new MemoryStore(parts.codec, { image });
    this.fence = fence;
    this.#charter = charter;
    this.#through = readAt;
    void this.#follow();
  }

  static async open<V>(parts: MirrorParts<V>): Promise<Mirror<V>> {
    return new Mirror(parts, await list(parts));
  }

  /** The revision of etcd up to which the copy is complete. */
  get through(): number {
    return this.#through;
  }

  cannotRead(etcdKey: string): boolean {
    return this.#parts.unreadable.has(etcdKey);
  }

  /** Resolves once the copy shows that revision of etcd, at which one of our keys changed. One attempt. */
  async reach(revision: number): Promise<void> {
    if (this.#ended) throw this.#ended;
    if (revision <= this.#through) return;
    await new Promise<void>((resolve, reject) => {
      const finish = (error?: Error): void => {
        clearTimeout(timer);
        this.#waiters.delete(check);
        if (error) reject(error);
        else resolve();
      };
      const check = (): void => (this.#ended || revision <= this.#through ? finish(this.#ended) : undefined);
      const timer = setTimeout(() => {
        finish(new GrpcError(Code.deadlineExceeded, 'the watch of etcd has fallen behind'));
        this.#parts.client.moveOn('its watch fell behind');
      }, ATTEMPT_TIMEOUT);
      this.#waiters.add(check);
    });
  }

  end(reason: string): void {
    this.#ended ??= new GrpcError(Code.failedPrecondition, reason);
    for (const check of this.#waiters) check();
  }

  async #follow(): Promise<void> {
    const { client, layout, logger } = this.#parts;
    while (!this.#ended) {
      try {
        const createRequest = { ...layout.range, startRevision: this.#through + 1 };
        for await (const { events, canceled, compactRevision } of client.stream('watch', { createRequest })) {
          if (compactRevision > 0) this.#bridge(await list(this.#parts));
          else this.#applyAll(events);
          for (const check of this.#waiters) check();
          if (canceled || this.#ended) break;
        }
      } catch (error) {
        if (!this.#ended)
          logger[error instanceof GrpcError ? 'info' : 'error'](`the watch of etcd broke off: ${messageOf(error)}`);
      }
      await sleep(RETRY_DELAY, undefined, { ref: false });
    }
  }

  /** etcd never splits a revision's events between two answers. */
  #applyAll(events: readonly WatchEvent[]): void {
    let start = 0;
    for (const [index, { kv }] of events.entries()) {
      if (kv.modRevision === events[index + 1]?.kv.modRevision) continue;
      if (!this.#ended) this.#apply(kv.modRevision, events.slice(start, index + 1));
      start = index + 1;
    }
  }

  #apply(etcdRevision: number, events: readonly WatchEvent[]): void {
    const { layout, charter } = this.#parts;
    const eventAt = (key: string): WatchEvent | undefined => events.find(({ kv }) => kv.key === key);
    if (eventAt(layout.charter)) return this.#disown();
    const fenceEvent = eventAt(layout.fence);
    if (fenceEvent) this.fence = fenceEvent.type === 'PUT' ? etcdRevision : 0;
    const expected = this.expected.get(Buffer.from(eventAt(layout.head)?.kv.value ?? []).toString());
    const writes = events.flatMap(({ type, kv }): Write<V>[] => {
      const place = layout.locate(kv.key);
      if (place === undefined) return [];
      this.#parts.unreadable.delete(kv.key);
      if (type === 'DELETE' || expected) return [{ ...place, value: expected?.values.get(kv.key) }];
      return [
        {
          ...place,
          value: decodeOrSkip(this.#parts, kv, this.state.collection(place.collection).get(place.key)?.value),
        },
      ];
    });
    const revision = etcdRevision + charter.revisionOffset;
    this.#through = etcdRevision;
    const changes = this.state.apply(revision, writes);
    if (expected) expected.seen = { revision, changes };
  }

  /** Open watches get the net changes. New ones cannot start inside the gap, whose history is not the true one. */
  #bridge({ image, readAt, fence, charter }: Listing<V>): void {
    if (charter !== this.#charter) return this.#disown();
    this.fence = fence;
    this.#through = readAt;
    if (image.revision <= this.state.revision) return;
    this.gaps++;
    for (const [revision, writes] of commitsBetween(this.state, image)) this.state.apply(revision, writes);
    for (const collection of this.state.collections()) collection.compact(image.revision);
  }

  #disown(): void {
    const reason = 'the cluster in etcd has been replaced or removed; restart this process';
    this.#parts.logger.error(reason);
    this.end(reason);
  }
}

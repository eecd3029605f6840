// Stores of plain text, and a disk in memory that can fail and lose power.
import { RealClock } from '../../src/clock/real.ts';
import { SILENT } from '../../src/kube/logger.ts';
import { type EtcdOptions, EtcdStore } from '../../src/store/etcd/etcd-store.ts';
import { serveEtcdApi } from '../../src/store/etcd-api/server.ts';
import type { Disk } from '../../src/store/log/disk.ts';
import { type LogOptions, LogStore } from '../../src/store/log/log-store.ts';
import { MemoryStore } from '../../src/store/memory.ts';
import type { Codec, LocalStore, Store } from '../../src/store/store.ts';
import type { Context } from './commands.ts';

export interface Text {
  readonly text: string;
  readonly revision?: number;
  readonly lease?: bigint;
}

export const THINGS = '/data/things/';

export const codec: Codec<Text> = {
  encode: ({ text }) => Buffer.from(text),
  decode: (bytes) => ({ text: Buffer.from(bytes).toString() }),
  stamp: (value, revision) => ({ ...value, revision }),
};

export const put = (key: string, text: string, expect?: number) => ({
  collection: THINGS,
  key,
  value: { text },
  expect,
});
export const remove = (key: string, expect?: number) => ({ collection: THINGS, key, value: undefined, expect });
export const contentOf = (store: Store<Text>) =>
  Object.fromEntries([...store.collection(THINGS).view().range()].map(({ key, value }) => [key, value.text]));

export const openLog = (disk: Disk, options: Partial<LogOptions<Text>> = {}) =>
  LogStore.open({ disk, codec, clock: new RealClock(), logger: SILENT, ...options });

export async function openEtcdStore(context: Context, urls: string[], options: Partial<EtcdOptions<Text>> = {}) {
  const naming = {
    ownPrefix: '/data/',
    etcdPrefix: '/test/',
    collectionAt: (key: string) => /^\/data\/\w+\//.exec(key)?.[0],
  };
  const endpoints = urls.map((url) => new URL(url));
  const store = await EtcdStore.open({
    endpoints,
    naming,
    codec,
    clock: new RealClock(),
    logger: SILENT,
    notes: new Map(),
    ...options,
  });
  context.onTestFinished(() => store.close());
  return store;
}

/** The etcd API of a store, in this process. Gives its URL. */
export async function serveAsEtcd(
  context: Context,
  store: LocalStore<Text> = new MemoryStore(codec),
  clock: Parameters<typeof serveEtcdApi>[0]['clock'] = new RealClock(),
) {
  const layout = {
    codec,
    ownPrefix: '/data/',
    clientCollection: 'clients',
    wrap: ({ value, lease }: { value: Uint8Array; lease: bigint }) => ({
      text: Buffer.from(value).toString('latin1'),
      lease,
    }),
    unwrap: ({ text, lease = 0n }: Text) => ({ value: Buffer.from(text, 'latin1'), lease }),
  };
  const api = await serveEtcdApi({ store, layout, clock, host: '127.0.0.1', port: 0 });
  context.onTestFinished(() => api.close().finally(() => clock.stop()));
  return api.url;
}

interface FakeFile {
  bytes: Buffer;
  synced: Buffer;
}

export class FakeDisk implements Disk {
  readonly files: Map<string, FakeFile>;
  /** Called before each change; what it throws is the operation's failure. */
  before: (operation: string, name: string) => void | Promise<void> = () => {};
  #syncedNames: Map<string, FakeFile>;

  constructor(content: Record<string, Buffer> = {}) {
    this.files = new Map(Object.entries(content).map(([name, bytes]) => [name, { bytes, synced: bytes }]));
    this.#syncedNames = new Map(this.files);
  }

  content(): Record<string, Buffer> {
    return Object.fromEntries([...this.files].map(([name, { bytes }]) => [name, bytes]));
  }

  /** What a loss of power now would leave: only what was synced. Names may reach the disk without being synced. */
  afterPowerLoss({ keepNames = false } = {}): FakeDisk {
    const names = keepNames ? this.files : this.#syncedNames;
    return new FakeDisk(Object.fromEntries([...names].map(([name, { synced }]) => [name, synced])));
  }

  pathOf(name: string) {
    return `/disk/${name}`;
  }

  async list() {
    return [...this.files.keys()];
  }

  async open(name: string, mode: string) {
    if (mode === 'create') {
      await this.before('create', name);
      this.files.set(name, { bytes: Buffer.alloc(0), synced: Buffer.alloc(0) });
    }
    const file = this.files.get(name) as FakeFile;
    return {
      size: async () => file.bytes.length,
      read: async (position: number, length: number) => file.bytes.subarray(position, position + length),
      write: async (position: number, bytes: Buffer) => {
        const upTo = (length: number) => Buffer.concat([file.bytes.subarray(0, position), bytes.subarray(0, length)]);
        file.bytes = upTo(bytes.length >> 1);
        await this.before('write', name);
        file.bytes = upTo(bytes.length);
      },
      truncate: async (length: number) => {
        await this.before('truncate', name);
        file.bytes = file.bytes.subarray(0, length);
      },
      sync: async () => {
        await this.before('sync', name);
        file.synced = file.bytes;
      },
      close: async () => {},
    };
  }

  async rename(from: string, to: string) {
    await this.before('rename', to);
    this.files.set(to, this.files.get(from) as FakeFile).delete(from);
  }

  async remove(name: string) {
    await this.before('remove', name);
    this.files.delete(name);
  }

  async sync() {
    await this.before('sync', '.');
    this.#syncedNames = new Map(this.files);
  }
}

import { describe, expect, test } from 'vitest';
import { type Context, temporaryFolder } from '../../test/support/commands.ts';
import { startEtcd } from '../../test/support/etcd.ts';
import {
  codec,
  contentOf,
  openEtcdStore,
  openLog,
  put,
  remove,
  serveAsEtcd,
  type Text,
  THINGS,
} from '../../test/support/stores.ts';
import { diskAt } from './log/disk.ts';
import { MemoryStore } from './memory.ts';
import { imageOf, type Store } from './store.ts';

const BACK_ENDS: Record<string, (context: Context) => Promise<Store<Text>>> = {
  memory: async () => new MemoryStore(codec),
  async 'the log'(context) {
    const store = await openLog(diskAt(temporaryFolder(context)), { logBytes: 200 });
    context.onTestFinished(() => store.close());
    return store;
  },
  'real etcd': async (context) => openEtcdStore(context, [await startEtcd(context)]),
  'our own etcd API': async (context) => openEtcdStore(context, [await serveAsEtcd(context)]),
};

async function revisionOf(store: Store<Text>, ...writes: Parameters<Store<Text>['commit']>[0]) {
  const result = await store.commit(writes);
  if (!result.committed) throw new Error('refused');
  return result.revision;
}

describe.each(Object.entries(BACK_ENDS))('a store on %s', (_, open) => {
  test('stamps each value with its revision, and counts the versions of a key until it is deleted', async (context) => {
    const store = await open(context);
    const things = store.collection(THINGS);
    const created = await revisionOf(store, put('é/a', '1'));
    const changed = await revisionOf(store, put('é/a', '2'));
    expect(changed).toBeGreaterThan(created);
    expect(store.revision).toBe(changed);
    const value = { text: '2', revision: changed };
    expect(things.get('é/a')).toEqual({ key: 'é/a', value, createRevision: created, modRevision: changed, version: 2 });

    await store.commit([remove('é/a')]);
    expect(things.size).toBe(0);
    const again = await revisionOf(store, put('é/a', '3', 0));
    expect(things.get('é/a')).toMatchObject({ createRevision: again, version: 1 });
  });

  test('makes all the writes of a commit at one revision, or none', async (context) => {
    const store = await open(context);
    const first = await revisionOf(store, put('a', '1'));
    expect(await store.commit([put('b', '1', 0), put('a', '2', 0)])).toEqual({ committed: false });
    expect(await store.commit([put('b', '1', 0), remove('a', first + 1)])).toEqual({ committed: false });
    expect([store.revision, contentOf(store)]).toEqual([first, { a: '1' }]);

    const seen: unknown[] = [];
    store.collection(THINGS).subscribe(() => seen.push(contentOf(store)));
    const result = await store.commit([put('z', '1', 0), remove('absent'), remove('a', first)]);
    const changes = [
      { key: 'z', previous: undefined },
      { key: 'a', entry: undefined },
    ];
    expect(result).toMatchObject({ revision: store.revision, changes });
    expect(seen).toEqual([{ z: '1' }, { z: '1' }]);
  });

  test('lets one of many rivals win, and shows the others its write', async (context) => {
    const store = await open(context);
    const things = store.collection(THINGS);
    const count = async () => {
      for (;;) {
        const entry = things.get('n');
        if (
          (await store.commit([put('n', String(Number(entry?.value.text ?? 0) + 1), entry?.modRevision ?? 0)]))
            .committed
        )
          return;
        expect(things.get('n')).not.toBe(entry);
      }
    };
    await Promise.all(Array.from({ length: 20 }, count));
    expect(things.get('n')).toMatchObject({ value: { text: '20' }, version: 20 });
  });

  test('shows the past and its changes in order, back to the compaction point', async (context) => {
    const store = await open(context);
    const things = store.collection(THINGS);
    const start = await revisionOf(store, put('b', '1'), put('a', '1'), put('c', '1'));
    const [early, image] = [things.view(), imageOf(store)];
    const heard: number[] = [];
    things.subscribe(({ revision }) => heard.push(revision));
    const revisions = await Promise.all(
      [put('a', '2'), remove('b'), put('d', '1')].map((write) => revisionOf(store, write)),
    );

    expect(heard).toEqual(revisions.sort((a, b) => a - b));
    expect(things.changesSince(start, 10)?.map(({ revision }) => revision)).toEqual(heard);
    for (const view of [early, things.view(start)])
      expect([...(view?.range('a', 'c') ?? [])].map(({ key }) => key)).toEqual(['a', 'b']);
    const fork = new MemoryStore(codec, { image });
    await fork.commit([remove('c')]);
    expect([contentOf(fork), contentOf(store)]).toEqual([
      { a: '1', b: '1' },
      { a: '2', c: '1', d: '1' },
    ]);

    things.compact(start + 1);
    expect([things.view(start), things.changesSince(start, 10)]).toEqual([undefined, undefined]);
    expect(things.changesSince(start + 1, 10)).toHaveLength(2);
  });
});

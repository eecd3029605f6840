import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { contentOf, FakeDisk, openLog, put, remove, THINGS } from '../../../test/support/stores.ts';
import { SILENT } from '../../kube/logger.ts';

const LOG = 'log-00000001';

/** Three records, and the size of the log after each. */
async function shortLog() {
  const disk = new FakeDisk();
  const store = await openLog(disk);
  const ends = [disk.content()[LOG]?.length ?? 0];
  for (const writes of [[put('a', '1')], [put('b', '2'), remove('a')], [put('c', '3')]]) {
    await store.commit(writes);
    ends.push(disk.content()[LOG]?.length ?? 0);
  }
  const states: object[] = [{}, { a: '1' }, { b: '2' }, { b: '2', c: '3' }];
  return { log: disk.content()[LOG] as Buffer, ends, states };
}

test('a write is neither acknowledged nor seen before its sync, which it shares with those beside it', async () => {
  const disk = new FakeDisk();
  const store = await openLog(disk);
  const events: unknown[] = [];
  store.collection(THINGS).subscribe(({ key }) => events.push(`heard ${key}`));
  disk.before = (operation) => void events.push([operation, contentOf(store)]);
  await Promise.all(
    ['a', 'b'].map((key) => store.commit([put(key, '1')]).then(() => events.push(`acknowledged ${key}`))),
  );
  expect(events).toEqual([['write', {}], ['sync', {}], 'heard a', 'heard b', 'acknowledged a', 'acknowledged b']);
});

test('a loss of power at any step, of a checkpoint too, loses nothing acknowledged and reuses no revision', async () => {
  const disk = new FakeDisk();
  const acknowledged = new Map<string, number>();
  const crashes: { disk: FakeDisk; acknowledged: Map<string, number> }[] = [];
  const steps = new Set<string>();
  disk.before = async (operation, name) => {
    steps.add(`${operation} ${name.replace(/-\d+/, '')}`);
    const left = [disk.afterPowerLoss(), disk.afterPowerLoss({ keepNames: true }), new FakeDisk(disk.content())];
    crashes.push(...left.map((each) => ({ disk: each, acknowledged: new Map(acknowledged) })));
    await new Promise(setImmediate);
  };
  const store = await openLog(disk, { logBytes: 300 });
  const writer = async (name: string) => {
    for (let i = 0; i < 25; i++) {
      const result = await store.commit([put(`${name}${i % 5}`, String(i))]);
      if (result.committed) acknowledged.set(`${name}${i % 5}`, result.revision);
    }
  };
  await Promise.all(['x', 'y', 'z'].map(writer));
  await store.close();

  expect([...steps]).toEqual(expect.arrayContaining(['write checkpoint.draft', 'rename checkpoint', 'remove log']));
  expect(disk.files.size).toBeLessThanOrEqual(4);
  for (const crash of crashes) {
    const reopened = await openLog(crash.disk);
    const lost = [...crash.acknowledged].filter(
      ([key, revision]) => !((reopened.collection(THINGS).get(key)?.modRevision ?? 0) >= revision),
    );
    expect(lost).toEqual([]);
    expect(reopened.revision).toBeGreaterThanOrEqual(Math.max(...crash.acknowledged.values()));
  }
});

test('a log that is cut at any byte keeps its whole records, says what it dropped, and goes on', async () => {
  const { log, ends, states } = await shortLog();
  for (let length = ends[0] ?? 0; length <= log.length; length++) {
    const disk = new FakeDisk({ [LOG]: log.subarray(0, length) });
    const warnings: string[] = [];
    const store = await openLog(disk, { logger: { ...SILENT, warn: (message) => warnings.push(message) } });
    const state = states[ends.findLastIndex((end) => end <= length)];
    expect(contentOf(store)).toEqual(state);
    expect(warnings).toEqual(ends.includes(length) ? [] : [expect.stringMatching(/torn .* \/disk\/log-00000001/)]);
    await store.commit([put('later', '1')]);
    expect(contentOf(await openLog(disk.afterPowerLoss()))).toEqual({ ...state, later: '1' });
  }
  expect(contentOf(await openLog(new FakeDisk({ [LOG]: Buffer.concat([log, Buffer.alloc(4096)]) })))).toEqual(
    states[3],
  );
});

async function expectRefusal(content: Record<string, Buffer>, message: string | RegExp) {
  const disk = new FakeDisk(content);
  await expect(openLog(disk)).rejects.toThrow(message);
  expect(isDeepStrictEqual(disk.content(), content)).toBe(true);
}

const flipped = (bytes: Buffer, at: number) =>
  Buffer.from(bytes.map((byte, index) => (index === at ? byte ^ 0x10 : byte)));

test('damage to any byte before the last record refuses to start, names the file, and changes nothing', async () => {
  const { log, ends } = await shortLog();
  for (let at = 0; at < (ends[2] ?? 0); at++) await expectRefusal({ [LOG]: flipped(log, at) }, `/disk/${LOG}`);
  await expectRefusal({ [LOG]: Buffer.from('kubetwin log 2\n') }, /log-00000001 has format version 2/);
});

test('so does a damaged, cut or missing checkpoint, and a missing log', async () => {
  const disk = new FakeDisk();
  const store = await openLog(disk, { logBytes: 40 });
  for (const key of ['a', 'b']) await store.commit([put(key, '1')]);
  await expect.poll(() => [...disk.files.keys()].sort()).toEqual(['checkpoint-00000002', 'log-00000002']);
  const { 'checkpoint-00000002': checkpoint, 'log-00000002': log } = disk.content() as Record<string, Buffer> & {
    'checkpoint-00000002': Buffer;
    'log-00000002': Buffer;
  };
  for (let at = 0; at < checkpoint.length; at++) {
    for (const bad of [flipped(checkpoint, at), checkpoint.subarray(0, at)]) {
      await expectRefusal({ 'checkpoint-00000002': bad, 'log-00000002': log }, '/disk/checkpoint-00000002');
    }
  }
  await expectRefusal({ 'log-00000002': log }, '/disk/checkpoint-00000002 is missing');
  await expectRefusal({ 'checkpoint-00000002': checkpoint }, '/disk/log-00000002 is missing');
});

test.each([['write'], ['sync'], ['write', 'truncate']])(
  'a failing %s fails the write with a 500, and the store recovers',
  async (...failing) => {
    const disk = new FakeDisk();
    const store = await openLog(disk);
    await store.commit([put('kept', '1')]);
    disk.before = (operation) => {
      if (failing.includes(operation)) throw new Error('ENOSPC: no space left on device');
    };
    for (const outcome of await Promise.allSettled(
      [put('lost', 'x'.repeat(500), 0), put('lost', 'y', 0)].map((write) => store.commit([write])),
    )) {
      expect(outcome).toMatchObject({ reason: { code: 500, message: expect.stringContaining('ENOSPC') } });
    }
    expect(contentOf(store)).toEqual({ kept: '1' });

    disk.before = () => {};
    expect(await store.commit([put('lost', 'found', 0)])).toMatchObject({ committed: true, revision: 3 });
    expect(contentOf(await openLog(disk.afterPowerLoss()))).toEqual({ kept: '1', lost: 'found' });
  },
);

test('writes go on while a checkpoint is stuck, and after it has failed', async () => {
  const disk = new FakeDisk();
  const store = await openLog(disk, { logBytes: 40 });
  let fail: (error: Error) => void = () => {};
  const stuck = new Promise<void>((_, reject) => (fail = reject));
  disk.before = (operation, name) => (operation === 'sync' && name.startsWith('checkpoint') ? stuck : undefined);
  for (const key of 'abc') await store.commit([put(key, '1')]);
  fail(new Error('EIO'));
  for (const key of 'def') await store.commit([put(key, '1')]);
  expect(Object.keys(contentOf(await openLog(disk.afterPowerLoss()))).join('')).toBe('abcdef');
});

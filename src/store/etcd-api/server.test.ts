// Speaks to the JSON gateway with `fetch`, so that no code of ours stands on the client's side.
import { expect, test } from 'vitest';
import { LONG_RUN, startEtcd } from '../../../test/support/etcd.ts';
import { codec, FakeDisk, openLog, put, serveAsEtcd } from '../../../test/support/stores.ts';
import { Random } from '../../clock/random.ts';
import { VirtualClock } from '../../clock/virtual.ts';
import { MemoryStore } from '../memory.ts';

const b64 = (text: string) => Buffer.from(text, 'latin1').toString('base64');
const MEMBERS_OWN = ['cluster_id', 'member_id', 'raft_term'];
const parse = (text: string) => JSON.parse(text, (name, value) => (MEMBERS_OWN.includes(name) ? undefined : value));

async function ask(url: string, route: string, body: object) {
  const response = await fetch(`${url}/v3/${route}`, { method: 'POST', body: JSON.stringify(body) });
  return { status: response.status, ...parse(await response.text()) };
}

async function* watch(url: string, ...requests: object[]) {
  const response = await fetch(`${url}/v3/watch`, {
    method: 'POST',
    body: requests.map((each) => JSON.stringify(each)).join('\n'),
  });
  let partial = '';
  for await (const chunk of response.body ?? []) {
    const lines = (partial + Buffer.from(chunk).toString()).split('\n');
    partial = lines.pop() ?? '';
    yield* lines.map((line) => parse(line).result);
  }
}

/** What a watch shows, up to the put of a key that sorts last. */
async function replay(url: string, request: object) {
  const seen = [];
  for await (const { events = [], canceled, compact_revision, cancel_reason } of watch(url, {
    create_request: request,
  })) {
    if (canceled) return [{ compact_revision, cancel_reason }];
    seen.push(...events);
    if (seen.at(-1)?.kv.key === b64('\xff\xff')) return seen;
  }
}

function generator(random: Random, revision: () => number) {
  const pick = <T>(...items: T[]) => items[random.below(items.length)] as T;
  const rarely = <T>(value: T, odds = 5) => (random.below(odds) === 0 ? value : undefined);
  const key = () => rarely('', 80) ?? b64(pick('a', 'a\0', 'a/1', 'a/2', 'b', 'b/1', 'c', '\x80', '\xff'));
  const span = () => ({ key: key(), range_end: rarely(pick(key(), b64('\0'), b64('c')), 2) });
  const value = () => b64(pick('', 'x', 'y', '\0\xfe'));
  const past = () => String(Math.max(0, revision() + 1 - random.below(12)));
  const lease = () => pick('1', '2', '9223372036854775807');
  const range = () => ({
    ...span(),
    limit: rarely(random.below(4), 3),
    revision: rarely(past(), 3),
    sort_order: rarely(pick('ASCEND', 'DESCEND'), 3),
    sort_target: rarely(pick('KEY', 'VERSION', 'CREATE', 'MOD', 'VALUE'), 3),
    keys_only: rarely(true),
    count_only: rarely(true, 10),
    ...rarely({ [pick('min_mod_revision', 'max_mod_revision', 'minCreateRevision', 'maxCreateRevision')]: past() }),
  });
  const putting = () => ({
    key: key(),
    value: value(),
    lease: rarely(lease()),
    prev_kv: rarely(true, 2),
    ignore_value: rarely(true, 15),
    ignore_lease: rarely(true, 15),
  });
  const deleting = () => ({ ...pick(span(), { key: key() }), prev_kv: rarely(true, 2) });
  const compare = () => ({
    ...pick(span(), { key: key() }),
    result: pick('EQUAL', 'GREATER', 'LESS', 'NOT_EQUAL'),
    ...pick<object>(
      { target: 'VERSION', version: random.below(3) },
      { target: 'CREATE', create_revision: pick('0', past()) },
      { target: 'MOD', mod_revision: past() },
      { target: 'VALUE', value: value() },
      { target: 'LEASE', lease: pick('0', lease()) },
    ),
  });
  const some = (make: () => object) => Array.from({ length: random.below(4) }, make);
  const txn = (depth: number): object => {
    const operation = () =>
      pick<() => object>(
        () => ({ request_range: range() }),
        () => ({ request_put: putting() }),
        () => ({ request_delete_range: deleting() }),
        () => (depth < 2 && rarely(true, 2) ? { request_txn: txn(depth + 1) } : { request_put: putting() }),
      )();
    return { compare: some(compare).slice(1), success: some(operation), failure: some(operation) };
  };
  return (): [string, object] => {
    const common = pick<[string, object]>(
      ['kv/range', range()],
      ['kv/put', putting()],
      ['kv/put', putting()],
      ['kv/txn', txn(0)],
      ['kv/txn', txn(0)],
    );
    const rare = pick<[string, object]>(
      ['kv/deleterange', deleting()],
      ['kv/compaction', { revision: past(), physical: true }],
      ['lease/grant', { ID: lease(), TTL: 9000 }],
      ['lease/grant', { ID: lease(), TTL: 9000 }],
      ['lease/revoke', { ID: lease() }],
    );
    return rarely(rare, 6) ?? common;
  };
}

// Seed 5 crashes real etcd, with a put that keeps the lease of a key which the same transaction has deleted.
test.for(LONG_RUN ? [1, 2, 3, 4, 6, 7, 8] : [1, 2])(
  'random operations get the answers of real etcd (seed %i)',
  async (seed, context) => {
    const store = seed % 2 ? new MemoryStore(codec) : await openLog(new FakeDisk());
    const [real, ours] = [await startEtcd(context), await serveAsEtcd(context, store)];
    const next = generator(new Random(seed), () => store.revision);
    const both = async (route: string, body: object) => {
      const [expected, actual] = await Promise.all([ask(real, route, body), ask(ours, route, body)]);
      expect(actual, `${route} ${JSON.stringify(body)}`).toEqual(expected);
    };
    for (let step = 1; step <= (LONG_RUN ? 1500 : 500); step++) {
      await both(...next());
      if (step % 100 !== 0) continue;
      await both('kv/put', { key: b64('\xff\xff') });
      await both('kv/deleterange', { key: b64('\xff\xff') });
      await both('kv/put', { key: b64('\xff\xff') });
      const request = {
        key: b64('a\0'),
        range_end: b64('\0'),
        start_revision: Math.max(1, store.revision - 15),
        prev_kv: true,
        filters: step % 200 ? [] : ['NODELETE'],
      };
      const upToMarker = (events: any[] = []) =>
        events.slice(0, events.findIndex(({ kv }) => kv?.key === b64('\xff\xff')) + 1 || undefined);
      expect(upToMarker(await replay(ours, request))).toEqual(upToMarker(await replay(real, request)));
    }
    expect(store.revision).toBeGreaterThan(100);
  },
);

test('a lease takes its keys with it when it runs out, at one revision, unless it is kept alive', async (context) => {
  const clock = new VirtualClock();
  const url = await serveAsEtcd(context, undefined, clock);
  const { ID } = await ask(url, 'lease/grant', { TTL: 10 });
  for (const key of ['a', 'b']) await ask(url, 'kv/put', { key: b64(key), lease: ID });
  const all = () => ask(url, 'kv/range', { key: b64('\0'), range_end: b64('\0') });

  await clock.advance(9000);
  expect(await ask(url, 'lease/keepalive', { ID })).toMatchObject({ result: { ID, TTL: '10' } });
  await clock.advance(9999);
  expect(await all()).toMatchObject({ count: '2' });
  await clock.advance(1);
  expect(await all()).toEqual({ status: 200, header: { revision: '4' } });
  expect(await ask(url, 'lease/timetolive', { ID })).toMatchObject({ TTL: '-1' });
});

test("a watch replays the store's own keys, reports progress only after that, and then follows", async (context) => {
  const store = new MemoryStore(codec);
  const url = await serveAsEtcd(context, store);
  for (let i = 0; i < 2500; i++) await store.commit([put(`k${i}`, 'x'.repeat(2000))]);
  const revisions: number[] = [];
  const create_request = { key: b64('/data/'), range_end: b64('/data0'), start_revision: 2 };
  for await (const { events = [], watch_id, header } of watch(url, { create_request }, { progress_request: {} })) {
    revisions.push(...events.map(({ kv }: any) => Number(kv.mod_revision)));
    if (watch_id === '-1') {
      expect([header.revision, revisions.length]).toEqual(['2501', 2500]);
      await store.commit([put('live', '')]);
    }
    if (revisions.length > 2500) break;
  }
  expect(revisions).toEqual(Array.from({ length: 2501 }, (_, at) => at + 2));
});

test('bad requests, writes to read-only keys and web pages are refused, and change nothing', async (context) => {
  const store = new MemoryStore(codec);
  await store.commit([put('a', '1')]);
  const url = await serveAsEtcd(context, store);
  const post = async (body: string, headers = {}) =>
    (await fetch(`${url}/v3/kv/put`, { method: 'POST', body, headers })).status;
  for (const body of ['{', '[]', '{"key":1}', '{"key":"*"}', '{"key":"YQ==","lease":"1.5"}', ''])
    expect(await post(body), body).toBe(400);
  expect(await post('{"key":"YQ=="}', { origin: 'https://example.test' })).toBe(403);
  expect(await ask(url, 'kv/put', { key: b64('big'), value: b64('x'.repeat(1_600_000)) })).toMatchObject({ code: 3 });
  expect(await ask(url, 'kv/put', { key: b64('/data/things/a') })).toMatchObject({ code: 7 });
  expect(await ask(url, 'kv/deleterange', { key: b64('\0'), range_end: b64('\0') })).toMatchObject({ code: 7 });
  expect(store.revision).toBe(2);
});

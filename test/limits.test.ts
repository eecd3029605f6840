// The limits in docs/limits.md, each met by a client of a server whose heap is small.
import { expect, test } from 'vitest';
import { parseYaml } from '../src/schema/yaml.ts';
import { request } from '../src/transport/request.ts';
import { startKubetwin } from './support/cli.ts';
import type { Context } from './support/commands.ts';
import { answerOf, rawClient, statusOf } from './support/raw-client.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const KIB = 1024;
const MIB = 1024 * KIB;
const YAML = { 'content-type': 'application/yaml' };

/** The text starts with `mark`, since the store keeps equal values only once. */
const aMap = (name: string, size = 1, mark = name) => ({ metadata: { name }, data: { text: mark.padEnd(size) } });
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

async function smallServer(context: Context, flags = ['--api-only']) {
  const server = await startKubetwin(context, flags, {
    NODE_OPTIONS: '--max-old-space-size=64',
    KUBETWIN_FREEZE: '',
  });
  return { ...server, client: await rawClient(context, server.kubeconfig) };
}

test('a body that is too large, too deep or too costly is refused, and the server goes on', async (context) => {
  const { client } = await smallServer(context);
  await client.send('POST', MAPS, aMap('a'));
  const aliases = times(30, (level) => `k${level + 1}: &k${level + 1} [*k${level}, *k${level}]`).join('\n');
  const jsonPatch = { 'content-type': 'application/json-patch+json' };
  const copies = times(40, (index) => ({ op: 'copy', from: '/data', path: `/data/${index}` }));
  const cases = [
    [413, 'limit is 3145728', 'POST', aMap('b', 4 * MIB)],
    [422, 'may not be more than 1048576 bytes', 'POST', aMap('b', 2 * MIB)],
    [400, 'depth', 'POST', `{"data":${'['.repeat(1000)}${']'.repeat(1000)}}`],
    [400, /depth/i, 'POST', `data: ${'['.repeat(1000)}${']'.repeat(1000)}`, YAML],
    [400, 'alias', 'POST', `k0: &k0 [x]\n${aliases}`, YAML],
    [413, '10000', 'PATCH', times(10_001, () => ({ op: 'remove', path: '/a' })), jsonPatch],
    [422, 'rejected', 'PATCH', copies, jsonPatch],
    [507, 'short of memory', 'POST', `{"a":[${'{},'.repeat(1e6)}{}]}`],
    [507, 'short of memory', 'POST', `a: [${'1,'.repeat(1.5e6)}1]`, YAML],
    [507, 'short of memory', 'POST', `a:\r${'- 1\r'.repeat(7e5)}`, YAML],
  ] as const;
  for (const [status, message, method, body, headers] of cases) {
    const answer = await client.send(method, method === 'PATCH' ? `${MAPS}/a` : MAPS, body, headers);
    expect.soft([answer.status, answer.text]).toEqual([status, expect.stringMatching(message)]);
  }
  const spec = (container: object) => ({ containers: [{ name: 'a', image: 'i', ...container }] });
  const containers = [
    [500, 'etcdserver: request is too large', { args: ['x'.repeat(2 * MIB)] }],
    [400, 'at most 5000 characters', { resources: { limits: { cpu: '1'.repeat(5001) } } }],
  ] as const;
  for (const [status, message, container] of containers) {
    const template = { metadata: { name: 'a' }, template: { spec: spec(container) } };
    const answer = await client.send('POST', '/api/v1/namespaces/default/podtemplates', template);
    expect.soft([answer.status, answer.text]).toEqual([status, expect.stringMatching(message)]);
  }
  const withHeader = (size: number) =>
    request({ url: `${client.url}/version`, ca: client.ca, headers: { padding: 'x'.repeat(size) } }).then(
      ({ status }) => status,
      () => 'hung up',
    );
  expect(await withHeader(500 * KIB)).toBe(200);
  expect([431, 'hung up']).toContain(await withHeader(MIB));
  expect((await client.send('GET', `${MAPS}/a`)).status).toBe(200);
});

test('past the limits on requests and watches the answer is 429, but not for health checks', async (context) => {
  const { client, kubeconfig } = await smallServer(context, ['--max-requests-inflight', '3', '--max-watches', '2']);
  const overloaded = { status: 429, retryAfter: '1', text: expect.stringContaining('TooManyRequests') };
  const watches = times(2, () => client.open('GET', `${MAPS}?watch=1`));
  expect(await Promise.all(watches.map(statusOf))).toEqual([200, 200]);
  expect(await client.send('GET', `${MAPS}?watch=1`)).toEqual(overloaded);
  watches[0]?.close();
  await expect.poll(() => statusOf(client.open('GET', `${MAPS}?watch=1`))).toBe(200);

  // A stranger cannot take up the places: the refusal does not wait for the body.
  const stranger = await rawClient(context, kubeconfig, '');
  expect(await statusOf(stranger.open('POST', MAPS))).toBe(403);

  await client.send('POST', '/api/v1/namespaces', { metadata: { name: 'team' } });
  const unfinished = times(3, () => client.open('POST', MAPS));
  expect(await client.send('GET', MAPS)).toEqual(overloaded);
  expect((await client.send('GET', '/readyz')).status).toBe(200);
  const answers = unfinished.map((stream, index) => answerOf(stream.end(JSON.stringify(aMap(`late-${index}`)))));
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([201, 201, 201]);
  expect((await client.send('GET', '/api/v1/namespaces/team/serviceaccounts/default')).status).toBe(200);
});

test('of many large bodies at once, some are told to come back', async (context) => {
  const { client } = await smallServer(context);
  const body = JSON.stringify(aMap('large', 900 * KIB));
  const streams = times(12, () => client.open('POST', `${MAPS}?dryRun=All`, { 'content-length': body.length }));
  const answers = streams.map(answerOf);
  for (const stream of streams) stream.write(body.slice(0, -1));
  expect(await Promise.race(answers)).toMatchObject({ status: 429, retryAfter: '1' });
  for (const stream of streams) stream.end('}');
  expect(new Set((await Promise.all(answers)).map(({ status }) => status))).toEqual(new Set([201, 429]));
  expect((await client.send('POST', MAPS, body)).status).toBe(201);
});

test('a store that fills the heap refuses new objects, can be read, and recovers as objects are deleted', async (context) => {
  const { client } = await smallServer(context);
  let answer = await client.send('POST', MAPS, aMap('small'));
  for (let index = 0; answer.status === 201; index++)
    answer = await client.send('POST', MAPS, aMap(`m${index}`, 900 * KIB));
  expect(answer).toMatchObject({ status: 507, text: expect.stringContaining('--max-old-space-size') });

  const mergePatch = { 'content-type': 'application/merge-patch+json' };
  expect((await client.send('PATCH', `${MAPS}/small`, { data: null }, mergePatch)).status).toBe(200);
  const { items } = JSON.parse((await client.send('GET', `${MAPS}?pretty=1`)).text);
  expect(items.length).toBeGreaterThan(5);
  for (const { metadata } of items) expect((await client.send('DELETE', `${MAPS}/${metadata.name}`)).status).toBe(200);
  await expect.poll(async () => (await client.send('POST', MAPS, aMap('again', 900 * KIB))).status).toBe(201);
});

test('a list that goes out in pieces says the same in every text form', async (context) => {
  const { client } = await smallServer(context);
  for (const name of 'abcd') await client.send('POST', MAPS, aMap(name, 800 * KIB));
  const list = JSON.parse((await client.send('GET', MAPS)).text);
  expect(list.items).toHaveLength(4);
  expect((await client.send('GET', `${MAPS}?pretty=1`)).text).toBe(JSON.stringify(list, undefined, 2));
  expect(parseYaml((await client.send('GET', MAPS, undefined, { accept: 'application/yaml' })).text)).toEqual(list);
});

test('neither history nor clients that have stopped reading can fill the heap', async (context) => {
  const { client, kubeconfig } = await smallServer(context);
  await client.send('POST', MAPS, aMap('busy', 900 * KIB));
  const stalled = await rawClient(context, kubeconfig);
  await Promise.all([`${MAPS}?watch=1`, MAPS].map((path) => statusOf(stalled.open('GET', path))));
  // Half as much again as the heap holds.
  for (let round = 0; round < 110; round++) {
    const next = aMap('busy', 900 * KIB, String(round));
    expect((await client.send('PUT', `${MAPS}/busy`, next)).status).toBe(200);
  }
});

import { once } from 'node:events';
import { connect } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueClient, issueServing, type KeyPair } from './certificates.ts';
import type { Exchange } from './exchange.ts';
import { type ListenOptions, listen } from './listen.ts';
import { openRequest, readAll, request, TimeoutError } from './request.ts';

const ca = createAuthority('test-ca');
const serving = issueServing(ca, ['127.0.0.1', '::1', 'webhook.default.svc']);

async function serve(onRequest: ListenOptions['onRequest'], onUpgrade?: ListenOptions['onUpgrade']) {
  const listener = await listen({
    host: '127.0.0.1',
    port: 0,
    tls: { ...serving, clientCa: ca.cert },
    onRequest,
    onUpgrade,
  });
  onTestFinished(() => listener.close());
  return { listener, url: `https://127.0.0.1:${listener.port}` };
}

interface Call {
  body?: string;
  headers?: Record<string, string[]>;
  clientCertificate?: KeyPair;
}

const openHttp1 = (url: string, call: Call = {}) =>
  openRequest({ url: `${url}/a?b`, method: 'POST', ca: ca.cert, ...call });

async function openHttp2(url: string, { body, headers, clientCertificate }: Call = {}) {
  const session = connect(url, { ca: ca.cert, ...clientCertificate }).on('error', () => {});
  onTestFinished(() => session.destroy());
  const stream = session.request({ ':method': 'POST', ':path': '/a?b', ...headers }).end(body);
  await once(stream, 'response');
  return stream;
}

async function echo(exchange: Exchange) {
  const body = (await exchange.readBody(1000))?.toString() ?? 'too large';
  const { method, url, peer } = exchange;
  exchange.respond(200, {}, JSON.stringify({ method, url, peer, body, groups: exchange.headerValues('group') }));
}

for (const [protocol, open] of [
  ['HTTP/1.1', openHttp1],
  ['HTTP/2', openHttp2],
] as const) {
  const ask = async (call: Call) => {
    const { url } = await serve((exchange) => void echo(exchange));
    return JSON.parse((await readAll(await open(url, call))).toString());
  };

  test(`${protocol} carries the request, with repeated headers kept apart`, async () => {
    const seen = await ask({ body: 'héllo', headers: { group: ['a, b', 'c'] } });
    expect(seen).toEqual({ method: 'POST', url: '/a?b', body: 'héllo', groups: ['a, b', 'c'] });
  });

  test(`${protocol} still answers a body past the limit`, async () => {
    expect(await ask({ body: 'x'.repeat(3_000_000) })).toMatchObject({ body: 'too large' });
  });

  test(`${protocol} names the holder of a client certificate only if our authority signed it`, async () => {
    const ours = await ask({ clientCertificate: issueClient(ca, 'zoë', ['dev', 'ops']) });
    expect(ours.peer).toMatchObject({ commonName: 'zoë', organizations: ['dev', 'ops'] });
    const foreign = await ask({ clientCertificate: issueClient(createAuthority('test-ca'), 'zoë', []) });
    expect(foreign.peer).toBe('invalid');
  });

  test(`${protocol} sends a stream's headers at once, and tells when the client leaves`, async () => {
    let closed: Promise<boolean> | undefined;
    const { url } = await serve((exchange) => {
      exchange.start(200, {});
      closed = new Promise((resolve) => exchange.onClose(() => resolve(exchange.closed && !exchange.write('late'))));
    });
    (await open(url)).destroy();
    expect(await closed).toBe(true);
  });

  test(`${protocol} paces a long answer to its reader`, async () => {
    const pour = async (exchange: Exchange) => {
      exchange.start(200, {});
      for (let i = 0; i < 50; i++) if (!exchange.write(Buffer.alloc(100_000))) await exchange.drained();
      exchange.end();
    };
    const { url } = await serve((exchange) => void pour(exchange));
    expect((await readAll(await open(url))).length).toBe(5_000_000);
  });

  test(`closing the listener ends open ${protocol} streams`, async () => {
    const { url, listener } = await serve((exchange) => exchange.start(200, {}));
    const stream = await open(url);
    const ended = new Promise((resolve) =>
      stream
        .on('error', () => {})
        .on('close', resolve)
        .resume(),
    );
    await listener.close();
    await ended;
    expect(stream.destroyed).toBe(true);
  });
}

test('an upgrade can be refused with an ordinary answer', async () => {
  const { url } = await serve(
    () => {},
    (exchange) => exchange.respond(403, {}, 'no'),
  );
  const answer = await request({ url, ca: ca.cert, headers: { connection: 'Upgrade', upgrade: 'websocket' } });
  expect([answer.status, answer.body.toString()]).toEqual([403, 'no']);
});

test('a busy port is named', async () => {
  const { port } = (await serve(() => {})).listener;
  await expect(listen({ host: '127.0.0.1', port, onRequest() {} })).rejects.toThrow(
    `127.0.0.1:${port}: the port is already in use`,
  );
});

test('a request may trust the leaf alone, and checks the server name', async () => {
  const { url } = await serve((exchange) => exchange.respond(204, {}));
  expect(await request({ url, ca: serving.cert, serverName: 'webhook.default.svc' })).toMatchObject({ status: 204 });
  await expect(request({ url, ca: serving.cert, serverName: 'other.svc' })).rejects.toThrow('altnames');
  await expect(request({ url, ca: createAuthority('other').cert })).rejects.toThrow('self-signed certificate');
});

test('a request gives up on an answer that stalls or is too large', async () => {
  const { url } = await serve((exchange) => {
    exchange.start(200, {});
    exchange.write('x'.repeat(100));
  });
  await expect(request({ url, ca: ca.cert, timeout: 100 })).rejects.toThrow(TimeoutError);
  await expect(request({ url, ca: ca.cert, limit: 10 })).rejects.toThrow('larger than 10 bytes');
});

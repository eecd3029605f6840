import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect as connectTcp, createServer, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { notFound, UsageError } from '../kube/errors.ts';
import { ConfigMap } from '../kube/types.ts';
import { createAuthority, issueClient, issueServing } from '../transport/certificates.ts';
import type { Exchange } from '../transport/exchange.ts';
import { listen } from '../transport/listen.ts';
import { proxyFromEnvironment } from '../transport/proxy.ts';
import { connect } from './connect.ts';
import { formatKubeconfig } from './format-kubeconfig.ts';
import type { KubeconfigChoice } from './kubeconfig.ts';

const ca = createAuthority('test-ca');
const serving = issueServing(ca, ['127.0.0.1']);

function folderWith(files: Record<string, string | object>) {
  const folder = mkdtempSync(join(tmpdir(), 'kubetwin-connect-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return (name: string) => join(folder, name);
}

async function echo(exchange: Exchange) {
  const { method, url, headers, peer } = exchange;
  const body = String(await exchange.readBody(1000));
  exchange.respond(200, {}, JSON.stringify({ method, url, headers, peer, body }));
}

async function serve(answer: (exchange: Exchange) => unknown = echo, port = 0) {
  const listener = await listen({ host: '127.0.0.1', port, tls: { ...serving, clientCa: ca.cert }, onRequest: answer });
  onTestFinished(() => listener.close());
  return { listener, server: `https://127.0.0.1:${listener.port}` };
}

async function portOf(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

const kubeconfigOf = (cluster: object, user: object = {}) => ({
  'current-context': 'a',
  contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  clusters: [{ name: 'a', cluster: { 'certificate-authority-data': btoa(ca.cert), ...cluster } }],
  users: [{ name: 'a', user }],
});

async function open(choice: KubeconfigChoice) {
  const client = await connect({ env: {}, ...choice });
  onTestFinished(() => client.close());
  return client;
}

const clientOf = (cluster: object, user?: object) =>
  open({ kubeconfig: folderWith({ config: kubeconfigOf(cluster, user) })('config') });
const ask = async (client: ReturnType<typeof open>) => (await client).connection.read('/version');

describe('kubeconfigs', () => {
  test('what formatKubeconfig writes is read back, in any encoding', async () => {
    const { server } = await serve();
    const clientCertificate = issueClient(ca, 'ann', []);
    const text = formatKubeconfig({ name: 'no', server, ca: ca.cert, token: '1e3', clientCertificate });
    for (const config of [text, Buffer.from(`\ufeff---\n${text}`.replaceAll('\n', '\r\n'), 'utf16le')]) {
      const seen = await ask(open({ kubeconfig: folderWith({ config })('config') }));
      expect(seen).toMatchObject({ headers: { authorization: 'Bearer 1e3' }, peer: { commonName: 'ann' } });
    }
  });

  test('two in one file are refused, since either could be meant', async () => {
    const text = formatKubeconfig({ name: 'a', server: (await serve()).server, ca: ca.cert, token: 'a' });
    const kubeconfig = folderWith({ config: `${text}\n---\n${text}` })('config');
    await expect(ask(open({ kubeconfig }))).rejects.toThrow(`${kubeconfig}: holds 2 documents`);
  });

  test('the first file to define a name wins, and paths are relative to the file that holds them', async () => {
    const { server } = await serve();
    const at = folderWith({
      'one/config': { users: [{ name: 'a', user: { tokenFile: 'token', as: 'bob' } }] },
      'one/token': 'first\n',
      empty: '',
      'two/config': kubeconfigOf(
        { server: `${server}/prefix/`, 'certificate-authority-data': null, 'certificate-authority': 'ca.crt' },
        { token: 'second' },
      ),
      'two/ca.crt': ca.cert,
    });
    const env = { KUBECONFIG: ['one/config', 'absent', 'empty', 'two/config'].map(at).join(delimiter) };
    expect(await ask(open({ env }))).toMatchObject({
      url: '/prefix/version',
      headers: { authorization: 'Bearer first', 'impersonate-user': 'bob' },
    });
  });

  test.each([
    ['no current-context', {}],
    ['no context named "b"', { 'current-context': 'b' }],
    ['clusters.0.cluster.server', kubeconfigOf({ server: 7 })],
    ['must be a URL', kubeconfigOf({ server: 'ftp://127.0.0.1' })],
    ['holds no PEM', kubeconfigOf({ server: '127.0.0.1', 'certificate-authority-data': 'AAAA' })],
    [
      'not installed. Get it',
      kubeconfigOf({ server: '127.0.0.1' }, { exec: { apiVersion: 'v1', command: './absent', installHint: 'Get it' } }),
    ],
  ])('a fault is named with its file: %s', async (words, config) => {
    const kubeconfig = folderWith({ config })('config');
    const error = await open({ kubeconfig }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(words);
    expect(error.message).toContain(kubeconfig);
  });
});

describe('credentials', () => {
  const accepting = (token: string) => (exchange: Exchange) =>
    exchange.headers.authorization === `Bearer ${token}` ? echo(exchange) : exchange.respond(401, {}, 'no');

  test('a token file is read again when its token is refused', async () => {
    const { server } = await serve(accepting('new'));
    const tokenFile = folderWith({ token: 'old' })('token');
    const client = clientOf({ server }, { tokenFile });
    await expect(ask(client)).rejects.toMatchObject({ code: 401, reason: 'Unauthorized' });
    writeFileSync(tokenFile, 'new');
    expect(await ask(client)).toMatchObject({ url: '/version' });
  });

  test.each([
    ['2999-01-01T00:00:00Z', 1],
    ['2000-01-01T00:00:00Z', 3],
  ])('a plugin whose token expires at %s runs %i times', async (expirationTimestamp, runs) => {
    const { server } = await serve();
    const at = folderWith({
      'plugin.cjs': `
        const fs = require('fs');
        fs.appendFileSync(process.env.TALLY, 'x');
        const { apiVersion, spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
        const token = spec.cluster.server + '/' + fs.statSync(process.env.TALLY).size;
        console.log(JSON.stringify({ apiVersion, status: { token, expirationTimestamp: '${expirationTimestamp}' } }));`,
    });
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: process.execPath,
      args: [at('plugin.cjs')],
      env: [{ name: 'TALLY', value: at('tally') }],
      provideClusterInfo: true,
    };
    const client = clientOf({ server }, { exec });
    await ask(client);
    expect(await ask(client)).toMatchObject({ headers: { authorization: `Bearer ${server}/${runs}` } });
  });
});

describe('calls', () => {
  test('each verb has its method, path and body', async () => {
    const client = await clientOf(await serve());
    expect(await client.patch(ConfigMap, { name: 'a b' }, 'merge', { data: {} }, { dryRun: ['All'] })).toMatchObject({
      method: 'PATCH',
      url: '/api/v1/namespaces/default/configmaps/a%20b?dryRun=All',
      headers: { 'content-type': 'application/merge-patch+json' },
      body: '{"data":{}}',
    });
    await expect(client.delete(ConfigMap, { name: '' })).rejects.toThrow('may not be empty');
  });

  test('Retry-After is honoured, and a Status becomes an error', async () => {
    let calls = 0;
    const client = await clientOf(
      await serve((exchange) =>
        ++calls < 3
          ? exchange.respond(429, { 'retry-after': '0' })
          : exchange.respond(404, {}, JSON.stringify(notFound(ConfigMap, 'a').status)),
      ),
    );
    await expect(client.get(ConfigMap, { name: 'a' })).rejects.toThrow('configmaps "a" not found');
    expect(calls).toBe(3);
  });

  test('a watch gives events that straddle chunks, then the error that ends it', async () => {
    const lines = Buffer.from(
      '{"type":"ADDED","object":"é"}\n{"type":"ERROR","object":{"code":410,"reason":"Expired"}}\n',
    );
    let stream: Exchange | undefined;
    const client = await clientOf(
      await serve((exchange) => {
        (stream = exchange).start(200, {});
        exchange.write(lines.subarray(0, 27));
      }),
    );
    const seen: unknown[] = [];
    await client.watch(ConfigMap, {}, { event: (event) => seen.push(event), end: (error) => seen.push(error) });
    stream?.write(lines.subarray(27));
    await expect.poll(() => seen).toMatchObject([{ type: 'ADDED', object: 'é' }, { reason: 'Expired' }]);
  });

  test('a restart of the server ends watches, and later calls reconnect', async () => {
    const { server, listener } = await serve((exchange) => exchange.start(200, {}));
    const client = await clientOf({ server });
    let ends = 0;
    await client.watch(ConfigMap, {}, { event() {}, end: () => ends++ });
    await listener.close();
    await serve(echo, listener.port);
    expect(await client.connection.read('/version')).toMatchObject({ url: '/version' });
    await expect.poll(() => ends).toBe(1);
  });

  test('a server without HTTP/2 is spoken to in HTTP/1.1', async () => {
    const port = await portOf(
      createHttpsServer(serving, (request, response) => response.end(`"${request.httpVersion}"`)),
    );
    const client = clientOf({ server: `https://127.0.0.1:${port}` });
    expect(await Promise.all([ask(client), ask(client), ask(client)])).toEqual(['1.1', '1.1', '1.1']);
  });
});

describe('proxies', () => {
  function splice(client: Socket, port: number) {
    const upstream = connectTcp(port, '127.0.0.1').on('error', () => {});
    client
      .on('error', () => {})
      .on('close', () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  }

  test('an HTTP proxy is asked to CONNECT', async () => {
    const { server, listener } = await serve();
    const asked: unknown[] = [];
    const proxy = createHttpServer().on('connect', ({ url, headers }, socket: Socket) => {
      asked.push(url, headers['proxy-authorization']);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      splice(socket, listener.port);
    });
    await ask(clientOf({ server, 'proxy-url': `http://ann:a%40b@127.0.0.1:${await portOf(proxy)}` }));
    expect(asked).toEqual([`127.0.0.1:${listener.port}`, `Basic ${btoa('ann:a@b')}`]);
  });

  test('a SOCKS5 proxy is told the host and port', async () => {
    const { server, listener } = await serve();
    let asked: unknown;
    const proxy = createServer((socket) =>
      socket.once('data', () => {
        socket.write(Buffer.of(5, 0));
        socket.once('data', (request) => {
          asked = [request.subarray(5, -2).toString(), request.readUInt16BE(request.length - 2)];
          socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
          splice(socket, listener.port);
        });
      }),
    );
    await ask(clientOf({ server, 'proxy-url': `socks5://127.0.0.1:${await portOf(proxy)}` }));
    expect(asked).toEqual(['127.0.0.1', listener.port]);
  });

  test('NO_PROXY and loopback are exempt from the proxy in the environment', () => {
    const env = { https_proxy: 'proxy.test:3128', NO_PROXY: '.inner.test, 10.0.0.0/8,one.test:6443' };
    const hosts = [
      'a.inner.test',
      'inner.test',
      '10.1.2.3',
      'one.test:6443',
      'one.test',
      'localhost',
      '[::1]',
      'winner.test',
    ];
    const proxied = hosts.filter((host) => proxyFromEnvironment(new URL(`https://${host}`), env));
    expect(proxied).toEqual(['inner.test', 'one.test', 'winner.test']);
  });
});

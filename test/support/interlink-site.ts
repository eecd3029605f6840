// A remote site on loopback: interLink's API server with its plugin, or a plugin alone. A test fails if any of its
// traffic breaks the OpenAPI documents.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { type Context, temporaryFolder } from './commands.ts';
import { SiteJob } from './interlink-job.ts';
import { protocolOf } from './interlink-schema.ts';

export interface SiteOptions {
  readonly plugin?: boolean;
  readonly socket?: boolean;
  readonly tls?: ServerOptions;
}

export interface SiteCall {
  readonly path: string;
  readonly body: any;
  readonly token: string | undefined;
}

/** A status code is answered instead of doing the work. `lose-answer` does the work, and then hangs up. */
export type Mishap = number | 'lose-request' | 'lose-answer' | undefined;

export type TestSite = Awaited<ReturnType<typeof startSite>>;

const METHODS: Record<string, Record<string, string>> = {
  interlink: { '/pinglink': 'POST', '/create': 'POST', '/status': 'GET', '/getLogs': 'GET', '/delete': 'DELETE' },
  plugin: { '/create': 'POST', '/status': 'GET', '/getLogs': 'GET', '/delete': 'POST' },
};

function filesOf(creation: any, { name, configMap, secret }: any): Record<string, string | Buffer> {
  const find = (own: string, plugins: string, wanted: string) =>
    (creation[own] ?? creation.container?.flatMap((each: any) => each[plugins] ?? []))?.find(
      ({ metadata }: any) => metadata.name === wanted,
    )?.data ?? {};
  if (configMap) return find('configmaps', 'configMaps', configMap.name);
  if (!secret) return find('projectedvolumesmaps', 'projectedvolumemaps', name);
  const entries = Object.entries<string>(find('secrets', 'secrets', secret.secretName));
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, 'base64')]));
}

export async function startSite(context: Context, options: SiteOptions = {}) {
  const peer = options.plugin ? 'plugin' : 'interlink';
  const protocol = protocolOf(context, peer);
  const folder = temporaryFolder(context);
  const breaches: string[] = [];
  const jobs = new Map<string, SiteJob>();
  const started: SiteJob[] = [];
  const calls: SiteCall[] = [];
  const behaviour: { mishap: (call: SiteCall) => Mishap; ping: object } = {
    mishap: () => undefined,
    ping: { status: 'ok' },
  };

  function perform({ path, body }: SiteCall): unknown {
    if (path === '/pinglink') return behaviour.ping;
    if (path === '/create') {
      const { uid } = body.pod.metadata;
      const job = new SiteJob(String(started.length + 1), body.pod, join(folder, uid), (each) => filesOf(body, each));
      jobs.set(uid, job);
      started.push(job);
      return { PodUID: uid, PodJID: job.id };
    }
    if (path === '/delete') {
      jobs.get(body.metadata.uid)?.cancel();
      jobs.delete(body.metadata.uid);
      return 'deleted';
    }
    const statuses = body.slice(0, 1).flatMap(({ metadata: { name, namespace, uid }, spec }: any) => {
      const job = jobs.get(uid);
      if (!job) return [];
      const [containers, initContainers] = [job.statuses(spec.containers), job.statuses(spec.initContainers)];
      return [{ name, namespace, UID: uid, JID: job.id, containers, initContainers }];
    });
    breaches.push(...protocol.answer(path, statuses));
    return statuses;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { url: path = '', method, headers } = request;
    const body = JSON.parse((await text(request)) || 'null');
    const call = { path, body, token: headers.authorization?.replace('Bearer ', '') };
    calls.push(call);
    breaches.push(...protocol.request(path, body), ...(METHODS[peer]![path] === method ? [] : [`${method} ${path}`]));
    const mishap = behaviour.mishap(call);
    if (typeof mishap === 'number') return response.writeHead(mishap).end('the queue is closed');
    if (mishap === 'lose-request') return request.socket.destroy();
    if (path !== '/getLogs') {
      const answer = JSON.stringify(perform(call));
      return mishap === 'lose-answer' ? request.socket.destroy() : response.end(answer);
    }
    if (body.Opts.Tail && body.Opts.Bytes) return response.writeHead(400).end();
    for await (const chunk of jobs.get(body.PodUID)?.logs(body.ContainerName, body.Opts) ?? []) response.write(chunk);
    return response.end();
  }

  const listener: RequestListener = (request, response) =>
    void serve(request, response).catch(() => response.destroy());
  const server = options.tls ? createTlsServer(options.tls, listener) : createServer(listener);
  const socketPath = join(folder, 'site.sock');
  await once(server.listen(options.socket ? { path: socketPath } : { host: '127.0.0.1', port: 0 }), 'listening');
  context.onTestFinished(() => {
    server.close().closeAllConnections();
    for (const job of started) job.cancel();
    expect([...new Set(breaches)]).toEqual([]);
  });

  const url = options.socket ? `unix://${socketPath}` : `${options.tls ? 'https' : 'http'}://127.0.0.1`;
  const port = options.socket ? '' : String((server.address() as AddressInfo).port);
  return Object.assign(behaviour, {
    url,
    port,
    /** The keys of a node's config that lead here. */
    config: options.plugin ? { SidecarURL: url, SidecarPort: port } : { InterlinkURL: url, InterlinkPort: port },
    /** Those that have not been deleted. */
    jobs: () => [...jobs.values()],
    /** Every job there has been. */
    started,
    callsTo: (path: string) => calls.filter((call) => call.path === path),
    /** The jobs run on. The port stays ours, so that nothing else is ever dialled. */
    goAway: () => void (behaviour.mishap = () => 'lose-request'),
    comeBack: () => void (behaviour.mishap = () => undefined),
  });
}

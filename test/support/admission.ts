// A cluster as seen over HTTPS, where warnings and other users are in view.
import { onTestFinished } from 'vitest';
import type { ClusterOptions } from '../../src/cluster/options.ts';
import { startCluster } from '../../src/cluster/start.ts';
import { Deployment, Service } from '../../src/kube/types.ts';
import { request } from '../../src/transport/request.ts';
import { selecting } from './workloads.ts';

export async function start(options: ClusterOptions = {}) {
  const cluster = await startCluster({ clock: 'virtual', seed: 1, ...options });
  onTestFinished(() => cluster.lifetime.end());
  const { client, clock, credentials, endpoint } = cluster;
  return {
    ...cluster,
    send: async (method: string, path: string, body?: object, headers: Record<string, string | string[]> = {}) => {
      const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const answer = await request({
        url: endpoint.url + path,
        method,
        ca: credentials.authority.cert,
        headers: { authorization: `Bearer ${credentials.adminToken}`, 'content-type': type, ...headers },
        body: body && JSON.stringify(body),
      });
      return { status: answer.status, warning: answer.headers.warning, text: answer.body.toString() };
    },
    /** The Service `default/NAME`, with a simulated pod behind it. */
    simulate: async (name: string) => {
      await client.create(Service, { metadata: { name }, spec: { selector: { app: name }, ports: [{ port: 443 }] } });
      await client.create(Deployment, { metadata: { name }, spec: selecting(name) });
      await clock.settle();
    },
  };
}

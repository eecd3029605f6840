import { setTimeout as sleep } from 'node:timers/promises';
import { request } from '../../../src/transport/request.ts';
import { memoryMiB } from '../../loadgen/meter.ts';
import { type CloudServer, launchCloud } from '../../support/cloud.ts';
import type { Survey } from '../scenario.ts';

const CLUSTERS = 50;
const IDLE_MS = 8000;

const labels = { app: 'web' };
const DEPLOYMENT = {
  metadata: { name: 'web' },
  spec: {
    replicas: 10,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'example.test/web' }] } },
  },
};

async function send({ ca }: CloudServer, method: string, url: string, body?: object): Promise<string> {
  const headers = { authorization: 'Bearer bench', 'content-type': 'application/json' };
  const answer = await request({ method, url, headers, ca, body: JSON.stringify(body) });
  if (answer.status >= 300) throw new Error(`${method} ${url} gave ${answer.status}: ${answer.body.toString()}`);
  return answer.body.toString();
}

async function idleMemory({ pids }: CloudServer): Promise<number> {
  await sleep(IDLE_MS);
  return Math.round(pids.reduce((sum, pid) => sum + memoryMiB(pid, 'VmRSS'), 0));
}

export const cloudMemory: Survey = {
  name: 'cloud-memory',
  only: 'kubetwin',
  async report(_side, scale) {
    const cloud = await launchCloud();
    try {
      const clusters = `${cloud.url}/v1/projects/bench/locations/us-central1-a/clusters`;
      const names = Array.from({ length: Math.ceil(CLUSTERS * scale) }, (_, index) => `cluster-${index}`);
      for (const name of names) {
        await send(cloud, 'POST', clusters, { cluster: { name, initialNodeCount: 3 } });
        const { endpoint } = JSON.parse(await send(cloud, 'GET', `${clusters}/${name}`)) as { endpoint: string };
        // As `kubectl apply` would.
        await send(cloud, 'GET', `https://${endpoint}/openapi/v3/apis/apps/v1`);
        await send(cloud, 'POST', `https://${endpoint}/apis/apps/v1/namespaces/default/deployments`, DEPLOYMENT);
      }
      const full = await idleMemory(cloud);
      for (const name of names) await send(cloud, 'DELETE', `${clusters}/${name}`);
      const after = await idleMemory(cloud);
      return `${names.length} cloud clusters, each with 3 nodes and 10 pods: ${full} MiB resident (at most 1024), and ${after} MiB once they are deleted.`;
    } finally {
      await cloud.stop();
    }
  },
};

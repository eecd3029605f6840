// Whole clusters on the virtual clock.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Cluster, type ClusterOptions, createCluster, Event } from '../../src/index.ts';
import { type Clients, type Context, clientsOf, temporaryFolder } from './commands.ts';

export async function virtualCluster(context: Context, options: ClusterOptions = {}): Promise<Cluster> {
  const cluster = await createCluster({ clock: 'virtual', seed: 1, ...options });
  context.onTestFinished(() => cluster.stop());
  return cluster;
}

export function clientsFor(context: Context, { kubeconfig }: Pick<Cluster, 'kubeconfig'>): Clients {
  const path = join(temporaryFolder(context), 'kubeconfig');
  writeFileSync(path, kubeconfig);
  return clientsOf(context, path);
}

/** Each as `Reason: message`, oldest first. */
export async function eventsAbout({ client }: Pick<Cluster, 'client'>, name: string): Promise<string[]> {
  const { items } = await client.list(Event, { fieldSelector: `involvedObject.name=${name}` });
  return items.map(({ reason, message }) => `${reason}: ${message}`);
}

import { startScheduler } from '../scheduler/scheduler.ts';
import type { Components } from './components.ts';
import type { ClusterOptions } from './options.ts';

export async function startClusterScheduler(components: Components, options: ClusterOptions): Promise<void> {
  if (options.scheduler === false) return;
  await startScheduler(components.contextFor('kube-scheduler'));
}

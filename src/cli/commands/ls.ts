import type { Command } from 'commander';
import { omit } from '../../kube/json.ts';
import { age } from '../../kube/time.ts';
import { say } from '../logger.ts';
import { runningClusters } from '../state.ts';
import { formatTable } from '../table.ts';

async function ls({ json }: { json?: boolean }): Promise<void> {
  const clusters = (await runningClusters()).map((record) => omit(record, 'ca'));
  if (json) return console.log(JSON.stringify(clusters, undefined, 2));
  if (clusters.length === 0) return say('No cluster is running.');
  const rows = clusters.map(({ name, url, pid, startedAt, kubeconfig }) => [
    name,
    url,
    String(pid),
    age(startedAt, Date.now()),
    kubeconfig,
  ]);
  console.log(formatTable([['NAME', 'SERVER', 'PID', 'AGE', 'KUBECONFIG'], ...rows]));
}

export function addLs(program: Command): void {
  program.command('ls').description('list the running clusters').option('--json', 'print JSON').action(ls);
}

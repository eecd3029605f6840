import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connect } from '../../../src/client/connect.ts';
import { Deployment } from '../../../src/kube/types.ts';
import { cpuSeconds, memoryMiB, type Report } from '../../loadgen/meter.ts';
import { launchEtcd } from '../../support/etcd.ts';
import { ROOT } from '../../support/programs.ts';
import { LIKE_REFERENCE, launchKubetwin, withServer } from '../../support/servers.ts';
import { toolArguments } from '../../support/tools.ts';
import type { Survey } from '../scenario.ts';

const CREATIONS = 10_000;
const RUNNING_PODS = 100_000;
const PODS_PER_DEPLOYMENT = 100;

/** A survey of kubetwin alone, with an empty directory to keep a cluster in. */
function withDataDir(name: string, report: (dataDir: string, scale: number) => Promise<string>): Survey {
  return {
    name,
    async report(side, scale) {
      if (side.name !== 'kubetwin') return '';
      const dataDir = mkdtempSync(join(tmpdir(), 'kubetwin-data-'));
      return report(dataDir, scale).finally(() => rmSync(dataDir, { recursive: true, force: true }));
    },
  };
}

function creations(title: string, flags: readonly string[], size: number): Promise<string> {
  return withServer(launchKubetwin([...LIKE_REFERENCE, ...flags]), async ({ kubeconfig, pids }) => {
    const args = [
      ...toolArguments('loadgen'),
      'create',
      `--kubeconfig=${kubeconfig}`,
      `--pids=${pids.join()}`,
      `--size=${size}`,
    ];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT });
    const [phase] = Object.values((JSON.parse(stdout) as Report).phases);
    return `- ${title}: ${phase?.opsPerS} a second, median ${phase?.p50Ms} ms, ${phase?.serverCpuUsPerOp} µs of kubetwin's CPU each`;
  });
}

export const durability = withDataDir('durability', async (dataDir, scale) => {
  const size = Math.ceil(CREATIONS * scale);
  const lines = [
    await creations('in memory', [], size),
    await creations('with --data-dir', ['--data-dir', dataDir], size),
  ];
  const etcd = await launchEtcd();
  lines.push(await creations('on one etcd member', ['--etcd-servers', etcd.url], size).finally(etcd.stop));
  return [`The cost of durability, in creating ${size} pods:`, ...lines].join('\n');
});

async function rollOut(kubeconfig: string, deployments: number): Promise<void> {
  const client = await connect({ kubeconfig });
  try {
    for (let number = 0; number < deployments; number++) {
      const labels = { app: `web-${number}` };
      const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1' }] } };
      const spec = { replicas: PODS_PER_DEPLOYMENT, selector: { matchLabels: labels }, template };
      await client.create(Deployment, { metadata: { name: labels.app }, spec });
    }
    const isDone = ({ status }: Deployment): boolean => status.availableReplicas === PODS_PER_DEPLOYMENT;
    while (!(await client.list(Deployment)).items.every(isDone)) await sleep(2000);
  } finally {
    client.close();
  }
}

export const restart = withDataDir('restart', async (dataDir, scale) => {
  const deployments = Math.ceil((RUNNING_PODS * scale) / PODS_PER_DEPLOYMENT);
  const flags = ['--data-dir', dataDir, `--nodes=${deployments}`];
  const first = await launchKubetwin(flags);
  await rollOut(first.kubeconfig, deployments).finally(() => {
    first.process.kill('SIGKILL');
    return first.stop();
  });
  const bytes = readdirSync(dataDir).reduce((sum, name) => sum + statSync(join(dataDir, name)).size, 0);
  const started = performance.now();
  return withServer(
    launchKubetwin(flags),
    ({ pids: [pid = 0] }) =>
      `After kill -9, ${deployments * PODS_PER_DEPLOYMENT} running pods on ${deployments} nodes (${Math.round(bytes / 2 ** 20)} MiB on disk) ` +
      `were usable again in ${((performance.now() - started) / 1000).toFixed(1)} s, with ${cpuSeconds(pid)} s of CPU ` +
      `and ${Math.round(memoryMiB(pid, 'VmHWM'))} MiB of memory.`,
  );
});

import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connect } from '../../../src/client/connect.ts';
import { Deployment, Namespace } from '../../../src/kube/types.ts';
import { cpuSeconds, memoryMiB, type Report } from '../../loadgen/meter.ts';
import { launchEtcd } from '../../support/etcd.ts';
import { ROOT } from '../../support/programs.ts';
import { LIKE_REFERENCE, launchKubetwin, withServer } from '../../support/servers.ts';
import { toolArguments } from '../../support/tools.ts';
import { multiplyNamespace } from '../multiply.ts';
import type { Survey } from '../scenario.ts';

const CREATIONS = 10_000;
const RUNNING_PODS = 100_000;
const PODS_PER_NODE = 100;
const NAMESPACE = 'team';
const RESTART_TIMEOUT_MS = 600_000;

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

async function rollOut(kubeconfig: string): Promise<void> {
  const client = await connect({ kubeconfig });
  try {
    const [metadata, labels] = [{ namespace: NAMESPACE, name: 'web' }, { app: 'web' }];
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1' }] } };
    await client.create(Namespace, { metadata: { name: NAMESPACE } });
    await client.create(Deployment, {
      metadata,
      spec: { replicas: PODS_PER_NODE, selector: { matchLabels: labels }, template },
    });
    while ((await client.get(Deployment, metadata)).status.availableReplicas !== PODS_PER_NODE) await sleep(200);
  } finally {
    client.close();
  }
}

export const restart = withDataDir('restart', async (dataDir, scale) => {
  const nodes = Math.ceil((RUNNING_PODS * scale) / PODS_PER_NODE);
  const flags = ['--data-dir', dataDir, `--nodes=${nodes}`];
  await withServer(launchKubetwin(flags), ({ kubeconfig }) => rollOut(kubeconfig));
  await multiplyNamespace(dataDir, NAMESPACE);
  const bytes = readdirSync(dataDir).reduce((sum, name) => sum + statSync(join(dataDir, name)).size, 0);
  const started = performance.now();
  return withServer(
    launchKubetwin(flags, {}, RESTART_TIMEOUT_MS),
    ({ pids: [pid = 0] }) =>
      `From a checkpoint, ${nodes * PODS_PER_NODE} running pods on ${nodes} nodes (${Math.round(bytes / 2 ** 20)} MiB on disk) ` +
      `were usable again in ${((performance.now() - started) / 1000).toFixed(1)} s, with ${cpuSeconds(pid)} s of CPU ` +
      `and ${Math.round(memoryMiB(pid, 'VmHWM'))} MiB of memory.`,
  );
});

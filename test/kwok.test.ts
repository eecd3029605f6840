// `kubetwin node` in place of the KWOK controller, in a real control plane.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from './support/commands.ts';
import { startNodes } from './support/joined-nodes.ts';
import { ROOT } from './support/programs.ts';
import { startReference } from './support/reference.ts';
import { KWOK_NODE } from './support/stages.ts';
import { jobTemplate } from './support/workloads.ts';

test("a user's node is taken over, and the manual's Stage completes its pod", async (context) => {
  const [, stage = ''] = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/kwok.md'), 'utf8')) ?? [];
  const config = join(temporaryFolder(context), 'stages.yaml');
  writeFileSync(config, stage.replace('60000', '1000'));
  const cluster = await startReference(context, ['--reach-nodes']);
  const { kubectl } = cluster;
  await startNodes(context, cluster.kubeconfig, ['--nodes=0', '--config', config]);

  const template = { ...jobTemplate().template, metadata: { annotations: { 'kubetwin.dev/logs': 'working' } } };
  const items = [
    { apiVersion: 'v1', kind: 'Node', ...KWOK_NODE },
    { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'work' }, spec: { template } },
  ];
  await cluster.run('kubectl', ['apply', '-f', '-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
  await kubectl('wait', '--for=condition=Complete', 'job/work', '--timeout=90s');
  expect(await kubectl('get', 'pods', '-o', 'yaml', '--show-managed-fields')).toContain('manager: kwok');
  expect(await kubectl('logs', 'job/work')).toBe('working\n');
  expect(await kubectl('get', 'leases', '-n', 'kube-node-lease', '-o', 'name')).toContain('/fake');
});

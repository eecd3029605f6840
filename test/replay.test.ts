import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, type TestContext, test } from 'vitest';
import { encodeTrace } from '../src/trace/format/encode.ts';
import { generateTrace } from '../src/trace/generate.ts';
import type { Trace } from '../src/trace/trace.ts';
import { buildKubetwin, KUBETWIN, runKubetwin, startKubetwin } from './support/cli.ts';
import { clientsOf, outputOf, temporaryFolder } from './support/commands.ts';
import { startNodes } from './support/joined-nodes.ts';
import { needProgram } from './support/programs.ts';
import { startReference } from './support/reference.ts';
import { aDeployment, aJob, aPod, aTrace, podSpec } from './support/traces.ts';

function files(context: TestContext) {
  const folder = temporaryFolder(context);
  const write = (name: string, content: string | Uint8Array) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  return {
    path: (name: string) => join(folder, name),
    trace: (trace: Trace) => write('trace', encodeTrace(trace)),
    json: (name: string, value: object) => write(name, JSON.stringify(value)),
  };
}

async function resultOf(context: TestContext, ...args: string[]) {
  const { code, stdout, stderr } = await runKubetwin(context, ['replay', '--json', ...args]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** A command that the test stops, or waits for. */
async function inBackground(context: TestContext, ...args: string[]) {
  await buildKubetwin();
  const child = spawn(process.execPath, [KUBETWIN, ...args], { stdio: ['ignore', 'ignore', 'ignore'] });
  context.onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  return { stop: async () => child.kill('SIGINT') && (await closed)[0] };
}

test('the same seed gives the same bytes', async (context) => {
  const trace = files(context).trace(generateTrace({ seed: 3, seconds: 14_400, pods: 120, nodes: 6 }));
  const run = async () => (await runKubetwin(context, ['replay', trace, '--json', '--seed', '7'])).stdout;
  const [first, second] = await Promise.all([run(), run()]);
  expect(second).toBe(first);
  expect(JSON.parse(first).nodes.peak).toBeGreaterThan(1);
});

test('compares configs in the terminal and on a page, where names stay text', async (context) => {
  const chromium = needProgram(context, 'chromium');
  const { trace, json, path } = files(context);
  const name = '</script><img src=x onerror=alert(1)>';
  const played = trace(
    aTrace([
      [0, [aDeployment('web', 3), aPod(name)]],
      [3300, []],
    ]),
  );
  const fleet = (cpu: number) => ({
    nodeGroups: [{ name: 'pool', count: 1, resources: { cpu }, hourlyCost: cpu / 4 }],
  });
  const configs = ['--config', json('small.json', fleet(2)), '--config', json('large.json', fleet(5))];
  const { stdout } = await runKubetwin(context, ['replay', played, ...configs, '--report', path('report.html')]);
  expect(stdout).toMatch(
    /small +large\nCost +0\.50 +1\.25\nDropped load +1 pod, 1 CPUs, 1 GiB +1 pod.*\nNever scheduled +1 pod +none/,
  );

  const offline = ['--host-resolver-rules=MAP * ~NOTFOUND', '--disable-background-networking', '--no-proxy-server'];
  const browser = ['--headless', '--no-sandbox', '--disable-gpu', `--user-data-dir=${path('profile')}`, ...offline];
  const page = await outputOf(chromium, [...browser, '--dump-dom', pathToFileURL(path('report.html')).href]);
  const shown = page.slice(page.lastIndexOf('<main>'));
  expect([...shown.matchAll(/<figcaption>([^<]+) </g)].map(([, title]) => title)).toEqual([
    'Nodes',
    'Pending pods',
    'Cost',
    'Pods by state',
    'Nodes by group',
    'Cost',
    'CPU',
    'Memory',
    'Waiting times',
  ]);
  expect(shown.match(/<canvas width="[1-9]/g)).toHaveLength(8);
  expect(shown).toMatch(/small<\/th><td>0\.50<\/td><td class="warns">1 pod, 1 CPUs.*large<\/th><td>1\.25</);
  expect(shown).toMatch(/ReplicaSet web-.*1 Insufficient cpu/);
  expect(shown).toContain('&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;');
  expect(shown).not.toContain('<img');
});

test('refuses what cannot work before it plays anything', async (context) => {
  const { trace, json } = files(context);
  const played = trace(aTrace([[0, [aPod('web')]]]));
  const before = readFileSync(played);
  const faulty = json('faulty.json', { autoscaler: { expander: 'cheapest' } });
  const cases = [
    [['--report', played], 'the replay reads this file'],
    [['--config', faulty], 'faulty.json: autoscaler.expander[0]: expected one of'],
    [['--no-scheduler'], 'add --speed'],
    [['--tail', '9999999d'], 'after the year 9998'],
  ] as const;
  for (const [flags, cause] of cases) {
    expect(await runKubetwin(context, ['replay', played, ...flags])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  }
  expect(readFileSync(played)).toEqual(before);
});

test('at a speed, other programs can take part', async (context) => {
  const { trace, path } = files(context);
  const played = trace(aTrace([[0, [aPod('web', { schedulerName: 'mine' })]]]));
  const flags = [
    '--speed',
    '1',
    '--start-after',
    '0',
    '--external-scheduler',
    'mine',
    '--write-kubeconfig',
    path('kubeconfig'),
  ];
  const replay = await inBackground(context, 'replay', played, ...flags);
  await expect.poll(() => existsSync(path('kubeconfig'))).toBe(true);
  const { kubectl } = clientsOf(context, path('kubeconfig'));
  const pods = 'jsonpath={.items[*].spec.schedulerName} {.items[*].status.phase}';
  await expect.poll(() => kubectl('get', 'pods', '-n', 'shop', '-o', pods)).toBe('mine Pending');
  expect(await replay.stop()).toBe(1);
  expect(await resultOf(context, played, '--speed', '1000', '--start-after', '0')).toMatchObject({
    simulatedSeconds: 300,
    pods: { created: 1 },
  });
});

test('nodes that have joined a cluster scale by themselves', async (context) => {
  const { kubeconfig, kubectl } = await startKubetwin(context, ['--nodes', '0']);
  const config = files(context).json('nodes.json', {
    nodeGroups: [{ name: 'pool', min: 0, max: 2 }],
    autoscaler: { scanInterval: '100ms' },
  });
  await kubectl('create', 'deployment', 'web', '--image', 'example.test/web');
  await startNodes(context, kubeconfig, ['--config', config, '--no-taint']);
  await expect.poll(() => kubectl('get', 'pods', '-o', 'jsonpath={.items[*].spec.nodeName}')).toBe('pool-1');
});

test('what is recorded on real Kubernetes replays alike, embedded and back there', async (context) => {
  const { kubeconfig, kubectl } = await startReference(context);
  const { path, json } = files(context);
  await startNodes(context, kubeconfig, ['--nodes', '2', '--no-taint']);
  await kubectl('create', 'namespace', 'shop');
  const recorder = await inBackground(context, 'record', '--kubeconfig', kubeconfig, '-o', path('real.sktrace'));
  await expect.poll(() => existsSync(path('real.baseline.yaml'))).toBe(true);
  const reach = async (count: number) => {
    const running = () =>
      kubectl('get', 'pods', '-n', 'shop', '--field-selector', 'status.phase=Running', '-o', 'name');
    await expect.poll(async () => (await running()).split('\n').filter(Boolean).length).toBe(count);
    // A trace counts in whole seconds.
    await sleep(2000);
  };
  const template = {
    metadata: { annotations: { 'kubetwin.dev/run-for': '2s' } },
    spec: podSpec({ restartPolicy: 'Never' }),
  };
  await kubectl('apply', '-f', json('web.json', aDeployment('web', 2)));
  await reach(2);
  await kubectl('apply', '-f', json('job.json', { ...aJob('batch'), spec: { template } }));
  await kubectl('wait', '-n', 'shop', 'job/batch', '--for', 'condition=Complete', '--timeout', '60s');
  await reach(2);
  for (const replicas of [1, 5]) {
    await kubectl('scale', '-n', 'shop', 'deployment/web', '--replicas', String(replicas));
    await reach(replicas);
  }
  expect(await recorder.stop()).toBe(0);

  const embedded = await resultOf(
    context,
    path('real.sktrace'),
    '--config',
    path('real.baseline.yaml'),
    '--tail',
    '2s',
  );
  const levels = embedded.series.pods.running.filter(
    (count: number, at: number, all: number[]) => count > 0 && count !== all[at - 1],
  );
  expect(levels).toEqual([2, 3, 2, 1, 5]);
  expect(embedded).toMatchObject({
    pods: { created: 7, peak: 5, succeeded: 1 },
    nodes: { peak: 2, recorded: { peak: 2 } },
  });
  const remote = await resultOf(context, path('real.sktrace'), '--kubeconfig', kubeconfig, '--tail', '4s');
  expect(remote).toMatchObject({ pods: { created: 7, succeeded: 1, neverScheduled: 0 }, nodes: { peak: 2 } });
  expect(remote.series.pods.running.at(-1)).toBe(5);
  expect(await kubectl('get', 'namespaces', '-o', 'name')).not.toMatch(/virtual/);
}, 240_000);

import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { temporaryFolder } from '../../../test/support/commands.ts';
import { aDeployment, aTrace, countingCluster, traceFixture } from '../../../test/support/traces.ts';
import { Event, Namespace } from '../../kube/types.ts';
import { encodeTrace } from '../format/encode.ts';
import { startSimulationController } from './controller.ts';
import { Simulation, SimulationRoot } from './kinds.ts';
import type { SimulationSettings } from './run.ts';

async function simulating(context: TestContext, settings: SimulationSettings = {}) {
  const traceDir = temporaryFolder(context);
  writeFileSync(
    join(traceDir, 'trace'),
    encodeTrace(
      aTrace([
        [0, [aDeployment('web', 1)]],
        [200, [aDeployment('web', 3)]],
        [400, []],
      ]),
    ),
  );
  const cluster = await countingCluster();
  const { client, advance } = cluster;
  await startSimulationController(cluster.context, { traceDir, ...settings });
  return {
    ...cluster,
    traceDir,
    create: async (name: string, spec: object = {}) => {
      await client.create(Simulation, {
        metadata: { name },
        spec: { driver: { tracePath: 'file:///data/trace' }, ...spec },
      });
      await advance(0);
    },
    statusOf: async (name: string) => (await client.get(Simulation, { name })).status,
    events: async () =>
      (await client.list(Event, { fieldSelector: 'involvedObject.kind=Simulation' })).items.map(
        ({ reason, message }) => `${reason}: ${message}`,
      ),
    leftovers: async () => [
      ...(await client.list(Namespace, { labelSelector: 'simkube.io/simulation' })).items,
      ...(await client.list(SimulationRoot)).items,
    ],
  };
}

test('a Simulation repeats at its speed for its duration, while the next one waits', async (context) => {
  const { create, statusOf, advance, running, pods, leftovers } = await simulating(context);
  await create('first', { speed: 2, repetitions: 2, duration: '+5m' });
  await create('second', { duration: '1s' });
  await advance(100);
  expect([running().length, (await statusOf('first'))?.state, (await statusOf('second'))?.state]).toEqual([
    3,
    'Running',
    'Blocked',
  ]);
  await advance(100);
  expect([running().length, await statusOf('first')]).toMatchObject([1, { state: 'Running', completedRuns: 1 }]);
  await advance(200);
  expect(await statusOf('first')).toMatchObject({
    state: 'Finished',
    completedRuns: 2,
    startTime: '2025-01-01T00:00:00Z',
    endTime: expect.stringContaining('T00:05:'),
  });
  expect([(await statusOf('second'))?.state, pods.created, await leftovers()]).toEqual(['Finished', 7, []]);
});

test('pausing holds it, and deleting it removes all that it made', async (context) => {
  const { create, statusOf, advance, running, client, leftovers } = await simulating(context);
  await create('sim', { pausedTime: '2025-01-01T00:00:00Z' });
  await advance(1000);
  expect([running().length, (await statusOf('sim'))?.state]).toEqual([0, 'Paused']);
  await client.patch(Simulation, { name: 'sim' }, 'merge', { spec: { pausedTime: null } });
  await advance(199);
  expect([running().length, await statusOf('sim')]).toMatchObject([1, { state: 'Running', observedGeneration: 2 }]);
  await client.delete(Simulation, { name: 'sim' });
  await advance(60);
  expect([running(), await leftovers()]).toEqual([[], []]);
});

test.for([true, false])('hooks run only where they are allowed (%s)', async (allowed, context) => {
  const { create, statusOf, advance, traceDir, events } = await simulating(context, {
    hookEnv: allowed ? process.env : undefined,
  });
  const log = join(traceDir, 'log');
  const hook = (word: string) => [{ cmd: 'sh', args: ['-c', 'echo "$0" >> "$1"', word, log] }];
  const failing = { cmd: 'false', ignoreFailure: true };
  await create('sim', {
    duration: '1s',
    hooks: {
      preStartHooks: [failing, ...hook('start')],
      preRunHooks: hook('$run'),
      postRunHooks: hook('ran'),
      postStopHooks: hook('stop'),
    },
  });
  await advance(60);
  expect((await statusOf('sim'))?.state).toBe('Finished');
  expect(existsSync(log) && readFileSync(log, 'utf8')).toBe(allowed && 'start\n$run\nran\nstop\n');
  expect(await events()).toContainEqual(expect.stringContaining(allowed ? 'PreStartHooksSucceeded' : '--allow-hooks'));
});

test('traces are read only from within the allowed folder', async (context) => {
  const { create, statusOf, traceDir, events } = await simulating(context);
  const outside = traceFixture('version-2.sktrace');
  symlinkSync(outside, join(traceDir, 'link'));
  for (const [i, tracePath] of [
    `file://${outside}`,
    `../../../../..${outside}`,
    'link',
    's3://bucket/trace',
  ].entries()) {
    await create(`sim-${i}`, { driver: { tracePath } });
    expect((await statusOf(`sim-${i}`))?.state).toBe('Failed');
  }
  expect((await events()).filter((event) => event.includes('trace folder'))).toHaveLength(4);

  const closed = await simulating(context, { traceDir: undefined });
  await closed.create('sim');
  expect(await closed.events()).toEqual([expect.stringContaining('--trace-dir')]);
});

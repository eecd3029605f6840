// A private Docker engine, and pods for it. No test talks to any other engine.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, vi } from 'vitest';
import { type CommandOptions, outputOf, runCommand } from './commands.ts';
import { findProgram, missing, ROOT } from './programs.ts';

const TEST_DOCKER = join(ROOT, 'tools/test-docker');

/** Starts an engine for this file's first test, and points `DOCKER_HOST` at it during each. */
export function useEngine() {
  let folder: string | undefined;
  let starting: Promise<string | Error> | undefined;
  const start = async () => {
    if (process.getuid?.() !== 0) throw new Error('the test engine needs root');
    if (!findProgram('dockerd') || !findProgram('busybox')) throw new Error('no dockerd; .ci/run shows how to get it');
    folder = mkdtempSync(join(tmpdir(), 'engine-'));
    return (await outputOf(TEST_DOCKER, ['up', folder])).trim();
  };
  beforeEach(async (context) => {
    const host = await (starting ??= start().catch((error: Error) => error));
    if (host instanceof Error) missing(context, host.message);
    vi.stubEnv('DOCKER_HOST', host);
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    if (folder === undefined) return;
    await outputOf(TEST_DOCKER, ['down', folder]);
    rmSync(folder, { recursive: true, force: true });
  });

  /** The words that run a command in the engine's network, the only place where pods' addresses answer. */
  const wrapper = () => [TEST_DOCKER, 'run', folder!];
  const inside = (command: readonly string[], options?: CommandOptions) =>
    runCommand(TEST_DOCKER, [...wrapper().slice(1), ...command], options);
  const docker = async (...args: string[]) =>
    (
      await outputOf(TEST_DOCKER, [...wrapper().slice(1), 'docker', '--config', join(folder!, 'client'), ...args])
    ).trim();
  return {
    wrapper,
    inside,
    docker,
    /** The ids of the containers, running or not, that bear the label. */
    containers: async (label = 'kubetwin.dev/cluster') =>
      (await docker('ps', '-aq', '--no-trunc', '--filter', `label=${label}`)).split('\n').filter(Boolean).sort(),
  };
}

export const IDLE = 'trap exit TERM; sleep 600 & wait';

/** A container of the engine's only image, which runs a shell script. */
export const shell = (script: string, more: object = {}) => ({
  name: 'app',
  image: 'busybox',
  imagePullPolicy: 'Never',
  command: ['sh', '-c', script],
  ...more,
});

export const aPod = (name: string, containers: object[], spec: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace: 'default', labels: { app: name } },
  spec: { terminationGracePeriodSeconds: 1, containers, ...spec },
});

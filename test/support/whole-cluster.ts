// A whole cluster on the virtual clock: controllers, scheduler and simulated nodes.
import { test as base } from 'vitest';
import type { ClusterOptions } from '../../src/cluster/options.ts';
import { Stage } from './workloads.ts';

export const startWhole = (options: ClusterOptions = {}): Promise<Stage> =>
  Stage.start({ bare: false, scheduler: true, controllers: '*', ...options });

export const test = base.extend<{ stage: Stage }>({
  // oxlint-disable-next-line no-empty-pattern
  stage: async ({}, use) => use(await startWhole()),
});

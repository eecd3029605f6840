import { type TestAPI, test } from 'vitest';
import type { Cluster } from '../cluster/library/cluster.ts';
import { type FixtureOptions, forksOf } from './prepared.ts';

/** Vitest's `test`, with a `cluster` of its own for each test that asks for one. */
export function withCluster(options: FixtureOptions = {}): TestAPI<{ cluster: Cluster }> {
  const fork = forksOf(options);
  return test.extend<{ cluster: Cluster }>({
    // Vitest reads a fixture's needs from this pattern, so it must be one.
    cluster: async ({ task: _task }, use) => {
      const cluster = await fork();
      await use(cluster);
      await cluster.stop();
    },
  });
}

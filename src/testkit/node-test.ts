import { type TestContext, type TestOptions, test } from 'node:test';
import type { Cluster } from '../cluster/library/cluster.ts';
import { type FixtureOptions, forksOf } from './prepared.ts';

type Body = (fixtures: { readonly cluster: Cluster }, context: TestContext) => unknown;

/** Like `test` of `node:test`, with a `cluster` of its own for each test. */
export function withCluster(
  options: FixtureOptions = {},
): (name: string, ...rest: [Body] | [TestOptions, Body]) => Promise<void> {
  const fork = forksOf(options);
  return (name, ...rest) => {
    const [testOptions, body] = rest.length === 1 ? [{}, rest[0]] : rest;
    return test(name, testOptions, async (context) => {
      const cluster = await fork();
      try {
        await body({ cluster }, context);
      } finally {
        // Added last, so that the test's own clean-ups still have their cluster.
        context.after(() => cluster.stop());
      }
    });
  };
}

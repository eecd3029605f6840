import { type Cluster, createCluster } from '../cluster/library/cluster.ts';
import type { Snapshot } from '../cluster/library/fork.ts';
import type { ClusterOptions } from '../cluster/options.ts';

export interface FixtureOptions extends ClusterOptions {
  /** Runs once, on the cluster that every test's own is forked from. */
  readonly prepare?: (cluster: Cluster) => unknown;
}

/** Gives a function that makes a fork. The first call prepares the parent, which is stopped once its snapshot is taken. */
export function forksOf(fixture: FixtureOptions): () => Promise<Cluster> {
  const { faults, auditLog, prepare: setUp, ...options } = fixture;
  let prepared: Promise<Snapshot> | undefined;
  const prepare = async (): Promise<Snapshot> => {
    const parent = await createCluster(options);
    try {
      await setUp?.(parent);
      return await parent.snapshot();
    } finally {
      await parent.stop();
    }
  };
  return async () => createCluster({ from: await (prepared ??= prepare()), faults, auditLog });
}

import type { ClusterOptions } from '../cluster/options.ts';

/** Every option has a flag of `kubetwin cloud` with the same meaning. */
export interface CloudOptions
  extends Pick<
    ClusterOptions,
    'host' | 'advertiseAddress' | 'tlsSans' | 'dataDir' | 'clock' | 'routes' | 'logger' | 'logRequests'
  > {
  /** Plain HTTP, for EKS and GKE. */
  readonly port?: number;
  /** For AKS and the clusters. */
  readonly tlsPort?: number;
  /** How many milliseconds each change takes. */
  readonly delay?: number;
  /** For a cluster while it has no node group. */
  readonly defaultNodes?: number;
}

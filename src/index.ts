export type { Client } from './client/client.ts';
export { type Cluster, createCluster } from './cluster/library/cluster.ts';
export type { Fault, InjectedFault } from './cluster/library/faults.ts';
export type { Snapshot } from './cluster/library/fork.ts';
export type { ClusterOptions } from './cluster/options.ts';
export { StatusError } from './kube/errors.ts';
export { type Kind, kindOf } from './kube/kind.ts';
export * from './kube/types.ts';
export type { CandidateNode, SchedulerPlugin } from './scheduler/custom-plugins.ts';

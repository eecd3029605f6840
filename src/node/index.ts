// `kubetwin/node`: for those who write a provider.
export type { Client } from '../client/client.ts';
export type { ComponentContext as NodeContext } from '../client/component.ts';
export { connect } from '../client/connect.ts';
export type { Logger } from '../kube/logger.ts';
export type { KubeletAccess, KubeletAuth, KubeletCredentials } from './api/auth.ts';
export { type KubeletApiOptions, openKubeletApi } from './api/endpoint.ts';
export { createNodeContext } from './context.ts';
export { LeaseController } from './kubelet/lease.ts';
export { NodeController } from './kubelet/node-controller.ts';
export { PodController } from './kubelet/pod-controller.ts';
export { PodAccess } from './pod-access.ts';
export type * from './provider.ts';
export { type NodeOptions, type RunningNode, startNode } from './start-node.ts';

import type { Labels } from '../kube/selectors.ts';
import type { Answer, CloudRequest, Operation } from './http/operation.ts';
import type { CloudError } from './model/errors.ts';
import type { Resources } from './model/inventory.ts';
import type { Machine } from './model/machines.ts';
import type { CloudName, NodePool, Resource } from './model/resource.ts';

interface NodeSeat {
  readonly clusterName: string;
  /** Counts from 1 in each pool. */
  readonly index: number;
  readonly zone: string;
  readonly address: string;
  /** Hexadecimal digits that are the same for a pool's nodes, and differ from any other pool's. */
  readonly poolDigest: string;
}

export interface NodeIdentity {
  readonly name: string;
  readonly providerID: string;
  /** Those that the cloud derives from the machine or its zone. */
  readonly labels: Labels;
}

/** All that differs from one cloud to the next. */
export interface Adapter {
  readonly name: CloudName;
  readonly operations: readonly Operation[];
  /** Whether a request is meant for this cloud, even if for an operation that is not served. */
  claims(request: CloudRequest): boolean;
  refusal(error: CloudError, request: CloudRequest): Answer;
  /** The caller's credential, where the cloud's clusters accept the same one. */
  credentialIn?(request: CloudRequest): string | undefined;
  /** Who holds a bearer token that was sent to a cluster. */
  usernameOf(token: string, cluster: Resource, resources: Resources): string | undefined;
  machineOf(type: string): Machine | undefined;
  /** For the nodes of a cluster that has no pool. */
  readonly defaultMachineType: string;
  identityOf(pool: NodePool, machine: Machine, seat: NodeSeat): NodeIdentity;
}

// What the API server asks of a node, whether that is in this process or behind a socket.
import type { Duplex } from 'node:stream';
import type { Cidr } from '../../kube/ip.ts';
import type { ObjectRef } from '../../kube/kind.ts';
import type { Node } from '../../kube/types.ts';
import type { HostPort } from '../../registry/backends.ts';
import type { KeyPair } from '../../transport/certificates.ts';
import type { Exchange, Upgrade } from '../../transport/exchange.ts';
import type { ProcessStreams } from '../../transport/streams/process-streams.ts';

export interface ContainerRef extends ObjectRef {
  readonly container: string;
}

/** A valid `PodLogOptions`. */
export interface LogRequest {
  readonly follow?: boolean;
  readonly previous?: boolean;
  readonly timestamps?: boolean;
  readonly tailLines?: number;
  readonly limitBytes?: number;
  readonly sinceSeconds?: number;
  readonly sinceTime?: string;
}

export type Output = AsyncIterable<string | Uint8Array>;

export interface Kubelet {
  logs(target: ContainerRef, request: LogRequest, signal: AbortSignal): Promise<Output>;
  /** Attaches if there is no command. Resolves with the exit code. */
  run(target: ContainerRef, command: readonly string[] | undefined, streams: ProcessStreams): Promise<number>;
  connect(pod: ObjectRef, port: number, signal: AbortSignal): Promise<Duplex>;
  /** Answers a request to the kubelet's own API, which has been authorised. */
  proxy(exchange: Exchange, upgrade: Upgrade | undefined, url: string): Promise<void>;
}

export interface StreamSettings {
  /** Undefined for a node that this cluster does not run itself. */
  ownKubelet(node: Node): Promise<Kubelet | undefined>;
  /** What the API server shows to the nodes that it dials. */
  clientCertificate(): KeyPair;
  /** Where such nodes may be, besides loopback. */
  readonly reachableNodes: readonly Cidr[];
  /** The real processes behind Services, by `namespace/service`. */
  readonly routes: ReadonlyMap<string, HostPort>;
}

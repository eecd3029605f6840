import type { Logger } from '../kube/logger.ts';
import type { SchedulerPlugin } from '../scheduler/custom-plugins.ts';
import type { SimulatedOptions } from '../node/providers/simulated/provider.ts';
import type { FleetConfig } from './config/config.ts';
import type { Fault } from './library/faults.ts';

/** Every option has a flag of `kubetwin up` with the same meaning. */
export interface ClusterOptions extends FleetConfig {
  /** Names the kubeconfig's cluster, user and context. */
  readonly name?: string;
  /** On the `virtual` clock, time moves only through `advance`. */
  readonly clock?: 'real' | 'virtual';
  /** How many times faster than the wall the real clock runs. */
  readonly speed?: number;
  readonly startTime?: string | Date;
  /** Fixes names, uids and every other choice that is left to chance. */
  readonly seed?: number;

  /** Where to listen: by default on loopback, on a free port. */
  readonly host?: string;
  readonly port?: number;
  /** The address that the kubeconfig names, where that is not `host`. */
  readonly advertiseAddress?: string;
  /** Further names and addresses for the serving certificate. */
  readonly tlsSans?: readonly string[];
  /** Past these, clients get 429. By default they depend on the size of the heap. */
  readonly maxRequestsInflight?: number;
  readonly maxWatches?: number;
  /** What `/version` reports. Behaviour stays that of 1.34. */
  readonly kubeVersion?: string;

  /** In kube-controller-manager's syntax, such as `*,-node-lifecycle-controller`. */
  readonly controllers?: string;
  readonly scheduler?: boolean;
  /** A KubeSchedulerConfiguration: the path of its file, or the document itself. */
  readonly schedulerConfig?: string | object;
  /** Filters and scores of your own. This option has no flag. */
  readonly schedulerPlugins?: readonly SchedulerPlugin[];
  /** @internal Schedules the pods that name an unknown scheduler too. */
  readonly adoptsAllPods?: boolean;
  /** Leaves out controllers, scheduler and nodes. */
  readonly apiOnly?: boolean;
  /** Only what a real control plane has: no nodes, default StorageClass, load-balancer addresses or metrics. */
  readonly bare?: boolean;
  /** The most pods that the controllers keep in being. */
  readonly maxPods?: number;
  /** Changes to the default admission plugins, by kube-apiserver's names. */
  readonly enableAdmissionPlugins?: readonly string[];
  readonly disableAdmissionPlugins?: readonly string[];
  /** Sends what is meant for a Service to a real process: `{ 'namespace/service': 'host:port' }`. */
  readonly routes?: Readonly<Record<string, string>>;
  /** Address ranges, besides loopback, in which nodes that have joined from outside may be dialled for logs and exec. */
  readonly reachNodes?: readonly string[];
  /** Waives nothing for simulated pods: a missing Secret blocks one, and a webhook that only they back fails. */
  readonly strict?: boolean;
  /** The Secrets, webhooks and APIServices that are waived even so, each as `name` or `namespace/name`. */
  readonly allow?: readonly string[];

  /** Keeps the cluster in this directory: a later start finds every object, the credentials and the port. */
  readonly dataDir?: string;
  /** Starts in memory from a file of `kubetwin snapshot`, which stays as it is. */
  readonly fromSnapshot?: string;
  /** Keeps the cluster in a real etcd, given by its members' URLs. Several processes can then serve it. */
  readonly etcdServers?: readonly string[];
  /** What the cluster's keys in that etcd start with: by default `/registry`. */
  readonly etcdPrefix?: string;
  /** Serves the etcd v3 API at `host:port`. Off loopback it needs the three files below. */
  readonly etcdListen?: string;
  /** For `etcdServers` or `etcdListen`: our certificate, its key, and the authority that vouches for the other side. */
  readonly etcdCertfile?: string;
  readonly etcdKeyfile?: string;
  readonly etcdCafile?: string;
  /** @internal How late the Events of the kubelet and the scheduler may be written on the virtual clock, in milliseconds. */
  readonly eventLag?: number;
  /** @internal */
  readonly behaviourOf?: SimulatedOptions['behaviourOf'];
  /** In force from the start, besides those in the config file. */
  readonly faults?: readonly Fault[];
  /** A file to which each request from outside is appended, as a Kubernetes audit event. */
  readonly auditLog?: string;

  readonly logger?: Logger;
  /** Logs a line for each request that comes over HTTPS; `bodies` adds what was sent, except in Secrets. */
  readonly logRequests?: 'lines' | 'bodies';
}

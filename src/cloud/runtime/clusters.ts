import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Endpoint } from '../../cluster/endpoint.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import type { Logger } from '../../kube/logger.ts';
import { ADAPTERS } from '../adapters.ts';
import type { ClusterFacts } from '../http/operation.ts';
import type { Resources } from '../model/inventory.ts';
import type { Backing, ControlPlane, Resource } from '../model/resource.ts';
import { ManagedCluster } from './managed-cluster.ts';

export interface ClustersOptions {
  /** For every cluster. */
  readonly common: ClusterOptions;
  /** The port that all clusters share, each under a path of its own. */
  readonly endpoint: Endpoint;
  readonly ca: string;
  /** Holds a data directory for each cluster. Without it they live in memory. */
  readonly folder: string | undefined;
  readonly defaultNodes: number;
  readonly logger: Logger;
  onDestroyed(): void;
}

const prefixOf = (clusterId: string): string => `/k8s/${clusterId}`;

export const clusterIdIn = (url: string): string | undefined => /^\/k8s\/([\w-]+)(?=[/?]|$)/.exec(url)?.[1];

/** Runs a cluster for each control plane among the resources. */
export class Clusters implements ClusterFacts {
  readonly ca: string;
  readonly #options: ClustersOptions;
  readonly #running = new Map<string, ManagedCluster>();
  #resources: Resources = new Map();

  constructor(options: ClustersOptions) {
    this.ca = options.ca;
    this.#options = options;
  }

  find(clusterId: string): ManagedCluster | undefined {
    return this.#running.get(clusterId);
  }

  urlOf(clusterId: string): string {
    return this.#options.endpoint.url + prefixOf(clusterId);
  }

  sizeOf({ backing, change }: Resource): number {
    const pool = change?.backing ?? backing;
    return pool?.type === 'nodePool' ? (this.find(pool.clusterId)?.sizeOf(pool) ?? pool.count) : 0;
  }

  async match(resources: Resources): Promise<void> {
    this.#resources = resources;
    const backings = new Map<string, Backing[]>();
    for (const { path, backing } of resources.values()) {
      if (backing === undefined) continue;
      const id = backing.clusterId;
      backings.set(id, [...(backings.get(id) ?? []), backing]);
      if (backing.type === 'controlPlane' && !this.#running.has(id))
        this.#running.set(id, await this.#start(path, backing));
    }
    for (const [id, cluster] of this.#running) {
      const wanted = backings.get(id);
      await (wanted ? cluster.match(wanted) : this.#destroy(id, cluster));
    }
  }

  /** Their data directories stay. */
  async stop(): Promise<void> {
    await Promise.all([...this.#running.values()].map((cluster) => cluster.stop()));
    this.#running.clear();
  }

  #start(path: string, plane: ControlPlane): Promise<ManagedCluster> {
    const { endpoint, ca, defaultNodes, logger, common } = this.#options;
    const adapter = ADAPTERS[plane.cloud];
    const usernameOf = (token: string): string | undefined => {
      const resource = this.#resources.get(path);
      return resource && adapter.usernameOf(token, resource, this.#resources);
    };
    const mount = { endpoint, pathPrefix: prefixOf(plane.clusterId), ca };
    const settings = { ...common, dataDir: this.#dataDirOf(plane.clusterId) };
    return ManagedCluster.start({ plane, adapter, mount, usernameOf, defaultNodes, settings, logger });
  }

  async #destroy(clusterId: string, cluster: ManagedCluster): Promise<void> {
    this.#running.delete(clusterId);
    await cluster.stop();
    this.#options.onDestroyed();
    const dataDir = this.#dataDirOf(clusterId);
    if (dataDir !== undefined) await rm(dataDir, { recursive: true, force: true });
  }

  #dataDirOf(clusterId: string): string | undefined {
    const { folder } = this.#options;
    return folder && join(folder, encodeURIComponent(clusterId).replaceAll('.', '%2E'));
  }
}

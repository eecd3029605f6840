import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Endpoint } from '../../cluster/serving/endpoint.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import { messageOf } from '../../kube/errors.ts';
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

  /** A kill just after a cluster was recorded leaves it without a directory too, so this is no error. */
  warnOfLostData(resources: readonly Resource[]): void {
    for (const { backing } of resources) {
      if (backing?.type !== 'controlPlane') continue;
      const dataDir = this.#dataDirOf(backing.clusterId);
      if (dataDir === undefined || existsSync(dataDir)) continue;
      this.#options.logger.warn(`cluster ${backing.name} starts empty, since ${dataDir} is missing`);
    }
  }

  async match(resources: Resources): Promise<void> {
    this.#resources = resources;
    const backings = new Map<string, Backing[]>();
    for (const { backing } of resources.values()) {
      if (backing) backings.set(backing.clusterId, [...(backings.get(backing.clusterId) ?? []), backing]);
    }
    for (const { change } of resources.values()) {
      if (change?.backing?.type === 'nodePool') this.find(change.backing.clusterId)?.foresee(change.backing);
    }
    // Each is matched as soon as it runs: until then its controllers see nodes that nobody keeps alive.
    for (const { path, backing } of resources.values()) {
      if (backing?.type !== 'controlPlane') continue;
      const cluster = this.#running.get(backing.clusterId) ?? (await this.#start(path, backing));
      this.#running.set(backing.clusterId, cluster);
      await cluster.match(backings.get(backing.clusterId) ?? []);
    }
    // Last, since a change that fails is taken back, and this cannot be.
    for (const [id, cluster] of this.#running) if (!backings.has(id)) await this.#destroy(id, cluster);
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
    const dataDir = this.#dataDirOf(plane.clusterId);
    const settings = { ...common, dataDir };
    const restored = dataDir !== undefined && existsSync(dataDir);
    return ManagedCluster.start({ plane, adapter, mount, usernameOf, defaultNodes, settings, restored, logger });
  }

  async #destroy(clusterId: string, cluster: ManagedCluster): Promise<void> {
    this.#running.delete(clusterId);
    await cluster.stop();
    this.#options.onDestroyed();
    const dataDir = this.#dataDirOf(clusterId);
    if (dataDir === undefined) return;
    await rm(dataDir, { recursive: true, force: true }).catch((error: unknown) =>
      this.#options.logger.warn(`cannot remove ${dataDir}, of a deleted cluster: ${messageOf(error)}`),
    );
  }

  #dataDirOf(clusterId: string): string | undefined {
    const { folder } = this.#options;
    return folder && join(folder, encodeURIComponent(clusterId).replaceAll('.', '%2E'));
  }
}

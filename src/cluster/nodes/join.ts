// A fleet that joins a cluster from outside: `kubetwin node`.
import { X509Certificate } from 'node:crypto';
import { connect } from '../../client/connect.ts';
import type { KubeconfigChoice } from '../../client/kubeconfig.ts';
import { UsageError } from '../../kube/errors.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { Logger } from '../../kube/logger.ts';
import { Service } from '../../kube/types.ts';
import { type WaiverPolicy, Waivers } from '../../kube/waivers.ts';
import { advertisedAddress, type KubeletApiOptions, openKubeletApi } from '../../node/api/endpoint.ts';
import { createNodeContext } from '../../node/context.ts';
import type { Fleet } from '../../node/fleet.ts';
import {
  GUEST_TAINT,
  DEFAULT_ZONES,
  KUBELET_PORT,
  type NodeGroup,
  type NodeTemplate,
  nodeOf,
} from '../../node/groups.ts';
import { readTextFile } from '../../schema/files.ts';
import { dialRoute, routeToPod } from '../../server/streams/pod-routes.ts';
import { addressOf } from '../../transport/proxy.ts';
import { routesOf } from '../serving/api.ts';
import { autoscale } from './autoscaling.ts';
import type { FleetConfig } from '../config/config.ts';
import { DockerLink } from './docker.ts';
import { createFleet, type FleetPlan, type FleetWiring, fillFleet, planFleet } from './fleet.ts';
import type { InterlinkPlan } from './interlink.ts';

export interface JoinOptions
  extends FleetConfig,
    KubeconfigChoice,
    WaiverPolicy,
    Pick<KubeletApiOptions, 'host' | 'port' | 'advertiseAddress'> {
  /** The node's name, where `config` is interLink's. */
  readonly name?: string;
  /** False leaves the default taint off. */
  readonly taint?: boolean;
  /** Sends port-forwards that are meant for a Service's pods to a real process: `{ 'namespace/service': 'host:port' }`. */
  readonly routes?: Readonly<Record<string, string>>;
  readonly clientCaFile?: string;
  readonly logger: Logger;
}

interface JoinPlan extends FleetPlan {
  readonly interlink?: InterlinkPlan;
}

/** What to join. Any other kind of config file becomes a plan here. */
async function planJoin(options: JoinOptions, isPreview = false): Promise<JoinPlan> {
  const { name } = options;
  const [path, ...others] = [options.config ?? []].flat();
  const config = others.length === 0 ? path : undefined;
  const interlink = config && (await (await import('./interlink.ts')).planInterlink(config, options, isPreview));
  if (interlink) return { groups: [interlink.group], interlink };
  if (name !== undefined) {
    const lack = config && `, but ${config} has no key such as InterlinkURL and no ConfigMap with InterLinkConfig.yaml`;
    throw new UsageError(`--name needs a --config file of interLink's${lack ?? ''}`);
  }
  const plan = await planFleet(options);
  const taints = options.taint === false ? undefined : [GUEST_TAINT];
  return { ...plan, groups: plan.groups.map((group) => ({ ...group, taints: group.taints ?? taints })) };
}

/** The Nodes that would join an empty cluster. Nothing is contacted. */
export async function previewNodes(options: JoinOptions): Promise<NodeTemplate[]> {
  const place = { address: advertisedAddress(options), kubeletPort: options.port || KUBELET_PORT, joined: true };
  const nodesOf = (group: NodeGroup): NodeTemplate[] => {
    const zones = group.zones?.length ? group.zones : DEFAULT_ZONES;
    return Array.from({ length: group.count ?? group.min ?? 0 }, (_, at) =>
      nodeOf(group, { ...place, index: at + 1, zone: zones[at % zones.length] ?? '' }),
    );
  };
  return (await planJoin(options, true)).groups.flatMap(nodesOf);
}

async function readClientCa(path: string): Promise<string> {
  const pem = await readTextFile(path);
  try {
    new X509Certificate(pem);
  } catch {
    throw new UsageError(`${path}: it holds no certificate in PEM form`);
  }
  return pem;
}

/** Resolves once every node is registered. The nodes run until the lifetime ends, and their Nodes then stay. */
export async function joinNodes(options: JoinOptions, lifetime: Lifetime): Promise<Fleet> {
  const { logger, clientCaFile } = options;
  const plan = await planJoin(options);
  const { interlink } = plan;
  const routes = routesOf(options);
  const clientCa = clientCaFile === undefined ? undefined : await readClientCa(clientCaFile);
  const client = await connect(options);
  lifetime.defer(() => client.close());
  const context = await createNodeContext(client, { signal: lifetime.signal(), logger, nodeName: interlink?.nodeName });

  const nodes = {
    accessTo: (name: string) => fleet.kubelet.accessTo(name),
    onlyNode: () => fleet.kubelet.onlyNode(),
  };
  const endpoint = await openKubeletApi(context, nodes, { ...options, clientCa, tls: interlink?.servingCertificate });
  lifetime.defer(() => endpoint.close());
  const onNodeDeleted = (name: string): void => logger.warn(`node ${name} was deleted, and will not register again`);
  const standIn: FleetWiring['standIn'] = (pod, port) => {
    const route = routeToPod(routes, (ref) => context.informers.of(Service).get(ref), pod, port);
    return route && dialRoute(route, context.signal);
  };
  const docker = new DockerLink(async () => {
    const { server } = await (await import('../../client/remote-settings.ts')).loadRemoteSettings(options);
    return { clusterName: server.host, allowHostAccess: options.allowHostAccess, apiServer: addressOf(server) };
  });
  const claimant = `node/${plan.groups[0]?.name ?? ''}`;
  const wiring = { endpoint, waivers: new Waivers(options), onNodeDeleted, standIn, docker, claimant };
  const fleet = interlink
    ? await interlink.createFleet(context, { endpoint, onNodeDeleted }, lifetime)
    : createFleet(context, plan, wiring, lifetime);
  await fillFleet(fleet, plan);
  await autoscale(
    { ...context, client: context.client.as('cluster-autoscaler'), signal: lifetime.signal() },
    fleet,
    plan,
    {
      schedulerConfig: plan.schedulerConfig,
    },
  );
  return fleet;
}

export const nodeNamesOf = (fleet: Fleet): string[] =>
  fleet.groups().flatMap((group) => fleet.members(group.name).map(({ name }) => name));

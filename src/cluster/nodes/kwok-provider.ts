// Keeps a fleet's groups in step with the `kwok` provider's ConfigMaps in a cluster.
import { KWOK_CONFIG, kwokGroups } from '../../autoscaler/kwok.ts';
import { type ComponentContext, onStop } from '../../client/component.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { UsageError } from '../../kube/errors.ts';
import { ConfigMap, Node } from '../../kube/types.ts';
import type { Fleet } from '../../node/fleet.ts';
import { fleetKindOf } from '../../node/groups.ts';
import { parseConfiguration } from '../config/schema.ts';

/** A fault in the ConfigMaps is logged, and leaves the groups as they were. */
export function followKwokProvider(context: ComponentContext, fleet: Fleet, namespace: string): void {
  const { informers, clock, logger } = context;
  const configMaps = informers.of(ConfigMap);
  const configured = new Set(fleet.groups().map(({ name }) => name));
  const read = new Set([KWOK_CONFIG]);
  let provided: readonly string[] = [];

  async function sync(): Promise<void> {
    await informers.synced();
    const source = {
      name: `the kwok provider in ${namespace}`,
      configMap: (name: string) => read.add(name) && configMaps.get({ namespace, name }),
      nodes: informers
        .of(Node)
        .list()
        .filter((node) => fleetKindOf(node) === undefined),
    };
    const found = source.configMap(KWOK_CONFIG) ? await clock.load(kwokGroups(source)) : [];
    const { nodeGroups = [] } = parseConfiguration({ nodeGroups: found }, source.name);
    const names = nodeGroups.map(({ name }) => name);
    const taken = names.find((name) => configured.has(name));
    if (taken) throw new UsageError(`${source.name}: the config already has a group "${taken}"`);
    for (const name of provided) if (!names.includes(name)) await fleet.removeGroup(name);
    provided = names;
    for (const group of nodeGroups) await fleet.setGroup(group);
  }

  const warn = (error: unknown): void => {
    if (!(error instanceof UsageError)) throw error;
    logger.warn(error.message);
  };
  const queue = new WorkQueue({ ...context, name: 'kwok-provider', process: () => sync().catch(warn) });
  const onConfigMap = (current: ConfigMap | undefined, previous: ConfigMap | undefined): void => {
    const metadata = (current ?? previous)?.metadata;
    if (metadata?.namespace === namespace && read.has(metadata.name)) queue.add(namespace);
  };
  onStop(context, configMaps.onChange(onConfigMap));
  onStop(context, () => queue.stop());
  queue.start();
}

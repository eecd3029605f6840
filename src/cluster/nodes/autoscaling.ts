// Starts the autoscaler once a fleet has a group for it.
import { type ComponentContext, onStop } from '../../client/component.ts';
import type { Fleet } from '../../node/fleet.ts';
import { isAutoscaled, type NodeGroup } from '../../node/groups.ts';
import type { FleetPlan } from './fleet.ts';
import type { ClusterOptions } from '../options.ts';
import { schedulerSettingsOf } from '../components/scheduler.ts';

/** `options` say how the cluster schedules. */
export async function autoscale(
  context: ComponentContext,
  fleet: Fleet,
  { autoscaler: { enabled = true, kwokProviderNamespace, ...settings } = {} }: FleetPlan,
  options: ClusterOptions = {},
): Promise<void> {
  if (!enabled) return;
  const { clock } = context;
  const start = async (): Promise<void> => {
    const { startAutoscaler } = await clock.load(import('../../autoscaler/autoscaler.ts'));
    await startAutoscaler(context, fleet, settings, await schedulerSettingsOf(options, clock));
  };
  let started: Promise<void> | undefined;
  const onGroup = (group: NodeGroup): Promise<void> | undefined =>
    isAutoscaled(group) ? (started ??= start()) : undefined;
  onStop(context, fleet.onGroupSet(onGroup));
  for (const group of fleet.groups()) await onGroup(group);
  if (kwokProviderNamespace === undefined) return;
  const { followKwokProvider } = await clock.load(import('./kwok-provider.ts'));
  followKwokProvider(context, fleet, kwokProviderNamespace);
}

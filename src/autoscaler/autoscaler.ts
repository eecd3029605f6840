// Grows and shrinks the fleet's groups that have `min` or `max`, by the rules of the cluster autoscaler.
import { type ComponentContext, onStop } from '../client/component.ts';
import { Node } from '../kube/types.ts';
import type { Fleet } from '../node/fleet.ts';
import type { SchedulerSettings } from '../scheduler/profile.ts';
import { WhatIf } from '../scheduler/what-if.ts';
import { Arrivals } from './arrivals.ts';
import type { PriorityOf } from './expanders.ts';
import { isReady } from './marks.ts';
import { Remover } from './remover.ts';
import { ScaleDown } from './scale-down.ts';
import { ScaleUp } from './scale-up.ts';
import { Scope } from './scope.ts';
import { DEFAULT_SETTINGS, type Settings } from './settings.ts';

async function prioritiesFor(context: ComponentContext, settings: Settings): Promise<PriorityOf> {
  if (!settings.expander.includes('priority')) return () => undefined;
  const { prioritiesOf } = await context.clock.load(import('./priorities.ts'));
  return prioritiesOf(context, settings);
}

/** So many unready nodes point to a fault that more or fewer nodes would not mend. */
function watchHealth(scope: Scope, arrivals: Arrivals): () => boolean {
  const { context, settings } = scope;
  const nodes = context.informers.of(Node);
  const unready = new Set<string>();
  const onNode = (node: Node | undefined, _: unknown, name: string): void => {
    if (node && !isReady(node)) unready.add(name);
    else unready.delete(name);
    scope.wake();
  };
  onStop(context, nodes.onChange(onNode));
  return () => {
    const { length } = [...unready].filter((name) => !arrivals.coming.has(name));
    return length <= settings.okTotalUnreadyCount || length * 100 <= settings.maxTotalUnreadyPercentage * nodes.size;
  };
}

/** It runs until the context's signal aborts. */
export async function startAutoscaler(
  context: ComponentContext,
  fleet: Fleet,
  given: Partial<Settings>,
  scheduling: SchedulerSettings,
): Promise<void> {
  const settings = { ...DEFAULT_SETTINGS, ...given };
  const priorities = await prioritiesFor(context, settings);
  const whatIf = new WhatIf(context, scheduling);
  const scope = new Scope(context, fleet, settings, scan);
  const arrivals = new Arrivals(scope);
  const remover = new Remover(scope);
  const up = new ScaleUp(scope, arrivals, priorities);
  const down = new ScaleDown(scope, arrivals, remover);
  const isHealthy = watchHealth(scope, arrivals);
  onStop(
    context,
    fleet.onGroupSet(() => scope.wake()),
  );

  async function scan(): Promise<void> {
    await arrivals.expire();
    if (!isHealthy()) return scope.announce('Warning', 'ClusterUnhealthy', 'Cluster is unhealthy');
    const { growth, removals } = await whatIf.imagine((scenario) => {
      const planned = up.plan(scenario);
      return { growth: planned, removals: !planned && settings.scaleDownEnabled ? down.plan(scenario) : [] };
    });
    if (growth) {
      up.carryOut(growth);
      down.noteGrowth();
    }
    for (const removal of removals) remover.begin(removal);
    await remover.mark(down.unneeded);
  }

  await context.informers.synced();
  await remover.cleanUp();
}

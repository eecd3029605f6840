import type { Clock } from '../../clock/clock.ts';
import { UsageError } from '../../kube/errors.ts';
import type { SchedulerSettings } from '../../scheduler/profile.ts';
import { startScheduler } from '../../scheduler/scheduler.ts';
import type { Components } from './components.ts';
import type { ClusterOptions } from '../options.ts';

/** For the scheduler, and for whatever must predict what it will do. */
export async function schedulerSettingsOf(
  { schedulerConfig, schedulerPlugins: plugins = [], adoptsAllPods }: ClusterOptions,
  clock: Clock,
): Promise<SchedulerSettings> {
  for (const [i, plugin] of plugins.entries()) {
    const { name, weight = 1 } = plugin;
    if (!name || (typeof plugin.filter !== 'function' && typeof plugin.score !== 'function')) {
      throw new UsageError(`schedulerPlugins[${i}] needs a name, and a filter or score function`);
    }
    if (!(Number.isFinite(weight) && weight > 0)) throw new UsageError(`schedulerPlugins[${i}].weight must be above 0`);
  }
  if (schedulerConfig === undefined) return { plugins, adoptsAllPods };
  const profiles = await clock.load(
    import('../../scheduler/config.ts').then(({ loadProfiles }) => loadProfiles(schedulerConfig)),
  );
  return { profiles, plugins, adoptsAllPods };
}

export async function startClusterScheduler(components: Components, options: ClusterOptions): Promise<void> {
  if (options.scheduler === false) return;
  const context = components.contextFor('kube-scheduler');
  await startScheduler(context, await schedulerSettingsOf(options, context.clock));
}

// The table of the `priority` expander. Loaded only for that expander.
import { RE2JS } from 're2js';
import { type ComponentContext, onStop } from '../client/component.ts';
import { messageOf, UsageError } from '../kube/errors.ts';
import { isObject } from '../kube/json.ts';
import { ConfigMap } from '../kube/types.ts';
import { parseYaml } from '../schema/yaml.ts';
import type { PriorityOf } from './expanders.ts';
import type { Settings } from './settings.ts';

const SOURCE = 'kube-system/cluster-autoscaler-priority-expander';

function compile(table: unknown): PriorityOf {
  if (!isObject(table)) throw new Error('it is not a map');
  const levels = Object.entries(table).map(([priority, patterns]) => {
    if (!/^-?\d+$/.test(priority) || !Array.isArray(patterns))
      throw new Error(`"${priority}" is not a number with a list`);
    return { priority: Number(priority), patterns: patterns.map((pattern) => RE2JS.compile(String(pattern))) };
  });
  levels.sort((a, b) => b.priority - a.priority);
  return (name) => levels.find(({ patterns }) => patterns.some((pattern) => pattern.matcher(name).find()))?.priority;
}

/** A fault in the ConfigMap is logged, and leaves the table as it was. */
function followConfigMap(context: ComponentContext): PriorityOf {
  let current = compile({});
  const onConfigMap = (configMap: ConfigMap | undefined, _: unknown, key: string): void => {
    try {
      if (key === SOURCE) current = compile(parseYaml(configMap?.data?.priorities ?? '{}'));
    } catch (error) {
      context.logger.warn(`the priorities in ${SOURCE} are ignored: ${messageOf(error)}`);
    }
  };
  onStop(context, context.informers.of(ConfigMap).onChange(onConfigMap));
  return (name) => current(name);
}

export function prioritiesOf(context: ComponentContext, { priorities }: Settings): PriorityOf {
  if (priorities === undefined) return followConfigMap(context);
  try {
    return compile(priorities);
  } catch (error) {
    throw new UsageError(`autoscaler.priorities: ${messageOf(error)}`, { cause: error });
  }
}

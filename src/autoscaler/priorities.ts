// The table of the `priority` expander. Loaded only for that expander.
import { RE2JS } from 're2js';
import type { ComponentContext } from '../client/component.ts';
import { messageOf } from '../kube/errors.ts';
import { isObject } from '../kube/json.ts';
import { ConfigMap } from '../kube/types.ts';
import { parseYaml } from '../schema/yaml.ts';
import type { PriorityOf } from './expanders.ts';
import type { Settings } from './settings.ts';

const SOURCE = { namespace: 'kube-system', name: 'cluster-autoscaler-priority-expander' };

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

/** A table that is absent or faulty prefers no group. */
export function currentPriorities({ informers, logger }: ComponentContext, { priorities }: Settings): PriorityOf {
  try {
    return compile(priorities ?? parseYaml(informers.of(ConfigMap).get(SOURCE)?.data?.priorities ?? '{}'));
  } catch (error) {
    logger.warn(`the autoscaler's priorities are ignored: ${messageOf(error)}`);
    return () => undefined;
  }
}

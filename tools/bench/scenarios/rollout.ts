import { serverCpu } from '../load.ts';
import type { Scenario } from '../scenario.ts';

export const rollout: Scenario = {
  name: 'rollout',
  title: 'Server CPU: roll out 1,000 pods on 100 nodes',
  unit: 's',
  atLeast: 15,
  aim: 50,
  measure: serverCpu('rollout', { size: 1000, nodes: 100 }),
};

export const largeRollout: Scenario = {
  name: 'large-rollout',
  title: 'Server CPU: roll out 5,000 pods on 1,000 nodes',
  unit: 's',
  atLeast: 30,
  aim: 100,
  measure: serverCpu('rollout', { size: 5000, nodes: 1000 }),
};

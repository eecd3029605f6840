import { serverCpu } from '../load.ts';
import type { Scenario } from '../scenario.ts';

export const apply: Scenario = {
  name: 'apply',
  title: 'Server CPU: apply 1,000 Deployments twice',
  unit: 's',
  atLeast: 5,
  aim: 10,
  measure: serverCpu('apply', { size: 1000 }),
};

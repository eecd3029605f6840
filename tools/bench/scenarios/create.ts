import { serverCpu } from '../load.ts';
import type { Scenario } from '../scenario.ts';

export const create: Scenario = {
  name: 'create',
  title: 'Server CPU: create 5,000 pods',
  unit: 's',
  atLeast: 5,
  aim: 10,
  measure: serverCpu('create', { size: 5000 }),
};

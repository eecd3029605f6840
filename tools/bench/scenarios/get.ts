import { serverCpu } from '../load.ts';
import type { Scenario } from '../scenario.ts';

export const get: Scenario = {
  name: 'get',
  title: 'Server CPU: get 10,000 pods',
  unit: 's',
  atLeast: 5,
  aim: 10,
  measure: serverCpu('get', { size: 10_000 }),
};

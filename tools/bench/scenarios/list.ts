import { serverCpu } from '../load.ts';
import type { Scenario } from '../scenario.ts';

export const list: Scenario = {
  name: 'list',
  title: 'Server CPU: list 10,000 pods, whole and paged',
  unit: 's',
  atLeast: 3,
  aim: 10,
  measure: serverCpu('list', { size: 10_000 }),
};

import { serverCpu } from '../load.ts';
import type { Scenario } from '../scenario.ts';

export const watch: Scenario = {
  name: 'watch',
  title: 'Server CPU: 100 watchers of 1,000 pods',
  unit: 's',
  atLeast: 5,
  aim: 10,
  measure: serverCpu('watch', { size: 1000, watchers: 100 }),
};

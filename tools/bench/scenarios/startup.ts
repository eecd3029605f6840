import { withServer } from '../../support/servers.ts';
import type { Scenario } from '../scenario.ts';

export const startup: Scenario = {
  name: 'startup',
  title: 'Time to a usable cluster',
  unit: 's',
  atLeast: 10,
  aim: 20,
  measure(side) {
    const started = performance.now();
    return withServer(side.start('default'), () => (performance.now() - started) / 1000);
  },
};

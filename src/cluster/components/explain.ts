// Explains a pod's placement in any cluster, by running the scheduler's plugins on a copy of its objects.
import type { Client } from '../../client/client.ts';
import { Informers } from '../../client/informers.ts';
import { Random } from '../../clock/random.ts';
import { RealClock } from '../../clock/real.ts';
import { ignoreNotFound, messageOf, UsageError } from '../../kube/errors.ts';
import { SILENT } from '../../kube/logger.ts';
import { Node, Pod } from '../../kube/types.ts';
import { type Explanation, explain } from '../../scheduler/explain.ts';
import { WhatIf } from '../../scheduler/what-if.ts';
import { schedulerSettingsOf } from './scheduler.ts';

export async function explainPod(client: Client, pod: Pod, schedulerConfig: string | undefined): Promise<Explanation> {
  const clock = new RealClock();
  const informers = new Informers(client, clock, SILENT);
  const stopping = new AbortController();
  try {
    const context = { client, informers, clock, random: new Random(), logger: SILENT, signal: stopping.signal };
    const whatIf = new WhatIf(context, await schedulerSettingsOf({ schedulerConfig }, clock));
    // Informers retry for ever, so a kind that the user may not list has to surface here.
    await Promise.all(
      [Node, Pod, ...whatIf.profiles.kinds].map((kind) =>
        client.list<unknown>(kind, { limit: 1 }).catch(ignoreNotFound),
      ),
    );
    return await whatIf.imagine((scenario) => {
      try {
        return explain(scenario, pod);
      } catch (error) {
        throw new UsageError(messageOf(error), { cause: error });
      }
    });
  } finally {
    stopping.abort();
    informers.stop();
    clock.stop();
  }
}

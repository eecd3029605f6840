import type { ComponentContext } from '../../client/component.ts';
import type { KubeconfigChoice } from '../../client/kubeconfig.ts';
import { RemoteConnection } from '../../client/remote.ts';
import { loadRemoteSettings } from '../../client/remote-settings.ts';
import { Random } from '../../clock/random.ts';
import { RealClock } from '../../clock/real.ts';
import { Lifetime } from '../../kube/lifetime.ts';
import type { Logger } from '../../kube/logger.ts';
import { Components } from './components.ts';

export interface Visit extends KubeconfigChoice {
  readonly component: string;
  readonly logger: Logger;
}

/** Runs one component against a cluster that runs elsewhere, on wall time. Nothing of it is left once `work` has ended. */
export async function visitCluster<T>(visit: Visit, work: (context: ComponentContext) => Promise<T>): Promise<T> {
  const connection = new RemoteConnection(await loadRemoteSettings(visit));
  const clock = new RealClock();
  const lifetime = new Lifetime();
  lifetime.defer(() => clock.stop());
  lifetime.defer(() => connection.close());
  try {
    const components = new Components({
      clock,
      random: new Random(),
      logger: visit.logger,
      lifetime,
      connect: () => connection,
    });
    return await work(components.contextFor(visit.component));
  } finally {
    await lifetime.end();
  }
}

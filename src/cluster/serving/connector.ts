import type { Api } from '../../api/api.ts';
import { MASTERS } from '../../auth/users.ts';
import { InProcessConnection } from '../../client/in-process.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { User } from '../../kube/request.ts';

/** Opens in-process connections, which close with the cluster. */
export interface Connector {
  readonly connectAs: (user: User) => InProcessConnection;
  /** For a component, such as `kube-scheduler`. `until` closes it sooner. */
  readonly connect: (component: string, until?: Lifetime) => InProcessConnection;
}

export function connectorFor(api: Api, lifetime: Lifetime): Connector {
  function open(user: User, isComponent: boolean, until: Lifetime): InProcessConnection {
    const connection = new InProcessConnection(api, user, { isComponent });
    until.defer(() => connection.close());
    return connection;
  }
  return {
    connectAs: (user) => open(user, false, lifetime),
    connect: (component, until = lifetime) =>
      open({ username: `system:${component}`, groups: [MASTERS, 'system:authenticated'] }, true, until),
  };
}

import { qualified } from '../kube/kind.ts';
import type { ResourceTarget } from '../kube/request.ts';

/** All that is given must hold. */
export interface RequestMatch {
  /** Such as `list` or `patch`; or several, of which one must be it. */
  readonly verb?: string | readonly string[];
  /** `pods`, `deployments.apps` or `deployments/status`. Without a subresource it also matches every subresource. */
  readonly resource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly user?: string;
}

export interface RequestFacts extends ResourceTarget {
  readonly verb: string;
  readonly user: string;
}

export function matchesRequest(
  { verb, resource, namespace, name, user }: RequestMatch,
  request: RequestFacts,
): boolean {
  if (verb !== undefined && ![verb].flat().includes(request.verb)) return false;
  if (resource !== undefined) {
    const [plural, subresource = request.subresource] = resource.split('/');
    const isIt = plural === request.plural || plural === qualified(request.plural, request.group);
    if (!isIt || subresource !== request.subresource) return false;
  }
  return (
    (namespace ?? request.namespace) === request.namespace &&
    (name ?? request.name) === request.name &&
    (user ?? request.user) === request.user
  );
}

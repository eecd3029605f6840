// A route names a Service, but clients resolve a Service to a pod before they ask for a port-forward.
import type { Duplex } from 'node:stream';
import { isEmpty } from '../../kube/json.ts';
import type { ObjectRef } from '../../kube/kind.ts';
import { allContainers } from '../../kube/pods.ts';
import { matches, selectorOfLabels } from '../../kube/selectors.ts';
import type { Pod, Service } from '../../kube/types.ts';
import type { HostPort } from '../../registry/backends.ts';
import { dial } from '../../transport/dial.ts';

function sendsTo({ spec }: Service, pod: Pod, port: number): boolean {
  if (isEmpty(spec.selector) || !matches(selectorOfLabels(spec.selector), pod.metadata.labels)) return false;
  const declared = allContainers(pod.spec).flatMap(({ ports = [] }) => ports);
  const isThePort = (target: string | number | undefined): boolean =>
    target === port || declared.some(({ name, containerPort }) => name === target && containerPort === port);
  return (spec.ports ?? []).some(({ targetPort }) => isThePort(targetPort));
}

/** The route of a Service that sends to this port of this pod. `routes` is keyed by `namespace/service`. */
export function routeToPod(
  routes: ReadonlyMap<string, HostPort>,
  findService: (ref: ObjectRef) => Service | undefined,
  pod: Pod,
  port: number,
): HostPort | undefined {
  for (const [key, route] of routes) {
    const [namespace, name = ''] = key.split('/');
    const service = namespace === pod.metadata.namespace ? findService({ namespace, name }) : undefined;
    if (service && sendsTo(service, pod, port)) return route;
  }
  return undefined;
}

export function dialRoute({ host, port }: HostPort, signal: AbortSignal): Promise<Duplex> {
  return dial({ server: new URL(`http://${host.includes(':') ? `[${host}]` : host}:${port}`) }, [], signal);
}

import { forbidden, ignoreNotFound, notFound } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/types.ts';
import { list } from '../read/list.ts';
import { type Answer, RegistryRequest } from '../request.ts';
import { admissionRequest } from './admit.ts';
import { commit, readCurrent, START_OVER, untilCommitted } from './commit.ts';
import { planDeletion, requirePreconditions } from './deletion.ts';

function gone({ resource: { kind, strategy } }: RegistryRequest, object: KubeObject): Answer {
  if (strategy.returnsDeleted) return { code: 200, body: object };
  const details = {
    name: object.metadata.name,
    group: kind.group || undefined,
    kind: kind.plural,
    uid: object.metadata.uid,
  };
  return { code: 200, body: { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details } };
}

export function remove(request: RegistryRequest): Promise<Answer> {
  const { resource, call, admission } = request;
  request.warnAll(resource.strategy.deleteWarnings?.(call.parameters));
  return untilCommitted(async () => {
    const current = await readCurrent(request);
    if (current === undefined) throw notFound(resource.kind, call.name);
    const refusal = call.verb === 'delete' && resource.strategy.refusesDeletion?.(current.object);
    if (refusal) throw forbidden(resource.kind, call.name, refusal);
    requirePreconditions(request, current.object);
    const attributes = admissionRequest(request, resource, 'DELETE', undefined, current.object);
    await admission.mutate(attributes);
    await admission.validate(attributes);

    const { marked, removes } = planDeletion(request, current.object);
    const written =
      marked === current.object ? current : await commit(request, current, marked, await resource.toStored(marked));
    if (written === START_OVER) return written;
    if (!removes) return { code: call.parameters.orphanDependents === false ? 202 : 200, body: written.object };
    const removed = await commit(request, written, undefined, undefined);
    if (removed !== START_OVER) return gone(request, removed.object);
    // Someone who saw the mark may have finished the deletion for us.
    return written !== current && (await readCurrent(request)) === undefined ? gone(request, written.object) : removed;
  });
}

export async function removeCollection(request: RegistryRequest): Promise<Answer> {
  const { services, admission, resource, call, caller } = request;
  request.warnAll(resource.strategy.deleteWarnings?.(call.parameters));
  const page = await list(request);
  for (const { metadata } of page.items) {
    const one = { ...call, name: metadata.name, namespace: metadata.namespace ?? '' };
    await remove(new RegistryRequest(services, admission, resource, one, caller)).catch(ignoreNotFound);
    await services.clock.turn();
  }
  return { code: 200, body: page };
}

// Takes in an object that another API server made, with its uid, its times and its status.
import { MASTERS } from '../auth/users.ts';
import { alreadyExists, invalid } from '../kube/errors.ts';
import { Field } from '../kube/field.ts';
import { keyOf } from '../kube/kind.ts';
import type { KubeObject } from '../kube/types.ts';
import type { RequestContext, Services } from './context.ts';
import type { Resource } from './resource.ts';
import { checkNewMetadata } from './validation/metadata-rules.ts';

function contextFor(services: Services, { kind }: Resource, { metadata }: KubeObject): RequestContext {
  const { group, version, plural } = kind;
  const { name, namespace = '' } = metadata;
  return {
    services,
    call: {
      verb: 'create',
      group,
      version,
      plural,
      subresource: '',
      name,
      namespace,
      parameters: {},
      userAgent: 'kubetwin',
    },
    user: { username: 'system:apiserver', groups: [MASTERS] },
    dryRun: false,
    warn: () => {},
  };
}

/** An object with no uid has never been stored, so it gets what a creation would give it. */
function completed(object: KubeObject, { strategy }: Resource, context: RequestContext): KubeObject {
  if (object.metadata.uid) return object;
  const { random, clock } = context.services;
  const generation = strategy.generation && 1;
  const metadata = { ...object.metadata, uid: random.uid(), creationTimestamp: clock.timestamp(), generation };
  return strategy.prepareForCreate?.({ ...object, metadata }, context) ?? { ...object, metadata };
}

/** Defaults and validates, but runs no admission. `adjust` has the last word on what is stored. */
export async function adopt(
  services: Services,
  resource: Resource,
  body: unknown,
  adjust: (object: KubeObject) => KubeObject,
): Promise<void> {
  const { strategy, collection } = resource;
  await strategy.load?.(services);
  const decoded = resource.decode(body);
  const context = contextFor(services, resource, decoded);
  const sound = completed(decoded, resource, context);
  const at = Field.root();
  checkNewMetadata(resource, sound, at);
  // An object that has lived may hold what no new one may, such as ephemeral containers.
  if (strategy.validateUpdate && decoded.metadata.uid) await strategy.validateUpdate(sound, sound, at, context);
  else await strategy.validate?.(sound, at, context);
  if (at.errors.length > 0) throw invalid(resource.storedKind, sound.metadata.name, at.errors);

  const object = adjust(sound);
  const write = {
    collection: collection.name,
    key: keyOf(object.metadata),
    value: await resource.toStored(object),
    expect: 0,
  };
  const { committed } = await services.store.commit([write, ...(strategy.claims?.(object, undefined, context) ?? [])]);
  if (!committed) throw alreadyExists(resource.kind, object.metadata.name, 'it, or an address that it holds: ');
}

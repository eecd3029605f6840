import { noSuchResource } from '../../kube/errors.ts';
import { own } from '../../kube/json.ts';
import { joinApiVersion } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import { FieldManager } from '../../schema/fields/manager.ts';
import { normalise } from '../../schema/normalise.ts';
import type { Shape } from '../../schema/shape.ts';
import type { Services } from '../context.ts';
import type { Answer, RegistryRequest } from '../request.ts';
import { admissionRequest } from './admit.ts';
import { type Decoder, decodeBody, inNamespace } from './body.ts';
import { withoutSystemFields } from './create.ts';
import { withOwnership } from './ownership.ts';

interface BodyKind extends Decoder {
  readonly fields: FieldManager;
}

const bodyKindCache = (): Map<string, BodyKind> => new Map();

function bodyKind({ catalog }: Services, apiVersion: string, kind: string, subresource: string): BodyKind {
  const shape = catalog.kindShape(apiVersion, kind) as Shape;
  const empty = normalise<KubeObject>(shape, { apiVersion, kind });
  return {
    kind: { apiVersion, kind },
    formerApiVersion: kind === 'Eviction' ? 'policy/v1beta1' : undefined,
    decode: (body, _, unknownFields) => normalise<KubeObject>(shape, body, { unknownFields }),
    fields: new FieldManager({ shape, apiVersion, kind, subresource, ignores: [], empty }),
  };
}

function bodyKindOf({ services, resource: { info }, call }: RegistryRequest): BodyKind {
  const {
    group = info.group,
    version = info.version,
    kind,
  } = info.subresources.find(({ name }) => name === call.subresource) ?? info;
  const cache = services.once(bodyKindCache);
  const id = call.subresource || kind;
  const found = cache.get(id) ?? bodyKind(services, joinApiVersion(group, version), kind, call.subresource);
  cache.set(id, found);
  return found;
}

/** A POST that is answered and not stored: a binding, an eviction, a token, a review. */
export async function act(request: RegistryRequest): Promise<Answer> {
  const { resource, call, admission } = request;
  const action = own(resource.strategy.actions, call.subresource);
  if (action === undefined) throw noSuchResource();
  const decoder = bodyKindOf(request);
  const decoded = inNamespace(request, decodeBody(request, decoder));
  // Through a subresource they are preconditions, and so must stay.
  let sent = call.subresource === '' ? withoutSystemFields(decoded) : decoded;
  sent = own(resource.strategy.actionDefaults, call.subresource)?.(sent as never) ?? sent;
  // Reviews and token requests come back to the client, with their managedFields. The others never do.
  if (resource.kind.plural !== 'pods' && resource.kind.plural !== 'bindings') {
    sent = withOwnership(request, decoder.fields, undefined, sent, call.body);
  }
  const object = await admission.mutate(admissionRequest(request, decoder, 'CREATE', sent, undefined));
  await admission.validate(admissionRequest(request, decoder, 'CREATE', object, undefined));
  const body = (await action(object as never, request)) as { readonly code?: number };
  return { code: body.code ?? 201, body };
}

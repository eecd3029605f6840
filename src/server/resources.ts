import { type Api, accessOf } from '../api/api.ts';
import { methodNotAllowed, noSuchResource, StatusError } from '../kube/errors.ts';
import type { ResourceCall, Verb, WatchEvent } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { ObjectList } from '../registry/read/list.ts';
import type { Caller } from '../registry/request.ts';
import type { Resource } from '../registry/resource.ts';
import { type Body, readDeleteOptions, readObject, readPatch } from './bodies.ts';
import { Codecs } from './codecs.ts';
import { type Form, MEDIA_TYPES, negotiate } from './negotiation.ts';
import { parametersOf } from './parameters.ts';
import type { ResourceAddress, ServerRequest } from './request.ts';
import { headersFor, respondList, respondObject, TEXT } from './respond.ts';
import { type ViewOptions, viewOfList, viewOfObject } from './views.ts';
import { WatchStream } from './watch-stream.ts';

/** The call that a request makes, apart from its body. */
export function callOf({ query, exchange }: ServerRequest, address: ResourceAddress): ResourceCall {
  const { verb, group, version, plural, subresource, namespace, name } = address;
  if (verb === undefined) throw methodNotAllowed();
  const parameters = parametersOf(query);
  const userAgent = exchange.headers['user-agent'] ?? '';
  return { verb, group, version, plural, subresource, namespace, name, parameters, userAgent };
}

export function callerOf({ user, warnings }: ServerRequest, duplicateFields?: readonly string[]): Caller {
  return { user, warn: (message) => warnings.push(message), duplicateFields };
}

export function respondPageNotFound({ exchange }: ServerRequest): void {
  exchange.respond(404, headersFor(TEXT), '404 page not found\n');
}

/** POST goes to a collection or a subresource; PUT and PATCH go to an object. */
function fitsPath(verb: Verb, { name, subresource }: ResourceAddress): boolean {
  if (verb === 'create') return name === '' || subresource !== '';
  return name !== '' || (verb !== 'update' && verb !== 'patch');
}

/** The HTTP face of the registry. */
export class ResourceHandler {
  readonly #api: Api;
  readonly #codecs: Codecs;
  readonly #onBody: ((request: ServerRequest, body: unknown) => void) | undefined;

  constructor(api: Api, onBody?: (request: ServerRequest, body: unknown) => void) {
    this.#api = api;
    this.#codecs = new Codecs(api.services.catalog);
    this.#onBody = onBody;
  }

  async serve(request: ServerRequest, address: ResourceAddress): Promise<void> {
    const bare = callOf(request, address);
    let prepared: { resource: Resource; form: Form; call: ResourceCall; body?: Body };
    try {
      const resource = this.#api.registry.resolve(address, bare.verb);
      if (address.rest.length > 0) throw noSuchResource();
      if (!fitsPath(bare.verb, address)) throw methodNotAllowed();
      const form = negotiate(request.exchange.headers.accept, resource.custom);
      prepared = { resource, form, ...(await this.#withBody(request, bare, resource)) };
    } catch (error) {
      // Someone who may not ask learns nothing from what was wrong with the question.
      this.#api.authorise(accessOf(bare, request.user));
      const builtIn = this.#api.services.catalog.groups.some(({ name }) => name === address.group);
      const namesNothing = error instanceof StatusError && error.code === 404 && !error.status.details?.name;
      if (!builtIn && namesNothing) return respondPageNotFound(request);
      throw error;
    }

    const { resource, form, call, body } = prepared;
    const caller = callerOf(request, body?.duplicateFields);
    if (call.verb === 'watch') return this.#watch(request, call, caller, resource, form);
    const { code, body: answer } = await this.#api.call(call, caller);
    const isList = call.verb === 'list' || call.verb === 'deletecollection';
    if (form.as === undefined || (answer as KubeObject).kind === 'Status') {
      if (isList) return respondList(request, this.#codecs, form.encoding, answer as ObjectList, resource.custom);
      return respondObject(request, this.#codecs, form.encoding, code, answer);
    }
    const options = this.#viewOptions(request, resource, form.as);
    const view = isList ? viewOfList(options, answer as ObjectList) : viewOfObject(options, answer as KubeObject);
    return respondObject(request, this.#codecs, form.encoding, code, view);
  }

  async #withBody(
    request: ServerRequest,
    call: ResourceCall,
    resource: Resource,
  ): Promise<{ call: ResourceCall; body?: Body }> {
    const { exchange } = request;
    const { verb, parameters } = call;
    if (verb === 'get' || verb === 'list' || verb === 'watch') return { call };
    if (verb === 'delete' || verb === 'deletecollection') {
      const options = await readDeleteOptions(exchange, this.#codecs, this.#api.services.catalog);
      if (options === undefined) return { call };
      // With a body, the query's own delete options count for nothing.
      const { labelSelector, fieldSelector, limit, resourceVersion } = parameters;
      return { call: { ...call, parameters: { labelSelector, fieldSelector, limit, resourceVersion, ...options } } };
    }
    const body = await (verb === 'patch'
      ? readPatch(exchange, resource)
      : readObject(exchange, this.#codecs, resource));
    this.#onBody?.(request, body.value);
    return { call: { ...call, body: body.value, patchType: body.patchType }, body };
  }

  #viewOptions({ query }: ServerRequest, resource: Resource, as: ViewOptions['as']): ViewOptions {
    return { resource, as, includeObject: query.get('includeObject'), now: this.#api.services.clock.now() };
  }

  async #watch(
    request: ServerRequest,
    call: ResourceCall,
    caller: Caller,
    resource: Resource,
    { encoding, as }: Form,
  ): Promise<void> {
    if (encoding === 'yaml') {
      const offered = `${MEDIA_TYPES.json}, ${MEDIA_TYPES.json};stream=watch, ${MEDIA_TYPES.protobuf}, ${MEDIA_TYPES.protobuf};stream=watch`;
      throw new StatusError(406, 'NotAcceptable', `only the following media types are accepted: ${offered}`);
    }
    let tablesSent = 0;
    const show = ({ type, object }: WatchEvent<KubeObject>): object => {
      if (as === undefined) return object;
      if (type === 'BOOKMARK' && as.kind === 'Table') {
        return {
          ...as,
          metadata: { resourceVersion: object.metadata.resourceVersion },
          columnDefinitions: null,
          rows: [],
        };
      }
      const single = as.kind === 'Table' ? as : { ...as, kind: 'PartialObjectMetadata' };
      return viewOfObject(this.#viewOptions(request, resource, single), object, tablesSent++ === 0);
    };
    const stream = new WatchStream(request, this.#codecs, encoding, show);
    stream.open(await this.#api.watch(call, caller, stream), call.parameters.timeoutSeconds);
  }
}

import { type Api, accessOf } from '../api/api.ts';
import { ANONYMOUS } from '../auth/users.ts';
import { badRequest, methodNotAllowed, noSuchResource, StatusError } from '../kube/errors.ts';
import type { Access, ResourceCall, Verb, WatchEvent } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { ObjectList } from '../registry/read/list.ts';
import type { Caller } from '../registry/request.ts';
import type { Resource } from '../registry/resource.ts';
import { LARGE_BYTES } from '../transport/buffers.ts';
import { type Body, readDeleteOptions, readObject, readPatch } from './bodies.ts';
import type { Codecs } from './codecs.ts';
import { Flushes } from './flushes.ts';
import { type Form, MEDIA_TYPES, negotiate } from './negotiation.ts';
import { listParametersOf, parametersOf } from './parameters.ts';
import type { ResourceAddress, ServerRequest } from './request.ts';
import { headersFor, respondList, respondObject, TEXT } from './respond.ts';
import {
  type ColumnDescriptions,
  loadColumnDescriptions,
  type ViewOptions,
  viewOfList,
  viewOfObject,
} from './views.ts';
import { WatchStream } from './watch-stream.ts';

/** The call that a request makes, apart from its body. */
export function callOf({ query, exchange }: ServerRequest, address: ResourceAddress): ResourceCall {
  const { verb, group, version, plural, subresource, namespace, name } = address;
  if (verb === undefined) throw methodNotAllowed();
  const parameters = parametersOf(query, verb);
  const userAgent = exchange.headers['user-agent'] ?? '';
  return { verb, group, version, plural, subresource, namespace, name, parameters, userAgent };
}

/** What a request asks to do, however malformed the rest of it is. */
export function accessFor({ query, user }: ServerRequest, address: ResourceAddress): Access {
  const parameters = { fieldSelector: query.get('fieldSelector') ?? undefined };
  const access = accessOf({ ...address, verb: address.verb ?? 'get', parameters, userAgent: '' }, user);
  return { ...access, verb: address.verb ?? '' };
}

export function callerOf({ user, warnings }: ServerRequest, body?: Body): Caller {
  return { user, warn: (message) => warnings.push(message), repeatedKeys: body?.repeatedKeys, bodySize: body?.size };
}

export function respondPageNotFound({ exchange }: ServerRequest): void {
  exchange.respond(404, headersFor(TEXT), '404 page not found\n');
}

/** POST goes to a collection or a subresource, and PUT and PATCH to an object. Custom kinds are routed more loosely. */
function requireFittingPath(verb: Verb, { name, subresource, rest }: ResourceAddress, { custom }: Resource): void {
  if (rest.length > 0 && !custom) throw noSuchResource();
  if (verb === 'create' && name !== '' && subresource === '' && !custom) throw methodNotAllowed();
  if (name === '' && (verb === 'update' || verb === 'patch')) {
    throw custom ? badRequest('name must be provided') : methodNotAllowed();
  }
}

/** Other bodies are read before their sender is authorised, so that the log can name the object that was refused. */
function mayBeCostly({ user, exchange: { method, headers } }: ServerRequest): boolean {
  return method !== 'GET' && (user.username === ANONYMOUS.username || Number(headers['content-length']) > LARGE_BYTES);
}

/** The HTTP face of the registry. */
export class ResourceHandler {
  readonly #api: Api;
  readonly #codecs: Codecs;
  readonly #flushes = new Flushes();
  readonly #onBody: ((request: ServerRequest, body: unknown) => void) | undefined;

  #descriptions: ColumnDescriptions | undefined;

  constructor(api: Api, codecs: Codecs, onBody?: (request: ServerRequest, body: unknown) => void) {
    this.#api = api;
    this.#codecs = codecs;
    this.#onBody = onBody;
  }

  async serve(request: ServerRequest, address: ResourceAddress): Promise<void> {
    if (mayBeCostly(request)) await this.#refuseUnread(request, address);
    let prepared: { resource: Resource; form: Form; call: ResourceCall; body?: Body };
    try {
      const bare = callOf(request, address);
      const resource = this.#api.registry.resolve(address, bare.verb);
      requireFittingPath(bare.verb, address, resource);
      if (request.exchange.method === 'HEAD') throw methodNotAllowed();
      const form = negotiate(request.exchange.headers.accept, resource.custom);
      prepared = { resource, form, ...(await this.#withBody(request, bare, resource)) };
    } catch (error) {
      // Someone who may not ask learns nothing from what was wrong with the question.
      this.#api.authorise(accessFor(request, address));
      const builtIn = this.#api.services.catalog.groups.some(({ name }) => name === address.group);
      const namesNothing = error instanceof StatusError && error.code === 404 && !error.status.details?.name;
      if (!builtIn && namesNothing) return respondPageNotFound(request);
      throw error;
    }

    const { resource, form, call, body } = prepared;
    const caller = callerOf(request, body);
    if (form.as?.kind === 'Table') this.#descriptions ??= await loadColumnDescriptions();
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

  /** Throws if the request is forbidden. It does so through the chain, which logs the refusal. */
  async #refuseUnread(request: ServerRequest, address: ResourceAddress): Promise<void> {
    const access = accessFor(request, address);
    if (this.#api.services.authorizer.decide(access).allowed) return;
    const userAgent = request.exchange.headers['user-agent'] ?? '';
    await this.#api.pass(access, { userAgent }, async () => ({ code: 403 }));
  }

  async #withBody(
    request: ServerRequest,
    call: ResourceCall,
    resource: Resource,
  ): Promise<{ call: ResourceCall; body?: Body }> {
    const { exchange } = request;
    const { verb, parameters } = call;
    const { memory } = this.#api;
    if (verb === 'get' || verb === 'list' || verb === 'watch') return { call };
    if (verb === 'delete' || verb === 'deletecollection') {
      const options = await readDeleteOptions(exchange, memory, this.#codecs, this.#api.services.catalog);
      if (options === undefined) return { call };
      // With a body, the query's own delete options count for nothing.
      const selection = verb === 'deletecollection' && listParametersOf(request.query);
      return { call: { ...call, parameters: { ...selection, ...options } } };
    }
    const body = await (verb === 'patch'
      ? readPatch(exchange, memory, resource, parameters.fieldValidation === 'Strict')
      : readObject(exchange, memory, this.#codecs, resource));
    this.#onBody?.(request, body.value);
    return { call: { ...call, body: body.value, patchType: body.patchType }, body };
  }

  #viewOptions({ query }: ServerRequest, resource: Resource, as: ViewOptions['as']): ViewOptions {
    const now = this.#api.services.clock.now();
    return { resource, as, includeObject: query.get('includeObject'), now, descriptions: this.#descriptions ?? {} };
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
    const stream = new WatchStream(request, this.#codecs, this.#flushes, encoding, show);
    stream.open(await this.#api.watch(call, caller, stream), call.parameters.timeoutSeconds);
  }
}

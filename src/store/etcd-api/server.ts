// Serves a store through etcd's v3 API, over gRPC and the JSON gateway on one port.
import { isIP } from 'node:net';
import type { Clock } from '../../clock/clock.ts';
import { messageOf } from '../../kube/errors.ts';
import { own } from '../../kube/json.ts';
import { DecodeError } from '../../schema/decode-error.ts';
import { ProtobufError, Writer } from '../../schema/protobuf/wire.ts';
import type { Exchange } from '../../transport/exchange.ts';
import { type ListenOptions, listen } from '../../transport/listen.ts';
import type { MessageType } from '../etcd-protocol/fields.ts';
import { Code, GrpcError } from '../etcd-protocol/grpc.ts';
import { type Header, METHODS } from '../etcd-protocol/messages.ts';
import type { LocalStore } from '../store.ts';
import { type Dialect, gateway, grpc, JSON_HEADERS } from './dialects.ts';
import { Keyspace, type Layout } from './keyspace.ts';
import { createService, ETCD_VERSION, type EtcdService } from './service.ts';
import type { Conversation, Outlet } from './watches.ts';

export interface EtcdApiOptions<V> extends Pick<ListenOptions, 'host' | 'port' | 'tls'> {
  readonly store: LocalStore<V>;
  readonly layout: Layout<V>;
  /** Times the leases. */
  readonly clock: Clock;
}

export interface EtcdApi {
  readonly url: string;
  close(): Promise<void>;
}

interface Answer {
  readonly header?: Header;
}

interface Method {
  readonly request: MessageType<unknown>;
  readonly response: MessageType<unknown>;
  readonly call?: (request: unknown) => Answer | Promise<Answer>;
  readonly stream?: (outlet: Outlet<Answer>) => Conversation<unknown>;
}

const PAGES = {
  '/version': { etcdserver: ETCD_VERSION, etcdcluster: '3.5.0' },
  '/health': { health: 'true', reason: '' },
};

/** By gRPC path and by gateway route. */
function methodsOf({ calls, streams }: EtcdService): Map<string, Method> {
  return new Map(
    Object.entries(METHODS).flatMap(([name, { path, routes, request, response }]) => {
      const method = {
        request,
        response,
        call: own<unknown>(calls, name),
        stream: own<unknown>(streams, name),
      } as Method;
      const paths = [path, ...routes.flatMap((route) => [`/v3/${route}`, `/v3beta/${route}`])];
      return paths.map((each) => [each, method] as const);
    }),
  );
}

function grpcErrorOf(error: unknown): GrpcError {
  if (error instanceof GrpcError) return error;
  const malformed = error instanceof ProtobufError || error instanceof DecodeError;
  return new GrpcError(malformed ? Code.invalidArgument : Code.internal, messageOf(error));
}

/** With no certificate to ask for, a web page must not be able to use its visitor's loopback interface. */
function refusalOf(exchange: Exchange, secure: boolean, isGrpc: boolean): GrpcError | undefined {
  if (secure) {
    return typeof exchange.peer === 'object'
      ? undefined
      : new GrpcError(Code.unauthenticated, 'a trusted client certificate is required');
  }
  const host = exchange.authority.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  const fromPage = exchange.headers.origin !== undefined || !(isGrpc || host === 'localhost' || isIP(host));
  return fromPage ? new GrpcError(Code.permissionDenied, 'requests from web pages are refused') : undefined;
}

async function converse(exchange: Exchange, dialect: Dialect, method: Method, service: EtcdService): Promise<void> {
  const send = (answer: Answer): boolean =>
    dialect.send(method.response, { ...answer, header: service.header(answer.header) }, method.stream !== undefined);
  const conversation = method.stream?.({ send, drained: () => exchange.drained() });
  exchange.onClose(() => conversation?.close?.());
  const splitter = dialect.splitter(method.request);
  let only: unknown;
  for await (const chunk of exchange.chunks()) {
    for (const request of splitter.push(chunk)) {
      if (conversation) conversation.receive(request);
      else only ??= request;
    }
  }
  if (splitter.midway) throw new GrpcError(Code.invalidArgument, 'unexpected EOF');
  if (method.call) send(await method.call(only ?? method.request.zero));
  if (!conversation?.outlivesInput) dialect.end();
}

export async function serveEtcdApi<V>({ store, layout, clock, host, port, tls }: EtcdApiOptions<V>): Promise<EtcdApi> {
  const service = createService(new Keyspace(store, layout), clock, () => url);
  const methods = methodsOf(service);
  const writer = new Writer();

  function onRequest(exchange: Exchange): void {
    const [path = ''] = exchange.url.split('?');
    const isGrpc = exchange.headers['content-type']?.startsWith('application/grpc') === true;
    const dialect = isGrpc ? grpc(exchange, writer) : gateway(exchange);
    const refusal = refusalOf(exchange, tls !== undefined, isGrpc);
    if (refusal) return dialect.end(refusal);
    const page = own<object>(PAGES, path);
    if (page) return exchange.respond(200, JSON_HEADERS, JSON.stringify(page));
    const method = methods.get(path);
    if (!method)
      return dialect.end(new GrpcError(isGrpc ? Code.unimplemented : Code.notFound, `kubetwin does not serve ${path}`));
    if (exchange.method !== 'POST') return exchange.respond(405, { allow: 'POST' }, 'Method Not Allowed\n');
    converse(exchange, dialect, method, service).catch((error: unknown) => dialect.end(grpcErrorOf(error)));
  }

  const listener = await listen({ host, port, tls, cleartextHttp2: true, onRequest });
  const url = `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${listener.port}`;
  return { url, close: () => listener.close().finally(service.stop) };
}

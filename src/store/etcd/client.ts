// Calls to an etcd cluster. It speaks to one member at a time, and moves to the next when that one fails it.
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type IncomingHttpHeaders,
} from 'node:http2';
import { messageOf } from '../../kube/errors.ts';
import { Writer } from '../../schema/protobuf/wire.ts';
import { ignoreError } from '../../transport/exchange.ts';
import { type TlsSettings, tlsOptionsOf } from '../../transport/request.ts';
import type { MessageType, Part, Whole } from '../etcd-protocol/fields.ts';
import { Code, FrameSplitter, frame, GrpcError } from '../etcd-protocol/grpc.ts';
import { METHODS, type MethodName, type RequestOf, type ResponseOf } from '../etcd-protocol/messages.ts';

export interface EtcdAddress {
  readonly endpoints: readonly URL[];
  readonly tls?: TlsSettings;
}

/** Longer than an election, and short enough to leave time for another member. */
export const ATTEMPT_TIMEOUT = 4000;
const WINDOW_BYTES = 16 << 20;

/** Whether etcd may or may not have acted, and another attempt may go better. */
export const isTransient = (error: unknown): boolean =>
  error instanceof GrpcError && (error.code === Code.unavailable || error.code === Code.deadlineExceeded);

function failureIn(headers: IncomingHttpHeaders): GrpcError | undefined {
  const code = Number(headers['grpc-status']);
  if (code === 0) return undefined;
  // A member that is shutting down reports its calls as cancelled, or gives no reason at all.
  const known = code > 2 ? code : Code.unavailable;
  return new GrpcError(
    known,
    new URLSearchParams(`m=${String(headers['grpc-message'] ?? 'the call was cut off')}`).get('m') ?? '',
  );
}

export class EtcdClient {
  readonly #address: EtcdAddress;
  readonly #writer = new Writer();
  #member = 0;
  #session: ClientHttp2Session | undefined;
  #closed = false;

  constructor(address: EtcdAddress) {
    this.#address = address;
  }

  /** One attempt. */
  async call<Name extends MethodName>(name: Name, request: Part<RequestOf<Name>>): Promise<Whole<ResponseOf<Name>>> {
    const session = this.#connect();
    const timer = setTimeout(() => this.#abandon(session, new Error('no answer in time')), ATTEMPT_TIMEOUT);
    try {
      let answer: Whole<ResponseOf<Name>> | undefined;
      for await (const each of this.stream(name, request, { more: false })) answer = each;
      if (answer === undefined) throw new GrpcError(Code.internal, 'etcd gave no answer');
      return answer;
    } finally {
      clearTimeout(timer);
    }
  }

  /** The answers to one request, until the call fails or ends. */
  async *stream<Name extends MethodName>(
    name: Name,
    request: Part<RequestOf<Name>>,
    { more = true } = {},
  ): AsyncIterable<Whole<ResponseOf<Name>>> {
    const method: { path: string; request: MessageType<unknown>; response: MessageType<unknown> } = METHODS[name];
    const session = this.#connect();
    const { host } = this.#endpoint;
    let stream: ClientHttp2Stream | undefined;
    let ending: IncomingHttpHeaders = {};
    try {
      // `hasleader` makes a member that is cut off from the others say so, rather than fall silent.
      const headers = { 'content-type': 'application/grpc', te: 'trailers', hasleader: 'true' };
      stream = session.request({ ':method': 'POST', ':path': method.path, ...headers });
      for (const event of ['response', 'trailers']) stream.on(event, (given: IncomingHttpHeaders) => (ending = given));
      stream[more ? 'write' : 'end'](frame(this.#writer, method.request, request));
      const splitter = new FrameSplitter(method.response);
      for await (const chunk of stream as AsyncIterable<Buffer>)
        yield* splitter.push(chunk) as Whole<ResponseOf<Name>>[];
      const failure = failureIn(ending);
      if (failure) throw failure;
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error);
      const failure = error instanceof GrpcError ? error : new GrpcError(Code.unavailable, `${host}: ${cause}`);
      if (isTransient(failure)) this.#abandon(session, failure);
      throw failure;
    } finally {
      stream?.on('error', ignoreError).close(constants.NGHTTP2_CANCEL);
    }
  }

  /** Ends every call in progress; later ones go to the next member. */
  moveOn(reason: string): void {
    if (this.#session) this.#abandon(this.#session, new Error(reason));
  }

  close(): void {
    this.#closed = true;
    this.moveOn('the cluster is stopping');
  }

  get #endpoint(): URL {
    const { endpoints } = this.#address;
    return endpoints[this.#member % endpoints.length] as URL;
  }

  #connect(): ClientHttp2Session {
    if (this.#closed) throw new GrpcError(Code.failedPrecondition, 'the cluster is stopping');
    if (this.#session) return this.#session;
    const session = connect(this.#endpoint, {
      ...tlsOptionsOf(this.#address.tls ?? {}),
      settings: { initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 4096,
    });
    session.on('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    session.on('error', ignoreError);
    for (const event of ['goaway', 'close'])
      session.on(event, () => this.#abandon(session, new Error('the connection closed')));
    return (this.#session = session);
  }

  #abandon(session: ClientHttp2Session, reason: Error): void {
    if (session !== this.#session) return;
    this.#session = undefined;
    this.#member++;
    session.destroy(reason);
  }
}

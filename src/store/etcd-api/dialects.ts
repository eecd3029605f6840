// The two ways in which one call can be spoken: gRPC, and the JSON gateway.
import { parseJson } from '../../schema/json.ts';
import type { Writer } from '../../schema/protobuf/wire.ts';
import type { Exchange } from '../../transport/exchange.ts';
import type { MessageType } from '../etcd-protocol/fields.ts';
import { Code, FrameSplitter, frame, GrpcError, type Splitter } from '../etcd-protocol/grpc.ts';

export interface Dialect {
  splitter(type: MessageType<unknown>): Splitter<unknown>;
  /** False asks the sender to wait for room. */
  send(type: MessageType<unknown>, answer: unknown, streaming: boolean): boolean;
  end(error?: GrpcError): void;
}

const MAX_MESSAGE_BYTES = 2 << 20;
/** Leaves room for base64. */
const MAX_JSON_BYTES = 2 * MAX_MESSAGE_BYTES;
export const JSON_HEADERS = { 'content-type': 'application/json' };

export function grpc(exchange: Exchange, writer: Writer): Dialect {
  const headers = { 'content-type': 'application/grpc' };
  let trailers = {};
  return {
    splitter: (type) => new FrameSplitter(type, MAX_MESSAGE_BYTES),
    send(type, answer) {
      if (exchange.status === 0) exchange.start(200, headers, () => trailers);
      return exchange.write(frame(writer, type, answer));
    },
    end(error) {
      const message = (error?.message ?? '').replace(/[^ -$&-~]/gu, (odd) =>
        encodeURIComponent(Buffer.from(odd).toString()),
      );
      trailers = { 'grpc-status': error?.code ?? 0, 'grpc-message': message };
      if (exchange.status === 0) exchange.respond(200, { ...headers, ...trailers });
      else exchange.end();
    },
  };
}

const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\{}');

/** Finds where each of a run of JSON objects ends. */
class JsonSplitter implements Splitter<unknown> {
  readonly #type: MessageType<unknown>;
  #held: Buffer[] = [];
  #size = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;

  constructor(type: MessageType<unknown>) {
    this.#type = type;
  }

  get midway(): boolean {
    return this.#depth > 0;
  }

  push(chunk: Buffer): unknown[] {
    const messages: unknown[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      if (!this.#endsObject(chunk[at] as number)) continue;
      const text = Buffer.concat([...this.#held.splice(0), chunk.subarray(start, at + 1)]).toString();
      messages.push(this.#type.fromJson(parseJson(text)));
      start = at + 1;
      this.#size = 0;
    }
    this.#held.push(chunk.subarray(start));
    this.#size += chunk.length - start;
    if (this.#size > MAX_JSON_BYTES) throw new GrpcError(Code.resourceExhausted, 'the request is too large');
    return messages;
  }

  #endsObject(byte: number): boolean {
    if (this.#escaped) this.#escaped = false;
    else if (this.#inString) [this.#escaped, this.#inString] = [byte === BACKSLASH, byte !== QUOTE];
    else if (byte === OPEN) this.#depth++;
    else if (this.#depth === 0 && byte > 32) throw new GrpcError(Code.invalidArgument, 'the body is not a JSON object');
    else if (byte === QUOTE) this.#inString = true;
    else if (byte === CLOSE) return --this.#depth === 0;
    return false;
  }
}

const HTTP_STATUSES: Readonly<Record<number, number>> = {
  [Code.invalidArgument]: 400,
  [Code.notFound]: 404,
  [Code.permissionDenied]: 403,
  [Code.resourceExhausted]: 429,
  [Code.failedPrecondition]: 400,
  [Code.outOfRange]: 400,
  [Code.unimplemented]: 501,
  [Code.unavailable]: 503,
  [Code.unauthenticated]: 401,
};

export function gateway(exchange: Exchange): Dialect {
  return {
    splitter: (type) => new JsonSplitter(type),
    send(type, answer, streaming) {
      if (!streaming) exchange.respond(200, JSON_HEADERS, JSON.stringify(type.toJson(answer)));
      else if (exchange.status === 0) exchange.start(200, JSON_HEADERS);
      return streaming && exchange.write(`${JSON.stringify({ result: type.toJson(answer) })}\n`);
    },
    end(error) {
      const body = error ? JSON.stringify({ code: error.code, message: error.message }) : '';
      if (exchange.status === 0)
        return exchange.respond(error ? (HTTP_STATUSES[error.code] ?? 500) : 200, JSON_HEADERS, body);
      if (error) exchange.write(`${body}\n`);
      exchange.end();
    },
  };
}

// What gRPC adds to HTTP/2: a length before each message, and a status at the end.
import { Reader, type Writer } from '../../schema/protobuf/wire.ts';
import type { MessageType } from './fields.ts';

export const Code = {
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  outOfRange: 11,
  unimplemented: 12,
  internal: 13,
  unavailable: 14,
  unauthenticated: 16,
} as const;

export class GrpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Clients know etcd's errors by their exact text. */
export const etcdError = (code: number, problem: string): GrpcError => new GrpcError(code, `etcdserver: ${problem}`);

const PREFIX_BYTES = 5;

export function frame<Partly>(writer: Writer, type: MessageType<unknown, Partly>, value: Partly): Buffer {
  const framed = writer.collect(() => {
    writer.raw(new Uint8Array(PREFIX_BYTES));
    type.writeFields(writer, value);
  });
  framed.writeUInt32BE(framed.length - PREFIX_BYTES, 1);
  return framed;
}

/** Turns the chunks of a stream into messages. */
export interface Splitter<T> {
  push(chunk: Buffer): T[];
  /** Whether part of a message has arrived without the rest. */
  readonly midway: boolean;
}

export class FrameSplitter<T> implements Splitter<T> {
  readonly #type: MessageType<T, never>;
  readonly #limit: number;
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = PREFIX_BYTES;

  constructor(type: MessageType<T, never>, limit = Number.POSITIVE_INFINITY) {
    this.#type = type;
    this.#limit = limit;
  }

  get midway(): boolean {
    return this.#size > 0;
  }

  push(chunk: Buffer): T[] {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return [];
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    const messages: T[] = [];
    while (rest.length >= (this.#needed = this.#lengthOf(rest))) {
      messages.push(this.#type.readFields(new Reader(rest.subarray(PREFIX_BYTES, this.#needed))));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#size = rest.length;
    return messages;
  }

  #lengthOf(bytes: Buffer): number {
    if (bytes.length < PREFIX_BYTES) return PREFIX_BYTES;
    if (bytes[0] !== 0) throw new GrpcError(Code.unimplemented, 'grpc: compressed messages are not supported');
    const length = bytes.readUInt32BE(1);
    if (length <= this.#limit) return PREFIX_BYTES + length;
    throw new GrpcError(
      Code.resourceExhausted,
      `grpc: received message larger than max (${length} vs. ${this.#limit})`,
    );
  }
}

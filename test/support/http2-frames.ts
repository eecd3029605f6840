// HTTP/2 as bytes, for tests that must send what no real client would.
import { encodeField } from '../../src/transport/http2/hpack.ts';

export const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');

export function frame(type: number, flags: number, stream: number, content: Buffer | string = '') {
  const payload = typeof content === 'string' ? Buffer.from(content, 'latin1') : content;
  const head = Buffer.of(0, 0, 0, type, flags, 0, 0, 0, 0);
  head.writeUIntBE(payload.length, 0, 3);
  head.writeUInt32BE(stream, 5);
  return Buffer.concat([head, payload]);
}

export const requestBlock = (method = 'GET', path = '/') =>
  encodeField(':method', method) + encodeField(':scheme', 'http') + encodeField(':path', path);

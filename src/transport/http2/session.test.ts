import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { frame, PREFACE, requestBlock } from '../../../test/support/http2-frames.ts';
import type { Exchange } from '../exchange.ts';
import { listen } from '../listen.ts';
import { readAll } from '../request.ts';
import { CODE, FLAG, FRAME, SETTING } from './frames.ts';
import { encodeField } from './hpack.ts';
import { uint32 } from '../uint32.ts';

const WHOLE = FLAG.endHeaders | FLAG.endStream;
const MIB = 1024 * 1024;

async function serve(onRequest: (exchange: Exchange) => unknown) {
  const listener = await listen({ host: '127.0.0.1', port: 0, cleartextHttp2: true, onRequest });
  onTestFinished(() => listener.close());
  return listener.port;
}

async function nodeClient(onRequest: (exchange: Exchange) => unknown, settings = {}) {
  const options = { settings, maxSendHeaderBlockLength: 4 * MIB, maxSessionMemory: 100 };
  const session = connectHttp2(`http://127.0.0.1:${await serve(onRequest)}`, options).on('error', () => {});
  onTestFinished(() => session.destroy());
  return session;
}

/** A client that sends whatever frames it is told to. */
async function rawClient(onRequest: (exchange: Exchange) => unknown) {
  const socket = connect(await serve(onRequest), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(Buffer.concat([PREFACE, frame(FRAME.settings, 0, 0)]));
  const frames: { type: number; flags: number; id: number; payload: Buffer }[] = [];
  let rest = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    rest = Buffer.concat([rest, chunk]);
    for (let end; rest.length >= 9 && rest.length >= (end = 9 + rest.readUIntBE(0, 3)); rest = rest.subarray(end)) {
      frames.push({ type: rest[3], flags: rest[4], id: rest.readUInt32BE(5), payload: rest.subarray(9, end) });
    }
  });
  const next = async (type: number, id?: number) => {
    for (;;) {
      const at = frames.findIndex((each) => each.type === type && (id === undefined || each.id === id));
      if (at >= 0) return frames.splice(at, 1)[0];
      await once(socket, 'data');
    }
  };
  const send = (...sent: Buffer[]) => socket.write(Buffer.concat(sent));
  const roundTrip = () => (send(frame(FRAME.ping, 0, 0, '12345678')), next(FRAME.ping));
  return { socket, frames, next, send, roundTrip };
}

const ok = (exchange: Exchange) => exchange.respond(200, {}, 'ok');

test('every byte that a header may hold survives compression, request after request', async () => {
  const session = await nodeClient((exchange) => exchange.respond(200, {}, JSON.stringify(exchange.headers)));
  for (let byte = 9; byte < 256; byte = byte === 9 ? 32 : byte === 126 ? 128 : byte + 1) {
    // Among common letters, since a client compresses a value only where that makes it shorter.
    const headers = { [`x-${byte % 7}`]: `eeeeeeeeee${String.fromCharCode(byte)}${'0'.repeat(1 + (byte % 9))}` };
    expect(JSON.parse(String(await readAll(session.request(headers))))).toEqual(headers);
  }
});

test('bodies of any size pass both ways, side by side and through small windows', async () => {
  const echo = async (exchange: Exchange) => exchange.respond(200, {}, await exchange.readBody(8 * MIB));
  const session = await nodeClient(echo, { initialWindowSize: 20_000 });
  const sizes = fc.array(fc.oneof(fc.nat(40_000), fc.constantFrom(16_384, 65_535, MIB, 3 * MIB)), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(sizes, async (lengths) => {
      const bodies = lengths.map((length, index) => Buffer.alloc(length, `body ${index}`));
      const answers = await Promise.all(
        bodies.map((body) => readAll(session.request({ ':method': 'POST' }).end(body))),
      );
      expect(answers.map((answer, index) => answer.equals(bodies[index]))).toEqual(bodies.map(() => true));
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('bodies that nobody reads do not use up the window of their connection', async () => {
  const session = await nodeClient(ok);
  for (let i = 0; i < 270; i++) {
    expect(String(await readAll(session.request({ ':method': 'POST' }).end(Buffer.alloc(MIB))))).toBe('ok');
  }
});

test('uploads that have stalled hold up no other on their connection', async () => {
  const session = await nodeClient(async (exchange) => {
    if (exchange.url === '/echo') exchange.respond(200, {}, await exchange.readBody(4 * MIB));
  });
  for (let i = 0; i < 20; i++)
    session
      .request({ ':method': 'POST' })
      .on('error', () => {})
      .end(Buffer.alloc(2 * MIB));
  const body = Buffer.alloc(3 * MIB);
  expect((await readAll(session.request({ ':method': 'POST', ':path': '/echo' }).end(body))).length).toBe(body.length);
});

test('a request that is answered before its body has come is not reset', async () => {
  const client = await rawClient(ok);
  client.send(frame(FRAME.headers, FLAG.endHeaders, 1, requestBlock('POST')));
  await client.next(FRAME.data, 1);
  client.send(frame(FRAME.data, FLAG.endStream, 1, 'late'));
  await client.roundTrip();
  expect(client.frames.filter(({ type }) => type === FRAME.reset || type === FRAME.goAway)).toEqual([]);
});

test('long headers, lists of values and trailers arrive, and a line break in a value does not', async () => {
  const long = 'x'.repeat(40_000);
  const session = await nodeClient((exchange) => {
    exchange.start(200, { long, Warning: ['a', 'b'], broken: 'a\r\nb: c\u010a' }, () => ({ 'grpc-status': 0 }));
    exchange.end();
  });
  const stream = session.request({ long });
  const [[headers], [trailers]] = await Promise.all([once(stream, 'response'), once(stream.resume(), 'trailers')]);
  expect(headers).toMatchObject({ long, warning: 'a, b', broken: 'a  b: c' });
  expect(Date.parse(headers.date)).toBeGreaterThan(0);
  expect(trailers).toMatchObject({ 'grpc-status': '0' });
});

test('an answer to HEAD has a length and no body', async () => {
  const stream = (await nodeClient(ok)).request({ ':method': 'HEAD' });
  expect((await once(stream, 'response'))[0]).toMatchObject({ 'content-length': '2' });
  expect(await readAll(stream)).toHaveLength(0);
});

test('too many header fields get a 431, and the connection goes on', async () => {
  const session = await nodeClient(ok);
  const many = Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [`x-${index}`, 'a']));
  expect((await once(session.request(many), 'response'))[0][':status']).toBe(431);
  expect(String(await readAll(session.request({ 'x-1099': 'a' })))).toBe('ok');
});

test('a stream that is not read holds up no other on its connection', async () => {
  let stuck: Exchange | undefined;
  const session = await nodeClient((exchange) => {
    if (stuck) return ok(exchange);
    (stuck = exchange).start(200, {});
    exchange.write(Buffer.alloc(8 * MIB));
  });
  await once(session.request(), 'response');
  expect(String(await readAll(session.request()))).toBe('ok');
  expect(stuck?.isBehind).toBe(true);
});

test('padding, priorities and a header block in pieces are understood, a byte at a time', async () => {
  const client = await rawClient(async (exchange) => exchange.respond(200, {}, await exchange.readBody(100)));
  const block = requestBlock('POST');
  const bytes = Buffer.concat([
    frame(FRAME.priority, 0, 1, '\0\0\0\0\0'),
    frame(FRAME.headers, FLAG.padded | FLAG.priority, 1, `\x02\0\0\0\0\0${block.slice(0, 9)}\0\0`),
    frame(FRAME.continuation, FLAG.endHeaders, 1, block.slice(9)),
    frame(0x77, 0, 1, 'of a later version'),
    frame(FRAME.data, FLAG.padded | FLAG.endStream, 1, '\x03body\0\0\0'),
  ]);
  client.socket.setNoDelay();
  for (const byte of bytes)
    await new Promise((resolve) => client.socket.write(Buffer.of(byte), () => setImmediate(resolve)));
  expect(String((await client.next(FRAME.data, 1)).payload)).toBe('body');
});

test('an answer waits for a window that the client has closed, and then reopens', async () => {
  const client = await rawClient(ok);
  const window = (size: number) => frame(FRAME.settings, 0, 0, Buffer.of(0, SETTING.initialWindow, ...uint32(size)));
  client.send(window(0), frame(FRAME.headers, WHOLE, 1, requestBlock()));
  await client.next(FRAME.headers, 1);
  await client.roundTrip();
  expect(client.frames.filter(({ type }) => type === FRAME.data)).toEqual([]);
  client.send(window(1));
  expect(await client.next(FRAME.data)).toMatchObject({ flags: 0, payload: Buffer.from('o') });
  client.send(frame(FRAME.windowUpdate, 0, 1, uint32(1)));
  expect(await client.next(FRAME.data)).toMatchObject({ flags: FLAG.endStream, payload: Buffer.from('k') });
});

test.each([
  ['no path', encodeField(':method', 'GET') + encodeField(':scheme', 'http')],
  ['a space in its path', requestBlock('GET', '/a b')],
  ['a line break in a value', requestBlock() + encodeField('a', 'b\r\nc: d')],
  ['a capital in a name', requestBlock() + encodeField('Accept', 'b')],
  ['a header of HTTP/1.1', requestBlock() + encodeField('transfer-encoding', 'chunked')],
  ['a second path', requestBlock() + encodeField(':path', '/other')],
  ['less body than it promised', requestBlock('POST') + encodeField('content-length', '5')],
])('a request with %s is reset unseen, and the next is answered', async (_, block) => {
  const seen: number[] = [];
  const client = await rawClient((exchange) => (seen.push(1), ok(exchange)));
  client.send(frame(FRAME.headers, WHOLE, 1, block), frame(FRAME.headers, WHOLE, 3, requestBlock()));
  expect((await client.next(FRAME.reset, 1)).payload).toEqual(uint32(CODE.protocol));
  await client.next(FRAME.data, 3);
  expect(seen).toHaveLength(1);
});

const opened = frame(FRAME.headers, 0, 1, requestBlock());
test.each([
  ['a frame that is too large', CODE.frameSize, [frame(FRAME.data, 0, 1, Buffer.alloc(16_385))]],
  ['data on a stream that it has not opened', CODE.protocol, [frame(FRAME.data, 0, 1, 'a')]],
  ['an even stream', CODE.protocol, [frame(FRAME.headers, WHOLE, 2, requestBlock())]],
  ['a field that is not in the table', CODE.compression, [frame(FRAME.headers, WHOLE, 1, '\xff\x10')]],
  ['a window past its limit', CODE.flowControl, [frame(FRAME.windowUpdate, 0, 0, uint32(2 ** 31 - 1))]],
  ['a frame inside a header block', CODE.protocol, [opened, frame(FRAME.ping, 0, 0, '12345678')]],
  ['a header block without end', CODE.calmDown, [opened, ...Array(3000).fill(frame(FRAME.continuation, 0, 1))]],
])('a client that sends %s is told why, and cut off', async (_, code, frames) => {
  const client = await rawClient(ok);
  const closed = new Promise((resolve) => client.socket.on('close', resolve));
  client.send(...frames);
  expect((await client.next(FRAME.goAway)).payload.readUInt32BE(4)).toBe(code);
  await closed;
});

test('a client may not send more of a body than has been asked for', async () => {
  const client = await rawClient(() => {});
  const data = frame(FRAME.data, 0, 1, Buffer.alloc(16_384));
  client.send(frame(FRAME.headers, FLAG.endHeaders, 1, requestBlock('POST')), ...Array(65).fill(data));
  expect((await client.next(FRAME.reset, 1)).payload).toEqual(uint32(CODE.flowControl));
});

test('requests that are cancelled as they are sent cost no handler, and streams past the limit are refused', async () => {
  let handled = 0;
  const client = await rawClient(() => handled++);
  const request = (id: number) => frame(FRAME.headers, WHOLE, id, requestBlock());
  client.send(request(1), frame(FRAME.reset, 0, 1, uint32(8)));
  client.send(...Array.from({ length: 10_001 }, (_, index) => request(3 + 2 * index)));
  expect(await client.next(FRAME.reset)).toMatchObject({ id: 20_003, payload: uint32(CODE.refusedStream) });
  await client.roundTrip();
  expect(handled).toBe(10_000);
});

test('a client that asks without reading is listened to again only once it reads', async () => {
  const client = await rawClient(ok);
  const pings = Buffer.concat(Array(60_000).fill(frame(FRAME.ping, 0, 0, '12345678')));
  client.socket.removeAllListeners('data').pause();
  let sent = 0;
  // Until a megabyte stays unsent through a hundred rounds of the event loop, in each of which the server could read it.
  for (let idle = 0; idle < 100 && sent < 200; idle++) {
    if (client.socket.writableLength === 0) {
      client.socket.write(pings);
      sent++;
      idle = 0;
    }
    await new Promise(setImmediate);
  }
  expect(sent).toBeLessThan(200);
  await new Promise((resolve) => client.socket.resume().write(pings, resolve));
});

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Duplex, PassThrough } from 'node:stream';
import { setImmediate as eventLoop } from 'node:timers/promises';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAll } from '../request.ts';
import type { Channel } from './channel.ts';
import { formatOutcome, parseOutcome, readSizes } from './process-streams.ts';
import { SpdySession } from './spdy.ts';
import { Control, controlFrame, dataFrame, readFrames } from './spdy-frames.ts';
import { HeaderEncoder } from './spdy-headers.ts';
import { uint32 } from '../uint32.ts';

function wire() {
  const [up, down] = [new PassThrough(), new PassThrough()];
  return [Duplex.from({ readable: down, writable: up }), Duplex.from({ readable: up, writable: down })] as const;
}

async function* inPieces(bytes: Buffer, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

test('header blocks name the dictionary by the checksum that the protocol gives it', () => {
  expect(new HeaderEncoder().encode(new Map()).subarray(2, 6).toString('hex')).toBe('e3c6a7c2');
});

test('frames are read alike however the bytes are cut up', () =>
  fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 200 }), fc.integer({ min: 1, max: 40 }), async (payload, size) => {
      const sent = Buffer.concat([controlFrame(Control.ping, uint32(7)), dataFrame(3, payload, true)]);
      const frames = [];
      for await (const frame of readFrames(inPieces(sent, size))) frames.push(frame);
      const [ping, ...data] = frames;
      expect(ping).toMatchObject({ type: Control.ping, payload: uint32(7) });
      expect(Buffer.concat(data.map((frame) => frame.payload))).toEqual(Buffer.from(payload));
      expect(data.filter(({ last }) => last)).toEqual([data.at(-1)]);
    }),
  ));

test('streams carry their headers and their own bytes', async () => {
  const [near, far] = wire();
  new SpdySession(far, (stream, headers) => {
    stream.write(headers.get('name'));
    stream.pipe(stream);
  });
  const client = new SpdySession(near);
  const bytes = randomBytes(300_000);
  const answers = await Promise.all(['a', 'b'].map((name) => readAll(client.open({ name }).end(bytes))));
  expect(answers.map((answer) => answer.toString('latin1', 0, 1))).toEqual(['a', 'b']);
  expect(answers.every((answer) => answer.subarray(1).equals(bytes))).toBe(true);
});

test('a reader that falls behind holds the writer up, and loses nothing', async () => {
  const [near, far] = wire();
  const accepted = new Promise<Channel>((resolve) => new SpdySession(far, resolve));
  const size = 16 * 1024 * 1024;
  const sending = new SpdySession(near).open({}).end(Buffer.alloc(size));
  const receiving = await accepted;
  for (let turn = 0; turn < 1000; turn++) await eventLoop();
  expect(receiving.readableLength).toBeLessThan(256 * 1024);
  expect(sending.writableFinished).toBe(false);
  expect((await readAll(receiving)).length).toBe(size);
});

test.for([
  ['text', Buffer.from('\x80\x01 this is not SPDY at all', 'latin1')],
  ['a truncated control frame', controlFrame(Control.synStream, Buffer.of(1))],
  [
    'headers that are not zlib',
    controlFrame(Control.synStream, uint32(1, 0), Buffer.alloc(2), randomBytes(40).fill(1)),
  ],
  ['oversized headers', controlFrame(Control.synStream, uint32(1, 0), Buffer.alloc(2), deflateSync(Buffer.alloc(1e7)))],
] as const)('a session ends on %s', async ([, bytes]) => {
  const [near, far] = wire();
  const accepted: Channel[] = [];
  const session = new SpdySession(far, (stream) => accepted.push(stream));
  near.on('error', () => {}).write(bytes);
  await once(session.signal, 'abort');
  expect(accepted).toEqual([]);
});

test('an outcome survives the wire', () => {
  for (const outcome of [0, 7, new Error('no such file')])
    expect(parseOutcome(formatOutcome(outcome, 4))).toEqual(outcome);
});

test('terminal sizes are read across chunks, in either spelling', async () => {
  const stream = new PassThrough();
  const sizes = readSizes(stream)[Symbol.asyncIterator]();
  stream.write('{"Width":80,');
  stream.write('"Height":24}\n');
  expect((await sizes.next()).value).toEqual({ width: 80, height: 24 });
  stream.end('{"width":100,"height":30}');
  expect((await sizes.next()).value).toEqual({ width: 100, height: 30 });
  expect((await sizes.next()).done).toBe(true);
});

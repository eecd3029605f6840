// No parser of ours crashes or hangs on damaged input. Traces and SKEL are fuzzed beside their source.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { Duplex, PassThrough } from 'node:stream';
import { describe, expect, test } from 'vitest';
import type { Random } from '../src/clock/random.ts';
import { startCluster } from '../src/cluster/start.ts';
import { clusterCodec } from '../src/cluster/storage/storage.ts';
import { RealClock } from '../src/clock/real.ts';
import { ADMIN } from '../src/cluster/serving/credentials.ts';
import { nextTime, parseSchedule } from '../src/kube/cron.ts';
import { StatusError, UsageError } from '../src/kube/errors.ts';
import { parseFieldSelector } from '../src/kube/field-selectors.ts';
import { parseCidr } from '../src/kube/ip.ts';
import { SILENT } from '../src/kube/logger.ts';
import { canonicalQuantity } from '../src/kube/quantity.ts';
import { parseLabelSelector } from '../src/kube/selectors.ts';
import { parseDuration } from '../src/kube/time.ts';
import { Catalog } from '../src/schema/catalog/catalog.ts';
import * as cel from '../src/schema/cel/index.ts';
import { parseJsonPath } from '../src/schema/custom/json-path.ts';
import { parseJson } from '../src/schema/json.ts';
import { ProtobufCodec } from '../src/schema/protobuf/codec.ts';
import { parseYamlDocuments } from '../src/schema/yaml.ts';
import { readImage } from '../src/store/log/image-file.ts';
import { LogStore } from '../src/store/log/log-store.ts';
import { encodeRecord, type Format, formatLine, RecordReader, type StoredRecord } from '../src/store/log/records.ts';
import { Buffers } from '../src/transport/buffers.ts';
import { createAuthority } from '../src/transport/certificates.ts';
import { checkCertificates, readSigningRequest } from '../src/transport/csr.ts';
import { formatPem, readPem } from '../src/transport/der.ts';
import type { Exchange } from '../src/transport/exchange.ts';
import { FLAG, FRAME, SETTING } from '../src/transport/http2/frames.ts';
import { encodeField } from '../src/transport/http2/hpack.ts';
import { Http2Session } from '../src/transport/http2/session.ts';
import { SpdySession } from '../src/transport/streams/spdy.ts';
import { Control, controlFrame, dataFrame } from '../src/transport/streams/spdy-frames.ts';
import { HeaderEncoder } from '../src/transport/streams/spdy-headers.ts';
import { damagedBytes, damagedValue, FUZZ_TIMEOUT, fuzz, pick } from './support/fuzz.ts';
import { frame, PREFACE, requestBlock } from './support/http2-frames.ts';
import { aSigningRequest } from './support/signing-request.ts';
import { FakeDisk } from './support/stores.ts';
import { uint32 } from '../src/transport/uint32.ts';

const OBJECTS = parseYamlDocuments(
  readFileSync(new URL('fixtures/fuzz-samples.yaml', import.meta.url), 'utf8'),
) as any[];

/** What the engine throws at a bug. Our parsers refuse with classes of their own, or with a plain `Error`. */
const isDeliberate = (error: unknown) =>
  error instanceof Error && ![TypeError, RangeError, ReferenceError].some((type) => error instanceof type);

const TEXT_PARSERS: Record<string, [(text: string) => unknown, ...string[]]> = {
  JSON: [(text) => parseJson(text, []), '{"a":[1,-2.5e3,true,null,"\\u00e9\\n"],"a":{"b":9007199254740993}}'],
  YAML: [
    parseYamlDocuments,
    'a: &x {b: [0o17, 0x1f, 1_000, 1e3, .inf, yes, ~]}\nc:\n  <<: *x\n  d: |+\n    text\n---\n- !!binary aGk=\n- "a\n b"\n',
    '? 1\n: !!float 1\nb: [\n1,\n2001-01-01]\n',
  ],
  'label selectors': [parseLabelSelector, 'a=b,example.com/c!=d,e in (f, g),!h,i notin (j),k>3'],
  'field selectors': [parseFieldSelector, 'metadata.name=a\\,b,spec.nodeName!=c,d==e'],
  quantities: [canonicalQuantity, '1.5Gi', '-100m', '12e-3', '+0.000001E', '9223372036854775807'],
  durations: [parseDuration, '1h30m0.5s', '250ms'],
  'address ranges': [parseCidr, '10.96.0.0/16', 'fd00::1:2/64', '::ffff:1.2.3.4/120'],
  JSONPath: [parseJsonPath, '.status.conditions[?(@.type=="Ready")].status', ".a[0:2]['b.c'][*]..d"],
  cron: [(text) => nextTime(parseSchedule(text), 1.7e12), '*/5 0-12/2 29,31 feb-DEC mon', '@every 1h5m', '@daily'],
  CEL: [
    (text) => {
      const program = cel.compile(text, { variables: { self: cel.DYN } });
      program.estimateCost();
      return program.evaluate({ self: { a: [1, 2], b: 'text' } });
    },
    "self.a.all(x, x > 0 && x % 2u != 1.5) ? self.?b.orValue('').matches('^t.*') : {1: [b'\\x00']}[1][0] == null",
    "'%s %.2f'.format([self.b.substring(1, 3), 2.0]).split(' ').map(s, s.size() * 3).sum() + -int('7')",
    "timestamp('2025-01-01T00:00:00Z').getHours('+01:00') < duration('1h').getMinutes() || quantity('1Gi').add(1).isInteger()",
    "cidr('10.0.0.0/8').containsIP(ip('10.0.0.1')) && url('https://a/b?c=d').getQuery().size() in lists.range(3) && isSemver('1.2.3')",
  ],
};

/** Damage of either kind: as a disk does it, or with checksums that still fit, as a faulty writer would. */
async function fileDamage(name: string, content: Buffer): Promise<(random: Random) => Buffer> {
  const format = name.split('-')[0] as Format;
  const reader = await RecordReader.start(await new FakeDisk({ [name]: content }).open(name, 'read'), name, format);
  const records: StoredRecord[] = [];
  for (let record; (record = await reader.next()); ) records.push(record);
  return (random) => {
    if (random.below(3) === 0) return damagedBytes(random, content);
    const victim = pick(random, records);
    const spoiled = ({ head, values }: StoredRecord) =>
      random.below(2)
        ? encodeRecord(damagedValue(random, head), values)
        : encodeRecord(head, values.with(0, damagedBytes(random, values[0] ?? '')));
    const encoded = records.map((each) =>
      each === victim && each.values.length > 0 ? spoiled(each) : encodeRecord(each.head, each.values),
    );
    return Buffer.concat([formatLine(format), ...encoded]);
  };
}

const stored = (path: string) => new URL(`fixtures/storage/${path}`, import.meta.url);
const isUsageError = (error: unknown) => error instanceof UsageError;

describe('damaged input is read or refused', { timeout: FUZZ_TIMEOUT }, () => {
  test.for(Object.entries(TEXT_PARSERS))('%s', ([, [parse, ...samples]]) =>
    fuzz(600, (random) => damagedBytes(random, pick(random, samples)).toString(), parse, isDeliberate),
  );

  test('protobuf', () => {
    const codec = new ProtobufCodec(new Catalog());
    const samples = OBJECTS.filter(({ apiVersion, kind }) => codec.supports(apiVersion, kind)).map((each) =>
      codec.encode(each),
    );
    const read = (bytes: Buffer) => codec.decode(bytes);
    return fuzz(1500, (random) => damagedBytes(random, pick(random, samples)), read, isDeliberate);
  });

  test('DER', () => {
    const samples = [aSigningRequest('someone'), createAuthority('someone').cert].flatMap(readPem);
    const make = (random: Random) => {
      const { label, bytes } = pick(random, samples);
      return formatPem(label, damagedBytes(random, bytes));
    };
    const read = (pem: string) => (pem.includes('REQUEST') ? readSigningRequest(pem) : (checkCertificates(pem), true));
    return fuzz(400, make, read, isDeliberate);
  });

  test('SPDY', () => {
    const headers = new HeaderEncoder().encode(new Map([['streamtype', 'stdin']]));
    const sample = Buffer.concat([
      controlFrame(Control.synStream, uint32(1, 0), Buffer.alloc(2), headers),
      dataFrame(1, Buffer.from('input')),
      controlFrame(Control.ping, uint32(1)),
      controlFrame(Control.reset, uint32(1, 5)),
    ]);
    const read = async (bytes: Buffer) => {
      let opened: unknown;
      const connection = Duplex.from({ readable: new PassThrough().end(bytes), writable: new PassThrough().resume() });
      await once(new SpdySession(connection, (stream) => (opened = stream.resume())).signal, 'abort');
      return opened;
    };
    return fuzz(
      300,
      (random) => damagedBytes(random, sample),
      read,
      () => false,
    );
  });

  test('HTTP/2', () => {
    // A table size, then `:authority` in Huffman's code and added to the table, and then once more from there.
    const compressed = '\x3f\xe1\x1f\x41\x8c\xf1\xe3\xc2\xe5\xf2\x3a\x6b\xa0\xab\x90\xf4\xff\x83\x86\x84';
    const sample = Buffer.concat([
      frame(FRAME.settings, 0, 0, Buffer.of(0, SETTING.initialWindow, 0, 0, 0, 2)),
      frame(FRAME.headers, FLAG.padded, 1, `\x01${compressed}\0`),
      frame(FRAME.continuation, FLAG.endHeaders, 1, encodeField('content-length', '5')),
      frame(FRAME.data, FLAG.endStream, 1, 'input'),
      frame(FRAME.headers, FLAG.endHeaders, 3, `\xbe${requestBlock()}`),
      frame(FRAME.windowUpdate, 0, 1, uint32(100)),
      frame(FRAME.ping, 0, 0, '12345678'),
      frame(FRAME.reset, 0, 3, uint32(8)),
    ]);
    const origin = { peer: undefined, remoteAddress: '', buffers: new Buffers() };
    const read = async (bytes: Buffer) => {
      let body: Buffer | undefined;
      let bug: unknown;
      const socket = Duplex.from({
        readable: new PassThrough().end(Buffer.concat([PREFACE, bytes])),
        writable: new PassThrough().on('data', (chunk) => chunk.includes('internal error') && (bug = new Error(chunk))),
      }).on('error', () => {});
      const echo = async (exchange: Exchange) => exchange.respond(200, {}, (body = await exchange.readBody(100)));
      const onRequest = (exchange: Exchange) =>
        echo(exchange).catch((error) => error instanceof StatusError || (bug = error));
      const destroySoon = () => setImmediate(() => socket.destroy());
      new Http2Session(Object.assign(socket, { destroySoon }) as any, {
        origin,
        maxHeaderBytes: 4096,
        onRequest,
      }).serve();
      await new Promise((resolve) => socket.on('end', destroySoon).on('close', resolve));
      if (bug) throw bug;
      return body;
    };
    return fuzz(
      1000,
      (random) => damagedBytes(random, sample),
      read,
      () => false,
    );
  });

  test('a snapshot', async () => {
    const make = await fileDamage('snapshot', readFileSync(stored('snapshot-v1')));
    const read = (snapshot: Buffer) => readImage(new FakeDisk({ snapshot }), 'snapshot', clusterCodec(), 'snapshot');
    await fuzz(300, make, read, isUsageError);
  });

  test('the write-ahead log', async () => {
    const files = Object.fromEntries(
      readdirSync(stored('data-dir-v1')).map((name) => [name, readFileSync(stored(`data-dir-v1/${name}`))]),
    );
    const name = 'log-00000002';
    const read = async (log: Buffer) => {
      const disk = new FakeDisk({ ...files, [name]: log });
      await (await LogStore.open({ disk, codec: clusterCodec(), clock: new RealClock(), logger: SILENT })).close();
      return true;
    };
    await fuzz(300, await fileDamage(name, files[name] as Buffer), read, isUsageError);
  });

  test('objects, patches and apply, through the whole write path', async ({ onTestFinished }) => {
    const { api, clock, lifetime } = await startCluster({ apiOnly: true, clock: 'virtual', seed: 1 });
    onTestFinished(() => lifetime.end());
    const send = ({ apiVersion, kind, metadata }: any, how: string, body: unknown, dryRun = ['All']) => {
      const [version, group = ''] = apiVersion.split('/').reverse();
      const plural = `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`;
      const verb = how === 'create' || how === 'update' ? how : 'patch';
      const { name, namespace = '' } = metadata;
      const target = { group, version, plural, subresource: '', namespace, name: verb === 'create' ? '' : name };
      const parameters = { dryRun, fieldManager: 'fuzz' };
      const patchType = verb === 'patch' ? (how as any) : undefined;
      return api.call({ ...target, verb, patchType, body, parameters, userAgent: '' }, { user: ADMIN, warn: () => {} });
    };
    for (const object of OBJECTS) {
      await send(object, 'apply', object, []);
      await clock.settle();
    }
    const make = (random: Random) => {
      const object = pick(random, OBJECTS);
      const how = pick(random, ['create', 'update', 'apply', 'merge', 'strategic', 'json']);
      const operations = [
        { op: 'copy', from: '/metadata/name', path: '/metadata/generateName' },
        { op: 'replace', path: '/spec', value: object.spec },
      ];
      const body = damagedValue(random, how === 'json' ? operations : object);
      return { how, at: OBJECTS.indexOf(object), body: JSON.parse(JSON.stringify(body)) };
    };
    const isStatus = (error: unknown) =>
      error instanceof StatusError && !/Cannot read|is not (a func|iterable)|call stack/.test(error.message);
    await fuzz(1500, make, ({ at, how, body }) => send(OBJECTS[at], how, body), isStatus);
    expect({}).not.toHaveProperty('polluted');
  });
});

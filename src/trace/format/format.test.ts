import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { decode, encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { needCorpus } from '../../../test/support/programs.ts';
import { aDeployment, aPod, aTrace, START, traceFixture } from '../../../test/support/traces.ts';
import { UsageError } from '../../kube/errors.ts';
import { summariseTrace } from '../summary.ts';
import { timelineOf } from '../timeline.ts';
import { appliedObjects, idOf } from '../trace.ts';
import { validateTrace } from '../validate.ts';
import { encodeTrace } from './encode.ts';
import { podHash, specHash } from './hashes.ts';
import { pack } from './pack.ts';
import { parseTrace, readTrace } from './read.ts';
import { readTracerConfig } from './tracer-config.ts';
import { unpack } from './unpack.ts';

const FIXTURES = ['version-1.msgpack', 'version-2.sktrace', 'version-2.json', 'version-1.journal'];
const bytesOf = (name: string) => readFileSync(traceFixture(name));
const parseJsonTrace = (fields: object) =>
  parseTrace(Buffer.from(JSON.stringify({ version: 2, config: {}, events: [], ...fields })), 'a.trace');

describe('reading', () => {
  test.for(FIXTURES)('%s holds the same workload as the others', (name) => {
    const { trace, warnings } = parseTrace(bytesOf(name), 'any name');
    expect(warnings).toEqual([]);
    expect(trace.events).toEqual(parseTrace(bytesOf('version-2.json'), '').trace.events);
    expect(summariseTrace(trace)).toMatchObject({ start: START, seconds: 300, events: 3 });
    expect([...trace.index.keys()]).toEqual(['apps/v1.Deployment shop/web', 'batch/v1.Job shop/report']);
    expect(trace.runs.get('batch/v1.Job shop/report')).toEqual(
      new Map([[2n ** 64n - 59n, [{ start: START + 61, end: START + 91 }]]]),
    );
  });

  test('what was read is written back byte for byte', () => {
    const { trace } = parseTrace(bytesOf('version-2.sktrace'), '');
    expect(trace.nodeCounts).toEqual([{ ts: START, groups: { general: 2 } }]);
    expect(encodeTrace(trace)).toEqual(bytesOf('version-2.sktrace'));
  });

  test('objects with equal specs share one', () => {
    const [a, b] = appliedObjects(parseTrace(encodeTrace(aTrace([[0, [aPod('a'), aPod('b')]]])), '').trace);
    expect(a?.spec).toBe(b?.spec);
  });

  test('MessagePack agrees with an independent library, both ways', () => {
    const values = fc.oneof(
      fc.jsonValue(),
      fc.maxSafeInteger(),
      fc.integer({ min: -70_000, max: 70_000 }),
      fc.string({ unit: 'grapheme', maxLength: 400, size: 'max' }),
    );
    fc.assert(
      fc.property(values, (raw) => {
        const value = JSON.parse(JSON.stringify(raw).replaceAll('__proto__', 'proto'));
        expect(unpack(Buffer.from(encode(value)))).toEqual(value);
        expect(decode(pack(value))).toEqual(value);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('bad input', () => {
  test.for([
    [Buffer.alloc(0), 'byte 0: the file is empty'],
    [Buffer.from('apiVersion: v1\n'), 'byte 0: this is not a SimKube trace'],
    [Buffer.from('\x89PNG\r\n', 'latin1'), 'byte 0: this is not a SimKube trace'],
    [gzipSync('x'), 'byte 0: this is a gzip file'],
    [Buffer.from('{"kind":"Pod"}'), 'top level: this is not a SimKube trace'],
    [Buffer.from(encode({ version: 3 })), 'version: unknown version 3'],
    [
      bytesOf('version-2.sktrace').subarray(0, 300),
      'byte 300: the file ends in the middle of a value; it is truncated',
    ],
    [Buffer.from('{"version": 2,\n"events": ['), 'line 2: unexpected end of JSON input; the file is truncated'],
  ] as const)('names the place and the cause (%#)', ([bytes, message]) => {
    expect(() => parseTrace(bytes, 'a.trace')).toThrow(`a.trace, ${message}`);
  });

  test('names the object that is at fault', () => {
    const events = [{ ts: 1, applied_objs: [aPod('a'), { apiVersion: 'v1', kind: 'Pod', metadata: {} }] }];
    expect(() => parseJsonTrace({ events })).toThrow('events[0].applied_objs[1].metadata.name: expected a name');
  });

  test('odd timestamps and unknown deletes are put right, with a warning each', () => {
    const events = [
      { ts: 0 },
      { ts: START },
      { ts: START + 50 },
      { ts: START + 20, deleted_objs: [aDeployment('x', 1)] },
    ];
    const { trace, warnings } = parseJsonTrace({ events });
    expect(timelineOf(trace).events.map(({ ts }) => ts - START)).toEqual([0, 0, 50, 50]);
    expect(warnings).toEqual([
      expect.stringContaining('first timestamp is 0'),
      expect.stringContaining('events[3] goes backwards'),
      expect.stringContaining('events[3] deletes apps/v1.Deployment shop/x'),
    ]);
  });

  test('a trace that counts from zero keeps its start', () => {
    expect(timelineOf(parseJsonTrace({ events: [{ ts: 0 }, { ts: 90 }] }).trace).seconds).toBe(90);
  });

  test.for(FIXTURES)('%s, damaged at random, is read or refused but never crashes', (name) => {
    const whole = bytesOf(name);
    const edits = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(edits, fc.option(fc.nat(whole.length), { freq: 2, nil: undefined }), (changes, length) => {
        const bytes = Buffer.from(whole);
        for (const [at, byte] of changes) bytes[at] = byte;
        try {
          const { trace } = parseTrace(bytes.subarray(0, length), 'a');
          validateTrace(trace);
          expect(summariseTrace(parseTrace(encodeTrace(trace), 'b').trace).events).toBe(trace.events.length);
        } catch (error) {
          if (!(error instanceof UsageError) || !error.message.startsWith('a, ')) throw error;
        }
      }),
      { seed: 2, numRuns: 500 },
    );
  });
});

describe("SimKube's own files", () => {
  test('hash as they did there', async (context) => {
    const { trace } = await readTrace(needCorpus(context, 'replay/traces/dsb-scaling.sktrace'));
    expect(new Map([...appliedObjects(trace)].map((object) => [idOf(object), specHash(object.spec)]))).toEqual(
      trace.index,
    );
    const [pod] = appliedObjects((await readTrace(needCorpus(context, 'replay/traces/bare-pods.sktrace'))).trace);
    expect(podHash(pod?.spec ?? {})).toBe(2151974655102796215n);
  });

  test('tracer configs are read, old and new', async (context) => {
    const old = await readTracerConfig(needCorpus(context, 'replay/simkube/tracer-config-2024.yml'));
    expect([...old.keys()]).toEqual(['apps/v1.Deployment', 'v1.ServiceAccount', 'v1.ConfigMap']);
    const current = await readTracerConfig(needCorpus(context, 'replay/simkube/tracer-config.yml'));
    expect(current.get('batch/v1.CronJob')?.trackLifecycle).toBe(true);
  });
});

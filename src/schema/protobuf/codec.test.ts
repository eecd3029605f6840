import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { needCorpus } from '../../../test/support/programs.ts';
import { joinApiVersion } from '../../kube/kind.ts';
import { Catalog } from '../catalog/catalog.ts';
import { normalise } from '../normalise.ts';
import type { Shape } from '../shape.ts';
import { ProtobufCodec } from './codec.ts';
import { ProtobufError } from './wire.ts';

const catalog = new Catalog();
const codec = new ProtobufCodec(catalog);
const roundTrip = (object: object): unknown => codec.decode(codec.encode(object));
const configMap = (name: string, data?: object): object => ({
  kind: 'ConfigMap',
  apiVersion: 'v1',
  metadata: { name },
  data,
});

function definitionWith(openAPIV3Schema: object): object {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec: { versions: [{ schema: { openAPIV3Schema } }] },
  };
}

/** A value with every struct, list and map present, and no scalar set. */
function skeleton(shape: Shape, depth: number): unknown {
  if (depth === 0 || shape.type === 'scalar' || shape.type === 'any') return null;
  if (shape.type === 'list') return [skeleton(shape.items, depth)];
  if (shape.type === 'map') return { key: skeleton(shape.values, depth) };
  return Object.fromEntries([...shape.fields].map(([name, field]) => [name, skeleton(field.shape, depth - 1)]));
}

/** An envelope around the fields of a v1 kind, written by hand. */
function envelope(kind: string, content: readonly number[]): Buffer {
  const typeMeta = [0x0a, 2, ...Buffer.from('v1'), 0x12, kind.length, ...Buffer.from(kind)];
  return Buffer.from([...Buffer.from('k8s\0'), 0x0a, typeMeta.length, ...typeMeta, 0x12, content.length, ...content]);
}

describe("upstream's fixtures", () => {
  test('decode to their JSON, in its order, and encode to their bytes', (context) => {
    const folder = needCorpus(context, 'protobuf');
    const names = readdirSync(folder).filter((name) => name.endsWith('.pb') && !name.includes('WatchEvent'));
    expect(names.length).toBeGreaterThan(80);
    for (const name of names) {
      const bytes = readFileSync(join(folder, name));
      const object = JSON.parse(readFileSync(join(folder, name.replace(/pb$/, 'json')), 'utf8')) as object;
      expect(JSON.stringify(codec.decode(bytes)), name).toBe(JSON.stringify(object));
      expect(codec.encode(object).toString('hex'), name).toBe(bytes.toString('hex'));
    }
  });

  test('a watch frame is a length and a bare WatchEvent', (context) => {
    const path = needCorpus(context, 'protobuf', 'core.v1.WatchEvent');
    const { type, object } = JSON.parse(readFileSync(`${path}.json`, 'utf8')) as { type: string; object: object };
    const event = readFileSync(`${path}.pb`).subarray(12, -4);
    const frame = codec.encodeWatchEvent(type, Buffer.from(JSON.stringify(object)));
    expect(frame.readUInt32BE()).toBe(event.length);
    expect(frame.subarray(4)).toEqual(event);
  });
});

describe('zero values', () => {
  test("a pointer keeps its zero, an omitempty scalar loses it, and structs and nil lists show as Go's do", () => {
    const spec = { replicas: 0, paused: false, template: { spec: { hostname: '' } } };
    expect(roundTrip({ apiVersion: 'apps/v1', kind: 'Deployment', spec })).toStrictEqual({
      kind: 'Deployment',
      apiVersion: 'apps/v1',
      metadata: {},
      spec: { replicas: 0, selector: null, template: { metadata: {}, spec: { containers: null } }, strategy: {} },
      status: {},
    });
  });

  test('every kind decodes to what its JSON normalises to', () => {
    for (const { group, version, kind } of catalog.resources) {
      const apiVersion = joinApiVersion(group, version);
      const shape = catalog.kindShape(apiVersion, kind) as Shape;
      const object = normalise<object>(shape, { ...(skeleton(shape, 7) as object), apiVersion, kind });
      expect(roundTrip(object), kind).toEqual(object);
    }
  });

  test('a zero time is null, and the epoch is not', () => {
    const event = { apiVersion: 'v1', kind: 'Event', lastTimestamp: '1970-01-01T00:00:00Z' };
    expect(roundTrip(event)).toMatchObject({ ...event, firstTimestamp: null, eventTime: null });
  });
});

test('quantities are canonical after decoding', () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', spec: { hard: { cpu: '0.5' } } };
  expect(roundTrip(quota)).toMatchObject({ spec: { hard: { cpu: '500m' } } });
});

test("a custom resource's schema keeps its unions, doubles and raw JSON", () => {
  const schema = {
    default: { a: [1, null] },
    maximum: -1.5,
    enum: ['a', 0, false],
    items: [{ type: 'string' }],
    properties: { a: { items: { type: 'string' }, additionalProperties: false }, b: { additionalProperties: {} } },
    dependencies: { a: ['b'], b: { type: 'object' } },
  };
  expect(roundTrip(definitionWith(schema))).toMatchObject(definitionWith(schema));
});

test('a list of encoded items is the encoding of the list', () => {
  const items = [configMap('a'), configMap('b', { large: 'x'.repeat(2_000_000) })];
  const metadata = { resourceVersion: '7', remainingItemCount: 0 };
  const encoded = items.map((item) => codec.encode(item));
  const whole = codec.encode({ apiVersion: 'v1', kind: 'ConfigMapList', metadata, items });
  expect(codec.encodeList('v1', 'ConfigMapList', metadata, encoded).equals(whole)).toBe(true);
});

test('any text and integer survives', () => {
  const text = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 300, size: 'max' }), fc.constant('__proto__'));
  const entries = fc.array(fc.tuple(text, text), { minLength: 1 });
  fc.assert(
    fc.property(entries, fc.maxSafeInteger(), (labels, deletionGracePeriodSeconds) => {
      const metadata = { labels: Object.fromEntries(labels), deletionGracePeriodSeconds };
      const object = { kind: 'ConfigMap', apiVersion: 'v1', metadata };
      expect(roundTrip(object)).toEqual(object);
    }),
    { seed: 1 },
  );
});

test('unknown fields are skipped and packed lists are read', () => {
  const options = envelope('PodPortForwardOptions', [0x78, 1, 0x0a, 3, 80, 0xbb, 3]);
  expect(codec.decode(options)).toMatchObject({ ports: [80, 443] });
});

test('the expected kind stands in for an envelope that names none', () => {
  const expected = { apiVersion: 'apps/v1', kind: 'DeleteOptions' };
  expect(codec.decode(Buffer.from('k8s\0\x12\x02\x08\x05'), expected)).toEqual({ ...expected, gracePeriodSeconds: 5 });
});

test('tables and custom kinds have no protobuf form', () => {
  expect(codec.supports('meta.k8s.io/v1', 'PartialObjectMetadataList')).toBe(true);
  expect(codec.supports('meta.k8s.io/v1', 'Table')).toBe(false);
  expect(codec.supports('example.com/v1', 'Widget')).toBe(false);
});

describe('bad bytes', () => {
  test.for([
    [Buffer.from('{}'), 'does not appear to be a protobuf message'],
    [envelope('Widget', []), 'no kind "Widget" is registered for version "v1"'],
    [envelope('Pod', [0x0a, 9, 0]), 'unexpected EOF'],
    [envelope('Pod', [0x08, 1]), 'wrong wireType = 0 for field Metadata'],
    [envelope('Pod', [0, 0]), 'Pod: illegal tag 0'],
  ] as const)('are refused with a reason (%#)', ([bytes, reason]) => {
    expect(() => codec.decode(bytes)).toThrow(reason);
  });

  test('nesting is bounded, in messages and in raw JSON', () => {
    const deep = Array.from({ length: 450 }).reduce<object>((not) => ({ not }), {});
    expect(() => roundTrip(definitionWith(deep))).toThrow('maximum recursion depth');
    expect(() => roundTrip(definitionWith({ default: deep }))).toThrow('exceeded max depth');
  });

  test('a damaged object is refused, or decodes to one that can be encoded again', () => {
    const container = { name: 'a', resources: { limits: { cpu: '1' } }, livenessProbe: { tcpSocket: { port: 80 } } };
    const metadata = { creationTimestamp: '2025-01-01T00:00:00Z', managedFields: [{ fieldsV1: { 'f:spec': {} } }] };
    const intact = codec.encode({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [container] } });
    const damage = fc.array(fc.tuple(fc.nat(intact.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(damage, (changes) => {
        const bytes = Buffer.from(intact);
        for (const [at, byte] of changes) bytes[at] = byte;
        let object: object;
        try {
          object = codec.decode(bytes);
        } catch (error) {
          return error instanceof ProtobufError;
        }
        expect(roundTrip(object)).toEqual(object);
        return true;
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

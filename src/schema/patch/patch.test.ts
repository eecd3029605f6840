import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { StatusError } from '../../kube/errors.ts';
import { deepFreeze, type JsonObject, valueAt } from '../../kube/json.ts';
import { Catalog } from '../catalog/catalog.ts';
import type { Shape } from '../shape.ts';
import { applyJsonPatch } from './json.ts';
import { applyMergePatch } from './merge.ts';
import { applyStrategicPatch } from './strategic.ts';

const podShape = new Catalog().kindShape('v1', 'Pod') as Shape;
const named = (...names: string[]): JsonObject[] => names.map((name) => ({ name }));
const pod = deepFreeze({
  metadata: { labels: { app: 'web' }, finalizers: ['a', 'b'] },
  spec: { containers: named('a', 'b', 'c'), volumes: [{ name: 'v', emptyDir: {} }], tolerations: [{ key: 'a' }] },
});

describe('JSON Patch', () => {
  test('runs its operations in order and shares what they leave alone', () => {
    const patched = applyJsonPatch(pod, [
      { op: 'copy', from: '/metadata/labels', path: '/metadata/annotations' },
      { op: 'add', path: '/metadata/annotations/a~1b~0', value: 'x' },
      { op: 'move', from: '/metadata/finalizers/0', path: '/metadata/finalizers/-' },
      { op: 'test', path: '/metadata/labels', value: { app: 'web' } },
    ]);
    expect(patched.metadata).toEqual({
      labels: { app: 'web' },
      annotations: { app: 'web', 'a/b~': 'x' },
      finalizers: ['b', 'a'],
    });
    expect(patched.spec).toBe(pod.spec);
  });

  test('replaces a missing key and counts negative indexes from the end, as the real server does', () => {
    const patch = [
      { op: 'replace', path: '/b', value: 1 },
      { op: 'remove', path: '/list/-1' },
    ];
    expect(applyJsonPatch({ list: [1, 2] }, patch)).toEqual({ list: [1], b: 1 });
  });

  test.each([
    ['a failed test', 422, [{ op: 'test', path: '/metadata/labels/app', value: 'db' }]],
    ['a missing parent', 422, [{ op: 'add', path: '/status/phase', value: 'Running' }]],
    ['an inherited key', 422, [{ op: 'add', path: '/__proto__/polluted', value: true }]],
    [
      'copies that double the object',
      422,
      Array.from({ length: 40 }, (_, i) => ({ op: 'copy', from: '/spec', path: `/spec/${i}` })),
    ],
    ['too many operations', 413, Array.from({ length: 10_001 }, () => ({ op: 'test', path: '/a' }))],
    ['a patch that is no list', 400, {}],
  ])('refuses %s with %i', (_, code, patch) => {
    expect(() => applyJsonPatch(pod, patch)).toThrow(expect.objectContaining({ code }));
  });
});

describe('merge patch', () => {
  test('merges objects, replaces lists and deletes on null', () => {
    const patched = applyMergePatch(pod, { metadata: { labels: { app: null, tier: 'a' }, finalizers: ['c'] } });
    expect(patched.metadata).toEqual({ labels: { tier: 'a' }, finalizers: ['c'] });
    expect(patched.spec).toBe(pod.spec);
  });

  test('treats __proto__ as an ordinary key', () => {
    expect(JSON.stringify(applyMergePatch({}, JSON.parse('{"__proto__":{"a":1}}')))).toBe('{"__proto__":{"a":1}}');
  });
});

describe('strategic merge patch', () => {
  test.each([
    ['puts new items first', { containers: named('d') }, 'dabc'],
    ['orders named items as the patch does', { containers: named('c', 'a') }, 'bca'],
    ['deletes an item', { containers: [{ name: 'b', $patch: 'delete' }] }, 'ac'],
    ['replaces the list', { containers: [{ $patch: 'replace' }, { name: 'z' }] }, 'z'],
    [
      'follows $setElementOrder',
      { '$setElementOrder/containers': named('c', 'd', 'a'), containers: named('d') },
      'bcda',
    ],
  ])('%s', (_, spec, order) => {
    expect(valueAt(applyStrategicPatch(podShape, pod, { spec }), ['spec', 'containers'])).toEqual(
      named(...order.split('')),
    );
  });

  test('clears the fields that $retainKeys leaves out, and replaces a list that has no merge key', () => {
    const spec = { volumes: [{ name: 'v', $retainKeys: ['name', 'secret'], secret: {} }], tolerations: [{ key: 'b' }] };
    expect(applyStrategicPatch(podShape, pod, { spec }).spec).toEqual({
      ...pod.spec,
      ...spec,
      volumes: [{ name: 'v', secret: {} }],
    });
  });

  test('adds to and deletes from a list of strings', () => {
    const metadata = { finalizers: ['c'], '$deleteFromPrimitiveList/finalizers': ['a'] };
    expect(applyStrategicPatch(podShape, pod, { metadata }).metadata).toMatchObject({ finalizers: ['c', 'b'] });
  });

  test('gives back the same object when nothing changes', () => {
    expect(applyStrategicPatch(podShape, pod, structuredClone(pod))).toBe(pod);
  });

  test('refuses an item without its merge key', () => {
    expect(() => applyStrategicPatch(podShape, pod, { spec: { containers: [{ image: 'x' }] } })).toThrow(
      'map: map[image:x] does not contain declared merge key: name',
    );
  });
});

test('any patch gives an object or a Status, and never changes its input', () => {
  const key = fc.constantFrom(
    'spec',
    'containers',
    'name',
    '$patch',
    '$retainKeys',
    '$setElementOrder/containers',
    '$deleteFromPrimitiveList/containers',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom<unknown>(null, 1, 'a', 'delete', 'replace'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value')),
    ),
  }));
  const pointer = fc.constantFrom(
    '',
    '/',
    '/spec',
    '/spec/containers/0',
    '/spec/containers/-',
    '/spec/containers/0/name/x',
  );
  const operations = fc.array(
    fc.record({
      op: fc.constantFrom('add', 'remove', 'replace', 'move', 'copy', 'test'),
      path: pointer,
      from: pointer,
      value,
    }),
    { maxLength: 3 },
  );
  const outcomeOf = (apply: () => JsonObject): boolean => {
    try {
      return typeof apply() === 'object';
    } catch (error) {
      return error instanceof StatusError;
    }
  };
  fc.assert(
    fc.property(value, operations, (spec, list) => {
      deepFreeze([spec, list]);
      expect(outcomeOf(() => applyStrategicPatch(podShape, pod, { spec }))).toBe(true);
      expect(outcomeOf(() => applyMergePatch(pod, { spec }))).toBe(true);
      expect(outcomeOf(() => applyJsonPatch(pod, list))).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});

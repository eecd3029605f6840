import { expect, test } from 'vitest';
import { deepFreeze } from '../kube/json.ts';
import type { Pod } from '../kube/types.ts';
import { Catalog } from './catalog/catalog.ts';
import { type NormaliseOptions, normalise } from './normalise.ts';

const shape = new Catalog().shape('io.k8s.api.core.v1.Pod');
const asPod = (value: unknown, options?: NormaliseOptions) => normalise<Pod>(shape, deepFreeze(value), options);

const stored = asPod({
  metadata: { name: 'web', labels: { app: 'web' } },
  spec: { containers: [{ name: 'a', resources: { limits: { cpu: 0.5 } } }, { name: 'b' }] },
  status: { phase: 'Pending' },
});

test('zero values go unless they are pointers, and structs always appear', () => {
  const spec = { hostNetwork: false, priority: 0, volumes: [], nodeSelector: {}, affinity: null, hostname: undefined };
  expect(asPod({ spec })).toStrictEqual({ metadata: {}, spec: { priority: 0, containers: null }, status: {} });
});

test('quantities and times take their canonical form', () => {
  expect(stored.spec.containers[0]?.resources.limits).toEqual({ cpu: '500m' });
  expect(asPod({ status: { startTime: '2024-03-01T00:30:00.9+01:00' } }).status.startTime).toBe('2024-02-29T23:30:00Z');
});

test('unknown fields are dropped and named, even those that every object inherits', () => {
  const unknownFields: string[] = [];
  const sent =
    '{"spec":{"containers":[{"name":"a","Image":"x"}],"__proto__":{},"constructor":1},"metadata":{"labels":{"__proto__":"kept"}}}';
  const pod = asPod(JSON.parse(sent), { unknownFields, previous: stored });
  expect(unknownFields).toEqual(['spec.containers[0].Image', 'spec.__proto__', 'spec.constructor']);
  expect(JSON.stringify(pod)).toBe(
    '{"spec":{"containers":[{"name":"a","resources":{}}]},"metadata":{"labels":{"__proto__":"kept"}},"status":{}}',
  );
});

test('a value in normal form is not copied', () => {
  expect(asPod(stored)).toBe(stored);
});

test('whatever equals the previous version is shared with it', () => {
  expect(asPod(structuredClone(stored), { previous: stored })).toBe(stored);

  const shorter = { ...stored, spec: { containers: stored.spec.containers.slice(0, 1) }, status: {} };
  const changed = asPod(structuredClone(shorter), { previous: stored });
  expect(changed).toEqual(shorter);
  expect(changed.metadata).toBe(stored.metadata);
  expect(changed.spec.containers[0]).toBe(stored.spec.containers[0]);
});

test.each([
  [
    { spec: { priority: 1.5 } },
    'json: cannot unmarshal number 1.5 into Go struct field PodSpec.spec.priority of type int32',
  ],
  [
    { spec: { containers: 'a' } },
    'json: cannot unmarshal string into Go struct field PodSpec.spec.containers of type []v1.Container',
  ],
  [{ spec: { overhead: { cpu: '1mi' } } }, "unable to parse quantity's suffix"],
  [{ status: { startTime: '2024-02-30T00:00:00Z' } }, 'parsing time "2024-02-30T00:00:00Z": day out of range'],
])('%j is refused as Go refuses it', (value, message) => {
  expect(() => asPod(value)).toThrow(message);
});

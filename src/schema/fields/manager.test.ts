import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { deepFreeze, type JsonObject, valueAt, withValueAt } from '../../kube/json.ts';
import { Catalog } from '../catalog/catalog.ts';
import type { Shape } from '../shape.ts';
import { entriesOf } from './entries.ts';
import { FieldManager, withoutTimestampOnlyChanges } from './manager.ts';
import { managedFieldsForScale, managedFieldsFromScale } from './scale.ts';
import { describePaths } from './set.ts';

const NOW = '2025-01-01T00:00:00Z';
const LATER = '2025-01-01T00:01:00Z';
const shape = new Catalog().kindShape('v1', 'Pod') as Shape;
const fields = new FieldManager({
  shape,
  apiVersion: 'v1',
  kind: 'Pod',
  subresource: '',
  ignores: [['status']],
  empty: { metadata: {}, spec: {}, status: {} },
});

const pod = (spec: object, metadata: object = {}): JsonObject =>
  deepFreeze({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', ...metadata }, spec });
const withEnv = (...names: string[]): JsonObject =>
  pod({ containers: [{ name: 'app', env: names.map((name) => ({ name })) }] });
const apply = (live: JsonObject | undefined, config: JsonObject, manager: string, force = false): JsonObject =>
  deepFreeze(fields.apply(live, config, manager, force, NOW));
const owners = (object: object): Record<string, string[]> =>
  Object.fromEntries(entriesOf(object).map(({ manager = '', fieldsV1 }) => [manager, describePaths(fieldsV1)]));
const envOf = (object: JsonObject): string[] =>
  (object.spec as { containers: { env?: { name: string }[] }[] }).containers[0]?.env?.map(({ name }) => name) ?? [];

describe('apply', () => {
  const applied = apply(undefined, pod({ hostname: 'a', priority: 1 }), 'alice');

  test('refuses to change a field that another manager owns, unless forced', () => {
    expect(() => apply(applied, pod({ hostname: 'b' }), 'bob')).toThrow(
      'Apply failed with 1 conflict: conflict with "alice": .spec.hostname',
    );
    expect(owners(apply(applied, pod({ hostname: 'b' }), 'bob', true))).toEqual({
      alice: ['.spec.priority'],
      bob: ['.spec.hostname'],
    });
  });

  test('removes a field when its last owner stops applying it', () => {
    const shared = apply(applied, pod({ hostname: 'a' }), 'bob');
    expect(apply(shared, pod({}), 'alice').spec).toEqual({ hostname: 'a' });
  });

  test('names the items of a list by their keys, with defaults filled in', () => {
    const object = apply(undefined, pod({ containers: [{ name: 'app', ports: [{ containerPort: 80 }] }] }), 'alice');
    expect(owners(object).alice).toContain('.spec.containers[name="app"].ports[containerPort=80,protocol="TCP"]');
  });

  test('credits the fields of an object with no record to before-first-apply', () => {
    expect(() => apply(pod({ hostname: 'a' }), pod({ hostname: 'b' }), 'bob')).toThrow(
      'conflict with "before-first-apply" using v1',
    );
  });

  test('lets kubectl take over what it applied from the client, and nothing else', () => {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(pod({ hostname: 'a' })) };
    const live = fields.update(
      undefined,
      pod({ hostname: 'a', priority: 1 }, { annotations }),
      'kubectl-client-side-apply',
      NOW,
    );
    expect(owners(apply(live, pod({ hostname: 'b' }), 'kubectl')).kubectl).toEqual(['.spec.hostname']);
    expect(() => apply(live, pod({ hostname: 'b', priority: 2 }), 'kubectl')).toThrow(/1 conflict.*\.spec\.priority$/);
  });

  test.each([
    [pod({ hostnmae: 'a' }), '.spec.hostnmae: field not declared in schema'],
    [pod({ priority: 'high' }), '.spec.priority: expected numeric (int or float), got string'],
    [withEnv('A', 'A'), '.spec.containers[name="app"].env: duplicate entries for key [name="A"]'],
  ])('refuses a configuration that does not fit the schema: %#', (config, message) => {
    expect(() => apply(undefined, config, 'alice')).toThrow(message);
  });

  test('leaves a list with exactly what each manager last applied, in the order of the latest', () => {
    const step = fc.tuple(fc.constantFrom('alice', 'bob', 'carol'), fc.shuffledSubarray(['A', 'B', 'C', 'D', 'E']));
    const property = fc.property(fc.array(step, { minLength: 1 }), (steps) => {
      const wanted = new Map<string, string[]>();
      let live: JsonObject | undefined;
      for (const [manager, names] of steps) {
        live = apply(live, withEnv(...names), manager);
        wanted.set(manager, names);
        expect(envOf(live).sort()).toEqual([...new Set([...wanted.values()].flat())].sort());
        expect(envOf(live).filter((name) => names.includes(name))).toEqual(names);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('update', () => {
  const created = deepFreeze(fields.update(undefined, pod({ hostname: 'a', priority: 1 }), 'maker', NOW));
  const set = (live: JsonObject, path: string, value: unknown, manager = 'editor'): JsonObject =>
    deepFreeze(fields.update(live, withValueAt(live, path.split('.'), value), manager, LATER));

  test('takes the fields that it changes, and frees those that it removes', () => {
    expect(owners(set(created, 'spec.hostname', 'b'))).toEqual({
      maker: ['.spec.priority'],
      editor: ['.spec.hostname'],
    });
    expect(owners(set(created, 'spec.hostname', undefined))).toEqual({ maker: ['.spec.priority'] });
  });

  test('owns nothing that its endpoint resets', () => {
    expect(entriesOf(set(created, 'status.phase', 'Running'))).toBe(entriesOf(created));
  });

  test('stops keeping a record once the client resets it, and ignores a malformed one', () => {
    expect(owners(set(set(created, 'metadata.managedFields', [{}]), 'spec.hostname', 'b'))).toEqual({});
    expect(owners(set(created, 'metadata.managedFields', [{ manager: 'x' }]))).toEqual(owners(created));
  });

  test('merges the oldest of more than ten updaters', () => {
    const edited = 'abcdefghijk'
      .split('')
      .reduce((live, name) => set(live, `metadata.labels.${name}`, '', name), created);
    expect(entriesOf(edited)).toHaveLength(10);
    expect(owners(edited)['ancient-changes']).toEqual(expect.arrayContaining(['.spec.hostname', '.metadata.labels.b']));
  });

  test('gives equal objects one field set between them', () => {
    const [first, second] = [withEnv('A'), withEnv('A')].map(
      (object) => entriesOf(fields.update(undefined, object, 'maker', NOW))[0],
    );
    expect(first?.fieldsV1).toBeDefined();
    expect(first?.fieldsV1).toBe(second?.fieldsV1);
  });

  test('keeps the old times only if nothing else changed', () => {
    const changed = set(created, 'spec.hostname', 'b', 'maker');
    expect(withoutTimestampOnlyChanges(created, changed)).toBe(changed);
    expect(withoutTimestampOnlyChanges(created, withValueAt(changed, ['spec', 'hostname'], 'a'))).toEqual(created);
  });
});

test('a write to the Scale takes the replica count from its owner in the parent', () => {
  const path = ['spec', 'priority'];
  const parent = apply(undefined, pod({ hostname: 'a', priority: 1 }), 'chart');
  const [shown] = managedFieldsForScale(parent, path) ?? [];
  expect(shown).toMatchObject({ manager: 'chart', apiVersion: 'autoscaling/v1' });
  expect(valueAt(shown, ['fieldsV1', 'f:spec', 'f:replicas'])).toEqual({});

  const scale = {
    metadata: { managedFields: [{ ...shown, manager: 'autoscaler', operation: 'Update', subresource: 'scale' }] },
  };
  const managedFields = managedFieldsFromScale(parent, scale, path);
  expect(owners({ metadata: { managedFields } })).toEqual({
    chart: ['.spec.hostname'],
    autoscaler: ['.spec.priority'],
  });
});

test.each(['constructor', 'toString'])('a removed field loses its owner when one named %s is added with it', (name) => {
  const text = { shape: { type: 'scalar', scalar: 'string' }, pointer: true, omitEmpty: true } as const;
  const declared = new Map(['driver', 'team', name].map((each) => [each, { ...text, name: each }]));
  const custom = new FieldManager({
    shape: { type: 'struct', name: '', fields: declared, atomic: false, rest: { type: 'any', atomic: false } },
    apiVersion: 'example.com/v1',
    kind: 'Car',
    subresource: '',
    ignores: [],
    empty: { metadata: {} },
  });
  const created = custom.update<JsonObject>(undefined, { metadata: {}, driver: 'a', team: 'b' }, 'alice', NOW);
  const changed = custom.update(created, { metadata: created.metadata, team: 'b', [name]: 'c' }, 'bob', LATER);
  expect(owners(changed)).toEqual({ alice: ['.team'], bob: [`.${name}`] });
});

import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needCorpus } from '../../../test/support/programs.ts';
import { aPod, aTrace, START } from '../../../test/support/traces.ts';
import { UsageError } from '../../kube/errors.ts';
import { deepFreeze } from '../../kube/json.ts';
import { readTrace } from '../format/read.ts';
import { appliedObjects } from '../trace.ts';
import { fixingScript, validateTrace } from '../validate.ts';
import { parseSkel } from './parse.ts';
import { transformTrace } from './transform.ts';

const needy = aPod('b', {
  serviceAccountName: 'robot',
  containers: [
    {
      name: 'one',
      env: [
        { name: 'A', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } },
        { name: 'B', value: 'b' },
      ],
      envFrom: [{ configMapRef: { name: 'c' } }],
      volumeMounts: [{ name: 'secret' }, { name: 'scratch' }, { name: 'config' }],
    },
  ],
  volumes: [
    { name: 'secret', secret: { secretName: 's' } },
    { name: 'scratch' },
    { name: 'config', configMap: { name: 'c' } },
  ],
});
const trace = deepFreeze(
  aTrace([
    [0, []],
    [60, [aPod('a', {}, { labels: { 'example.test/tier': 'web' } })]],
    [600, [{ ...needy, status: { phase: 'Running' } }]],
  ]),
);
const edited = (script: string) => transformTrace(trace, parseSkel(script, 's.skel')).trace;
const objects = (script: string): any[] => [...appliedObjects(edited(script))];

test.for([
  ['*', ''],
  ['metadata.name == "a"', 'b'],
  ['metadata.labels."example.test/tier" != "db"', 'b'],
  ['exists(spec.volumes[*].secret)', 'a'],
  ['!exists(spec.volumes[2])', 'b'],
  ['@t >= 10m', 'a'],
  [`@t == ${START + 60} && kind == "Pod"`, 'b'],
  ['@t < 2m && metadata.name == "b"', 'a,b'],
  ['$v := spec.volumes[*] | $v.name == "none"', 'a,b'],
])('delete(%s) leaves [%s]', ([selector, left]) => {
  expect(
    objects(`# why\ndelete(${selector});`)
      .map(({ metadata }) => metadata.name)
      .join(),
  ).toBe(left);
});

test('a variable selects items, and a later test compares against any of them', () => {
  const [, { spec }] = objects(`
    remove($x := spec.volumes[*] | $x.name != "scratch" && $y := spec.containers[*].volumeMounts[*] | $y.name == $x.name, $y);`);
  expect(spec.containers[0].volumeMounts).toEqual([{ name: 'scratch' }]);
});

test('modify sets or adds values, and copies from a path', () => {
  const [first] = objects(
    'modify(spec.containers[*].tty = TRUE); modify(spec.priority = 5); modify(*, metadata.annotations.was = metadata.name);',
  );
  expect(first).toMatchObject({
    metadata: { annotations: { was: 'a' } },
    spec: { priority: 5, containers: [{ tty: true }] },
  });
});

test('events that end up empty are dropped', () => {
  expect(edited('delete(metadata.name == "a");').events.map(({ ts }) => ts)).toEqual([START + 600]);
});

test.for([
  ['remove(status)', 's.skel, line 1: expected ";", found the end of the script'],
  ['\ninsert(a);', 'line 2: expected delete, remove or modify'],
  ['delete(spec.replicas > 1);', 'only @t can be compared by size'],
  ['remove($x);', '$x is not defined'],
  ['modify(spec.a = spec.volumes[*].name);', 'the right side has 0 values in v1.Pod shop/a'],
  ['remove(metadata.name);', 'metadata.name: expected a name'],
] as const)('%j is refused', ([script, message]) => {
  expect(() => edited(script)).toThrow(message);
});

test('the script that validation suggests clears every finding', () => {
  const findings = validateTrace(trace);
  expect(findings.map(({ rule }) => rule.code).sort()).toEqual(['E0001', 'E0002', 'E0003', 'E0004', 'E0005', 'W0000']);
  const fixed = edited(fixingScript(findings));
  expect(validateTrace(fixed)).toEqual([]);
  expect([...appliedObjects(fixed)][1]?.spec).toMatchObject({
    volumes: [{ name: 'scratch' }],
    containers: [{ env: [{ name: 'B' }] }],
  });
});

test('random scripts run or are refused, and never crash or pollute', () => {
  const step = fc.constantFrom(
    '.spec',
    '.volumes',
    '.name',
    '.containers',
    '[*]',
    '[0]',
    '[9]',
    '.__proto__',
    '.length',
    '."a.b"',
  );
  const path = fc
    .tuple(fc.constantFrom('spec', 'metadata', 'spec.volumes', '$x'), fc.array(step, { maxLength: 3 }))
    .map((parts) => parts.flat().join(''));
  const operand = fc.oneof(path, fc.constantFrom('1', '"t"', 'true'));
  const command = fc
    .tuple(path, path, operand)
    .chain(([a, b, value]) =>
      fc.constantFrom(
        `remove(${a});`,
        `modify(${a} = ${value});`,
        `delete(${a} != ${value});`,
        `remove($x := ${a} | exists(${b}), $x);`,
        `modify($x := ${a} | @t > 0, ${b} = ${value});`,
      ),
    );
  fc.assert(
    fc.property(
      fc.array(command, { maxLength: 3 }),
      fc.nat(200),
      fc.string({ maxLength: 2 }),
      (commands, at, noise) => {
        const script = commands.join('\n');
        try {
          validateTrace(edited(at < script.length ? script.slice(0, at) + noise + script.slice(at + 1) : script));
        } catch (error) {
          if (!(error instanceof UsageError)) throw error;
        }
      },
    ),
    { seed: 3, numRuns: 3000 },
  );
  expect(Object.keys(Object.prototype)).toEqual([]);
});

test("SimKube's scripts give what they gave there", async (context) => {
  const run = async (name: string, script: string) => {
    const commands = parseSkel(readFileSync(needCorpus(context, 'replay/skel', script), 'utf8'), script);
    return transformTrace((await readTrace(needCorpus(context, 'replay/traces', name))).trace, commands).trace;
  };
  expect(await run('no_skel.sktrace', 'delete-by-name.skel')).toEqual(
    (await readTrace(needCorpus(context, 'replay/traces/skel.sktrace'))).trace,
  );
  expect(validateTrace(await run('validation_trace.json', 'sanitize.skel'))).toEqual([]);
});

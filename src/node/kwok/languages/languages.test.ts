import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Random } from '../../../clock/random.ts';
import { deepFreeze } from '../../../kube/json.ts';
import { hostOf } from '../host.ts';
import { FUNCTIONS as JQ_FUNCTIONS } from './jq-functions.ts';
import { compileQuery } from './jq.ts';
import { FormError, RunError } from './runtime.ts';
import { FUNCTIONS as TEMPLATE_FUNCTIONS } from './template-functions.ts';
import { compileTemplate } from './template.ts';

const DATA = deepFreeze({
  name: 'web-1',
  count: 3,
  labels: { 'a.b/c': 'x', app: 'web' },
  items: [{ type: 'Ready', ok: true }, { type: 'Done', ok: false }, 'odd'],
});
const SEEDED = { seed: 5, numRuns: 3000 };

const query = (source: string) => compileQuery(source).run(DATA, 0);
const render = (source: string) => compileTemplate(source)(DATA, hostOf({}, { now: 0, random: new Random(1) }, 0));

/** Runs the program, which may be refused or may fail, but only in the ways that callers expect. */
function survives(run: () => unknown): boolean {
  try {
    run();
    return true;
  } catch (error) {
    if (error instanceof FormError || error instanceof RunError) return true;
    throw error;
  }
}

describe('jq', () => {
  test.for([
    ['.labels["a.b/c"], .labels."a.b/c", .labels.["app"]', ['x', 'x', 'web']],
    ['.items[:2].[] | select(.type == "Ready") | .ok', [true]],
    ['.items[].type?', ['Ready', 'Done']],
    ['.items[].type', []],
    ['.absent.deeper', []],
    ['.absent[]? // "none"', ['none']],
    ['.items[-1], (.items | length)', ['odd', 3]],
    ['.count > 2 and (.name | startswith("db") | not)', [true]],
    ['.count as $n | "\\($n * 10 + 1)s"', ['31s']],
    ['if .count == 1 then "a" elif .count == 3 then "b" else "c" end', ['b']],
    ['.labels | to_entries | map(.value) | join("+")', ['x+web']],
    ['any(.items[].ok?; . == false), (.name | test("^web-\\\\d$")), (.labels | has("app"))', [true, true, true]],
    ['{name, n: -.count}', [{ name: 'web-1', n: -3 }]],
    ['"2025-01-01T00:00:00Z" | fromdate + 60 | todate', ['2025-01-01T00:01:00Z']],
    ['.constructor, .labels["__proto__"]', []],
  ] as const)('%s', ([source, outputs]) => expect(query(source)).toEqual(outputs));

  test.for([
    ['env.HOME', 'the jq function env/0 is not supported'],
    ['$ENV.HOME', '$ENV is not defined'],
    ['reduce .[] as $x (0; .)', '"reduce" is not supported'],
    ['.a |= 1', '"|=" is not supported'],
    ['.a[', 'it ends too early'],
    ['('.repeat(500), 'nested too deeply'],
  ] as const)('refuses %s', ([source, problem]) => expect(() => compileQuery(source)).toThrow(problem));

  test('a program that would run or grow without end gives nothing', () => {
    for (const step of ['(., .)', '[., .]', '. + .', '{a: ., b: .}', 'try (., .)']) {
      expect(query(`.name${` | ${step}`.repeat(40)}`), step).toEqual([]);
    }
  });

  test('no program breaks the evaluator', () => {
    const atom = fc.constantFrom(
      '.',
      '.name',
      '.items',
      '.labels',
      '.[]',
      '1',
      '-1',
      '1e999',
      '"("',
      '"e"',
      'null',
      '{}',
    );
    const { program } = fc.letrec<{ program: string }>((tie) => {
      const [a, b] = [tie('program'), tie('program')];
      const call = (id: string, ...given: string[]) =>
        id.endsWith('0') ? id.slice(0, -2) : `${id.slice(0, -2)}(${given.slice(0, Number(id.at(-1))).join(';')})`;
      return {
        program: fc.oneof(
          { maxDepth: 4 },
          atom,
          fc
            .tuple(a, fc.constantFrom(...'| , // + - * / % < == and or'.split(' ')), b)
            .map((parts) => `(${parts.join(' ')})`),
          fc
            .tuple(fc.constantFrom(...Object.keys(JQ_FUNCTIONS)), a, b)
            .map(([id, x, y]) => `(${x} | ${call(id, y, x)})`),
          fc
            .tuple(a, b)
            .chain(([x, y]) => fc.constantFrom(`[${x}]`, `(${x})[${y}]`, `(${x})[${y}:]`, `{(${x}): (${y})}`)),
        ),
      };
    });
    fc.assert(
      fc.property(program, (source) => Array.isArray(query(source))),
      SEEDED,
    );
    const spoilt = fc.tuple(program, fc.nat(30), fc.string({ maxLength: 3 }));
    fc.assert(
      fc.property(spoilt, ([source, at, text]) =>
        survives(() => query(source.slice(0, at) + text + source.slice(at + 1))),
      ),
      SEEDED,
    );
  });
});

describe('templates', () => {
  test.for([
    ['{{ .name }} {{ .absent.deeper }} {{ .labels }}', 'web-1 <no value> map[a.b/c:x app:web]'],
    ['a {{- /* note */ -}} b {{- 1 -}}\n c {{ -1 }}', 'ab1c -1'],
    ['{{ range $key, $value := .labels }}{{ $key }}={{ $value }};{{ end }}', 'a.b/c=x;app=web;'],
    ['{{ range .absent }}x{{ else }}none{{ end }}', 'none'],
    ['{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if gt . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}', '02'],
    ['{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ $a := 3 }}{{ end }}{{ $a }}', '2'],
    ['{{ with .labels }}{{ .app }} {{ $.count }}{{ end }}', 'web 3'],
    ['{{ (index .items 0).type | lower | printf "%s-%03d-%s" "a" 7 }}', 'a-007-ready'],
    ['{{ or .absent `}}` (index .items 9) }} {{ and .count "" 1 | len }}', '}} 0'],
    ['{{ .absent | default "x" | quote }} {{ Quote .count }} {{ Quote "a\\"" }}', '"x" "3" "a\\""'],
    ['k:{{ YAML .labels 1 }}', 'k:\n  a.b/c: x\n  app: web\n  '],
    ['{{ dict "a" (list 1 2) | toJson }} {{ add .count "4" }} {{ Now }}', '{"a":[1,2]} 7 1970-01-01T00:00:00Z'],
    ['{{ .constructor }}', '<no value>'],
  ] as const)('%s', ([source, output]) => expect(render(source)).toBe(output));

  test.for([
    ['\n{{ env "HOME" }}', 'line 2: the template function "env" is not supported'],
    ['{{ constructor }}', '"constructor" is not supported'],
    ['{{ define "a" }}{{ end }}', '"define" is not supported'],
    ['{{ $a }}', '$a is not defined'],
    ['{{ if 1 }}', 'it ends too early'],
    ['{{ end }}', 'unexpected end'],
    ['{{ .a', 'not closed'],
    ['{{ if 1 }}'.repeat(500), 'nested too deeply'],
  ] as const)('refuses %s', ([source, problem]) => expect(() => compileTemplate(source)).toThrow(problem));

  test.for([
    '{{ range 9999 }}{{ range 9999 }}{{ end }}{{ end }}',
    '{{ $a := "x" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}',
    '{{ $a := 1 }}{{ range 99 }}{{ $a = list $a $a }}{{ end }}',
    '{{ repeat 9999999999 "x" }}',
  ])('stops %s', (source) => expect(() => render(source)).toThrow('too many steps'));

  test('no template breaks the evaluator', () => {
    const atom = fc.constantFrom(
      '.',
      '.name',
      '.items',
      '.labels',
      '.absent',
      '$',
      '0',
      '-1',
      '2.5',
      '"%d("',
      '""',
      'nil',
    );
    const { operand } = fc.letrec<{ operand: string }>((tie) => ({
      operand: fc.oneof(
        { maxDepth: 3 },
        atom,
        fc
          .tuple(
            fc.constantFrom('or', 'randInt', ...Object.keys(TEMPLATE_FUNCTIONS)),
            fc.array(tie('operand'), { maxLength: 3 }),
          )
          .map(([name, operands]) => `(${name} ${operands.join(' ')})`),
      ),
    }));
    const template = fc
      .tuple(fc.constantFrom('if', 'with', 'range', 'range $i, $x :='), operand, operand)
      .map(([word, a, b]) => `{{ ${a} }}{{ ${word} ${a} -}} {{ ${b} }}{{ else }}{{ ${b} }}{{ end }}`);
    fc.assert(
      fc.property(template, (source) => survives(() => render(source))),
      SEEDED,
    );
    const spoilt = fc.tuple(template, fc.nat(60), fc.string({ maxLength: 3 }));
    fc.assert(
      fc.property(spoilt, ([source, at, text]) =>
        survives(() => render(source.slice(0, at) + text + source.slice(at + 1))),
      ),
      SEEDED,
    );
  });
});

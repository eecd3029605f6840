import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compile, DOUBLE, DYN, INT, listOf, namedType, Opaque, objectType, STRING, tryCompile } from './index.ts';

const run = (source: string, object: unknown = {}) =>
  compile(source, { variables: { object: DYN } }).evaluate({ object });

describe('evaluation', () => {
  test.each([
    "url('https://[::1]:80/a b?k=1&k=2').getHostname() == '::1' && url('/a b').getEscapedPath() == '/a%20b'",
    "url('https://a/?k=1&k=2').getQuery() == {'k': ['1', '2']} && !isURL('a/b')",
    "ip('fe80::1').isLinkLocalUnicast() && !isIP('01.2.3.4') && !isIP('::ffff:1.2.3.4') && !ip.isCanonical('::A')",
    "cidr('10.0.0.0/8').containsIP('10.9.9.9') && string(cidr('10.1.2.3/8').masked()) == '10.0.0.0/8'",
    "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('1k').add(24).asInteger() == 1024",
    "semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10')) && semver('v1.02', true).minor() == 2 && !isSemver('1.2')",
    "format.dns1123Label().validate('A').hasValue() && !format.named('uuid').value().validate('123e4567e89b42d3a456426614174000').hasValue()",
    '[1, 3].isSorted() && [1, 3].sum() == 4 && [1, 3].max() == 3 && sets.equivalent([1, 1, 2], [2, 1])',
    "'a1 b22'.findAll('[0-9]+') == ['1', '22'] && 'Ab'.matches('(?i)^aB$')",
    "'%s has %d: %s'.format(['a', 2, ['x']]) == 'a has 2: [\"x\"]'",
  ])('%s', (source) => {
    expect(run(source)).toMatchObject({ value: true });
  });

  test('a key that every JavaScript object has is absent unless the JSON has it', () => {
    expect(run("has(object.constructor) || '__proto__' in object").value).toBe(false);
    expect(run('object.__proto__', JSON.parse('{"__proto__":"x"}')).value).toBe('x');
  });

  test('a whole number is a double where its type says so', () => {
    expect(compile('x / 2.0', { variables: { x: DOUBLE } }).evaluate({ x: 1 }).value).toBe(0.5);
  });

  test('a caller can supply a value with methods', () => {
    const library = { 'Door#opensFor(string): bool': (door: Opaque<string>, name: string) => door.value === name };
    const program = compile("door.opensFor('a') && !door.opensFor('b')", {
      variables: { door: namedType('Door') },
      library,
    });
    expect(program.evaluate({ door: new Opaque('Door', 'a') }).value).toBe(true);
  });

  test.each([
    ['nested loops', 'object.all(a, object.all(b, object.all(c, true))) || true'],
    ['a list that doubles by sharing', `[1]${'.map(x, [x, x])'.repeat(60)} == [1]${'.map(x, [x, x])'.repeat(60)}`],
    ['a list that doubles by joining', `[object]${'.map(x, x + x)'.repeat(60)}.size() == 1`],
  ])('%s: the cost limit ends it', (_, source) => {
    expect(run(source, Array(200).fill(1)).error).toBe('operation cancelled: actual cost limit exceeded');
  });
});

describe('compilation', () => {
  const variables = { self: objectType('Spec', { name: STRING, ports: listOf(INT) }) };

  test('an error points at its place', () => {
    expect(tryCompile('true &&\n self.nmae', { variables })).toBe(
      "ERROR: <input>:2:6: undefined field 'nmae'\n |  self.nmae\n | .....^",
    );
  });

  test.each([
    ['other', "undeclared reference to 'other'"],
    ['self.name + 1', "found no matching overload for '_+_' applied to '(string, int)'"],
    ['self.ports.all(p, p)', "expected type 'bool' but found 'int'"],
    ["[1, 'a']", "expected type 'int' but found 'string'"],
    ["self.name.matches('(')", 'invalid matches argument'],
    ["'%d'.format([self.name])", 'decimal clause can only be used on integers'],
    ['(1', "missing ')' at '<EOF>'"],
    ['('.repeat(5000), 'recursion limit exceeded'],
    [`self${'.a'.repeat(5000)}`, 'recursion limit exceeded'],
  ])('refusal %#', (source, problem) => {
    expect(tryCompile(source, { variables })).toContain(problem);
  });

  test('any sequence of tokens is refused or evaluated, and never crashes', () => {
    const operands = [
      'x',
      'x.a',
      'x.l',
      '1',
      '-1',
      '2u',
      '1.5',
      "'a'",
      "b'\\xff'",
      'null',
      'true',
      '[]',
      '{}',
      "duration('1s')",
      'int',
    ];
    const methods = 'size contains split join sum min format charAt orValue value indexOf getHours find replace'.split(
      ' ',
    );
    const { expression } = fc.letrec<{ expression: string }>((tie) => {
      const part = tie('expression');
      const operator = fc.constantFrom(...'+ - * / % == < in && ||'.split(' '));
      return {
        expression: fc.oneof(
          { maxDepth: 3 },
          fc.constantFrom(...operands).map((operand) => `dyn(${operand})`),
          fc.tuple(part, operator, part).map((parts) => `dyn(${parts.join(' ')})`),
          fc
            .tuple(part, fc.constantFrom(...methods), fc.array(part, { maxLength: 2 }))
            .map(([a, name, args]) => `dyn(${a}.${name}(${args}))`),
          fc
            .tuple(part, part)
            .chain(([a, b]) =>
              fc.constantFrom(
                `${a}[${b}]`,
                `dyn(${a}[?${b}])`,
                `dyn([${a}, ${b}])`,
                `dyn({${a}: ${b}})`,
                `dyn(${a}.map(x, ${b}))`,
              ),
            ),
        ),
      };
    });
    const soup = fc
      .array(fc.oneof(fc.constantFrom(...operands, ...'()[]{}.?:,!-"\\'.split('')), fc.string({ maxLength: 2 })))
      .map((tokens) => tokens.join(''));
    fc.assert(
      fc.property(fc.oneof(expression, soup), (source) => {
        const program = tryCompile(source, { variables: { x: DYN } });
        if (typeof program === 'string') {
          expect(program).toMatch(/^ERROR: <input>:\d+:\d+: /);
          return;
        }
        expect(program.estimateCost()).toBeGreaterThanOrEqual(0);
        const { value, error } = program.evaluate({ x: { a: 'text', l: [1, 'b', null] } });
        expect(value === undefined).toBe(error !== undefined);
      }),
      { seed: 1, numRuns: 4000 },
    );
  });
});

import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect, test } from 'vitest';
import { toJson, tryCompile } from './index.ts';

const SUITES =
  'basic comparisons conversions fp_math integer_math lists logic macros macros2 optionals parse string string_ext timestamps';

/** Kubernetes has no protobuf messages, and its strings library is version 2: no `reverse`, an older `format`. */
const NOT_IN_KUBERNETES = /TestAllTypes|google\.protobuf\.(?!Timestamp|Duration)|\w\{|`|\.reverse\(|\.format\(/;

/** The specification wants an error, but Kubernetes lets an optional chain pass through a value that has no fields. */
const THROUGH_A_SCALAR = /\.(invalid|absent)\.hasValue/;

function plain(value: any): unknown {
  const [kind, content] = Object.entries<any>(value)[0] ?? [];
  if (kind === 'listValue') return (content.values ?? []).map(plain);
  if (kind === 'mapValue')
    return Object.fromEntries((content.entries ?? []).map((entry: any) => [plain(entry.key), plain(entry.value)]));
  if (kind === 'nullValue') return null;
  return /int64|double/i.test(kind ?? '') ? Number(content) : content;
}

test.each(SUITES.split(' '))('the "%s" cases of the CEL specification give their values', (name) => {
  const cases: any[] = (tests.suites as any[])
    .find((suite) => suite.name === name)
    .suites.flatMap((suite: any) => suite.tests ?? [])
    .map(({ original }: any) => original)
    .filter(
      ({ expr, disableCheck, bindings }: any) =>
        !disableCheck && !bindings && !NOT_IN_KUBERNETES.test(expr) && !THROUGH_A_SCALAR.test(expr),
    );
  expect(cases.length).toBeGreaterThan(10);
  for (const { expr, value = { boolValue: true }, evalError } of cases) {
    const program = tryCompile(expr, { variables: {} });
    // Kubernetes refuses literals of mixed types, and constants that cannot be converted.
    if (typeof program === 'string' && /expected type .* but found|invalid \w+ argument/.test(program)) continue;
    const outcome = typeof program === 'string' ? { error: program } : program.evaluate({});
    if (evalError) expect.soft(outcome.error, expr).toBeDefined();
    else expect.soft(outcome.error ?? toJson(outcome.value), expr).toEqual(plain(value));
  }
});

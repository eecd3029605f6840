// Finds how two answers to one sample differ, and names each difference so that those of one cause fall together.
import { statusMessage } from '../parity/client.ts';
import { differences, valueAt } from '../parity/json.ts';
import type { Answer } from '../parity/normalise.ts';

/** The first two decide whether the servers agree. */
export const ASPECTS = ['verdict', 'result', 'causes', 'messages', 'warnings', 'managedFields'] as const;
export type Aspect = (typeof ASPECTS)[number];

export interface Finding {
  readonly aspect: Aspect;
  /** The same for every sample that has this fault. */
  readonly title: string;
  readonly expected: unknown;
  readonly actual: unknown;
}

interface Cause {
  readonly field?: string;
  readonly reason?: string;
  readonly message?: string;
}

export const isAccepted = ({ status }: Answer): boolean => status >= 200 && status < 300;

/** The end of a path, without indexes and keys: a probe's fault is the same in any container of any kind. */
const tail = (path: string): string =>
  path
    .replace(/\[[^\]]*\]/g, '')
    .split('.')
    .filter(Boolean)
    .slice(-2)
    .join('.');

/** A message without the values and paths in it. */
const gist = (text: string): string =>
  text
    .replace(/"(?:[^"\\]|\\.)*"/g, '"…"')
    .replace(/\S+\.(\w+)/g, '$1')
    .replace(/\d+/g, 'N')
    .slice(0, 110);

function causesOf({ body }: Answer): Cause[] {
  return (valueAt(body, 'details.causes') as Cause[] | undefined) ?? [{ message: statusMessage(body) }];
}

const titleOf = ({ field, reason = '', message = '' }: Cause): string =>
  field ? `${tail(field)} ${reason}` : gist(message);
const textOf = ({ field, message = '' }: Cause): string => (field ? `${field}: ${message}` : message);

function verdictFinding(expected: Answer, actual: Answer): Finding {
  const [cause = {}] = causesOf(isAccepted(expected) ? actual : expected);
  const describe = (answer: Answer): string =>
    isAccepted(answer) ? 'accepted' : causesOf(answer).map(textOf).join('; ');
  const title = `${actual.status} for ${expected.status}: ${titleOf(cause)}`;
  return { aspect: 'verdict', title, expected: describe(expected), actual: describe(actual) };
}

function resultFindings(expected: Answer, actual: Answer): Finding[] {
  return differences(expected.body, actual.body).map(({ path, ...values }) => {
    const aspect = path.startsWith('.metadata.managedFields') ? 'managedFields' : 'result';
    const title = aspect === 'result' ? tail(path) : tail(path.replace(/\["f:([^"]*)"\]/g, '.$1'));
    return { aspect, title, ...values };
  });
}

function refusalFindings(expected: Answer, actual: Answer): Finding[] {
  const findings: Finding[] = [];
  const others = [...causesOf(actual)];
  const take = (matches: (other: Cause) => boolean): Cause | undefined => {
    const index = others.findIndex(matches);
    return index < 0 ? undefined : others.splice(index, 1)[0];
  };
  const unmatched = causesOf(expected).filter((cause) => !take((other) => differences(cause, other).length === 0));
  for (const cause of unmatched) {
    const other = take(({ field, reason }) => field === cause.field && reason === cause.reason);
    if (other)
      findings.push({ aspect: 'messages', title: titleOf(cause), expected: textOf(cause), actual: textOf(other) });
    else
      findings.push({
        aspect: 'causes',
        title: `missing ${titleOf(cause)}`,
        expected: textOf(cause),
        actual: undefined,
      });
  }
  for (const cause of others)
    findings.push({ aspect: 'causes', title: `extra ${titleOf(cause)}`, expected: undefined, actual: textOf(cause) });
  if (findings.length > 0) return findings;
  return differences(expected.body, actual.body).map(({ path, ...values }) => ({
    aspect: 'messages',
    title: `Status${path}`,
    ...values,
  }));
}

function warningFindings({ warnings: expected = [] }: Answer, { warnings: actual = [] }: Answer): Finding[] {
  const only = (side: string, these: string[], those: string[]): Finding[] =>
    these
      .filter((text) => !those.includes(text))
      .map((text) => ({
        aspect: 'warnings',
        title: `${side} ${gist(text.slice('299 - "'.length, -1).replaceAll('\\"', '"'))}`,
        expected,
        actual,
      }));
  return [...only('missing', expected, actual), ...only('extra', actual, expected)];
}

export function compare(expected: Answer, actual: Answer | undefined): Finding[] {
  if (!actual) return [{ aspect: 'verdict', title: 'no answer', expected: expected.status, actual }];
  if (expected.status !== actual.status) return [verdictFinding(expected, actual)];
  return [
    ...(isAccepted(expected) ? resultFindings : refusalFindings)(expected, actual),
    ...warningFindings(expected, actual),
  ];
}

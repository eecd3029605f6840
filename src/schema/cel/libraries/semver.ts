import { compareText } from '../../../kube/json.ts';
import { fail } from '../errors.ts';
import { forEach, type Library, scan } from '../functions.ts';
import { namedType } from '../types.ts';
import { Opaque } from '../values.ts';
import { comparisons } from './comparisons.ts';

const SEMVER = namedType('kubernetes.Semver');

interface Version {
  readonly release: readonly bigint[];
  readonly prerelease: readonly string[];
}

const VERSION = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([\da-z.-]+))?(?:\+[\da-z-]+(?:\.[\da-z-]+)*)?$/i;

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch number. */
function normalize(text: string): string {
  const [, release = '', rest = ''] = /^v?([\d.]*)(.*)$/s.exec(text) ?? [];
  const numbers = release.split('.').map((number) => number.replace(/^0+(?=\d)/, ''));
  while (rest === '' && numbers.length < 3) numbers.push('0');
  return numbers.join('.') + rest;
}

function parse(text: string, lenient = false): Opaque<Version> | undefined {
  const match = VERSION.exec(lenient ? normalize(text) : text);
  const prerelease = match?.[4]?.split('.') ?? [];
  if (!match || prerelease.some((part) => /^(0\d+)?$/.test(part))) return undefined;
  return new Opaque(SEMVER.name, { release: match.slice(1, 4).map(BigInt), prerelease }, match[0].replace(/\+.*/, ''));
}

export function semverValue(text: string, lenient = false): Opaque<Version> {
  return (
    parse(text, lenient) ??
    fail(text.split('.').length < 3 ? 'No Major.Minor.Patch elements found' : `Invalid version ${text}`)
  );
}

function compareParts(a: string, b: string): number {
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  if (aIsNumber !== bIsNumber) return aIsNumber ? -1 : 1;
  return (aIsNumber ? a.length - b.length : 0) || compareText(a, b);
}

function compareSequences(a: readonly string[], b: readonly string[]): number {
  const orders = a.slice(0, b.length).map((part, index) => compareParts(part, b[index] ?? ''));
  return orders.find((order) => order !== 0) ?? a.length - b.length;
}

function compareVersions(a: Version, b: Version): number {
  return (
    compareSequences(a.release.map(String), b.release.map(String)) ||
    Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0) ||
    compareSequences(a.prerelease, b.prerelease)
  );
}

export const semver: Library = {
  ...forEach(['string', 'string, bool'], (params) => ({
    [`semver(${params}): ${SEMVER.name}`]: { run: semverValue, cost: scan },
    [`isSemver(${params}): bool`]: {
      run: (text: string, lenient?: boolean) => parse(text, lenient) !== undefined,
      cost: scan,
    },
  })),
  ...forEach([...['major', 'minor', 'patch'].entries()], ([index, name]) => ({
    [`${SEMVER.name}#${name}(): int`]: ({ value }: Opaque<Version>) => value.release[index] ?? 0n,
  })),
  ...comparisons(SEMVER.name, compareVersions),
};

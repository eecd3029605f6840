// The `format`s that the API server checks in strings of custom resources. It ignores all others.

import { isIP } from 'node:net';
import { parseCidr, parseIp } from '../kube/ip.ts';
import { parseDuration } from '../kube/time.ts';
import { parseRequestUri } from './request-uri.ts';

type Test = (text: string) => boolean;

const matching =
  (pattern: RegExp): Test =>
  (text) =>
    pattern.test(text);

function isDate(text: string): boolean {
  return (
    /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && new Date(text).toISOString().startsWith(text)
  );
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[-+]\d\d:\d\d)$/.test(time);
}

/** Besides Go's syntax, any text with a number and then a unit, such as `3 days`. */
function isDuration(text: string): boolean {
  return (
    parseDuration(text) !== undefined ||
    /\d\s*((ns|us|µs|ms|s|m|h|hr|d|w|wk)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)/i.test(text)
  );
}

function isHostname(text: string): boolean {
  const labels = text.split('.');
  // A name without dots may have a dash only as its second character.
  if (labels.length === 1) return text.length <= 63 && /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  const isLabel = matching(/^[\d\p{S}\p{L}]([\d\p{S}\p{L}-]{0,61}[\d\p{S}\p{L}])?$/u);
  return text.length <= 255 && labels.every(isLabel) && /^\p{L}{2,63}$/u.test(labels.at(-1) ?? '');
}

function isEmail(text: string): boolean {
  const address = /<([^<>]*)>$/.exec(text.trim())?.[1] ?? text.trim();
  const isDotted = (part: string): boolean => part.split('.').every(matching(/^[^\s()<>[\]:;@\\,"]+$/));
  const at = address.lastIndexOf('@');
  return at > 0 && (/^"[^"]+"@/.test(address) || isDotted(address.slice(0, at))) && isDotted(address.slice(at + 1));
}

function hasChecksum(pattern: RegExp, modulus: number, weigh: (digit: number, index: number) => number): Test {
  return (text) => {
    const digits = text.replace(/[\s-]/g, '');
    const values = Array.from(digits, (digit) => (digit === 'X' ? 10 : Number(digit))).reverse();
    return pattern.test(digits) && values.reduce((sum, digit, index) => sum + weigh(digit, index), 0) % modulus === 0;
  };
}

const isIsbn10 = hasChecksum(/^\d{9}[\dX]$/, 11, (digit, index) => digit * (index + 1));
const isIsbn13 = hasChecksum(/^\d{13}$/, 10, (digit, index) => digit * (index % 2 === 0 ? 1 : 3));
const isCard = hasChecksum(/^[2-6]\d{12,15}$/, 10, (digit, index) =>
  index % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0),
);

const uuid = (version: string, variant: string): Test =>
  matching(new RegExp(`^X{8}-?X{4}-?${version}X{3}-?${variant}X{3}-?X{12}$`.replaceAll('X', '[\\da-f]'), 'i'));

const BYTE = String.raw`\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*`;

const FORMATS: ReadonlyMap<string, Test> = new Map(
  Object.entries({
    bsonobjectid: matching(/^[\da-f]{24}$/i),
    uri: (text) => typeof parseRequestUri(text) !== 'string',
    email: isEmail,
    hostname: isHostname,
    ipv4: (text) => text.includes('.') && parseIp(text) !== undefined,
    ipv6: (text) => isIP(text) === 6 && !text.includes('%'),
    cidr: (text) => parseCidr(text) !== undefined,
    mac: matching(
      /^(\p{AHex}{2}([:-]\p{AHex}{2}){5}(([:-]\p{AHex}{2}){2}(([:-]\p{AHex}{2}){12})?)?|\p{AHex}{4}(\.\p{AHex}{4}){2,3})$/u,
    ),
    uuid: uuid('X', 'X'),
    uuid3: uuid('3', 'X'),
    uuid4: uuid('4', '[89ab]'),
    uuid5: uuid('5', '[89ab]'),
    isbn: (text) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    creditcard: isCard,
    ssn: matching(/^\d{3}[- ]\d\d[- ]\d{4}$/),
    hexcolor: matching(/^#?([\da-f]{3}){1,2}$/i),
    rgbcolor: matching(new RegExp(`^rgb\\(${BYTE},${BYTE},${BYTE}\\)$`)),
    byte: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
    password: () => true,
    date: isDate,
    duration: isDuration,
    datetime: isDateTime,
  } satisfies Record<string, Test>),
);

/** Undefined for a format that is not checked. */
export function formatTest(format: string): Test | undefined {
  return FORMATS.get(format.replaceAll('-', ''));
}

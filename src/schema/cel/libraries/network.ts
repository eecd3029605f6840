// URLs, IP addresses and CIDR ranges.

import { isIP } from 'node:net';
import { type Cidr, cidrContains, formatIp, type Ip, parseCidr, parseIp } from '../../../kube/ip.ts';
import { quote } from '../../../kube/json.ts';
import { parseRequestUri, type RequestUri } from '../../request-uri.ts';
import { fail } from '../errors.ts';
import { forEach, type Library, scan } from '../functions.ts';
import { BuiltMap, Opaque } from '../values.ts';

type Url = Opaque<RequestUri>;
type Address = Opaque<Ip>;
/** The address as it was written may have bits beyond the prefix. */
type Range = Opaque<{ readonly address: Ip; readonly cidr: Cidr }>;

function url(text: string): Url {
  const uri = parseRequestUri(text);
  if (typeof uri === 'string') return fail(`URL parse error during conversion from string: ${uri}`);
  return new Opaque('kubernetes.URL', uri, text);
}

function queryOf({ value }: Url): BuiltMap {
  const query = new URLSearchParams(value.query);
  return new BuiltMap(Array.from(new Set(query.keys()), (key) => [key, query.getAll(key)]));
}

/** Stricter than the API's own fields: no leading zeros, zones or IPv4-mapped addresses. */
function strictIp(text: string): Ip | undefined {
  const ip = parseIp(text);
  return ip?.family === `IPv${isIP(text)}` ? ip : undefined;
}

const wrapIp = (ip: Ip): Address => new Opaque('net.IP', ip, formatIp(ip));

function ip(text: string): Address {
  const parsed = strictIp(text);
  if (parsed) return wrapIp(parsed);
  if (isIP(text) === 0) {
    return fail(
      `IP Address ${quote(text)} parse error during conversion from string: ParseAddr(${quote(text)}): unable to parse IP`,
    );
  }
  return fail(
    text.includes('%')
      ? `IP address ${quote(text)} with zone value is not allowed`
      : `IPv4-mapped IPv6 address ${quote(text)} is not allowed`,
  );
}

const wrapRange = (address: Ip, cidr: Cidr): Range =>
  new Opaque('net.CIDR', { address, cidr }, `${formatIp(address)}/${cidr.prefixLength}`);

function strictCidr(text: string): Range | undefined {
  const address = strictIp(text.replace(/\/(0|[1-9]\d*)$/, ''));
  const cidr = parseCidr(text);
  return address && cidr && wrapRange(address, cidr);
}

const cidr = (text: string): Range =>
  strictCidr(text) ?? fail(`network address parse error during conversion from string: ${quote(text)} is not a CIDR`);

const containsIp = (range: Range, address: Address): boolean => cidrContains(range.value.cidr, address.value);
const containsCidr = ({ value: outer }: Range, { value: inner }: Range): boolean =>
  inner.cidr.prefixLength >= outer.cidr.prefixLength && cidrContains(outer.cidr, inner.cidr);

function within(...ranges: string[]): (address: Address) => boolean {
  const parsed = ranges.map(cidr);
  return (address) => parsed.some((range) => containsIp(range, address));
}

const isUnspecified = within('0.0.0.0/32', '::/128');
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocalUnicast = within('169.254.0.0/16', 'fe80::/10');
const isMulticast = within('224.0.0.0/4', '255.255.255.255/32', 'ff00::/8');

const CLASSES: Readonly<Record<string, (address: Address) => boolean>> = {
  isUnspecified,
  isLoopback,
  isLinkLocalUnicast,
  isLinkLocalMulticast: within('224.0.0.0/24', ...Array.from('0123456789abcdef', (flags) => `ff${flags}2::/16`)),
  isGlobalUnicast: (address) => ![isUnspecified, isLoopback, isLinkLocalUnicast, isMulticast].some((is) => is(address)),
};

export const network: Library = {
  'url(string): kubernetes.URL': { run: url, cost: scan, size: (length) => length },
  'isURL(string): bool': (text: string) => typeof parseRequestUri(text) !== 'string',
  'kubernetes.URL#getScheme(): string': ({ value }: Url) => value.scheme,
  'kubernetes.URL#getHost(): string': ({ value }: Url) => value.host,
  'kubernetes.URL#getHostname(): string': ({ value }: Url) => value.host.replace(/:\d*$/, '').replace(/^\[|]$/g, ''),
  'kubernetes.URL#getPort(): string': ({ value }: Url) => /:(\d*)$/.exec(value.host)?.[1] ?? '',
  'kubernetes.URL#getEscapedPath(): string': ({ value }: Url) =>
    encodeURI(Buffer.from(value.path).toString()).replaceAll('%25', '%'),
  'kubernetes.URL#getQuery(): map<string, list<string>>': queryOf,

  'ip(string): net.IP': { run: ip, cost: scan },
  'isIP(string): bool': { run: (text: string) => strictIp(text) !== undefined, cost: scan },
  'ip.isCanonical(string): bool': {
    run: (text: string) => ip(text).identity === text,
    cost: (length) => scan(length * 2),
  },
  'net.IP#family(): int': ({ value }: Address) => (value.family === 'IPv4' ? 4n : 6n),
  ...forEach(Object.entries(CLASSES), ([name, test]) => ({ [`net.IP#${name}(): bool`]: test })),

  'cidr(string): net.CIDR': { run: cidr, cost: scan },
  'isCIDR(string): bool': { run: (text: string) => strictCidr(text) !== undefined, cost: scan },
  'net.CIDR#containsIP(net.IP): bool': { run: containsIp, cost: () => 4 },
  'net.CIDR#containsIP(string): bool': {
    run: (range: Range, text: string) => containsIp(range, strictIp(text) ? ip(text) : fail('no such overload')),
    cost: (_, text) => 4 + scan(text),
  },
  'net.CIDR#containsCIDR(net.CIDR): bool': { run: containsCidr, cost: () => 7 },
  'net.CIDR#containsCIDR(string): bool': {
    run: (range: Range, text: string) => containsCidr(range, cidr(text)),
    cost: (_, text) => 7 + scan(text),
  },
  'net.CIDR#ip(): net.IP': ({ value }: Range) => wrapIp(value.address),
  'net.CIDR#masked(): net.CIDR': ({ value }: Range) => wrapRange(value.cidr, value.cidr),
  'net.CIDR#prefixLength(): int': ({ value }: Range) => BigInt(value.cidr.prefixLength),
  ...forEach(['net.IP', 'net.CIDR'], (type) => ({
    [`string(${type}): string`]: ({ identity }: Opaque) => String(identity),
  })),
};

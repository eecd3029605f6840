// IP addresses and ranges as numbers.

export type IpFamily = 'IPv4' | 'IPv6';

export interface Ip {
  readonly family: IpFamily;
  readonly value: bigint;
}

/** `value` is the first address of the range. */
export interface Cidr extends Ip {
  readonly prefixLength: number;
}

const BITS = { IPv4: 32, IPv6: 128 } as const;

/** By hand, since every address of a Service is read again at each of its changes. */
function parseIpv4(text: string): number | undefined {
  let value = 0;
  let octets = 0;
  let octet = -1;
  for (let at = 0; at <= text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) octet = Math.max(octet, 0) * 10 + digit;
    else if (octet < 0 || octet > 255 || (at < text.length && text[at] !== '.')) return undefined;
    else {
      value = value * 256 + octet;
      octet = -1;
      octets++;
    }
  }
  return octets === 4 ? value : undefined;
}

function parseIpv6(text: string): bigint | undefined {
  const lastGroup = text.lastIndexOf(':') + 1;
  const embedded = parseIpv4(text.slice(lastGroup));
  const hexadecimal =
    embedded === undefined
      ? text
      : `${text.slice(0, lastGroup)}${(embedded >>> 16).toString(16)}:${(embedded & 0xffff).toString(16)}`;
  const [head = [], tail, excess] = hexadecimal.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (excess !== undefined || (tail === undefined ? missing !== 0 : missing < 1)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill('0'), ...(tail ?? [])];
  if (!groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((value, group) => (value << 16n) | BigInt(`0x${group}`), 0n);
}

/** As lenient as Kubernetes' older fields: leading zeros are decimal, and `::ffff:1.2.3.4` is IPv4. */
export function parseIp(text: string): Ip | undefined {
  const ipv4 = parseIpv4(text);
  if (ipv4 !== undefined) return { family: 'IPv4', value: BigInt(ipv4) };
  const value = parseIpv6(text);
  if (value === undefined) return undefined;
  return value >> 32n === 0xffffn ? { family: 'IPv4', value: value & 0xffff_ffffn } : { family: 'IPv6', value };
}

/** The canonical text; for IPv6, that of RFC 5952. */
export function formatIp({ family, value }: Ip): string {
  if (family === 'IPv4') {
    const bits = Number(value);
    return `${bits >>> 24}.${(bits >>> 16) & 255}.${(bits >>> 8) & 255}.${bits & 255}`;
  }
  const text = Array.from({ length: 8 }, (_, i) => ((value >> BigInt(112 - 16 * i)) & 0xffffn).toString(16)).join(':');
  const [longest] = [...text.matchAll(/\b0(?::0)+\b/g)].sort((a, b) => b[0].length - a[0].length);
  if (longest === undefined) return text;
  return `${text.slice(0, Math.max(longest.index - 1, 0))}::${text.slice(longest.index + longest[0].length + 1)}`;
}

/** Any bits set beyond the prefix are cleared. */
export function parseCidr(text: string): Cidr | undefined {
  const [, address = '', length] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const ip = parseIp(address);
  if (ip === undefined) return undefined;
  const prefixLength = Number(length) - (ip.family === 'IPv4' && address.includes(':') ? 96 : 0);
  if (prefixLength < 0 || prefixLength > BITS[ip.family]) return undefined;
  const hostBits = BigInt(BITS[ip.family] - prefixLength);
  return { family: ip.family, value: (ip.value >> hostBits) << hostBits, prefixLength };
}

export function formatCidr(cidr: Cidr): string {
  return `${formatIp(cidr)}/${cidr.prefixLength}`;
}

/** How many addresses the range holds. */
export function cidrSize({ family, prefixLength }: Cidr): bigint {
  return 1n << BigInt(BITS[family] - prefixLength);
}

export function cidrContains(cidr: Cidr, ip: Ip): boolean {
  return ip.family === cidr.family && ip.value >= cidr.value && ip.value < cidr.value + cidrSize(cidr);
}

/** The address at `offset` from the start of the range. */
export function ipAt({ family, value }: Cidr, offset: number | bigint): Ip {
  return { family, value: value + BigInt(offset) };
}

// IP addresses and ranges. Older fields take any spelling and warn of the ambiguous ones; newer fields refuse those.
import type { Field } from '../../kube/field.ts';
import { quote } from '../../kube/json.ts';
import { type Cidr, cidrContains, formatCidr, formatIp, type Ip, parseCidr, parseIp } from '../../kube/ip.ts';

const IP_RULE = 'must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)';
const CIDR_RULE = 'must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)';

const LOOPBACK_RANGES = ['127.0.0.0/8', '::1/128'].map((range) => parseCidr(range) as Cidr);
const LINK_LOCAL_RANGES = ['169.254.0.0/16', 'fe80::/10'].map((range) => parseCidr(range) as Cidr);

const hasLeadingZeros = (text: string): boolean => text.includes('.') && /(^|[.:/])0\d+(\.|\/|$)/.test(text);
const isMapped = (text: string, { family }: Ip): boolean => family === 'IPv4' && text.includes(':');
const addressOf = (cidr: string): Ip => parseIp(cidr.slice(0, cidr.indexOf('/'))) as Ip;

/** Undefined if the text is no address. */
export function checkLegacyIp(text: string, at: Field): Ip | undefined {
  const ip = parseIp(text);
  if (ip === undefined) at.invalid(text, IP_RULE);
  return ip;
}

export function checkLegacyCidr(text: string, at: Field): Cidr | undefined {
  const cidr = parseCidr(text);
  if (cidr === undefined) at.invalid(text, CIDR_RULE);
  return cidr;
}

export function strictIpProblems(text: string): readonly string[] {
  const ip = parseIp(text);
  if (ip === undefined) return [IP_RULE];
  if (hasLeadingZeros(text)) return ['must not have leading 0s'];
  if (isMapped(text, ip)) return ['must not be an IPv4-mapped IPv6 address'];
  return text === formatIp(ip) ? [] : [`must be in canonical form (${quote(formatIp(ip))})`];
}

export function checkStrictCidr(text: string, at: Field): void {
  const cidr = checkLegacyCidr(text, at);
  if (cidr === undefined) return;
  if (hasLeadingZeros(text)) at.invalid(text, 'must not have leading 0s in IP or prefix length');
  else if (isMapped(text, cidr)) at.invalid(text, 'must not have an IPv4-mapped IPv6 address');
  else if (addressOf(text).value !== cidr.value) at.invalid(text, 'must not have bits set beyond the prefix length');
  else if (text !== formatCidr(cidr)) at.invalid(text, `must be in canonical form (${quote(formatCidr(cidr))})`);
}

function isLinkLocalMulticast({ family, value }: Ip): boolean {
  return family === 'IPv4' ? value >> 8n === 0xe0_00_00n : ((value >> 112n) & 0xff0fn) === 0xff02n;
}

/** An address that traffic may be sent to from other machines. */
export function checkRoutable(text: string, ip: Ip, at: Field): void {
  if (ip.value === 0n) at.invalid(text, `may not be unspecified (${text})`);
  if (LOOPBACK_RANGES.some((range) => cidrContains(range, ip))) {
    at.invalid(text, 'may not be in the loopback range (127.0.0.0/8, ::1/128)');
  }
  if (LINK_LOCAL_RANGES.some((range) => cidrContains(range, ip))) {
    at.invalid(text, 'may not be in the link-local range (169.254.0.0/16, fe80::/10)');
  }
  if (isLinkLocalMulticast(ip)) {
    at.invalid(text, 'may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)');
  }
}

export function checkEndpointIp(text: string, at: Field): void {
  const ip = checkLegacyIp(text, at);
  if (ip !== undefined) checkRoutable(text, ip, at);
}

export function ipWarnings(text: string, path: string): string[] {
  const ip = parseIp(text);
  if (ip === undefined || formatIp(ip) === text) return [];
  const canonical = quote(formatIp(ip));
  return ip.family === 'IPv4' || hasLeadingZeros(text)
    ? [
        `${path}: non-standard IP address ${quote(text)} will be considered invalid in a future Kubernetes release: use ${canonical}`,
      ]
    : [`${path}: IPv6 address ${quote(text)} should be in RFC 5952 canonical format (${canonical})`];
}

export function cidrWarnings(text: string, path: string): string[] {
  const cidr = parseCidr(text);
  if (cidr === undefined || formatCidr(cidr) === text) return [];
  const warnings: string[] = [];
  const canonical = quote(formatCidr(cidr));
  const address = addressOf(text);
  if (address.value !== cidr.value) {
    const single = quote(formatCidr({ ...address, prefixLength: cidr.family === 'IPv4' ? 32 : 128 }));
    warnings.push(`CIDR value ${quote(text)} is ambiguous in this context (should be ${canonical} or ${single}?)`);
  }
  if (hasLeadingZeros(text) || isMapped(text, cidr) || /\/0\d/.test(text)) {
    warnings.push(
      `non-standard CIDR value ${quote(text)} will be considered invalid in a future Kubernetes release: use ${canonical}`,
    );
  }
  if (warnings.length === 0) {
    warnings.push(`IPv6 CIDR value ${quote(text)} should be in RFC 5952 canonical format (${canonical})`);
  }
  return warnings.map((warning) => `${path}: ${warning}`);
}

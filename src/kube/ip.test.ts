import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Cidr, cidrContains, formatCidr, formatIp, type Ip, parseCidr, parseIp } from './ip.ts';

test.each(['', '1.2.3', '1.2.3.256', ':::', '1::2::3', '1:2:3:4:5:6:7:8:9', '1:2:3:4::5:6:7:8', 'fe80::1%eth0'])(
  '%j is no address',
  (text) => {
    expect(parseIp(text)).toBeUndefined();
  },
);

test('leading zeros are decimal, and a mapped address is IPv4', () => {
  expect(['010.0.0.1', '::ffff:10.0.0.1'].map((text) => formatIp(parseIp(text) as Ip))).toEqual([
    '10.0.0.1',
    '10.0.0.1',
  ]);
});

test('a range starts at its first address and ends at its last', () => {
  const range = parseCidr('10.96.3.4/12') as Cidr;
  expect(formatCidr(range)).toBe('10.96.0.0/12');
  expect(['10.111.255.255', '10.112.0.0', '::1'].map((text) => cidrContains(range, parseIp(text) as Ip))).toEqual([
    true,
    false,
    false,
  ]);
});

test('IPv6 addresses are shortened as URLs shorten them', () => {
  const groups = fc.array(fc.constantFrom('0', '0', '1', '00A0', 'fe80'), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(groups, (parts) => {
      const ip = parseIp(parts.join(':')) as Ip;
      expect(`[${formatIp(ip)}]`).toBe(new URL(`http://[${parts.join(':')}]`).hostname);
      expect(parseIp(formatIp(ip))).toEqual(ip);
    }),
    { seed: 1, numRuns: 300 },
  );
});

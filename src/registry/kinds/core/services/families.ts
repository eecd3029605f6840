// Which IP families a Service has. The cluster itself has one.
import type { Field } from '../../../../kube/field.ts';
import { type IpFamily, parseIp } from '../../../../kube/ip.ts';
import { equal, withField } from '../../../../kube/json.ts';
import type { ServiceSpec } from '../../../../kube/types.ts';
import { checkLegacyIp } from '../../../validation/addresses.ts';
import { checkOneOf } from '../../../validation/meta.ts';
import { NO_IP } from './spec.ts';

const FAMILIES = ['IPv4', 'IPv6'];

/** `at` is the spec, here and below. */
export function checkAddressing(
  { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy }: ServiceSpec,
  at: Field,
): void {
  const list = at.child('clusterIPs');
  if (clusterIP === undefined) {
    if (clusterIPs.length > 0) list.invalid(clusterIPs, 'must be empty when `clusterIP` is not specified');
  } else if (clusterIPs.length === 0) list.required();
  else if (clusterIPs[0] !== clusterIP) list.invalid(clusterIPs, 'first value must match `clusterIP`');

  ipFamilies.forEach((family, i) => {
    checkOneOf(family, FAMILIES, at.child('ipFamilies').index(i));
    if (ipFamilies.indexOf(family) < i) at.child('ipFamilies').index(i).duplicate(family);
  });
  checkOneOf(ipFamilyPolicy, ['PreferDualStack', 'RequireDualStack', 'SingleStack'], at.child('ipFamilyPolicy'));

  const known = at.errors.length;
  clusterIPs.forEach((ip, i) => {
    if (i > 0 || ip !== NO_IP) checkLegacyIp(ip, list.index(i));
    else if (clusterIPs.length > 1) list.invalid(clusterIPs, "'None' must be the first and only value");
  });
  const wellFormed = at.errors.length === known;
  if (clusterIPs.length > 2) list.invalid(clusterIPs, 'may only hold up to 2 values');
  if (!wellFormed || clusterIPs[0] === NO_IP) return;

  const actual = clusterIPs.map((ip) => parseIp(ip)?.family);
  if (actual.length > 1 && new Set(actual).size < 2)
    list.invalid(clusterIPs, 'may specify no more than one IP for each IP family');
  ipFamilies.slice(0, actual.length).forEach((family, i) => {
    if (family === actual[i] || !FAMILIES.includes(family)) return;
    list.index(i).invalid(clusterIPs[i], `expected an ${family} value as indicated by \`ipFamilies[${i}]\``);
  });
}

/** A headless Service without a selector is only a DNS name, so it may have any families. */
const isOnlyAName = (spec: ServiceSpec): boolean => spec.clusterIP === NO_IP && spec.selector === undefined;

function narrow(given: ServiceSpec, old: ServiceSpec | undefined, at: Field): ServiceSpec {
  let spec = given;
  const policy = at.child('ipFamilyPolicy');
  const lists = [
    ['clusterIPs', 'cluster IP', 'cluster IPs'],
    ['ipFamilies', 'IP family', 'IP families'],
  ] as const;
  for (const [key, one, many] of lists) {
    const list = spec[key] ?? [];
    if (spec.ipFamilyPolicy !== 'SingleStack') {
      if (list.length > 0 && list.length < (old?.[key]?.length ?? 0)) {
        policy.invalid(spec.ipFamilyPolicy, `must be 'SingleStack' to release the secondary ${one}`);
      }
    } else if (list.length > 1 && equal(list, old?.[key])) spec = { ...spec, [key]: list.slice(0, 1) };
    else if (list.length === 2) {
      policy.invalid(
        'SingleStack',
        `must be 'RequireDualStack' or 'PreferDualStack' when multiple ${many} are specified`,
      );
    }
  }
  return spec;
}

function familiesOf({ clusterIPs = [], ipFamilies = [] }: ServiceSpec, configured: IpFamily, at: Field): string[] {
  const families = [...ipFamilies];
  clusterIPs.forEach((ip, i) => {
    const family = parseIp(ip)?.family;
    if (family === undefined || i < families.length) return;
    if (family === configured) families.push(family);
    else at.child('clusterIPs').index(i).invalid(clusterIPs, `${family} is not configured on this cluster`);
  });
  return families.length > 0 ? families : [configured];
}

/** Fills in `ipFamilyPolicy` and `ipFamilies`. Stops at the first stage that reports an error. */
export function chooseFamilies(
  given: ServiceSpec,
  old: ServiceSpec | undefined,
  configured: IpFamily,
  at: Field,
): ServiceSpec {
  const policy =
    given.ipFamilyPolicy ?? old?.ipFamilyPolicy ?? (isOnlyAName(given) ? 'RequireDualStack' : 'SingleStack');
  let spec = withField(given, 'ipFamilyPolicy', policy);
  checkAddressing(spec, at);
  if (at.errors.length > 0) return spec;

  spec = narrow(spec, old, at);
  const families = familiesOf(spec, configured, at);
  if (at.errors.length > 0) return spec;

  if (isOnlyAName(spec)) {
    if (policy !== 'SingleStack') families.push(...FAMILIES.filter((family) => !families.includes(family)));
  } else {
    if (policy === 'RequireDualStack')
      at.child('ipFamilyPolicy').invalid(policy, 'this cluster is not configured for dual-stack services');
    families.forEach((family, i) => {
      if (family !== configured) at.child('ipFamilies').index(i).invalid(family, 'not configured on this cluster');
    });
  }
  return equal(families, spec.ipFamilies) ? spec : { ...spec, ipFamilies: families };
}

// `format.dns1123Label().validate(name)`.

import { own } from '../../../kube/json.ts';
import {
  dns1035LabelProblems,
  dnsLabelProblems,
  dnsSubdomainProblems,
  labelValueProblems,
  type NameCheck,
  qualifiedNameProblems,
} from '../../../kube/names.ts';
import { parseRequestUri } from '../../request-uri.ts';
import { formatTest } from '../../string-formats.ts';
import { forEach, type Library, scan, times } from '../functions.ts';
import { Opaque, optional } from '../values.ts';

const FORMAT = 'kubernetes.NamedFormat';

const asPrefix =
  (check: NameCheck): NameCheck =>
  (text) =>
    check(text.replace(/(?<=.)-$/, 'a'));

const fromOpenApi =
  (format: string, problem: string): NameCheck =>
  (text) =>
    formatTest(format)?.(text) ? [] : [problem];

const CHECKS: Readonly<Record<string, NameCheck>> = {
  dns1123Label: dnsLabelProblems,
  dns1123Subdomain: dnsSubdomainProblems,
  dns1035Label: dns1035LabelProblems,
  qualifiedName: qualifiedNameProblems,
  dns1123LabelPrefix: asPrefix(dnsLabelProblems),
  dns1123SubdomainPrefix: asPrefix(dnsSubdomainProblems),
  dns1035LabelPrefix: asPrefix(dns1035LabelProblems),
  labelValue: labelValueProblems,
  uri: (text) => [parseRequestUri(text)].filter((result) => typeof result === 'string'),
  uuid: fromOpenApi('uuid', 'does not match the UUID format'),
  byte: fromOpenApi('byte', 'invalid base64'),
  date: fromOpenApi('date', 'invalid date'),
  datetime: fromOpenApi('datetime', 'invalid datetime'),
};

/** The real server prices every format as a pattern of 128 characters. */
const PATTERN_COST = 32;

export const formats: Library = {
  ...forEach(Object.entries(CHECKS), ([name, check]) => ({
    [`format.${name}(): ${FORMAT}`]: () => new Opaque(FORMAT, check),
  })),
  [`format.named(string): optional<${FORMAT}>`]: (name: string) => {
    const check = own(CHECKS, name);
    return optional(check && new Opaque(FORMAT, check));
  },
  [`${FORMAT}#validate(string): optional<list<string>>`]: {
    run: ({ value: check }: Opaque<NameCheck>, text: string) => {
      const problems = check(text);
      return optional(problems.length > 0 ? problems : undefined);
    },
    cost: (_, length) => times(scan(length), PATTERN_COST),
  },
};

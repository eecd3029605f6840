// The syntax of names, keys and ports. Each check lists what is wrong, in the real server's words.

export type Problems = readonly string[];
export type NameCheck = (value: string) => Problems;

const NO_PROBLEMS: Problems = Object.freeze([]);

/** How the real server explains a pattern. The doubled space before "or" is its own. */
export function patternProblem(message: string, pattern: string, ...examples: readonly string[]): string {
  const shown = examples.length > 0 ? `e.g. ${examples.map((example) => `'${example}', `).join(' or ')}` : '';
  return `${message} (${shown}regex used for validation is '${pattern}')`;
}

const maxLengthProblem = (length: number): string => `must be no more than ${length} characters`;
export const rangeProblem = (low: number, high: number): string => `must be between ${low} and ${high}, inclusive`;

/** Go measures strings in bytes. */
export function isLongerThan(text: string, bytes: number): boolean {
  return text.length > bytes || (text.length * 3 > bytes && Buffer.byteLength(text) > bytes);
}

function matching(pattern: string, maxLength: number, message: string, ...examples: readonly string[]): NameCheck {
  const whole = new RegExp(`^(?:${pattern})$`);
  return (value) => {
    const tooLong = isLongerThan(value, maxLength);
    if (whole.test(value)) return tooLong ? [maxLengthProblem(maxLength)] : NO_PROBLEMS;
    const mismatch = patternProblem(message, pattern, ...examples);
    return tooLong ? [maxLengthProblem(maxLength), mismatch] : [mismatch];
  };
}

const ALPHANUMERIC_ENDS = 'must start and end with an alphanumeric character';
const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const UNDERSCORED_LABEL = '_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const SUBDOMAIN_ONLY = new RegExp(`^${SUBDOMAIN}$`);
const NAME_PART = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const NAME_PART_RULE = `must consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`;
const NAME_PART_EXAMPLES = ['MyName', 'my.name', '123-abc'];

const labelProblems = matching(
  LABEL,
  63,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ALPHANUMERIC_ENDS}`,
  'my-name',
  '123-abc',
);

export function dnsLabelProblems(value: string): Problems {
  const problems = labelProblems(value);
  if (problems.length === 0 || !value.includes('.') || !SUBDOMAIN_ONLY.test(value)) return problems;
  return problems.with(-1, 'must not contain dots');
}

export const dnsSubdomainProblems: NameCheck = matching(
  SUBDOMAIN,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ALPHANUMERIC_ENDS}`,
  'example.com',
);

/** A subdomain whose labels may hold `_`, as DNS search paths may. */
export const underscoredSubdomainProblems: NameCheck = matching(
  `${UNDERSCORED_LABEL}(\\.${UNDERSCORED_LABEL})*`,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and ${ALPHANUMERIC_ENDS}`,
  'example.com',
);

export const wildcardSubdomainProblems: NameCheck = matching(
  `\\*\\.${SUBDOMAIN}`,
  253,
  "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
  '*.example.com',
);

export const dns1035LabelProblems: NameCheck = matching(
  '[a-z]([-a-z0-9]*[a-z0-9])?',
  63,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  'my-name',
  'abc-123',
);

export const labelValueProblems: NameCheck = matching(
  `(${NAME_PART})?`,
  63,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`,
  'MyValue',
  'my_value',
  '12345',
);

const QUALIFIED_NAME = new RegExp(`^(?:${SUBDOMAIN}/)?${NAME_PART}$`);
const namePartProblems = matching(NAME_PART, 63, NAME_PART_RULE, ...NAME_PART_EXAMPLES);

/** `name` or `example.com/name`: the keys of labels, annotations, taints and resources. */
export function qualifiedNameProblems(value: string): Problems {
  if (value.length <= 63 && QUALIFIED_NAME.test(value)) return NO_PROBLEMS;
  const slash = value.indexOf('/');
  const name = value.slice(slash + 1);
  if (name.includes('/')) {
    const rule = patternProblem(NAME_PART_RULE, NAME_PART, ...NAME_PART_EXAMPLES);
    return [`a qualified name ${rule} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`];
  }
  const inName = namePartProblems(name);
  let inPrefix = slash > 0 ? dnsSubdomainProblems(value.slice(0, slash)) : NO_PROBLEMS;
  if (slash === 0) inPrefix = ['must be non-empty'];
  if (inPrefix.length === 0 && inName.length === 0) return NO_PROBLEMS;
  return [
    ...inPrefix.map((problem) => `prefix part ${problem}`),
    ...(name === '' ? ['must be non-empty', ...inName] : inName).map((problem) => `name part ${problem}`),
  ];
}

/** The least that any name must satisfy to appear in a URL. A prefix for `generateName` may be `.` or `..`. */
export function pathSegmentProblems(value: string, isPrefix = false): Problems {
  if (!isPrefix && (value === '.' || value === '..')) return [`may not be '${value}'`];
  if (!/[/%]/.test(value)) return NO_PROBLEMS;
  return ['/', '%'].filter((banned) => value.includes(banned)).map((banned) => `may not contain '${banned}'`);
}

const keyCharacterProblems = matching(
  '[-._a-zA-Z0-9]+',
  253,
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  'key.name',
  'KEY_NAME',
  'key-name',
);

export function configMapKeyProblems(value: string): Problems {
  const problems = keyCharacterProblems(value);
  if (value === '.' || value === '..') return [`must not be '${value}'`];
  return value.startsWith('..') ? [...problems, "must not start with '..'"] : problems;
}

export function envVarNameProblems(value: string): Problems {
  const rule = "a valid environment variable name must consist only of printable ASCII characters other than '='";
  if (value === '') return ['environment variable name must be non-empty'];
  return /^[ -<>-~]+$/.test(value) ? NO_PROBLEMS : [rule];
}

export const cIdentifierProblems: NameCheck = matching(
  '[A-Za-z_][A-Za-z0-9_]*',
  Infinity,
  "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric characters or '_'",
  'my_name',
  'MY_NAME',
  'MyName',
);

export const percentProblems: NameCheck = matching(
  '[0-9]+%',
  Infinity,
  "a valid percent string must be a numeric string followed by an ending '%'",
  '1%',
  '93%',
);

export const httpHeaderNameProblems: NameCheck = matching(
  '[-A-Za-z0-9]+',
  Infinity,
  "a valid HTTP header must consist of alphanumeric characters or '-'",
  'X-Header-Name',
);

export function portNameProblems(value: string): Problems {
  const problems: string[] = [];
  if (isLongerThan(value, 15)) problems.push(maxLengthProblem(15));
  if (!/^[-a-z0-9]+$/.test(value))
    problems.push('must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)');
  if (!/[a-z]/.test(value)) problems.push('must contain at least one letter (a-z)');
  if (value.includes('--')) problems.push('must not contain consecutive hyphens');
  if (value.startsWith('-') || value.endsWith('-')) problems.push('must not begin or end with a hyphen');
  return problems.length > 0 ? problems : NO_PROBLEMS;
}

export function rangeProblems(value: number, low: number, high: number): Problems {
  return value >= low && value <= high ? NO_PROBLEMS : [rangeProblem(low, high)];
}

export const portNumberProblems = (port: number): Problems => rangeProblems(port, 1, 65_535);

/** For a user or group ID. */
export const unixIdProblems = (id: number): Problems => rangeProblems(id, 0, 2 ** 31 - 1);

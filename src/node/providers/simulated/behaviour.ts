// What a simulated pod does, as its annotations and the rules in the config say.
import { fnv1a } from '../../../kube/hash.ts';
import { own } from '../../../kube/json.ts';
import { parseQuantity } from '../../../kube/quantity.ts';
import { parseDuration } from '../../../kube/time.ts';
import type { Container, Pod } from '../../../kube/types.ts';
import type { Usage } from '../../provider.ts';

const FAILURES = ['ImagePull', 'OOMKilled', 'Readiness', 'Liveness', 'Evicted'] as const;

/** Milliseconds: each container draws one value from the range. */
export type Span = readonly [shortest: number, longest: number];

export interface Behaviour {
  readonly startAfter?: Span;
  readonly readyAfter?: Span;
  readonly runFor?: Span;
  readonly stopAfter?: Span;
  readonly exitCode?: number;
  readonly fail?: (typeof FAILURES)[number];
  readonly usage?: Partial<Usage>;
  readonly logs?: string;
  /** Answers to `exec`, by command line. `*` in a key stands for any text. */
  readonly exec?: Readonly<Record<string, ExecAnswer>>;
}

export interface ExecAnswer {
  readonly stdout?: string;
  readonly stderr?: string;
  readonly exitCode?: number;
}

export interface PodRule {
  /** All that is given must hold. `*` in a namespace, a name or an image stands for any text. */
  readonly match: {
    readonly namespace?: string;
    readonly name?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly image?: string;
    readonly container?: string;
  };
  readonly behaviour: Behaviour;
}

const PREFIX = 'kubetwin.dev/';

function span(text: string): Span {
  const ends = text.split('..').map((end) => parseDuration(end.trim(), { days: true }) ?? Number.NaN);
  const [shortest = Number.NaN, longest = shortest] = ends;
  if (ends.length <= 2 && shortest >= 0 && longest >= shortest) return [shortest, longest];
  throw new Error('is neither a duration such as 90s nor a range such as 5s..30s');
}

function exitCode(text: string): number {
  if (/^\d{1,3}$/.test(text) && Number(text) < 256) return Number(text);
  throw new Error('is not a number from 0 to 255');
}

function failure(text: string): Behaviour['fail'] {
  const found = FAILURES.find((each) => each === text);
  if (found === undefined) throw new Error(`is not one of ${FAILURES.join(', ')}`);
  return found;
}

function usage(text: string): Partial<Usage> {
  const pairs = text.split(',').map((pair): [keyof Usage, number] => {
    const [, name, amount = ''] = /^\s*(cpu|memory)\s*=\s*(\S+)\s*$/.exec(pair) ?? [];
    const nanos = parseQuantity(amount)?.nanos ?? -1n;
    if (nanos < 0n) throw new Error('is not of the form cpu=250m,memory=1Gi');
    return [name === 'cpu' ? 'cpuCores' : 'memoryBytes', Number(nanos) / 1e9];
  });
  return Object.fromEntries(pairs);
}

function execAnswers(text: string): Behaviour['exec'] {
  const problem = new Error(
    'is not JSON of the form {"COMMAND": "OUTPUT"} or {"COMMAND": {"stdout", "stderr", "exitCode"}}',
  );
  const answerOf = (value: unknown): ExecAnswer => {
    if (typeof value === 'string') return { stdout: value };
    const {
      stdout = '',
      stderr = '',
      exitCode: code = 0,
      ...rest
    } = (value ?? { absent: true }) as Record<string, unknown>;
    if (typeof stdout !== 'string' || typeof stderr !== 'string' || Object.keys(rest).length > 0) throw problem;
    return { stdout, stderr, exitCode: exitCode(JSON.stringify(code)) };
  };
  if (!text.trimStart().startsWith('{')) throw problem;
  try {
    return Object.fromEntries(Object.entries(JSON.parse(text) as object).map(([key, value]) => [key, answerOf(value)]));
  } catch {
    throw problem;
  }
}

/** Each throws an error whose message goes on from the value. */
export const SETTINGS: { readonly [Key in keyof Required<Behaviour>]: (text: string) => Behaviour[Key] } = {
  startAfter: span,
  readyAfter: span,
  runFor: span,
  stopAfter: span,
  exitCode,
  fail: failure,
  usage,
  logs: (text) => text,
  exec: execAnswers,
};

/** Takes time in proportion to the lengths' product at worst, unlike a regular expression with many stars. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.length - at >= last.length && text.endsWith(last);
}

function applies({ match }: PodRule, { metadata }: Pod, container: Container, isMain: boolean): boolean {
  const fits = (pattern: string | undefined, text = ''): boolean =>
    pattern === undefined || matchesWildcard(pattern, text);
  return (
    (isMain || match.container !== undefined) &&
    fits(match.container, container.name) &&
    fits(match.image, container.image) &&
    fits(match.namespace, metadata.namespace) &&
    fits(match.name, metadata.name) &&
    Object.entries(match.labels ?? {}).every(([key, value]) => own(metadata.labels, key) === value)
  );
}

/** `run-for` is for the main containers, and `run-for.NAME` for the one of that name, which may be an init container. */
function annotated({ metadata: { annotations } }: Pod, suffix: string): Behaviour | undefined {
  let behaviour: Behaviour | undefined;
  for (const key in annotations) {
    if (!key.startsWith(PREFIX) || !key.endsWith(suffix)) continue;
    const word = key.slice(PREFIX.length, key.length - suffix.length);
    const setting = word.replace(/-(\w)/, (_, letter: string) => letter.toUpperCase());
    const parse = own<(text: string) => unknown>(SETTINGS, setting);
    const text = annotations[key] ?? '';
    try {
      if (parse) behaviour = { ...behaviour, [setting]: parse(text) };
    } catch (error) {
      throw new Error(`annotation ${key}: "${text}" ${(error as Error).message}`, { cause: error });
    }
  }
  return behaviour;
}

const NOTHING: Behaviour = {};

export function overlaid(under: Behaviour | undefined, over: Behaviour | undefined): Behaviour {
  if (over === undefined || over === NOTHING) return under ?? NOTHING;
  return under === undefined || under === NOTHING ? over : { ...under, ...over };
}

/** Later rules count over earlier ones, and annotations over all. Throws if an annotation cannot be read. */
export function behaviourOf(pod: Pod, container: Container, isMain: boolean, rules: readonly PodRule[]): Behaviour {
  let behaviour = NOTHING;
  for (const rule of rules) if (applies(rule, pod, container, isMain)) behaviour = overlaid(behaviour, rule.behaviour);
  if (pod.metadata.annotations === undefined) return behaviour;
  if (isMain) behaviour = overlaid(behaviour, annotated(pod, ''));
  return overlaid(behaviour, annotated(pod, `.${container.name}`));
}

/** Chance comes from the pod's uid, so a pod that is taken back after a restart or a fork keeps its times. */
export function draw(range: Span | undefined, { metadata: { uid } }: Pod, purpose: string): number {
  if (range === undefined) return 0;
  const [shortest, longest] = range;
  if (shortest === longest) return Math.round(shortest);
  let hash = fnv1a(purpose + uid);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return Math.round(shortest + (((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32) * (longest - shortest));
}

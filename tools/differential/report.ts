// Prints how good the sample is, and how the servers differ on it.
import type { Answer } from '../parity/normalise.ts';
import { ASPECTS, type Aspect, type Finding, isAccepted } from './compare.ts';
import type { Sample, SampledKind } from './samples/generate.ts';

export interface Trial {
  readonly sample: Sample;
  readonly expected: Answer;
  readonly findings: readonly Finding[];
}

/** The trials that show one fault. The first is the smallest. */
export interface Group {
  readonly example: Finding;
  readonly trials: [Trial, ...Trial[]];
}

const share = (part: number, whole: number): string =>
  `${part}/${whole} (${((100 * part) / (whole || 1)).toFixed(1)}%)`;
const sizeOf = ({ sample }: Trial): number => JSON.stringify(sample.step).length;
const differsIn = ({ findings }: Trial, ...aspects: Aspect[]): boolean =>
  findings.some(({ aspect }) => aspects.includes(aspect));

export const agrees = (trial: Trial): boolean => !differsIn(trial, 'verdict', 'result');

/** By aspect, and within it the commonest fault first. */
export function groupFindings(trials: readonly Trial[]): Group[] {
  const groups = new Map<string, Group>();
  for (const trial of trials.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    for (const example of trial.findings) {
      const key = `${example.aspect} ${example.title}`;
      const group = groups.get(key);
      if (!group) groups.set(key, { example, trials: [trial] });
      else if (!group.trials.includes(trial)) group.trials.push(trial);
    }
  }
  const rank = ({ example }: Group): number => ASPECTS.indexOf(example.aspect);
  return [...groups.values()].sort((a, b) => rank(a) - rank(b) || b.trials.length - a.trials.length);
}

export function printGroups(groups: readonly Group[], limit: number): void {
  const show = (value: unknown): string =>
    (typeof value === 'string' ? value : (JSON.stringify(value) ?? '(absent)')).slice(0, 400);
  for (const aspect of ASPECTS) {
    const own = groups.filter(({ example }) => example.aspect === aspect);
    if (own.length > 0) console.log(`== ${aspect}: ${own.length} kind(s) of fault`);
    for (const { example, trials } of own.slice(0, limit)) {
      const kinds = [...new Set(trials.map(({ sample }) => String(sample.kind.base.kind)))];
      const where = kinds.slice(0, 4).join(', ') + (kinds.length > 4 ? ', …' : '');
      console.log(`${trials.length} x ${example.title} (${where}; sample ${trials[0].sample.number})`);
      console.log(`    reference ${show(example.expected)}\n    kubetwin  ${show(example.actual)}`);
    }
    if (own.length > limit) console.log(`and ${own.length - limit} more`);
  }
}

export function printKinds(trials: readonly Trial[], kinds: readonly SampledKind[], compared: boolean): void {
  for (const kind of kinds) {
    const own = trials.filter(({ sample }) => sample.kind === kind);
    const accepted = share(own.filter(({ expected }) => isAccepted(expected)).length, own.length);
    const agreed = compared ? `agree ${share(own.filter(agrees).length, own.length)}` : '';
    console.log(`${kind.name.padEnd(66)} accepted ${accepted.padEnd(18)}${agreed}`);
  }
}

export function printCoverage(trials: readonly Trial[], kinds: readonly SampledKind[]): void {
  const accepted = trials.filter(({ expected }) => isAccepted(expected));
  const fields = new Set(kinds.flatMap(({ sites }) => sites.map(({ id }) => id))).size;
  const setIn = (some: readonly Trial[]): string =>
    share(new Set(some.flatMap(({ sample }) => sample.fields)).size, fields);
  console.log(`kinds covered            ${share(new Set(trials.map(({ sample }) => sample.kind)).size, kinds.length)}`);
  console.log(`fields set               ${setIn(trials)}; in accepted objects ${setIn(accepted)}`);
  console.log(`the reference accepts    ${share(accepted.length, trials.length)}`);
}

export function printAgreement(trials: readonly Trial[]): void {
  const line = (title: string, among: readonly Trial[], ...aspects: Aspect[]): void =>
    console.log(
      `${title.padEnd(24)} ${share(among.filter((trial) => !differsIn(trial, ...aspects)).length, among.length)}`,
    );
  const sameVerdict = trials.filter((trial) => !differsIn(trial, 'verdict'));
  const refused = sameVerdict.filter(({ expected }) => !isAccepted(expected));
  line('same causes', refused, 'causes');
  line('same messages', refused, 'causes', 'messages');
  line('same warnings', sameVerdict, 'warnings');
  line(
    'same managedFields',
    sameVerdict.filter(({ expected }) => isAccepted(expected)),
    'managedFields',
  );
  line('same verdict and result', trials, 'verdict', 'result');
}

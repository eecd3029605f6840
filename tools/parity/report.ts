// Compares the answers with the recordings, and prints what differs.
import { readFileSync } from 'node:fs';
import { statusMessage } from './client.ts';
import { type Difference, differences } from './json.ts';
import type { CaseRun } from './run.ts';
import { isCompared, label } from './step.ts';

export interface ReportOptions {
  /** Otherwise the answers were just recorded. */
  readonly check: boolean;
  readonly verbose: boolean;
  /** The steps that are expected to fail, as `area/file/case #N`. */
  readonly knownFailures: ReadonlySet<string>;
}

interface Verdict {
  readonly id: string;
  readonly passed: boolean;
  /** What to print about the step, if anything. */
  readonly text?: string;
}

/** One step a line. Blank lines and those that start with `#` are left out. */
export function readKnownFailures(file: string): Set<string> {
  const lines = readFileSync(file, 'utf8')
    .split('\n')
    .map((line) => line.trim());
  return new Set(lines.filter((line) => line !== '' && !line.startsWith('#')));
}

function describe(found: readonly Difference[], verbose: boolean): string[] {
  const show = (value: unknown): string => (JSON.stringify(value) ?? '(absent)').slice(0, verbose ? Infinity : 400);
  const listed = verbose ? found : found.slice(0, 5);
  const lines = listed.map(
    ({ path, expected, actual }) => `    ${path}\n      expected ${show(expected)}\n      actual   ${show(actual)}`,
  );
  return found.length > listed.length ? [...lines, `    and ${found.length - listed.length} more`] : lines;
}

function judge(run: CaseRun, { check, verbose }: ReportOptions): Verdict[] {
  const steps = run.case.steps.filter(isCompared);
  const stopped = `FAIL ${run.case.id}: ${run.error}; ${steps.length - run.answers.length} step(s) not reached`;
  const verdicts = steps.map((step, index): Verdict => {
    const id = `${run.case.id} #${index + 1}`;
    const answer = run.answers[index];
    if (!answer) return { id, passed: false, text: stopped };
    const title = `${id} ${label(step)}`;
    const recorded = run.case.recording[index];
    if (check && recorded?.request !== answer.request) {
      return { id, passed: false, text: `FAIL ${title}\n    no recording of this step: run "parity record"` };
    }
    const found = check ? differences(recorded, answer) : [];
    if (found.length > 0) return { id, passed: false, text: [`FAIL ${title}`, ...describe(found, verbose)].join('\n') };
    const text = `ok   ${title} -> ${answer.status} ${statusMessage(answer.body).slice(0, 200)}`;
    return { id, passed: true, text: verbose ? text : undefined };
  });
  // A set-up step after the last compared one can fail too.
  const unexplained = run.error !== undefined && verdicts.every(({ passed }) => passed);
  return unexplained ? [...verdicts, { id: run.case.id, passed: false, text: stopped }] : verdicts;
}

/** What to print about the steps of a case that failed without being known to. */
export function surprisesOf(run: CaseRun, options: ReportOptions): string[] {
  const failed = judge(run, options).filter(({ id, passed }) => !passed && !options.knownFailures.has(id));
  return [...new Set(failed.map(({ text = '' }) => text))];
}

/** Gives the exit code. */
export function report(runs: readonly CaseRun[], options: ReportOptions): number {
  const { knownFailures } = options;
  const results = runs.map((run) => ({ area: run.case.area, verdicts: judge(run, options) }));
  const all = results.flatMap(({ verdicts }) => verdicts);
  for (const text of new Set(all.filter(({ id }) => !knownFailures.has(id)).map(({ text }) => text))) {
    if (text) console.log(text);
  }
  for (const { id, passed } of all) {
    if (passed && knownFailures.has(id)) console.log(`FIXED ${id} now passes: take it off the known failures`);
  }

  const countPassed = (verdicts: readonly Verdict[]): number => verdicts.filter(({ passed }) => passed).length;
  for (const area of new Set(results.map((result) => result.area))) {
    const cases = results.filter((result) => result.area === area).map(({ verdicts }) => verdicts);
    const clean = cases.filter((verdicts) => countPassed(verdicts) === verdicts.length);
    const steps = cases.flat();
    console.log(
      `${area.padEnd(12)} ${countPassed(steps)}/${steps.length} steps, ${clean.length}/${cases.length} cases`,
    );
  }
  const failed = all.filter(({ passed }) => !passed);
  const known = failed.filter(({ id }) => knownFailures.has(id)).length;
  if (known > 0) console.log(`${known} of the failures are known`);
  console.log(`${countPassed(all)} passed, ${failed.length} failed`);
  return failed.length > known ? 1 : 0;
}

// What the `trace` commands do, apart from their flags so that it loads only when one of them runs.
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { UsageError } from '../kube/errors.ts';
import { formatDuration, hours, seconds, timestamp } from '../kube/time.ts';
import { readTextFile } from '../schema/files.ts';
import { encodeTrace } from '../trace/format/encode.ts';
import { readTrace, type TraceFile } from '../trace/format/read.ts';
import { generateTrace } from '../trace/generate.ts';
import { parseSkel } from '../trace/skel/parse.ts';
import { transformTrace } from '../trace/skel/transform.ts';
import { summariseTrace } from '../trace/summary.ts';
import { timelineOf } from '../trace/timeline.ts';
import { idOf } from '../trace/trace.ts';
import { fixingScript, RULES, validateTrace } from '../trace/validate.ts';
import { consoleLogger, printable, say } from './logger.ts';
import { formatTable } from './table.ts';

const MOST_PODS = 5_000_000;
const MOST_DAYS = 366;

const printJson = (value: unknown): void => console.log(JSON.stringify(value, undefined, 2));
const printTable = (rows: readonly (readonly (string | number)[])[]): void =>
  console.log(formatTable(rows.map((row) => row.map((cell) => printable(String(cell))))));

/** Reads a trace, and tells the user of its oddities. */
export async function openTrace(path: string): Promise<TraceFile> {
  const file = await readTrace(path);
  for (const warning of file.warnings) consoleLogger().warn(`${path}: ${warning}`);
  return file;
}

export async function inspect(path: string, flags: { events?: boolean; json?: boolean }): Promise<void> {
  const { trace, version, encoding, warnings } = await openTrace(path);
  const summary = summariseTrace(trace);
  const changes = (flags.events ? timelineOf(trace).events : undefined)?.flatMap(({ ts, applied, deleted }) => [
    ...applied.map((object) => ({ ts, change: 'apply', object: idOf(object) })),
    ...deleted.map((object) => ({ ts, change: 'delete', object: idOf(object) })),
  ]);
  if (flags.json) return printJson({ version, encoding, ...summary, warnings, changes });
  const { start, podRuns, peakNodes } = summary;
  printTable([
    ['Format:', `version ${version}, ${encoding}`],
    ['Start:', `${timestamp(seconds(start))} (${start})`],
    ['Span:', `${formatDuration(seconds(summary.seconds))} (${summary.seconds} s)`],
    ['Events:', `${summary.events} (${summary.emptyEvents} empty)`],
    ['Namespaces:', summary.namespaces.join(', ')],
    ['Pod runs:', `${podRuns.finished} finished, ${podRuns.running} running`],
    ...(peakNodes === undefined ? [] : [['Nodes:', `at most ${peakNodes}`]]),
  ]);
  console.log();
  const kinds = summary.kinds.map(({ kind, objects, applied, deleted }) => [kind, objects, applied, deleted]);
  printTable([['KIND', 'OBJECTS', 'APPLIED', 'DELETED'], ...kinds]);
  if (changes === undefined) return;
  console.log();
  const rows = changes.map(({ ts, change, object }) => [formatDuration(seconds(ts - start)), change, object]);
  printTable([['AFTER', 'CHANGE', 'OBJECT'], ...rows]);
}

export async function validate(
  path: string,
  flags: { generateSkel?: boolean; strict?: boolean; json?: boolean },
): Promise<void> {
  const findings = validateTrace((await openTrace(path)).trace);
  const broken = RULES.flatMap(({ code, name, help }) => {
    const own = findings.filter(({ rule }) => rule.code === code);
    const [first] = own;
    return first
      ? [{ code, name, count: own.length, first: `events[${first.event}] ${idOf(first.object)}`, help }]
      : [];
  });
  const script = flags.generateSkel ? fixingScript(findings) : undefined;
  if (flags.strict && broken.some(({ code }) => code.startsWith('E'))) process.exitCode = 1;
  if (flags.json) return printJson({ broken, script });
  if (broken.length === 0) return say('The trace breaks no rule.');
  const rows = broken.map(({ code, name, count, first }) => [code, name, String(count), printable(first)]);
  const report = [
    formatTable([['CODE', 'RULE', 'COUNT', 'FIRST'], ...rows]),
    '',
    ...broken.map(({ code, help }) => `${code}: ${help}`),
  ];
  // With the report as comments, the whole output is a script.
  console.log(script === undefined ? report.join('\n') : `${report.join('\n').replace(/^/gm, '# ')}\n${script}`);
}

export async function transform(path: string, scriptPath: string, flags: { output?: string }): Promise<void> {
  const { output = `${path}.${timestamp(Date.now()).replace(/\D/g, '')}` } = flags;
  const commands = parseSkel(await readTextFile(scriptPath), scriptPath);
  const { trace, matched, modified } = transformTrace((await openTrace(path)).trace, commands);
  writePrivateFile(output, encodeTrace(trace));
  say(`Wrote ${output}: ${matched} matches, ${modified} modifications, ${trace.events.length} events left.`);
}

export function generate(flags: {
  output: string;
  duration?: number;
  pods: number;
  nodes?: number;
  seed: number;
}): void {
  const { output, duration = hours(24), pods, nodes = Math.ceil(pods / 100), seed } = flags;
  if (pods < 1 || pods > MOST_PODS) throw new UsageError(`--pods: it must be from 1 to ${MOST_PODS}`);
  if (nodes < 1) throw new UsageError('--nodes: it must be at least 1');
  if (duration > hours(24 * MOST_DAYS)) throw new UsageError(`--duration: it must be at most ${MOST_DAYS}d`);
  const trace = generateTrace({ seed, seconds: Math.ceil(duration / 1000), pods, nodes });
  writePrivateFile(output, encodeTrace(trace));
  say(`Wrote ${output}: ${pods} pods in ${trace.events.length} events over ${formatDuration(duration)}.`);
}

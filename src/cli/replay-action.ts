import { accessSync, constants, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { KubeconfigChoice } from '../client/kubeconfig.ts';
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { messageOf, UsageError } from '../kube/errors.ts';
import { Lifetime } from '../kube/lifetime.ts';
import { formatDuration, minutes, seconds } from '../kube/time.ts';
import { clusterOptionsFor, type EmbeddedOptions, replayEmbedded } from '../replay/embedded.ts';
import { checkSpan, type ReplayOptions } from '../replay/options.ts';
import { replayRemote } from '../replay/remote.ts';
import type { ReplayResult } from '../replay/result.ts';
import { readTrace } from '../trace/format/read.ts';
import { keepCopyOfUsersConfig } from './launch.ts';
import { consoleLogger, say, shellWord } from './logger.ts';
import { progressBar } from './progress.ts';
import { formatJson, formatSummary } from './replay-summary.ts';
import { stopRequested } from './signals.ts';

interface ReplayFlags
  extends KubeconfigChoice,
    Pick<EmbeddedOptions, 'seed' | 'autoscaler' | 'scheduler' | 'duration'> {
  readonly config?: readonly string[];
  readonly schedulerConfig?: string;
  readonly tail?: number;
  readonly json?: boolean;
  readonly report?: string;
  readonly speed?: number;
  readonly writeKubeconfig?: string;
  readonly startAfter?: number;
  readonly externalScheduler?: readonly string[];
  readonly virtualNsPrefix?: string;
  readonly nodeSelector?: Readonly<Record<string, string>>;
}

const isRemote = ({ kubeconfig, context }: ReplayFlags): boolean => (kubeconfig ?? context) !== undefined;

function checkFlags(flags: ReplayFlags): void {
  const { speed, config = [], scheduler, writeKubeconfig, startAfter, externalScheduler } = flags;
  if (config.length > 1 && (speed !== undefined || isRemote(flags))) {
    throw new UsageError(
      'several --config files can be compared only on the virtual clock, without --speed or --kubeconfig',
    );
  }
  if (
    speed === undefined &&
    (scheduler === false || (writeKubeconfig ?? startAfter ?? externalScheduler) !== undefined)
  ) {
    throw new UsageError('other programs can take part only in a replay that follows the wall clock: add --speed');
  }
  if (!isRemote(flags) && (flags.virtualNsPrefix ?? flags.nodeSelector) !== undefined) {
    throw new UsageError('--virtual-ns-prefix and --node-selector need --kubeconfig');
  }
}

function writing(path: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new UsageError(`cannot write ${path}: ${messageOf(error)}`, { cause: error });
  }
}

/** Before the replay, which may take long. */
function checkOutput(path: string, inputs: readonly (string | undefined)[]): void {
  writing(path, () => {
    const found = statSync(path, { throwIfNoEntry: false });
    const isFound = (input: string | undefined): boolean => {
      const other = input === undefined ? undefined : statSync(input, { throwIfNoEntry: false });
      return other !== undefined && other.ino === found?.ino && other.dev === found.dev;
    };
    if (found?.isDirectory()) throw new Error('it is a folder');
    if (inputs.some(isFound)) throw new Error('the replay reads this file');
    mkdirSync(dirname(path), { recursive: true });
    accessSync(found ? path : dirname(path), constants.W_OK);
  });
}

/** A config goes by its file's name, unless two share one. */
function nameOf(config: string | undefined, all: readonly (string | undefined)[]): string {
  if (config === undefined) return 'default';
  const stem = (path = ''): string => basename(path).replace(/\.(ya?ml|json)$/, '');
  return all.filter((other) => stem(other) === stem(config)).length > 1 ? config : stem(config);
}

function liveOptions(
  { speed, startAfter = seconds(2), writeKubeconfig }: ReplayFlags,
  lifetime: Lifetime,
): EmbeddedOptions['live'] {
  if (speed === undefined) return undefined;
  const temporary = (): string => {
    const folder = mkdtempSync(join(tmpdir(), 'kubetwin-replay-'));
    lifetime.defer(() => rmSync(folder, { recursive: true, force: true }));
    return join(folder, 'kubeconfig');
  };
  const onReady = (kubeconfig: string): void => {
    const path = writeKubeconfig ?? temporary();
    keepCopyOfUsersConfig(resolve(path));
    writePrivateFile(path, kubeconfig);
    say(
      `The first event plays within ${formatDuration(startAfter)}. To take part: export KUBECONFIG=${shellWord(path)}`,
    );
  };
  return { speed, lead: startAfter, onReady };
}

/** The first signal lets the replay clean up. */
function interruption(): AbortSignal {
  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());
  return stop.signal;
}

export async function replay(path: string, flags: ReplayFlags): Promise<void> {
  checkFlags(flags);
  const { config: configs = [undefined], tail = minutes(5), report: page } = flags;
  const logger = consoleLogger();
  const { trace, warnings } = await readTrace(path);
  for (const warning of warnings) logger.warn(warning);
  checkSpan(trace, { ...flags, tail });
  for (const output of [page, flags.writeKubeconfig]) {
    if (output !== undefined) checkOutput(output, [path, ...configs, flags.schedulerConfig, flags.kubeconfig]);
  }

  const lifetime = new Lifetime();
  const signal = isRemote(flags) || flags.speed !== undefined ? interruption() : lifetime.signal();
  const shared = { ...flags, tail, logger, signal, externalSchedulers: flags.externalScheduler };
  const whatIfs = configs.map((config) => ({ ...shared, config, name: nameOf(config, configs) }));
  for (const whatIf of whatIfs) await clusterOptionsFor(whatIf);
  const play = (options: ReplayOptions): Promise<ReplayResult> =>
    isRemote(flags)
      ? replayRemote(trace, { ...options, namespacePrefix: flags.virtualNsPrefix })
      : replayEmbedded(trace, { ...options, live: liveOptions(flags, lifetime) });

  const runs: ReplayResult[] = [];
  try {
    for (const whatIf of whatIfs) {
      const bar = progressBar(whatIfs.length > 1 ? whatIf.name : basename(path));
      runs.push(await play({ ...whatIf, onStart: (done) => bar.follow(done) }).finally(() => bar.stop()));
    }
    if (signal.aborted) {
      say('The replay was stopped, and its figures end there.');
      process.exitCode = 1;
    }
  } finally {
    await lifetime.end();
  }

  const report = { trace: basename(path), warnings, runs };
  console.log(flags.json ? formatJson(report) : formatSummary(report));
  if (page === undefined) return;
  const { formatPage } = await import('../replay/html.ts');
  writing(page, () => writeFileSync(page, formatPage(report)));
  say(`Wrote ${page}`);
}

import { existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import type { KubeconfigChoice } from '../client/kubeconfig.ts';
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { visitCluster } from '../cluster/components/visit.ts';
import { messageOf, UsageError } from '../kube/errors.ts';
import { formatDuration, seconds } from '../kube/time.ts';
import { formatYaml } from '../schema/yaml.ts';
import { lockDirectory } from '../store/log/lock.ts';
import { encodeTrace } from '../trace/format/encode.ts';
import { journalPathOf } from '../trace/format/journal.ts';
import { readTracerConfig } from '../trace/format/tracer-config.ts';
import { serveExports } from '../trace/record/export-server.ts';
import { DEFAULT_TRACER_CONFIG, Recorder } from '../trace/record/recorder.ts';
import type { WorkloadOptions } from '../trace/record/workload.ts';
import { timelineOf } from '../trace/timeline.ts';
import { consoleLogger, say } from './logger.ts';
import { unlessStopped } from './signals.ts';

interface RecordFlags extends KubeconfigChoice, Omit<WorkloadOptions, 'config'> {
  readonly output: string;
  readonly baseline?: string;
  readonly duration?: number;
  readonly configFile?: string;
  readonly serverPort?: number;
  readonly host: string;
}

/** A recording cannot be made again, so a new one never replaces it. */
function setAside(path: string): void {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.size) return;
  const kept = `${path}.before-${Date.now()}`;
  renameSync(path, kept);
  say(`The earlier ${path} is now ${kept}`);
}

/** A second recorder would take the first one's journal for that of a killed one. The result gives the output up. */
function claimOutput(output: string): () => void {
  const folder = `${output}.lock`;
  try {
    mkdirSync(folder, { recursive: true });
    lockDirectory(folder);
  } catch (error) {
    throw new UsageError(`cannot record to ${output}: ${messageOf(error)}`, { cause: error });
  }
  return () => rmSync(folder, { recursive: true, force: true });
}

export async function record(flags: RecordFlags, stopping: Promise<NodeJS.Signals>): Promise<void> {
  const release = claimOutput(flags.output);
  try {
    await recordUntil(flags, stopping);
  } finally {
    release();
  }
}

async function recordUntil(flags: RecordFlags, stopping: Promise<NodeJS.Signals>): Promise<void> {
  const { output, baseline = `${output.replace(/\.[a-z]+$/, '')}.baseline.yaml`, duration, serverPort, host } = flags;
  const unfit = [output, baseline].find((path) => existsSync(path) && !statSync(path).isFile());
  if (unfit !== undefined) throw new UsageError(`cannot write ${unfit}: it is not a plain file`);
  const config = flags.configFile === undefined ? DEFAULT_TRACER_CONFIG : await readTracerConfig(flags.configFile);
  const journalPath = journalPathOf(output);
  let ownsFiles = existsSync(journalPath);
  if (ownsFiles) say(`Continuing the unfinished recording in ${journalPath}`);

  await visitCluster({ ...flags, component: 'kubetwin-record', logger: consoleLogger() }, async (context) => {
    const starting = Recorder.start(context, {
      ...flags,
      config,
      journalPath,
      save(trace, nodes) {
        if (!ownsFiles) for (const path of [output, baseline]) setAside(path);
        ownsFiles = true;
        writePrivateFile(output, encodeTrace(trace));
        writePrivateFile(baseline, formatYaml(nodes));
      },
    });
    const recorder = await unlessStopped(starting, stopping);
    const server = serverPort === undefined ? undefined : await serveExports(host, serverPort, () => recorder.trace());
    try {
      if (server) say(`Serving POST http://${host.includes(':') ? `[${host}]` : host}:${server.port}/export`);
      say(`Recording to ${output}. Ctrl-C stops it.`);
      await Promise.race([
        stopping,
        recorder.failed,
        ...(duration === undefined ? [] : [context.clock.sleep(duration)]),
      ]);
    } finally {
      await server?.close();
    }
    const { events, seconds: length } = timelineOf(await recorder.finish());
    say(
      `Wrote ${events.length} events over ${formatDuration(seconds(length))} to ${output}, and the nodes to ${baseline}.`,
    );
  });
}

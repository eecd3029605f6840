// The output, input and figures of processes in containers.
import { addAbortSignal, type Duplex, type Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreError } from '../../../transport/exchange.ts';
import type { LogOptions, ProcessStreams, Usage } from '../../provider.ts';
import { type Engine, tolerate } from './engine.ts';

interface Frame {
  readonly stream: 'stdout' | 'stderr';
  readonly bytes: Buffer;
}

const HEADER_BYTES = 8;
const STDERR = 2;
const EXIT_CODE_PAUSE = 20;

/** Without a terminal, the engine sends both streams down one connection, each piece behind a header. */
export async function* framesOf(source: Readable, tty = false): AsyncGenerator<Frame> {
  let pending: Buffer = Buffer.alloc(0);
  for await (const chunk of source as AsyncIterable<Buffer>) {
    if (tty) yield { stream: 'stdout', bytes: chunk };
    else pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk]);
    while (pending.length >= HEADER_BYTES && pending.length >= HEADER_BYTES + pending.readUInt32BE(4)) {
      const end = HEADER_BYTES + pending.readUInt32BE(4);
      yield { stream: pending[0] === STDERR ? 'stderr' : 'stdout', bytes: pending.subarray(HEADER_BYTES, end) };
      pending = pending.subarray(end);
    }
  }
}

export async function* logsOf(engine: Engine, id: string, tty: boolean, options: LogOptions): AsyncGenerator<Buffer> {
  const { follow, timestamps, tailLines: tail, since, signal } = options;
  const from = since === undefined ? undefined : (Math.max(since, 0) / 1000).toFixed(3);
  const query = { stdout: true, stderr: true, follow, timestamps, tail, since: from };
  try {
    const response = await engine.open('GET', `/containers/${id}/logs`, { query, signal });
    for await (const { bytes } of framesOf(response, tty)) yield bytes;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** Resolves when the process closes its output, or the client goes. `resource` is its path in the engine. */
async function converse(engine: Engine, resource: string, socket: Duplex, streams: ProcessStreams): Promise<void> {
  const { stdin, tty, sizes, signal } = streams;
  const followSizes = async (): Promise<void> => {
    for await (const { width: w, height: h } of sizes ?? []) {
      await engine.call('POST', `${resource}/resize`, { query: { w, h } }).catch(ignoreError);
    }
  };
  const dispatch = new Writable({
    objectMode: true,
    write({ stream, bytes }: Frame, _, done) {
      const target = streams[stream];
      if (target) target.write(bytes, done);
      else done();
    },
  });
  void followSizes();
  stdin?.pipe(socket);
  addAbortSignal(signal, socket);
  try {
    await pipeline(framesOf(socket, tty), dispatch, { signal });
  } catch (error) {
    // A process that ends with input unread resets the connection.
    const { code = '' } = error as NodeJS.ErrnoException;
    if (!signal.aborted && !['EPIPE', 'ECONNRESET'].includes(code)) throw error;
  } finally {
    stdin?.unpipe(socket).resume();
    socket.destroy();
  }
}

export async function startProcess(
  engine: Engine,
  id: string,
  command: readonly string[],
  { stdin, tty }: { readonly stdin: boolean; readonly tty: boolean },
): Promise<{ resource: string; socket: Duplex }> {
  const body = { Cmd: command, AttachStdin: stdin, AttachStdout: true, AttachStderr: true, Tty: tty };
  const { Id } = await engine.call<{ Id: string }>('POST', `/containers/${id}/exec`, { body });
  return { resource: `/exec/${Id}`, socket: await engine.hijack(`/exec/${Id}/start`, { body: { Tty: tty } }) };
}

/** Resolves to the exit code. Throws if the signal aborts first. */
export async function execIn(
  engine: Engine,
  id: string,
  command: readonly string[],
  streams: ProcessStreams,
): Promise<number> {
  const { stdin, tty, signal } = streams;
  const { resource, socket } = await startProcess(engine, id, command, { stdin: stdin !== undefined, tty });
  await converse(engine, resource, socket, streams);
  // The output can close a moment before the engine has the code, and there is no call that waits for it.
  for (let pause = EXIT_CODE_PAUSE; ; pause = Math.min(pause * 2, 1000)) {
    const state = await engine.call<{ Running: boolean; ExitCode: number | null }>('GET', `${resource}/json`, {
      signal,
    });
    if (!state.Running && state.ExitCode !== null) return state.ExitCode;
    await sleep(pause, undefined, { signal });
  }
}

export async function attachTo(engine: Engine, id: string, streams: ProcessStreams): Promise<void> {
  const query = { stream: true, stdin: streams.stdin !== undefined, stdout: true, stderr: true };
  const socket = await engine.hijack(`/containers/${id}/attach`, { query });
  // The engine also attaches to a container that has just ended, and would then wait for its next start.
  if (!(await engine.inspect(id).catch(() => undefined))?.State.Running) {
    socket.destroy();
    throw new Error('the container has exited');
  }
  await converse(engine, `/containers/${id}`, socket, streams);
}

interface Stats {
  readonly read: string;
  readonly preread: string;
  readonly cpu_stats: { readonly cpu_usage: { readonly total_usage: number } };
  readonly precpu_stats: Stats['cpu_stats'];
  readonly memory_stats: {
    readonly usage?: number;
    /** The first is of cgroup v1, the second of v2. */
    readonly stats?: { readonly total_inactive_file?: number; readonly inactive_file?: number };
  };
}

/** Takes about a second, in which the engine draws two samples. Memory is the working set, as a kubelet counts it. */
export async function usageOf(engine: Engine, id: string): Promise<Usage | undefined> {
  const query = { stream: false };
  const stats = await engine.call<Stats>('GET', `/containers/${id}/stats`, { query }).catch(tolerate(404, 409));
  if (stats?.memory_stats.usage === undefined) return undefined;
  const { usage, stats: memory } = stats.memory_stats;
  const spent = stats.cpu_stats.cpu_usage.total_usage - stats.precpu_stats.cpu_usage.total_usage;
  const elapsed = (Date.parse(stats.read) - Date.parse(stats.preread)) * 1e6;
  return {
    cpuCores: elapsed > 0 ? Math.max(spent, 0) / elapsed : 0,
    memoryBytes: Math.max(usage - (memory?.total_inactive_file ?? memory?.inactive_file ?? 0), 0),
  };
}

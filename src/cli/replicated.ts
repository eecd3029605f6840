// `kubetwin replicated`: five processes on one machine. None is restarted, so that one can kill them and watch.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { Lifetime } from '../kube/lifetime.ts';
import { writePrivateFile } from '../cluster/storage/private-file.ts';
import { messageOf, UsageError } from '../kube/errors.ts';
import { readDocuments } from '../schema/files.ts';
import { EtcdClient } from '../store/etcd/client.ts';
import { explainFailure } from '../store/etcd/etcd-store.ts';
import { persist } from '../store/etcd/patience.ts';
import { occupy } from '../store/log/directory.ts';
import { freePorts } from '../transport/free-ports.ts';
import { say, shellWord } from './logger.ts';
import { stopRequested, unlessStopped } from './signals.ts';

const MEMBERS = [1, 2, 3];
const REPLICAS = [1, 2];
/** An etcd member that has lost its peers takes long to stop by itself. */
const STOP_TIMEOUT = 5000;
const ELECTION_TIMEOUT = 60_000;

const ports = (count: number): z.ZodArray<z.ZodInt> => z.array(z.int().min(1).max(65_535)).length(count);
const portsSchema = z.object({
  version: z.literal(1),
  clients: ports(MEMBERS.length),
  peers: ports(MEMBERS.length),
  replicas: ports(REPLICAS.length),
});
type Ports = z.output<typeof portsSchema>;

const urlOf = (port: number | undefined): string => `http://127.0.0.1:${port}`;

/** The same at each run: etcd's members know each other by address, and so do kubeconfigs. */
async function portsIn(directory: string): Promise<Ports> {
  const file = join(directory, 'ports.json');
  if (!existsSync(file)) {
    const free = await freePorts(2 * MEMBERS.length + REPLICAS.length);
    const [clients, peers] = [free.splice(0, MEMBERS.length), free.splice(0, MEMBERS.length)];
    writePrivateFile(file, JSON.stringify({ version: 1, clients, peers, replicas: free } satisfies Ports));
  }
  const { data, error } = portsSchema.safeParse((await readDocuments(file))[0]);
  if (data) return data;
  throw new UsageError(`${file}: ${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
}

class Children {
  /** Rejects when the first of them ends. */
  readonly failure: Promise<never>;
  readonly #directory: string;
  readonly #lifetime: Lifetime;
  /** Start-up may still be under way when the others are stopped, and must then start no more. */
  readonly #stopping: AbortSignal;
  #fail: (error: Error) => void = () => {};

  constructor(directory: string, lifetime: Lifetime, stopping: AbortSignal) {
    this.#stopping = stopping;
    this.#directory = directory;
    this.#lifetime = lifetime;
    this.failure = new Promise((_, reject) => (this.#fail = reject));
    this.failure.catch(() => {});
  }

  async start(name: string, program: string, args: readonly string[], reports = false): Promise<ChildProcess> {
    const [logFile, pidFile] = [join(this.#directory, `${name}.log`), join(this.#directory, `${name}.pid`)];
    this.#stopping.throwIfAborted();
    const log = openSync(logFile, 'w', 0o600);
    // In a group of its own, so that Ctrl-C reaches only us, and the replicas stop before etcd does.
    const child = spawn(program, args, { detached: true, stdio: ['ignore', log, log, reports ? 'ipc' : 'ignore'] });
    closeSync(log);
    await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
      throw new UsageError(
        `cannot run ${program}: ${error.code === 'ENOENT' ? 'it is not on PATH' : messageOf(error)}`,
      );
    });
    const exited = once(child, 'exit').then(() => {
      rmSync(pidFile, { force: true });
      this.#fail(new UsageError(`${name} did not start: ${readFileSync(logFile, 'utf8').trim().split('\n').at(-1)}`));
      say(`${name} has ended`);
    });
    this.#lifetime.defer(async () => {
      const timer = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT);
      child.kill('SIGTERM');
      await exited.finally(() => clearTimeout(timer));
    });
    writePrivateFile(pidFile, `${child.pid}\n`);
    return child;
  }
}

/** Resolves once etcd has a leader. */
async function elected(clientPorts: readonly number[], lifetime: Lifetime): Promise<void> {
  const address = { endpoints: clientPorts.map((port) => new URL(urlOf(port))) };
  const client = new EtcdClient(address);
  lifetime.defer(() => client.close());
  await persist(performance.now() + ELECTION_TIMEOUT, () => client.call('range', { key: 'health' })).catch(
    (error: unknown) => {
      throw explainFailure(error, address);
    },
  );
  client.close();
}

async function startAll(
  directory: string,
  flags: readonly string[],
  lifetime: Lifetime,
  stopping: AbortSignal,
): Promise<void> {
  const children = new Children(directory, lifetime, stopping);
  const { clients, peers, replicas } = await portsIn(directory);
  const initialCluster = MEMBERS.map((number) => `etcd-${number}=${urlOf(peers[number - 1])}`).join(',');
  for (const number of MEMBERS) {
    const [name, client, peer] = [`etcd-${number}`, urlOf(clients[number - 1]), urlOf(peers[number - 1])];
    const settings = {
      name,
      'data-dir': join(directory, name),
      'initial-cluster': initialCluster,
      'listen-client-urls': client,
      'advertise-client-urls': client,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
    };
    const { pid } = await children.start(
      name,
      'etcd',
      Object.entries(settings).map(([flag, value]) => `--${flag}=${value}`),
    );
    say(`${name}: process ${pid}, ${client}`);
  }
  await Promise.race([elected(clients, lifetime), children.failure]);
  for (const number of REPLICAS) {
    const [name, port] = [`replica-${number}`, String(replicas[number - 1])];
    const kubeconfig = join(directory, `${name}.kubeconfig`);
    const up = [
      'up',
      ...flags,
      '--etcd-servers',
      clients.map(urlOf).join(','),
      '--port',
      port,
      '--kubeconfig',
      kubeconfig,
    ];
    const child = await children.start(
      name,
      process.execPath,
      [...process.execArgv, process.argv[1] ?? '', ...up],
      true,
    );
    await Promise.race([once(child, 'message'), children.failure]);
    say(`${name}: process ${child.pid}, https://127.0.0.1:${port}, ${kubeconfig}`);
  }
}

export async function runReplicated(path: string, flags: readonly string[]): Promise<void> {
  const stopping = stopRequested();
  const directory = resolve(path);
  const lifetime = new Lifetime();
  const ending = new AbortController();
  const { leave } = await occupy(path, async () => ({ close: () => lifetime.end() }));
  try {
    await unlessStopped(startAll(directory, flags, lifetime, ending.signal), stopping);
    say('The cluster is ready. Ctrl-C stops it. To use it:');
    console.log(`export KUBECONFIG=${shellWord(join(directory, 'replica-1.kubeconfig'))}`);
    await stopping;
  } finally {
    ending.abort();
    await leave();
  }
}

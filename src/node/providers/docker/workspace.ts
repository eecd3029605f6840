// All that belongs to one cluster, in the engine and on disk, and how it is cleared away.
import { createHash, randomBytes } from 'node:crypto';
import { readFile, readlink, realpath, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf } from '../../../kube/errors.ts';
import type { Logger } from '../../../kube/logger.ts';
import { type Engine, type Labels, tolerate, withLabels } from './engine.ts';
import { makeFolder } from './files.ts';
import { networksWith } from './network/bridge.ts';

export const LABELS = {
  cluster: 'kubetwin.dev/cluster',
  clusterName: 'kubetwin.dev/cluster-name',
  pod: 'kubetwin.dev/pod',
  podUid: 'kubetwin.dev/pod-uid',
  container: 'kubetwin.dev/container',
  restartCount: 'kubetwin.dev/restart-count',
  /** These three are on the network of a cluster that dies with its process. */
  machine: 'kubetwin.dev/machine',
  process: 'kubetwin.dev/process',
  folder: 'kubetwin.dev/folder',
} as const;

export interface Workspace {
  readonly name: string;
  readonly folder: string;
  /** Whether a later start can find it again, and so wants its claims' files. */
  readonly lasting: boolean;
  /** What tells its containers from all others. */
  readonly selector: Labels;
  readonly networkLabels: Labels;
}

const ID_LENGTH = 12;
const nameOf = (id: string): string => `kubetwin-${id}`;

/** Process ids can be compared only where this is the same. */
async function thisMachine(): Promise<string> {
  return `${hostname()} ${await readlink('/proc/self/ns/pid').catch(() => '')}`.trim();
}

/** A process that was killed but not yet reaped still takes signals. */
async function isAlive(pid: number): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
  return !/\) Z [^)]*$/.test(await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => ''));
}

/** Ids come from neither the seed nor the cluster's state, since two running clusters can share both. */
export async function openWorkspace(dataDir: string | undefined): Promise<Workspace> {
  const home = await realpath(dataDir ?? tmpdir());
  const lasting = dataDir !== undefined;
  const source = lasting ? createHash('sha256').update(`${hostname()}:${home}`).digest() : randomBytes(ID_LENGTH);
  const id = source.toString('hex').slice(0, ID_LENGTH);
  const folder = join(home, lasting ? 'docker' : nameOf(id));
  // Files below are open to any user of a container, so this folder keeps the machine's other users out.
  await makeFolder(folder, 0o700);
  const selector = { [LABELS.cluster]: id };
  const owner = { [LABELS.machine]: await thisMachine(), [LABELS.process]: `${process.pid}`, [LABELS.folder]: folder };
  return { name: nameOf(id), folder, lasting, selector, networkLabels: lasting ? selector : { ...selector, ...owner } };
}

/** A container's root can leave files that we may not delete, which must not keep a pod from going. */
export async function removeFolder(path: string, logger: Logger): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch((error: unknown) => {
    logger.warn(`cannot remove ${path}: ${messageOf(error)}`);
  });
}

export async function clearEngine(engine: Engine, selector: Labels): Promise<void> {
  await engine.remove(await engine.containers(selector));
  for (const { Id } of await networksWith(engine, withLabels(selector))) {
    await engine.call('DELETE', `/networks/${Id}`).catch(tolerate(404));
  }
}

/** Clears away the clusters of this machine whose process has died, and that nobody can start again. */
export async function clearAbandoned(engine: Engine, logger: Logger): Promise<void> {
  for (const { Labels } of await networksWith(engine, withLabels({ [LABELS.machine]: await thisMachine() }))) {
    const { [LABELS.cluster]: id, [LABELS.process]: pid, [LABELS.folder]: folder = '' } = Labels;
    if (id === undefined || (await isAlive(Number(pid)))) continue;
    await clearEngine(engine, { [LABELS.cluster]: id }).catch((error: unknown) => {
      logger.warn(`cannot clear away the containers of ${nameOf(id)}: ${messageOf(error)}`);
    });
    if (basename(folder) === nameOf(id)) await removeFolder(folder, logger);
  }
}

// One process for each directory. A claim is an empty file whose name says which process made it.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../kube/errors.ts';

export interface Lock {
  /** Removes the claims of processes that have died. */
  tidy(): void;
  release(): void;
}

const CLAIM = /^lock-(\d+)-(\w+)-\w+$/;
const UNKNOWN = 'unknown';

/** Tells a process from a later one with the same id, where the system can. Undefined once it has ended. */
function birthOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM') return undefined;
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, startTicks] = [fields[0], fields[19]];
    return state === 'Z' ? undefined : startTicks;
  } catch {
    return UNKNOWN;
  }
}

function holderOf(claim: string): number | undefined {
  const [, pid, birth] = CLAIM.exec(claim) ?? [];
  const actual = birthOf(Number(pid));
  return actual === birth || actual === UNKNOWN ? Number(pid) : undefined;
}

/** Claims first and looks for rivals second, so that of two who start together, at least one sees the other. */
export function lockDirectory(directory: string): Lock {
  const mine = `lock-${process.pid}-${birthOf(process.pid)}-${randomBytes(4).toString('hex')}`;
  const remove = (claim: string): void => rmSync(join(directory, claim), { force: true });
  writeFileSync(join(directory, mine), '', { flag: 'wx', mode: 0o600 });
  const others = readdirSync(directory).filter((name) => name !== mine && CLAIM.test(name));
  const holder = others.map(holderOf).find((pid) => pid !== undefined);
  if (holder !== undefined) {
    remove(mine);
    throw new UsageError(`the data directory ${directory} is in use by process ${holder}`);
  }
  return { tidy: () => others.forEach(remove), release: () => remove(mine) };
}

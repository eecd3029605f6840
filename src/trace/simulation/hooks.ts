import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { array, boolean, strictObject, string } from 'zod';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { readDocuments } from '../../schema/files.ts';
import { HOOK_STAGES, type Hook, type Hooks, hookFieldOf, type Simulation } from './kinds.ts';

/** Runs a program without a shell. Throws if it fails, unless the hook says to ignore that. */
export async function runHook(
  { cmd, args, sendSim, ignoreFailure }: Hook,
  simulation: Simulation,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<void> {
  try {
    // Its output is not ours, so it must not reach stdout.
    const child = spawn(cmd, args ?? [], { env, signal, stdio: ['pipe', 2, 2] });
    child.stdin?.on('error', () => {}).end(sendSim ? JSON.stringify(simulation) : '');
    const [code, killedBy] = await once(child, 'exit');
    if (code !== 0) throw new Error(`it ended with ${code ?? killedBy}`);
  } catch (error) {
    if (!ignoreFailure) throw new UsageError(`the hook "${cmd}" failed: ${messageOf(error)}`, { cause: error });
  }
}

const hookList = array(
  strictObject({
    cmd: string(),
    args: array(string()).nullish(),
    sendSim: boolean().nullish(),
    ignoreFailure: boolean().nullish(),
  }),
).nullish();
const hookFile = strictObject(Object.fromEntries(HOOK_STAGES.map((stage) => [hookFieldOf(stage), hookList])));

/** The hooks of several files, each stage's in the order of the files. */
export async function readHooks(paths: readonly string[]): Promise<Hooks> {
  const hooks: Record<string, Hook[]> = {};
  for (const path of paths) {
    for (const document of await readDocuments(path)) {
      const { data, error } = hookFile.safeParse(document);
      if (error)
        throw new UsageError(`${path}, ${error.issues[0]?.path.join('.') || 'top level'}: ${error.issues[0]?.message}`);
      for (const [field, list] of Object.entries(data)) hooks[field] = [...(hooks[field] ?? []), ...(list ?? [])];
    }
  }
  return hooks;
}

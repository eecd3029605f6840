// Any `kubetwin` command that runs until it is stopped.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { KUBETWIN } from './cli.ts';
import { type Context, temporaryFolder } from './commands.ts';
import { TOOLS } from './programs.ts';

/** It runs in `folder`, which is also its KUBETWIN_HOME and its folder for temporary files. Build it first. */
export function startCommand(context: Context, args: readonly string[]) {
  const folder = temporaryFolder(context);
  const env = {
    ...process.env,
    KUBETWIN_HOME: folder,
    TMPDIR: folder,
    PATH: [TOOLS, process.env.PATH].join(delimiter),
  };
  const child = spawn(process.execPath, [KUBETWIN, ...args], { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    const [code] = await closed;
    return { code, output };
  };
  context.onTestFinished(() => stop().then(() => {}));
  const says = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const found = pattern.exec(output);
        if (found) resolve(found);
      };
      for (const stream of [child.stdout, child.stderr]) stream.on('data', look);
      look();
      void closed.then(() => reject(new Error(`kubetwin ${args.join(' ')} ended early:\n${output}`)));
    });
  return { folder, says, stop };
}

// Each command's file declares its flags, and imports what only it needs when it runs.
import { Command } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { StatusError, UsageError } from '../kube/errors.ts';
import { addClock } from './commands/clock.ts';
import { addControlPlane } from './commands/control-plane.ts';
import { addCloud } from './commands/cloud.ts';
import { addDown } from './commands/down.ts';
import { addEnvtest } from './commands/envtest.ts';
import { addExplain } from './commands/explain.ts';
import { addFault } from './commands/fault.ts';
import { addLs } from './commands/ls.ts';
import { addRbac } from './commands/rbac.ts';
import { addRecord } from './commands/record.ts';
import { addNode } from './commands/node.ts';
import { addReplay } from './commands/replay.ts';
import { addReplicated } from './commands/replicated.ts';
import { addRun } from './commands/run.ts';
import { addSnapshot } from './commands/snapshot.ts';
import { addSimulation } from './commands/simulation.ts';
import { addTrace } from './commands/trace.ts';
import { addUp } from './commands/up.ts';
import { say } from './logger.ts';
import { Interrupted } from './signals.ts';

const COMMANDS = [
  addUp,
  addRun,
  addDown,
  addLs,
  addSnapshot,
  addReplicated,
  addNode,
  addExplain,
  addClock,
  addFault,
  addRbac,
  addControlPlane,
  addRecord,
  addReplay,
  addTrace,
  addSimulation,
  addCloud,
  addEnvtest,
];

const program = new Command('kubetwin')
  .description(packageJson.description)
  .version(packageJson.version)
  .enablePositionalOptions()
  .configureOutput({
    outputError: (text) =>
      say(
        `kubetwin: ${text
          .replace(/^error: /, '')
          .trim()
          .replaceAll('\n', ' ')}`,
      ),
  });
for (const add of COMMANDS) add(program);

// A reader that has gone, such as `head`, is no reason for a cluster to crash.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

program.parseAsync().catch((error: unknown) => {
  if (error instanceof Interrupted) {
    say(`kubetwin: ${error.message}`);
    // What it was waiting for is still pending, and would keep the process alive.
    process.exit(error.exitCode);
  }
  if (error instanceof UsageError || error instanceof StatusError) say(`kubetwin: ${error.message}`);
  else console.error(error);
  process.exitCode = 1;
});

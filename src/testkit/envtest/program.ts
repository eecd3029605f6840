import { Lifetime } from '../../kube/lifetime.ts';
import type { Logger } from '../../kube/logger.ts';
import { Flags } from './flags.ts';

export interface ProgramHost {
  readonly env: NodeJS.ProcessEnv;
  readonly logger: Logger;
  /** The program stops when it ends. */
  readonly lifetime: Lifetime;
}

/** One of the two programs that envtest runs. */
export interface Program {
  /** envtest takes a flag as supported if a line starts with it, and then passes it. */
  readonly help: string;
  readonly version: string;
  /** Resolves once the program is serving. */
  start(flags: Flags, host: ProgramHost): Promise<void>;
}

/** Runs a program until `stop` resolves. Gives what it has to print. */
export async function runProgram(
  program: Program,
  args: readonly string[],
  host: Omit<ProgramHost, 'lifetime'>,
  stop: Promise<unknown>,
): Promise<string> {
  const flags = new Flags(args);
  if (flags.text('help') ?? flags.text('h')) return program.help;
  if (flags.text('version')) return `${program.version}\n`;
  const lifetime = new Lifetime();
  try {
    await program.start(flags, { ...host, lifetime });
    for (const name of flags.unread()) host.logger.warn(`--${name} has no effect in kubetwin`);
    await stop;
    return '';
  } finally {
    await lifetime.end();
  }
}

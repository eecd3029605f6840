// What a container that runs no code has to say.
import { timestamp } from '../../../kube/time.ts';
import type { ContainerTarget, LogOptions, ProcessStreams } from '../../provider.ts';
import { type Behaviour, matchesWildcard } from './behaviour.ts';

/** Every line counts as written when the container started. */
export function logLines({ logs = '' }: Behaviour, { state }: ContainerTarget, options: LogOptions): string[] {
  const { tailLines = Infinity, since = 0, timestamps } = options;
  const startedAt = Date.parse((state.running ?? state.terminated)?.startedAt ?? '') || 0;
  if (logs === '' || startedAt < since) return [];
  const lines = logs.replace(/\n$/, '').split('\n');
  const stamp = timestamps ? `${timestamp(startedAt).replace('Z', '.000000000Z')} ` : '';
  return lines.slice(Math.max(lines.length - tailLines, 0)).map((line) => `${stamp}${line}\n`);
}

/** Gives the exit code. Throws where the command has no scripted answer. */
export function answerExec({ exec = {} }: Behaviour, command: readonly string[], streams: ProcessStreams): number {
  const line = command.join(' ');
  const answers = Object.entries(exec);
  const [, answer] = answers.find(([key]) => key === line) ?? answers.find(([key]) => matchesWildcard(key, line)) ?? [];
  if (answer === undefined) {
    throw new Error(
      `this pod is simulated and runs no code, and it has no scripted answer to "${line}": ` +
        'give one in the annotation kubetwin.dev/exec or in podRules',
    );
  }
  if (answer.stdout) streams.stdout?.write(answer.stdout);
  if (answer.stderr) (streams.tty ? streams.stdout : streams.stderr)?.write(answer.stderr);
  return answer.exitCode ?? 0;
}

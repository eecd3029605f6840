import type { LogFields, Logger } from '../kube/logger.ts';

/** Names in a message come from users, and must not be able to forge a line or move the cursor. */
export const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));

/** Writes plain lines to stderr. `verbosity` 1 adds information, and 2 what helps to find a fault. */
export function consoleLogger(verbosity = 0): Logger {
  const at =
    (level: number, label: string) =>
    (message: string, { error }: LogFields = {}): void => {
      if (level > verbosity) return;
      const detail = error instanceof Error ? `\n${error.stack}` : '';
      process.stderr.write(`${label}${printable(message)}${detail}\n`);
    };
  return { debug: at(2, 'debug: '), info: at(1, ''), warn: at(0, 'warning: '), error: at(0, 'error: ') };
}

/** Progress, for the person at the terminal. */
export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** A word as a POSIX shell reads it back. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

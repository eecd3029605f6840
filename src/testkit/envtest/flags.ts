import { UsageError } from '../../kube/errors.ts';

const TRUE = ['1', 't', 'T', 'true', 'TRUE', 'True'];
const FALSE = ['0', 'f', 'F', 'false', 'FALSE', 'False'];

/** As Go reads one. `what` names the setting in an error. */
export function booleanOf(text: string, what: string): boolean {
  if (!TRUE.includes(text) && !FALSE.includes(text)) throw new UsageError(`${what}: "${text}" is not true or false`);
  return TRUE.includes(text);
}

/** The command line of a Go program. It remembers which flags were read, so that the rest can be named in a warning. */
export class Flags {
  readonly #values = new Map<string, string[]>();
  readonly #read = new Set<string>();

  constructor(args: readonly string[]) {
    const rest = [...args];
    for (let arg; (arg = rest.shift()) !== undefined; ) {
      const [, spelling, attached] = /^--?(\w[\w.-]*)(?:=(.*))?$/s.exec(arg) ?? [];
      if (spelling === undefined) throw new UsageError(`"${arg}" is not a flag`);
      const name = spelling.replaceAll('_', '-');
      const value = attached ?? (rest[0]?.match(/^--?\w/) ? undefined : rest.shift()) ?? 'true';
      this.#values.set(name, [...(this.#values.get(name) ?? []), value]);
    }
  }

  /** Every value of a flag that may be repeated. */
  all(name: string): string[] {
    this.#read.add(name);
    return (this.#values.get(name) ?? []).filter((value) => value !== '');
  }

  /** The last value wins. */
  text(name: string): string | undefined {
    this.#read.add(name);
    return this.#values.get(name)?.at(-1) || undefined;
  }

  boolean(name: string): boolean | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : booleanOf(text, `--${name}`);
  }

  /** Items that are separated by commas, over all repeats of the flag. */
  list(name: string): string[] {
    return this.all(name).flatMap((value) => value.split(',').flatMap((item) => item.trim() || []));
  }

  /** A list of `key=value`. A key alone has an empty value. */
  pairs(name: string): Map<string, string> {
    return new Map(
      this.list(name).map((item) => {
        const [key = '', ...value] = item.split('=');
        return [key.trim(), value.join('=').trim()];
      }),
    );
  }

  /** Takes flags that make no difference that a client could see. */
  accept(...names: string[]): void {
    for (const name of names) this.#read.add(name);
  }

  unread(): string[] {
    return [...this.#values.keys()].filter((name) => !this.#read.has(name));
  }
}

import { keyOf, type ObjectRef } from './kind.ts';

export interface WaiverPolicy {
  /** Waives nothing, except for the names in `allow`. */
  readonly strict?: boolean;
  /** Each is `name` or `namespace/name`. */
  readonly allow?: readonly string[];
}

/** So that a cluster which runs for weeks does not grow a list without end. */
const MOST_NOTES = 1000;

/** Decides what may be let pass because simulated pods run no code, and remembers what was. */
export class Waivers {
  readonly #policy: WaiverPolicy;
  readonly #notes = new Set<string>();
  #unlisted = false;

  constructor(policy: WaiverPolicy = {}) {
    this.#policy = policy;
  }

  /** Whether the lack of the Secret, webhook or APIService of this name may be waived. */
  allows(ref: ObjectRef): boolean {
    const { strict, allow = [] } = this.#policy;
    return !strict || allow.includes(ref.name) || allow.includes(keyOf(ref));
  }

  /** Remembers one line for the user. Repeats count once. */
  note(line: string): void {
    if (this.#notes.size < MOST_NOTES) this.#notes.add(line);
    else this.#unlisted ||= !this.#notes.has(line);
  }

  list(): string[] {
    return this.#unlisted ? [...this.#notes, 'and more'] : [...this.#notes];
  }
}

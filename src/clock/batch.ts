import type { Clock, Timer } from './clock.ts';

const SIZE = 256;

/** Gathers work for up to a given time. A run of like work costs far less than its pieces do between other work. */
export class Batch {
  readonly #clock: Clock;
  readonly #patience: number;
  #work: (() => Promise<void>)[] = [];
  #deadline: Timer | undefined;

  constructor(clock: Clock, patience: number) {
    this.#clock = clock;
    this.#patience = patience;
  }

  add(work: () => Promise<void>): void {
    if (this.#work.push(work) === SIZE) this.#start();
    else this.#deadline ??= this.#clock.after(this.#patience, () => this.#start());
  }

  #start(): void {
    const all = this.#work;
    this.#work = [];
    this.#deadline?.cancel();
    this.#deadline = undefined;
    void this.#clock.track(Promise.all(all.map((work) => work())));
  }
}

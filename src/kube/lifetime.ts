import { setMaxListeners } from 'node:events';

/** What has been started, so that it can all be stopped, last first. */
export class Lifetime {
  readonly #cleanUps: (() => unknown)[] = [];
  #ended: Promise<void> | undefined;
  #over = false;

  /** What was still starting when the lifetime ended is stopped at once. */
  defer(cleanUp: () => unknown): void {
    if (this.#over)
      void Promise.resolve()
        .then(cleanUp)
        .catch(() => {});
    else this.#cleanUps.push(cleanUp);
  }

  /** Like `defer`, but after everything else. */
  atLast(cleanUp: () => unknown): void {
    this.#cleanUps.unshift(cleanUp);
  }

  /** A signal that aborts at this place in the order. */
  signal(): AbortSignal {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    this.defer(() => controller.abort());
    return controller.signal;
  }

  /** Runs every clean-up, even after one has failed; the first failure is then thrown. */
  end(): Promise<void> {
    return (this.#ended ??= this.#run());
  }

  async #run(): Promise<void> {
    const failures: unknown[] = [];
    for (let cleanUp; (cleanUp = this.#cleanUps.pop()); ) {
      try {
        await cleanUp();
      } catch (error) {
        failures.push(error);
      }
    }
    this.#over = true;
    if (failures.length > 0) throw failures[0];
  }
}

// Every write passes a dozen steps that only seldom wait. An async function for each would be a tenth of its cost.

export type Awaitable<T> = T | Promise<T>;

/** Makes no promise unless `value` is one. */
export function andThen<T, R>(value: Awaitable<T>, next: (value: T) => Awaitable<R>): Awaitable<R> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Turns a throw into a rejection, as an async function does, but gives the work's own promise. */
export function promised<T>(work: () => Promise<T>): Promise<T> {
  try {
    return work();
  } catch (error) {
    return Promise.reject(error as Error);
  }
}

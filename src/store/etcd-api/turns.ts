import { overlap, type Span } from './keyspace.ts';

/** Writers whose keys overlap take turns, in order of arrival. The others go together, and so share a sync. */
export class Turns {
  readonly #unfinished = new Set<{ readonly spans: readonly Span[]; readonly done: Promise<unknown> }>();

  async take<T>(spans: readonly Span[], work: () => Promise<T>): Promise<T> {
    const earlier = [...this.#unfinished].filter((other) => other.spans.some((a) => spans.some((b) => overlap(a, b))));
    const turn = { spans, done: Promise.allSettled(earlier.map(({ done }) => done)).then(work) };
    this.#unfinished.add(turn);
    try {
      return await turn.done;
    } finally {
      this.#unfinished.delete(turn);
    }
  }
}

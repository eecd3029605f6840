import { Clock } from './clock.ts';

/** Node fires a longer timeout at once. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

/** Wall time, or wall time sped up from the moment of construction. One Node timer serves all of its timers. */
export class RealClock extends Clock {
  readonly virtual = false;
  readonly speed: number;
  readonly #wallOrigin = Date.now();
  readonly #origin: number;
  #timeout: NodeJS.Timeout | undefined;
  #armedFor = Number.POSITIVE_INFINITY;

  constructor({ speed = 1, startTime }: { speed?: number; startTime?: number } = {}) {
    super();
    this.speed = speed;
    this.#origin = startTime ?? this.#wallOrigin;
  }

  now(): number {
    return this.#origin + Math.floor((Date.now() - this.#wallOrigin) * this.speed);
  }

  protected timersChanged(): void {
    const { next } = this.timers;
    if (next >= this.#armedFor && !this.stopped) return;
    clearTimeout(this.#timeout);
    this.#armedFor = next;
    if (next === Number.POSITIVE_INFINITY) return;
    this.#timeout = setTimeout(this.#fire, Math.min(Math.ceil((next - this.now()) / this.speed), LONGEST_TIMEOUT));
  }

  readonly #fire = (): void => {
    this.#armedFor = Number.NEGATIVE_INFINITY;
    this.timers.fire(this.now());
    this.#armedFor = Number.POSITIVE_INFINITY;
    this.timersChanged();
  };
}

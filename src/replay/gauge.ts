// A value over time, in constant memory.

/** Round steps, in seconds. */
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
const MOST_POINTS = 720;

/** The replay's time, in milliseconds of the trace from its start. */
export class Timescale {
  readonly step: number;
  readonly #read: () => number;
  #length: number;

  constructor(length: number, read: () => number) {
    const least = length / 1000 / MOST_POINTS;
    this.#length = length;
    this.step = 1000 * (STEPS.find((step) => step >= least) ?? Math.ceil(least / 86_400) * 86_400);
    this.#read = read;
  }

  get length(): number {
    return this.#length;
  }

  get points(): number {
    return Math.floor(this.#length / this.step) + 1;
  }

  /** Makes the present the end. */
  cut(): void {
    this.#length = this.now();
  }

  now(): number {
    return Math.min(Math.max(this.#read(), 0), this.length);
  }
}

export interface Reading {
  /** The highest value of each step. */
  readonly peaks: readonly number[];
  /** The integral over each step, in value-hours. */
  readonly areas: readonly number[];
  readonly peak: number;
  readonly hours: number;
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** Drops the noise of binary fractions, so that 0.1 + 0.2 prints as 0.3. */
export const tidy = (value: number): number => Number(value.toFixed(6));

/** A value that is replaced within the same instant never held, and so does not count as a peak. */
export class Gauge {
  readonly #time: Timescale;
  readonly #peaks: number[];
  readonly #areas: number[];
  #value = 0;
  #since = 0;

  constructor(time: Timescale) {
    this.#time = time;
    this.#peaks = Array.from({ length: time.points }, () => 0);
    this.#areas = [...this.#peaks];
  }

  add(amount: number): void {
    if (amount !== 0) this.set(this.#value + amount, this.#time.now());
  }

  set(value: number, at: number): void {
    const { step } = this.#time;
    while (this.#since < at) {
      const point = Math.floor(this.#since / step);
      const until = Math.min(at, (point + 1) * step);
      this.#peaks[point] = Math.max(this.#peaks[point] ?? 0, this.#value);
      this.#areas[point] = (this.#areas[point] ?? 0) + this.#value * (until - this.#since);
      this.#since = until;
    }
    this.#value = value;
  }

  /** Takes the present value to hold until the end. */
  read(): Reading {
    this.set(this.#value, this.#time.length);
    const peaks = this.#peaks.slice(0, this.#time.points);
    peaks.push(Math.max(peaks.pop() ?? 0, this.#value));
    const areas = this.#areas.map((area) => area / 3_600_000);
    return { peaks, areas, peak: Math.max(...peaks), hours: sum(this.#areas) / 3_600_000 };
  }
}

import { randomBytes } from 'node:crypto';

export type RandomState = readonly [number, number, number, number];

/** The characters of generated names: no vowels and no look-alike digits, so that no word can appear. */
const NAME_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

const HEX = Buffer.from('0123456789abcdef', 'latin1');

/** Seeded chance (the sfc32 generator). Not for secrets: keys and tokens come from `node:crypto`. */
export class Random {
  readonly #state = new Int32Array(4);
  readonly #uuid = [...Buffer.from('00000000-0000-4000-8000-000000000000', 'latin1')];

  /** Takes a seed, a saved state, or nothing for a different sequence each time. */
  constructor(seed?: number | RandomState) {
    if (typeof seed === 'number') {
      this.#state.set([0x9e3779b9, seed | 0, Math.floor(seed / 2 ** 32), 1]);
      for (let i = 0; i < 16; i++) this.#next();
    } else {
      this.#state.set(seed ?? Array.from({ length: 4 }, () => randomBytes(4).readInt32LE()));
    }
  }

  get state(): RandomState {
    return [...this.#state] as unknown as RandomState;
  }

  #next(): number {
    const state = this.#state;
    const b = state[1] as number;
    const c = state[2] as number;
    const counter = state[3] as number;
    const result = ((state[0] as number) + b + counter) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + result;
    state[3] = counter + 1;
    return result >>> 0;
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    return this.#next() / 2 ** 32;
  }

  /** A whole number from 0 up to, but not including, `bound`. */
  below(bound: number): number {
    return Math.floor(this.fraction() * bound);
  }

  /** A whole number from `min` to `max`, both included. */
  between(min: number, max: number): number {
    return min + this.below(max - min + 1);
  }

  /** What `generateName` appends. */
  suffix(length = 5): string {
    let text = '';
    for (let i = 0; i < length; i++) text += NAME_ALPHABET[this.below(NAME_ALPHABET.length)];
    return text;
  }

  hex(length: number): string {
    const codes = Array<number>(length);
    for (let i = 0; i < length; i++) codes[i] = HEX[this.#next() & 15] as number;
    return String.fromCharCode(...codes);
  }

  /** A version 4 UUID. Built from its codes, so that the string is flat and small. */
  uid(): string {
    const text = this.#uuid;
    let bits = 0;
    for (let i = 0; i < 36; i++) {
      if (i % 8 === 0) bits = this.#next();
      if (i === 19) text[i] = HEX[8 | (bits & 3)] as number;
      else if (i !== 8 && i !== 13 && i !== 14 && i !== 18 && i !== 23) text[i] = HEX[bits & 15] as number;
      bits >>>= 4;
    }
    return String.fromCharCode(...text);
  }
}

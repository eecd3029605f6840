// SipHash-1-3 with a zero key: Rust's default hasher. Each 64-bit word is a low and a high half, as bigints are slow.
const INITIAL_STATE = [0x70736575, 0x736f6d65, 0x6e646f6d, 0x646f7261, 0x6e657261, 0x6c796765, 0x79746573, 0x74656462];
const [V0, V1, V2, V3] = [0, 2, 4, 6];

const low = (state: Uint32Array, word: number): number => state[word] as number;
const high = (state: Uint32Array, word: number): number => state[word + 1] as number;

function set(state: Uint32Array, word: number, lowHalf: number, highHalf: number): void {
  state[word] = lowHalf;
  state[word + 1] = highHalf;
}

/** `a += b; b = rotateLeft(b, bits) ^ a` */
function mix(state: Uint32Array, a: number, b: number, bits: number): void {
  const lowB = low(state, b);
  const highB = high(state, b);
  const sum = low(state, a) + lowB;
  set(state, a, sum, high(state, a) + highB + (sum > 0xffffffff ? 1 : 0));
  const turnedLow = (lowB << bits) | (highB >>> (32 - bits));
  const turnedHigh = (highB << bits) | (lowB >>> (32 - bits));
  set(state, b, turnedLow ^ low(state, a), turnedHigh ^ high(state, a));
}

function round(state: Uint32Array): void {
  mix(state, V0, V1, 13);
  set(state, V0, high(state, V0), low(state, V0));
  mix(state, V2, V3, 16);
  mix(state, V0, V3, 21);
  mix(state, V2, V1, 17);
  set(state, V2, high(state, V2), low(state, V2));
}

export function sipHash13(bytes: Buffer): bigint {
  const state = Uint32Array.from(INITIAL_STATE);
  const padded = Buffer.concat([bytes], (bytes.length | 7) + 1);
  padded[padded.length - 1] = bytes.length;
  for (let at = 0; at < padded.length; at += 8) {
    const lowHalf = padded.readInt32LE(at);
    const highHalf = padded.readInt32LE(at + 4);
    set(state, V3, low(state, V3) ^ lowHalf, high(state, V3) ^ highHalf);
    round(state);
    set(state, V0, low(state, V0) ^ lowHalf, high(state, V0) ^ highHalf);
  }
  set(state, V2, low(state, V2) ^ 0xff, high(state, V2));
  for (let i = 0; i < 3; i++) round(state);
  const folded = (half: typeof low): bigint =>
    BigInt([V0, V1, V2, V3].reduce((sum, v) => sum ^ half(state, v), 0) >>> 0);
  return (folded(high) << 32n) | folded(low);
}

// Seeded damage to good input. FUZZ_FACTOR makes a run longer, and FUZZ_SEED makes it another one.
import { inspect } from 'node:util';
import { Random } from '../../src/clock/random.ts';

const FACTOR = Number(process.env.FUZZ_FACTOR ?? 1);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

export const FUZZ_TIMEOUT = 120_000 * FACTOR;

const ODD_BYTES = [0, 1, 0x7f, 0x80, 0xff];
const ODD_TEXTS = [
  '()[]{}"\'\\,:=!*&-+./#|>?%~e0 \n\t'.split(''),
  ['\u{1f600}', '__proto__', 'constructor', '9'.repeat(30), '1e999', '<<: ', '- ', '!!', '\\u', '0x', 'null'],
].flat();
const ODD_VALUES = [
  [null, true, 0, -1, 1.5, 2 ** 31, 1e300],
  ['', ' ', '0', '-1', '100%', '1e999', 'constructor', '\u0000', 'x'.repeat(300)],
  [[], [null], [{}], [[]], [''], {}, { '': null }, { $patch: 'delete' }, { $patch: 'replace' }, { $retainKeys: 1 }],
  [JSON.parse('{"__proto__":{"polluted":true}}')],
].flat();

export const pick = <T>(random: Random, choices: readonly T[]): T => choices[random.below(choices.length)] as T;

/** Up to four cuts, changes, insertions and repeats. A long repeat finds recursion, and work that grows too fast. */
export function damagedBytes(random: Random, sample: Uint8Array | string): Buffer {
  let bytes = Buffer.from(sample);
  for (let left = random.between(1, 4); left > 0; left--) {
    const start = random.below(bytes.length + 1);
    const part = bytes.subarray(start, start + random.below(8));
    const repeats = random.below(100) === 0 ? 20_000 : 3;
    const replacement = pick(random, [
      () => Buffer.alloc(0),
      () => Buffer.from(part.map(() => random.below(256))),
      () => Buffer.from(part.map(() => pick(random, ODD_BYTES))),
      () => Buffer.concat([part, Buffer.from(pick(random, ODD_TEXTS).repeat(random.below(2) ? 1 : repeats))]),
      () => Buffer.alloc(part.length * repeats, part.length > 0 ? part : 0),
    ])();
    bytes = Buffer.concat([bytes.subarray(0, start), replacement, bytes.subarray(start + part.length)]);
  }
  return random.below(10) === 0 ? bytes.subarray(0, random.below(bytes.length + 1)) : bytes;
}

/** Still JSON, with one value somewhere in it dropped, doubled or replaced. */
export function damagedValue(random: Random, value: unknown, depth = 0): any {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0 || (depth > 0 && random.below(8) === 0)) {
    if (typeof value === 'string' && random.below(2)) return damagedBytes(random, value).toString();
    return structuredClone(pick(random, ODD_VALUES));
  }
  const at = random.below(entries.length);
  const [key, child] = entries[at] as [string, unknown];
  const copies = random.below(10);
  if (copies === 0) entries.splice(at, 1);
  else entries.splice(at, copies === 1 ? 0 : 1, [key, damagedValue(random, child, depth + 1)]);
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

/** Fails, showing the input, on any error but a refusal; and unless both outcomes occur, which proves the samples good. */
export async function fuzz<Input>(
  runs: number,
  make: (random: Random) => Input,
  read: (input: Input) => unknown,
  isRefusal: (error: unknown) => boolean,
): Promise<void> {
  const random = new Random(SEED);
  let accepted = 0;
  for (let run = 0; run < runs * FACTOR; run++) {
    const input = make(random);
    try {
      if ((await read(input)) !== undefined) accepted++;
    } catch (cause) {
      const shown = inspect(input, { depth: 12, maxStringLength: 300, breakLength: Infinity });
      if (!isRefusal(cause)) throw new Error(`seed ${SEED}, run ${run} crashed on ${shown}`, { cause });
    }
  }
  if (accepted === 0 || accepted === runs * FACTOR)
    throw new Error(`${accepted} of ${runs * FACTOR} inputs were accepted`);
}

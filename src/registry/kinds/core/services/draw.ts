import type { Random } from '../../../../clock/random.ts';

const RANDOM_TRIES = 16;

function drawBetween(
  start: number,
  end: number,
  isFree: (offset: number) => boolean,
  random: Random,
): number | undefined {
  const size = end - start;
  if (size <= 0) return undefined;
  let offset = 0;
  for (let tries = 0; tries < RANDOM_TRIES; tries++) {
    offset = random.below(size);
    if (isFree(start + offset)) return start + offset;
  }
  // Only a range that is nearly full gets this far.
  for (let step = 1; step < size; step++) {
    if (isFree(start + ((offset + step) % size))) return start + ((offset + step) % size);
  }
  return undefined;
}

/** A free offset below `size`. The first `reserved` ones are left to those who ask for them, until the rest run out. */
export function drawFree(
  size: number,
  reserved: number,
  isFree: (offset: number) => boolean,
  random: Random,
): number | undefined {
  return drawBetween(reserved, size, isFree, random) ?? drawBetween(0, Math.min(reserved, size), isFree, random);
}

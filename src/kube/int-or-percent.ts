// Fields such as `maxSurge`, which hold a count or a share (`25%`).

export type IntOrPercent = number | string;

/** The number in `25%`; undefined for anything else. */
export function percentOf(value: IntOrPercent | undefined): number | undefined {
  return typeof value === 'string' && /^[-+]?\d+%$/.test(value) ? Number(value.slice(0, -1)) : undefined;
}

/** The count itself, or the share of `total`. Zero if the value is absent or malformed. */
export function scaledValue(value: IntOrPercent | undefined, total: number, rounding: 'up' | 'down'): number {
  if (typeof value === 'number') return value;
  const exact = ((percentOf(value) ?? 0) * total) / 100;
  return rounding === 'up' ? Math.ceil(exact) : Math.floor(exact);
}

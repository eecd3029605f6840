// Kubernetes quantities (`250m`, `1.5Gi`, `1e3`), read exactly and written in the real server's canonical form.

export type QuantityFormat = 'DecimalSI' | 'BinarySI' | 'DecimalExponent';

export interface Quantity {
  /** The amount in billionths, which is the finest that Kubernetes keeps. */
  readonly nanos: bigint;
  readonly format: QuantityFormat;
}

export const ZERO_QUANTITY: Quantity = { nanos: 0n, format: 'DecimalSI' };

const ONE = 1_000_000_000n;
const MILLI = 1_000_000n;
const MAX_BINARY = (2n ** 63n - 1n) * ONE;
/** Larger exponents and longer texts are refused, because exact arithmetic on them has no bound in time. */
const MAX_DIGITS = 5000;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const SYNTAX = /^([-+]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[-+]?\d*)$/;
const EVERYDAY = /^[1-9]\d{0,8}(?:[mkMG]|[KMG]i)?$/;

interface Suffix {
  readonly format: QuantityFormat;
  /** Of 1,024 in the binary format, otherwise of ten. */
  readonly power: number;
}

function parseSuffix(suffix: string): Suffix | undefined {
  const decimal = DECIMAL_SUFFIXES.indexOf(suffix);
  if (decimal >= 0) return { format: 'DecimalSI', power: decimal * 3 - 9 };
  const binary = BINARY_SUFFIXES.indexOf(suffix);
  if (binary >= 0) return { format: 'BinarySI', power: binary };
  if (!/^[eE][-+]?\d+$/.test(suffix)) return undefined;
  const power = Number(suffix.slice(1));
  return power <= MAX_DIGITS ? { format: 'DecimalExponent', power: Math.max(power, -2 * MAX_DIGITS) } : undefined;
}

/** Divides, rounding away from zero. */
function divideUp(amount: bigint, divisor: bigint): bigint {
  return (amount < 0n ? amount - divisor + 1n : amount + divisor - 1n) / divisor;
}

export function parseQuantity(text: string): Quantity | undefined {
  if (text === '' || text.length > MAX_DIGITS) return undefined;
  const milli = plainMilli(text);
  if (!Number.isNaN(milli)) return quantityFromMilli(milli, text.endsWith('i') ? 'BinarySI' : 'DecimalSI');
  const match = SYNTAX.exec(text);
  if (match === null) return undefined;
  const [, sign, whole = '', fraction = '', suffixText = ''] = match;
  const suffix = parseSuffix(suffixText);
  if (suffix === undefined) return undefined;
  const binary = suffix.format === 'BinarySI';
  const digits = BigInt(whole + fraction) << BigInt(binary ? suffix.power * 10 : 0);
  const shift = 9 - fraction.length + (binary ? 0 : suffix.power);
  let nanos = shift >= 0 ? digits * 10n ** BigInt(shift) : divideUp(digits, 10n ** BigInt(-shift));
  if (binary && nanos > MAX_BINARY) nanos = MAX_BINARY;
  const format = binary && nanos > 0n && nanos < ONE ? 'DecimalSI' : suffix.format;
  return { nanos: sign === '-' ? -nanos : nanos, format };
}

/** For text that the API has already accepted. An absent amount is zero. */
export function quantityOf(text: string | undefined): Quantity {
  return (text === undefined ? undefined : parseQuantity(text)) ?? ZERO_QUANTITY;
}

/** Why `parseQuantity` refused the text, in Go's words where Go refuses it too. */
export function quantityProblem(text: string): string {
  if (text.length > MAX_DIGITS) return `a quantity may have at most ${MAX_DIGITS} characters`;
  return text !== '' && SYNTAX.test(text)
    ? "unable to parse quantity's suffix"
    : "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
}

export function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return '0';
  if (format === 'BinarySI' && nanos % ONE === 0n && (nanos >= 1024n * ONE || nanos <= -1024n * ONE)) {
    let [amount, power] = [nanos / ONE, 0];
    for (; amount % 1024n === 0n; power++) amount /= 1024n;
    return `${amount}${BINARY_SUFFIXES[power] ?? ''}`;
  }
  const digits = String(nanos);
  let thousands = 0;
  while (digits.endsWith('000', digits.length - thousands * 3)) thousands++;
  const amount = digits.slice(0, digits.length - thousands * 3);
  if (format !== 'DecimalExponent') return `${amount}${DECIMAL_SUFFIXES[thousands] ?? ''}`;
  return thousands === 3 ? amount : `${amount}e${thousands * 3 - 9}`;
}

/** Go echoes text that looks canonical to a quick test, which lets through a few oddities such as `+1` and `1.500`. */
function isEchoed(text: string): boolean {
  const [, , padded = '', fraction = '', suffixText = ''] = SYNTAX.exec(text) ?? [];
  const whole = padded.replace(/^0+/, '') || '0';
  const { format, power = 0 } = parseSuffix(suffixText) ?? {};
  if (format === 'BinarySI') return fraction === '' && whole.length <= 14 - power * 3 && Number(whole) % 8 !== 0;
  const [digits, scale] = [whole + fraction, power - fraction.length];
  return digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !digits.endsWith('000') && whole !== '0';
}

/** The text as the real server gives it back (`0.5` becomes `500m`), or undefined if it is no quantity. */
export function canonicalQuantity(text: string): string | undefined {
  // An everyday form is canonical unless the next suffix up could stand for it.
  if (EVERYDAY.test(text) && Number.parseInt(text, 10) % (text.endsWith('i') ? 1024 : 1000) !== 0) return text;
  const quantity = parseQuantity(text);
  return quantity && (isEchoed(text) ? text : formatQuantity(quantity));
}

export function compareQuantities(a: Quantity, b: Quantity): number {
  return a.nanos < b.nanos ? -1 : a.nanos > b.nanos ? 1 : 0;
}

/** The sum keeps the format of its first term that is not zero. */
export function addQuantities(a: Quantity, b: Quantity): Quantity {
  return { nanos: a.nanos + b.nanos, format: a.nanos === 0n ? b.format : a.format };
}

export function subtractQuantities(a: Quantity, b: Quantity): Quantity {
  return addQuantities(a, { nanos: -b.nanos, format: b.format });
}

export function roundUpToMilli(quantity: Quantity): Quantity {
  if (quantity.nanos % MILLI === 0n) return quantity;
  return { nanos: divideUp(quantity.nanos, MILLI) * MILLI, format: quantity.format };
}

export function quantityFromMilli(milli: number, format: QuantityFormat = 'DecimalSI'): Quantity {
  return { nanos: BigInt(Math.ceil(milli)) * MILLI, format };
}

export function quantityFromValue(value: number, format: QuantityFormat = 'DecimalSI'): Quantity {
  return { nanos: BigInt(Math.ceil(value)) * ONE, format };
}

const MILLI_PER_SUFFIX: ReadonlyMap<string, number> = new Map([
  ['m', 1],
  ['', 1e3],
  ['k', 1e6],
  ['M', 1e9],
  ['G', 1e12],
  ['Ki', 2 ** 10 * 1e3],
  ['Mi', 2 ** 20 * 1e3],
  ['Gi', 2 ** 30 * 1e3],
]);

/** Thousandths for the everyday forms, without big integers. NaN for all others. */
export function plainMilli(text: string): number {
  let amount = 0;
  let end = 0;
  for (; end < text.length; end++) {
    const digit = text.charCodeAt(end) - 48;
    if (digit < 0 || digit > 9) break;
    amount = amount * 10 + digit;
  }
  const milli = amount * (MILLI_PER_SUFFIX.get(text.slice(end)) ?? Number.NaN);
  return milli <= Number.MAX_SAFE_INTEGER ? milli : Number.NaN;
}

/** The amount in whole units, rounded up. Zero if absent. */
export function quantityValue(text: string | undefined): number {
  const milli = plainMilli(text ?? '');
  return Number.isNaN(milli) ? Number(divideUp(quantityOf(text).nanos, ONE)) : Math.ceil(milli / 1000);
}

/** The amount in thousandths, rounded up. Zero if absent. */
export function milliValue(text: string | undefined): number {
  const milli = plainMilli(text ?? '');
  return Number.isNaN(milli) ? Number(divideUp(quantityOf(text).nanos, MILLI)) : milli;
}

// JSON text to values. The engine's parser does the work; a slow scanner runs only to explain a fault.
import { quote } from '../kube/json.ts';
import { DecodeError } from './decode-error.ts';

/** Go allows 10,000 levels, which would overflow the stack of code that walks a value by recursion. */
export const MAX_DEPTH = 500;
const MAX_DUPLICATES = 100;

/** Throws `DecodeError` with Go's message. The paths of repeated keys are added to `duplicates`; the last one wins. */
export function parseJson(text: string, duplicates?: string[]): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text.includes('\\u') ? withoutLoneSurrogates(text) : text);
  } catch (error) {
    new Scanner(text).scan();
    throw error;
  }
  const keys = countKeys(value, 0);
  if (Number.isNaN(keys) || (duplicates !== undefined && keys !== mostKeysIn(text))) {
    const repeated = new Scanner(text).scan();
    duplicates?.push(...repeated);
  }
  return value;
}

const ESCAPES = /\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][\da-f]{2})/gi;

/** Half of a pair is no character, and has no form in UTF-8. */
function withoutLoneSurrogates(text: string): string {
  return text.replace(ESCAPES, (escape, lone: string | undefined) => (lone ? '\ufffd' : escape));
}

/** NaN if the value is nested too deeply or holds a number that overflowed. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null) return value === Infinity || value === -Infinity ? Number.NaN : 0;
  if (depth >= MAX_DEPTH) return Number.NaN;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item, depth + 1);
  else for (const key in value) count += 1 + countKeys((value as Record<string, unknown>)[key], depth + 1);
  return count;
}

/** An upper bound on the keys in the text, nearly always exact: the colons that may follow the end of a string. */
function mostKeysIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(':'); at >= 0; at = text.indexOf(':', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) <= 32) before--;
    if (text[before] === '"' && (text[before - 1] !== '\\' || text[before - 2] === '\\')) count++;
  }
  return count;
}

export function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < position; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

/** Go looks at one byte, and shows it as if it were a character. */
function showCharacter(character: string): string {
  const byte = Buffer.from(character).readUInt8(0);
  if (character === "'") return String.raw`'\''`;
  return character === '"' ? `'"'` : `'${quote(String.fromCharCode(byte)).slice(1, -1)}'`;
}

const SPACE = /[ \t\r\n]*/y;
// oxlint-disable-next-line no-control-regex
const PLAIN_TEXT = /[^"\\\u0000-\u001f]*/y;

class Scanner {
  readonly #text: string;
  readonly #duplicates = new Set<string>();
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** Throws at the first fault. Otherwise gives the paths of repeated keys. */
  scan(): ReadonlySet<string> {
    this.#value('', 0);
    this.#accept(SPACE);
    if (this.#at < this.#text.length) this.#fail('after top-level value');
    return this.#duplicates;
  }

  #accept(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    if (!pattern.test(this.#text)) return false;
    this.#at = pattern.lastIndex;
    return true;
  }

  #expect(pattern: RegExp, context: string): void {
    if (!this.#accept(pattern)) this.#fail(context);
  }

  #acceptToken(character: string): boolean {
    this.#accept(SPACE);
    if (this.#text[this.#at] !== character) return false;
    this.#at++;
    return true;
  }

  #fail(context: string): never {
    const [character] = this.#text.slice(this.#at, this.#at + 2);
    // At the end of the text Go tries a space, which only a token that is under way refuses.
    const isCutShort = character === undefined && !/^(?:in|after decimal) (?!string literal)/.test(context);
    const message = isCutShort
      ? 'unexpected end of JSON input'
      : `invalid character ${showCharacter(character ?? ' ')} ${context}`;
    throw new DecodeError(message, lineAt(this.#text, this.#at));
  }

  #value(path: string, depth: number): void {
    this.#accept(SPACE);
    const first = this.#text[this.#at] ?? '';
    if (depth >= MAX_DEPTH && (first === '{' || first === '[')) this.#fail('exceeded max depth');
    if (this.#acceptToken('{')) this.#members(path, depth + 1);
    else if (this.#acceptToken('[')) this.#elements(path, depth + 1);
    else if (this.#acceptToken('"')) this.#restOfString();
    else if (/[-\d]/.test(first)) this.#number();
    else this.#literal(['true', 'false', 'null'].find((word) => word[0] === first));
  }

  #members(path: string, depth: number): void {
    if (this.#acceptToken('}')) return;
    const seen = new Set<string>();
    do {
      if (!this.#acceptToken('"')) this.#fail('looking for beginning of object key string');
      const start = this.#at - 1;
      this.#restOfString();
      const key = JSON.parse(this.#text.slice(start, this.#at)) as string;
      const keyPath = path === '' ? key : `${path}.${key}`;
      if (seen.has(key) && this.#duplicates.size < MAX_DUPLICATES) this.#duplicates.add(keyPath);
      seen.add(key);
      if (!this.#acceptToken(':')) this.#fail('after object key');
      this.#value(keyPath, depth);
    } while (this.#acceptToken(','));
    if (!this.#acceptToken('}')) this.#fail('after object key:value pair');
  }

  #elements(path: string, depth: number): void {
    if (this.#acceptToken(']')) return;
    let index = 0;
    do this.#value(`${path}[${index++}]`, depth);
    while (this.#acceptToken(','));
    if (!this.#acceptToken(']')) this.#fail('after array element');
  }

  #restOfString(): void {
    while (this.#accept(PLAIN_TEXT) && this.#accept(/\\/y)) {
      if (!this.#accept(/u/y)) this.#expect(/["\\/bfnrt]/y, 'in string escape code');
      else for (let i = 0; i < 4; i++) this.#expect(/[\da-f]/iy, String.raw`in \u hexadecimal character escape`);
    }
    this.#expect(/"/y, 'in string literal');
  }

  #number(): void {
    const start = this.#at;
    this.#accept(/-/y);
    this.#expect(/0|[1-9]\d*/y, 'in numeric literal');
    if (this.#accept(/\./y)) this.#expect(/\d+/y, 'after decimal point in numeric literal');
    if (this.#accept(/e[-+]?/iy)) this.#expect(/\d+/y, 'in exponent of numeric literal');
    const number = this.#text.slice(start, this.#at);
    if (Number.isFinite(Number(number))) return;
    throw new DecodeError(
      `json: cannot unmarshal number ${number} into Go value of type float64`,
      lineAt(this.#text, start),
    );
  }

  #literal(word: string | undefined): void {
    if (word === undefined) this.#fail('looking for beginning of value');
    for (const letter of word) {
      if (this.#text[this.#at] !== letter) this.#fail(`in literal ${word} (expecting '${letter}')`);
      this.#at++;
    }
  }
}

import { CompileError } from './errors.ts';

export interface Token {
  readonly kind: 'symbol' | 'word' | 'int' | 'uint' | 'double' | 'string' | 'end';
  readonly text: string;
  readonly at: number;
}

const ESCAPE = String.raw`\\(?:[abfnrtv"'\\?\x60]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})`;
const quoted = (mark: string): string =>
  [
    String.raw`[rR]${mark}{3}[^]*?${mark}{3}`,
    String.raw`[rR]${mark}[^${mark}\n\r]*${mark}`,
    String.raw`${mark}{3}(?:${ESCAPE}|[^\\])*?${mark}{3}`,
    String.raw`${mark}(?:${ESCAPE}|[^\\${mark}\n\r])*${mark}`,
  ].join('|');

const PATTERNS = {
  space: String.raw`[\t \r\n\f]+|//[^\n]*`,
  string: `[bB]?(?:${quoted('"')}|${quoted("'")})`,
  double: String.raw`\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+`,
  uint: String.raw`(?:0x[\da-fA-F]+|\d+)[uU]`,
  int: String.raw`0x[\da-fA-F]+|\d+`,
  word: String.raw`[a-zA-Z_]\w*`,
  symbol: String.raw`[=!<>]=|&&|\|\||[-+*/%!<>?:.,()[\]{}]`,
};
const KINDS = Object.keys(PATTERNS) as (keyof typeof PATTERNS)[];
const TOKEN = KINDS.map((kind) => `(${PATTERNS[kind]})`).join('|');

/** What the real lexer has read by the time it gives up. */
const UNRECOGNISED = new RegExp(String.raw`^(?:(["'])(?:${ESCAPE}|[^\\\n\r])*(?:\\[^]|[^])?|[=&|][^]?|[^])`);

export function tokenize(source: string): Token[] {
  const pattern = new RegExp(TOKEN, 'y');
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; at = pattern.lastIndex) {
    const match = pattern.exec(source);
    if (!match) {
      const text = UNRECOGNISED.exec(source.slice(at))?.[0];
      throw new CompileError(source, [{ at, message: `Syntax error: token recognition error at: '${text}'` }]);
    }
    const kind = KINDS.find((_, index) => match[index + 1] !== undefined) ?? 'space';
    if (kind !== 'space') tokens.push({ kind, text: match[0], at });
  }
  return tokens;
}

/** The text or bytes that a quoted literal stands for. Undefined if it has an escape that its kind may not. */
export function unquote(literal: string): string | Uint8Array | undefined {
  const [opening = '', bytes, raw, mark = ''] =
    /^([bB])?([rR])?("""(?=[^]*""")|'''(?=[^]*''')|["'])/.exec(literal) ?? [];
  const body = literal.slice(opening.length, -mark.length).replace(/\r\n?/g, '\n');
  const parts: Uint8Array[] = [];
  for (const [index, part] of (raw ? [body] : body.split(new RegExp(`(${ESCAPE})`))).entries()) {
    if (index % 2 === 0) {
      parts.push(Buffer.from(part));
      continue;
    }
    const code = escapedCode(part.slice(1));
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) || (bytes && /^\\u/i.test(part))) return undefined;
    parts.push(bytes ? Uint8Array.of(code) : Buffer.from(String.fromCodePoint(code)));
  }
  return bytes ? Buffer.concat(parts) : Buffer.concat(parts).toString();
}

function escapedCode(escape: string): number {
  if (escape.length > 1) return /^\d/.test(escape) ? Number.parseInt(escape, 8) : Number.parseInt(escape.slice(1), 16);
  return ('\u0007\b\f\n\r\t\v'['abfnrtv'.indexOf(escape)] ?? escape).charCodeAt(0);
}

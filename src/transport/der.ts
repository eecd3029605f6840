// As much of ASN.1's DER and of PEM as certificates and signing requests need.

export const Tag = {
  boolean: 0x01,
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  null: 0x05,
  oid: 0x06,
  utf8String: 0x0c,
  utcTime: 0x17,
  generalizedTime: 0x18,
  sequence: 0x30,
  set: 0x31,
  /** Add the field's number to these two. */
  primitiveField: 0x80,
  constructedField: 0xa0,
} as const;

export interface Element {
  readonly tag: number;
  readonly content: Buffer;
  /** The tag, the length and the content. */
  readonly bytes: Buffer;
}

function digitsOf(value: number, base: number): number[] {
  const digits = [value % base];
  for (let rest = Math.floor(value / base); rest > 0; rest = Math.floor(rest / base)) digits.unshift(rest % base);
  return digits;
}

export function element(tag: number, ...parts: readonly Uint8Array[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const digits = digitsOf(length, 256);
  const header = length < 0x80 ? Buffer.of(tag, length) : Buffer.of(tag, 0x80 | digits.length, ...digits);
  return Buffer.concat([header, ...parts]);
}

export const sequence = (...parts: readonly Uint8Array[]): Buffer => element(Tag.sequence, ...parts);

export function oid(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number);
  const bytes = [first * 40 + second, ...rest].flatMap((arc) =>
    digitsOf(arc, 128).map((digit, index, all) => (index < all.length - 1 ? digit | 0x80 : digit)),
  );
  return element(Tag.oid, Buffer.from(bytes));
}

export function time(milliseconds: number): Buffer {
  const date = new Date(milliseconds);
  const text = `${date.toISOString().slice(0, 19).replace(/\D/g, '')}Z`;
  return date.getUTCFullYear() < 2050
    ? element(Tag.utcTime, Buffer.from(text.slice(2)))
    : element(Tag.generalizedTime, Buffer.from(text));
}

/** The elements that follow one another in these bytes. */
export function readElements(bytes: Buffer): Element[] {
  const elements: Element[] = [];
  for (let start = 0; start < bytes.length; ) {
    const [tag = 0, first = 0] = bytes.subarray(start);
    const lengthBytes = first < 0x80 ? 0 : first & 0x7f;
    const contentStart = start + 2 + lengthBytes;
    if (first === 0x80 || lengthBytes > 4) throw new Error('asn1: syntax error: invalid length');
    if (contentStart > bytes.length) throw new Error('asn1: syntax error: truncated tag or length');
    const end = contentStart + (lengthBytes === 0 ? first : bytes.readUIntBE(start + 2, lengthBytes));
    if (end > bytes.length) throw new Error('asn1: syntax error: data truncated');
    elements.push({ tag, content: bytes.subarray(contentStart, end), bytes: bytes.subarray(start, end) });
    start = end;
  }
  return elements;
}

export function expectTag(found: Element | undefined, tag: number): Element {
  if (found === undefined) throw new Error('asn1: syntax error: sequence truncated');
  if (found.tag !== tag) throw new Error("asn1: structure error: tags don't match");
  return found;
}

export function childrenOf(parent: Element | undefined, tag: number = Tag.sequence): Element[] {
  return readElements(expectTag(parent, tag).content);
}

export function isOid(found: Element | undefined, dotted: string): boolean {
  return found?.bytes.equals(oid(dotted)) ?? false;
}

export function formatPem(label: string, bytes: Buffer): string {
  const lines = bytes.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

export interface PemBlock {
  readonly label: string;
  readonly bytes: Buffer;
  readonly hasHeaders: boolean;
}

/** Every well-formed block. Like Go, it passes over whatever lies between them. */
export function readPem(text: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  let open: { label: string; lines: string[] } | undefined;
  for (const line of text.split('\n').map((untrimmed) => untrimmed.trim())) {
    const label = /^-----BEGIN (.*)-----$/.exec(line)?.[1];
    if (label !== undefined) open = { label, lines: [] };
    else if (open !== undefined && line === `-----END ${open.label}-----`) {
      const body = open.lines.filter((candidate) => !candidate.includes(':'));
      const base64 = body.join('');
      if (base64.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(base64)) {
        const hasHeaders = body.length < open.lines.length;
        blocks.push({ label: open.label, bytes: Buffer.from(base64, 'base64'), hasHeaders });
      }
      open = undefined;
    } else open?.lines.push(line);
  }
  return blocks;
}

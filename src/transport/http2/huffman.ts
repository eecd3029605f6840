// The Huffman code of HTTP/2's headers (RFC 7541, appendix B). It is canonical, so the lengths of its words define it.
import { CODE, ConnectionError } from './frames.ts';

/** In bits, for each byte, as digits of base 36. */
const LENGTHS = [
  'dnsssssssoussuss',
  'ssssssusssssssss',
  '6aacd68baa8b8666',
  '555666666678f6ca',
  'd677777777777777',
  '77777777878djde6',
  'f565656665776665',
  '67655677777fbeds',
  'kmkkmmmnmnnnnnon',
  'oomnonnnnlmnmnno',
  'mlkmmnnlnmmolmnn',
  'llmlnmnnkmmmnmmn',
  'qqkjmnmpqqqrrqop',
  'jlqrrqrollqqsrrr',
  'koklmllnmmppooqn',
  'qrqqrrrrrsrrrrrq',
].join('');
const SHORTEST = 5;
const LONGEST = 30;

/** For each length, its bytes in order. Their words count up, and go on from those of the length before. */
function bytesByLength(): readonly (readonly number[])[] {
  const lists = Array.from({ length: LONGEST + 1 }, (): number[] => []);
  for (let byte = 0; byte < 256; byte++) lists[Number.parseInt(LENGTHS.charAt(byte), 36)]?.push(byte);
  return lists;
}

const BYTES_BY_LENGTH = bytesByLength();

/** For any eight bits that start with a whole word: its length times 256, plus its byte. Nearly all text is such words. */
function shortWords(): Uint16Array {
  const table = new Uint16Array(256);
  let at = 0;
  for (let length = SHORTEST; length <= 8; length++) {
    for (const byte of BYTES_BY_LENGTH[length] ?? []) table.fill(length * 256 + byte, at, (at += 256 >> length));
  }
  return table;
}

const SHORT_WORDS = shortWords();

const malformed = (): ConnectionError => new ConnectionError(CODE.compression, 'malformed Huffman text');

/** The word that starts at a bit, in the form of `SHORT_WORDS`. */
function longWord(bytes: Uint8Array, start: number, end: number): number {
  let rank = 0;
  for (let length = 1; length <= LONGEST && start + length <= end; length++) {
    const bit = start + length - 1;
    rank = rank * 2 + (((bytes[bit >> 3] as number) >> (7 - (bit & 7))) & 1);
    const candidates = BYTES_BY_LENGTH[length] as readonly number[];
    if (rank < candidates.length) return length * 256 + (candidates[rank] as number);
    rank -= candidates.length;
  }
  throw malformed();
}

/** Gives the bytes as Latin-1 text. */
export function decodeHuffman(bytes: Uint8Array, start: number, end: number): string {
  const text = Buffer.allocUnsafe(Math.ceil(((end - start) * 8) / SHORTEST));
  const lastBit = end * 8;
  let size = 0;
  for (let bit = start * 8; bit < lastBit; ) {
    const at = bit >> 3;
    const pair = ((bytes[at] as number) << 8) | (at + 1 < end ? (bytes[at + 1] as number) : 0xff);
    const ahead = (pair >> (8 - (bit & 7))) & 0xff;
    // The last byte is filled up with ones.
    if (ahead === 0xff && lastBit - bit < 8) break;
    const word = SHORT_WORDS[ahead] || longWord(bytes, bit, lastBit);
    bit += word >> 8;
    if (bit > lastBit) throw malformed();
    text[size++] = word & 0xff;
  }
  return text.toString('latin1', 0, size);
}

// What a body may come to on the heap, on its way through decoding, defaulting and field management.
// Long strings are cheap: it is the number of values that costs.

const COPIES = 4;
const VALUE_BYTES = 400;
const OBJECT_BYTES = 1500;
/** In JSON and in YAML, one of these comes with each value. */
const VALUE_MARKS = Buffer.from(',[\n\r');
const OPEN_BRACE = 0x7b;
const SPACE = 0x20;

function count(bytes: Buffer, mark: number): number {
  let found = 0;
  for (let at = -1; (at = bytes.indexOf(mark, at + 1)) >= 0; ) found++;
  return found;
}

/** A short protobuf value has a small tag or a small length, which text does not have. A run of one byte is data. */
function shortValuesIn(bytes: Buffer): number {
  return bytes.reduce((found, byte, at) => (byte < SPACE && byte !== bytes[at - 1] ? found + 1 : found), 0);
}

export function decodedSize(bytes: Buffer, isProtobuf: boolean): number {
  const text = bytes.length * COPIES;
  if (isProtobuf) return text + shortValuesIn(bytes) * 2 * VALUE_BYTES;
  const values = VALUE_MARKS.reduce((found, mark) => found + count(bytes, mark), 0);
  return text + values * VALUE_BYTES + count(bytes, OPEN_BRACE) * OBJECT_BYTES;
}

// A whole store as records: its revision and notes, its entries a batch at a time, and a mark that ends it.
import { emptyImage, MemoryStore } from '../memory.ts';
import { type Codec, imageOf, type StoreImage } from '../store.ts';
import type { Disk } from './disk.ts';
import { encodeRecord, type Format, formatLine, RecordReader } from './records.ts';

interface Opening {
  readonly revision: number;
  readonly notes: readonly (readonly [string, unknown])[];
}

type EntryHead = readonly [key: string, createRevision: number, modRevision: number, version: number];

interface Batch {
  readonly collection: string;
  readonly entries: readonly EntryHead[];
}

const END = 'end';
/** Small enough that encoding one batch holds up no request for long. */
const BATCH_BYTES = 256 << 10;

export function* encodeImage<V>(image: StoreImage<V>, codec: Codec<V>, format: Format): Iterable<Buffer> {
  yield formatLine(format);
  yield encodeRecord({ revision: image.revision, notes: [...image.notes] } satisfies Opening);
  for (const [collection, view] of image.collections) {
    const entries: EntryHead[] = [];
    const values: Uint8Array[] = [];
    let bytes = 0;
    const batch = (): Buffer =>
      encodeRecord({ collection, entries: entries.splice(0) } satisfies Batch, values.splice(0));
    for (const { key, value, createRevision, modRevision, version } of view.range()) {
      const encoded = codec.encode(value);
      entries.push([key, createRevision, modRevision, version]);
      values.push(encoded);
      bytes += encoded.length;
      if (bytes < BATCH_BYTES) continue;
      bytes = 0;
      yield batch();
    }
    if (entries.length > 0) yield batch();
  }
  yield encodeRecord(END);
}

async function decodeImage<V>(reader: RecordReader, codec: Codec<V>): Promise<StoreImage<V>> {
  const opening = (await reader.next())?.head as Opening | undefined;
  if (opening === undefined) throw reader.damage();
  const store = new MemoryStore(codec, { image: { ...emptyImage(opening.revision), notes: new Map(opening.notes) } });
  // Neighbours in key order, such as the pods of one ReplicaSet, have most of their content in common.
  let neighbour: V | undefined;
  for (let record; (record = await reader.next()); ) {
    if (record.head === END && reader.position === reader.size) return imageOf(store);
    if (record.head === END) throw reader.damage('there is data after its end');
    const { collection, entries } = record.head as Batch;
    const target = store.collection(collection);
    for (const [index, [key, createRevision, modRevision, version]] of entries.entries()) {
      neighbour = codec.decode(record.values[index] as Buffer, neighbour);
      target.load({ key, value: codec.stamp(neighbour, modRevision), createRevision, modRevision, version });
    }
  }
  throw reader.damage();
}

export async function readImage<V>(
  disk: Disk,
  name: string,
  codec: Codec<V>,
  format: Format,
): Promise<{ image: StoreImage<V>; bytes: number }> {
  const file = await disk.open(name, 'read');
  try {
    const reader = await RecordReader.start(file, disk.pathOf(name), format);
    return { image: await reader.interpret(() => decodeImage(reader, codec)), bytes: reader.size };
  } finally {
    await file.close();
  }
}

// A whole cluster as one file.
import { mkdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { messageOf, UsageError } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/types.ts';
import { diskAt, writeWhole } from '../../store/log/disk.ts';
import { encodeImage, readImage } from '../../store/log/image-file.ts';
import type { Codec, StoreImage } from '../../store/store.ts';

type Image = StoreImage<KubeObject>;
type Pieces = Iterable<Buffer> | AsyncIterable<Buffer>;

/** Decodes nothing, for a reading that only checks the checksums. */
const SKIMMING: Codec<null> = { encode: () => new Uint8Array(), decode: () => null, stamp: () => null };

function explained(verb: string, path: string): (error: unknown) => never {
  return (error) => {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const cause = code === 'ENOENT' ? 'no such file' : code === 'EISDIR' ? 'it is a directory' : messageOf(error);
    throw new UsageError(`cannot ${verb} ${path}: ${cause}`, { cause: error });
  };
}

export const snapshotOf = (image: Image, codec: Codec<KubeObject>): Iterable<Buffer> =>
  encodeImage(image, codec, 'snapshot');

export async function readSnapshot(path: string, codec: Codec<KubeObject>): Promise<Image> {
  return (await readImage(diskAt(dirname(path)), basename(path), codec, 'snapshot').catch(explained('read', path)))
    .image;
}

/** An earlier file at that path stays until the new one has been read back and found whole. */
export async function writeSnapshot(path: string, pieces: Pieces): Promise<void> {
  const disk = diskAt(dirname(path));
  const verify = (draft: string): Promise<unknown> => readImage(disk, draft, SKIMMING, 'snapshot');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
    .then(() => writeWhole(disk, basename(path), pieces, { verify }))
    .catch(explained('write', path));
}

/** Below this, Node has a pool of its own. */
const SMALLEST = 4096;
const LARGEST = 512 * 1024;
const SPARES_OF_A_SIZE = 4;

/** Buffers that one port's writes use over and over. Fresh memory costs a page fault for each 4 KiB, and its release. */
export class Slabs {
  /** By size, which is a power of two. */
  readonly #spare = new Map<number, Buffer[]>();

  /** It may be larger than asked for, and hold the bytes of an earlier write. */
  take(bytes: number): Buffer {
    if (bytes < SMALLEST || bytes > LARGEST) return Buffer.allocUnsafe(bytes);
    const size = 2 ** (32 - Math.clz32(bytes - 1));
    return this.#spare.get(size)?.pop() ?? Buffer.allocUnsafeSlow(size);
  }

  giveBack(slab: Buffer): void {
    const { length } = slab;
    if (length < SMALLEST || length > LARGEST) return;
    const spare = this.#spare.get(length);
    if (spare === undefined) this.#spare.set(length, [slab]);
    else if (spare.length < SPARES_OF_A_SIZE) spare.push(slab);
  }
}

import { type Cidr, cidrSize, formatIp, ipAt, parseCidr } from '../../kube/ip.ts';

/** For nodes without a range of their own. It lies clear of the nodes' addresses and the Services'. */
const SHARED_RANGE = '10.240.0.0/12';
const FIRST_SHARED_OFFSET = 4 << 16;

interface Range {
  readonly cidr: Cidr;
  readonly size: number;
  offset: number;
}

/** Hands out simulated addresses in turn, so that one is not soon used again. Nothing ever dials them. */
export class PodAddresses {
  readonly #taken = new Set<string>();
  readonly #ranges = new Map<string, Range>();

  reserve(ip: string): void {
    this.#taken.add(ip);
  }

  release(ip: string): void {
    this.#taken.delete(ip);
  }

  /** From the node's range while that has room. */
  allocate(podCidr: string | undefined): string {
    const ip = (podCidr ? this.#nextIn(podCidr, 0) : undefined) ?? this.#nextIn(SHARED_RANGE, FIRST_SHARED_OFFSET);
    if (ip === undefined) throw new Error(`no IP addresses available in range set: ${SHARED_RANGE}`);
    this.#taken.add(ip);
    return ip;
  }

  #nextIn(text: string, firstOffset: number): string | undefined {
    const range = this.#ranges.get(text) ?? this.#addRange(text, firstOffset);
    if (range === undefined) return undefined;
    for (let tries = range.size; tries > 0; tries--) {
      range.offset = (range.offset + 1) % range.size;
      // These would read as a network, its gateway or its broadcast address.
      if (range.offset % 256 < 2 || range.offset % 256 === 255) continue;
      const ip = formatIp(ipAt(range.cidr, range.offset));
      if (!this.#taken.has(ip)) return ip;
    }
    return undefined;
  }

  #addRange(text: string, offset: number): Range | undefined {
    const cidr = parseCidr(text);
    const range = cidr && { cidr, size: Math.min(Number(cidrSize(cidr)), 2 ** 24), offset };
    if (range) this.#ranges.set(text, range);
    return range;
  }
}

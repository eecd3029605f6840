// A full heap ends the process, and a cluster in memory with it. So growth is refused a good while before that.
import { setImmediate as eventLoop } from 'node:timers/promises';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { StatusError } from '../kube/errors.ts';
import type { ResourceCall } from '../kube/request.ts';
import type { Services } from '../registry/context.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
/** The heap is looked at each time that requests add up to this much, each counting as at least `REQUEST_BYTES`. */
const SAMPLE_BYTES = 256 * KIB;
const REQUEST_BYTES = 4 * KIB;
/** Updates up to this size pass even when the heap is full: it takes them to scale down, or to remove a finalizer. */
const SMALL_UPDATE_BYTES = 16 * KIB;
/** While the heap stays full, collecting garbage takes at most one part of the time in this many. */
const REST_FACTOR = 10;
/** V8 lets a heap grow to four times what is live before it collects, which a large cluster cannot afford. */
const GROWTH_LIMITS = [
  { above: 400 * MIB, percent: 35 },
  { above: 1000 * MIB, percent: 15 },
] as const;
const UNSTORED_GROUPS: readonly string[] = ['authentication.k8s.io', 'authorization.k8s.io'];

const heapUsed = (): number => getHeapStatistics().used_heap_size;
const inMib = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;

function garbageCollector(): () => void {
  setFlagsFromString('--expose-gc');
  return runInNewContext('gc') as () => void;
}

function grows({ verb, group, subresource }: ResourceCall, bodySize: number): boolean {
  if (verb === 'create') return subresource === '' && !UNSTORED_GROUPS.includes(group);
  return bodySize > SMALL_UPDATE_BYTES;
}

export class MemoryGuard {
  /** In bytes. */
  readonly heapLimit = getHeapStatistics().heap_size_limit;
  /** The limit includes the young generation, and V8 gives up once the old one stays four fifths full. */
  readonly #ceiling = Math.max(this.heapLimit * 0.8 - 80 * MIB, this.heapLimit / 3);
  readonly #services: Pick<Services, 'store' | 'clock' | 'logger'>;
  readonly #shedders: (() => void)[] = [];
  #collectGarbage: (() => void) | undefined;
  #unsampled = 0;
  #growthLimitsSet = 0;
  /** What the last collection left. */
  #live = 0;
  #restUntil = 0;
  #measuring: Promise<void> | undefined;

  constructor(services: Pick<Services, 'store' | 'clock' | 'logger'>) {
    this.#services = services;
  }

  get #isFull(): boolean {
    return this.#live > this.#ceiling;
  }

  /** `shed` lets go of what the cluster can do without. It is called before anything is refused. */
  onPressure(shed: () => void): void {
    this.#shedders.push(shed);
  }

  /** Gives a promise only where the heap is near full. It rejects if the call must not go on. */
  admit(call: ResourceCall, bodySize = 0): Promise<void> | undefined {
    const measuring = this.note(bodySize);
    if ((!measuring && !this.#isFull) || !grows(call, bodySize)) return undefined;
    return this.#refuseIfFull(measuring ?? this.#measureIfDue());
  }

  /** Counts a request. Gives a promise while the heap is being measured. */
  note(bytes: number): Promise<void> | undefined {
    this.#unsampled += REQUEST_BYTES + bytes;
    if (this.#unsampled < SAMPLE_BYTES) return this.#measuring;
    this.#unsampled = 0;
    const used = heapUsed();
    this.#limitGrowth(used);
    // Most of what is in use may be garbage, so only clear growth since the last collection calls for another.
    const hasGrown = used > Math.max(this.#ceiling, this.#live + this.heapLimit / 16);
    return hasGrown ? this.#measure() : this.#measuring;
  }

  /** Throws unless work that needs this much for a moment, as parsing does, fits beside what is stored. */
  requireRoom(bytes: number): void {
    const fits = (): boolean => heapUsed() + bytes < (this.#ceiling + this.heapLimit - 48 * MIB) / 2;
    if (fits()) return;
    if (performance.now() >= this.#restUntil) this.#collect();
    if (!fits()) throw this.#refusal(`reading this request may take ${inMib(bytes)}, and there is no room for that`);
  }

  #limitGrowth(used: number): void {
    const limit = GROWTH_LIMITS[this.#growthLimitsSet];
    if (limit === undefined || used <= limit.above) return;
    this.#growthLimitsSet++;
    setFlagsFromString(`--heap-growing-percent=${limit.percent}`);
  }

  async #refuseIfFull(measuring: Promise<void> | undefined): Promise<void> {
    await measuring;
    if (this.#isFull) throw this.#refusal(`objects take ${inMib(this.#live)}, which leaves no room for more`);
  }

  #refusal(cause: string): StatusError {
    const remedy = 'delete objects, or give it more with NODE_OPTIONS=--max-old-space-size=MEGABYTES';
    return new StatusError(507, 'InsufficientStorage', `kubetwin is short of memory: ${cause}; ${remedy}`);
  }

  #measureIfDue(): Promise<void> | undefined {
    return performance.now() < this.#restUntil ? undefined : this.#measure();
  }

  #measure(): Promise<void> {
    this.#measuring ??= this.#services.clock.track(this.#relieve()).finally(() => (this.#measuring = undefined));
    return this.#measuring;
  }

  async #relieve(): Promise<void> {
    const wasFull = this.#isFull;
    if (!wasFull && this.#collect() <= this.#ceiling) return;
    // History holds every earlier version of an object, a deleted one too. Clients that still need it list again.
    const { store, logger } = this.#services;
    for (const collection of store.collections()) collection.compact(store.revision);
    for (const shed of this.#shedders) shed();
    // Connections that were broken off let go of their data only as they close.
    await eventLoop();
    await eventLoop();
    if (this.#collect() > this.#ceiling && !wasFull) logger.warn('memory is nearly full, so new objects are refused');
  }

  #collect(): number {
    const started = performance.now();
    (this.#collectGarbage ??= garbageCollector())();
    this.#restUntil = started + REST_FACTOR * (performance.now() - started);
    return (this.#live = heapUsed());
  }
}

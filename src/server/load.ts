// How much the server takes on at once. The cluster's own components call in process, and never pass through here.
import type { MemoryGuard } from '../api/memory-guard.ts';
import { tooManyRequests } from '../kube/errors.ts';
import { PATIENCE } from '../transport/buffers.ts';
import type { Exchange } from '../transport/exchange.ts';
import type { ServerRequest } from './request.ts';
import { healthRoute } from './routes/health.ts';

export interface LoadLimits {
  readonly maxRequestsInflight?: number;
  /** Log, exec, attach, port-forward and proxy streams count as watches. */
  readonly maxWatches?: number;
}

const KIB = 1024;
const STREAMS: ReadonlySet<string> = new Set(['log', 'exec', 'attach', 'portforward', 'proxy']);

/** An overloaded cluster must not look dead, nor lose its leaders and its joined nodes. */
const isSpared = (request: ServerRequest): boolean =>
  healthRoute.matches(request) || (request.address?.plural === 'leases' && request.address.verb === 'update');

export class Load {
  readonly #maxRequests: number;
  readonly #maxWatches: number;
  /** When each began, oldest first. */
  readonly #requests = new Map<Exchange, number>();
  readonly #watches = new Set<Exchange>();

  constructor(memory: MemoryGuard, { maxRequestsInflight, maxWatches }: LoadLimits) {
    this.#maxRequests = maxRequestsInflight ?? Math.min(10_000, Math.floor(memory.heapLimit / (128 * KIB)));
    this.#maxWatches = maxWatches ?? Math.min(50_000, Math.floor(memory.heapLimit / (64 * KIB)));
    // The events that wait for a client keep old versions of objects alive.
    memory.onPressure(() => {
      for (const exchange of this.#watches) if (exchange.isBehind) exchange.destroy();
    });
  }

  /** Throws a 429 where there is no room. `leave` must follow; a watch keeps its place until it closes. */
  enter(request: ServerRequest, now: number): void {
    const { exchange, address } = request;
    if (address && (address.verb === 'watch' || STREAMS.has(address.subresource))) return this.#enterWatch(exchange);
    if (this.#requests.size >= this.#maxRequests && !isSpared(request) && !this.#dropOverdue(now)) {
      throw tooManyRequests('Too many requests, please try again later.', 1);
    }
    this.#requests.set(exchange, now);
  }

  leave(exchange: Exchange): void {
    this.#requests.delete(exchange);
  }

  #enterWatch(exchange: Exchange): void {
    if (this.#watches.size >= this.#maxWatches) {
      throw tooManyRequests(`Too many open watches and streams (${this.#maxWatches}), please try again later.`, 1);
    }
    this.#watches.add(exchange);
    exchange.onClose(() => this.#watches.delete(exchange));
  }

  /** A request times out only when its place is needed, which spares every other one a timer. */
  #dropOverdue(now: number): boolean {
    const [oldest] = this.#requests;
    if (oldest === undefined || now - oldest[1] < PATIENCE) return false;
    oldest[0].destroy();
    return this.#requests.delete(oldest[0]);
  }
}

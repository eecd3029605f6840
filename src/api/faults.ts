// Failures that tests ask for.
import { setTimeout as wallDelay } from 'node:timers/promises';
import type { Random } from '../clock/random.ts';
import { conflict, expired, internalError, notFound, StatusError, tooManyRequests } from '../kube/errors.ts';
import { own } from '../kube/json.ts';
import type { Watcher } from '../registry/read/watch.ts';
import { matchesRequest, type RequestFacts, type RequestMatch } from './request-match.ts';

export interface FaultRule extends RequestMatch {
  readonly times?: number;
  readonly probability?: number;
  readonly error?: number;
  readonly retryAfter?: number;
  /** Milliseconds on the wall clock, which is the one that clients' timeouts go by. */
  readonly delay?: number;
  readonly drop?: boolean;
}

export interface Tally {
  hits: number;
}

/** Thrown after the request has taken effect. A server hangs up on it, with no answer. */
export class ConnectionDropped extends Error {
  override readonly name = 'ConnectionDropped';
  readonly code = 'ECONNRESET';
}

const INJECTED = 'this failure was injected';
const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';
const REASONS = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  410: 'Expired',
  422: 'Invalid',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

function errorFor(code: number, { retryAfter }: FaultRule, request: RequestFacts): StatusError {
  if (code === 404) return notFound(request, request.name);
  if (code === 409) return conflict(request, request.name, MODIFIED);
  if (code === 429) return tooManyRequests('Too many requests, please try again later.', retryAfter ?? 1);
  if (code === 500 && retryAfter === undefined) return internalError(INJECTED);
  const details = retryAfter === undefined ? undefined : { retryAfterSeconds: retryAfter };
  return new StatusError(code, own(REASONS, String(code)) ?? 'InternalError', INJECTED, details);
}

/** The cluster's own components are spared unless they are named as the user. */
const hits = (match: RequestMatch, request: RequestFacts, isComponent: boolean): boolean =>
  (!isComponent || match.user !== undefined) && matchesRequest(match, request);

export class Faults {
  readonly #random: Random;
  readonly #rules = new Map<FaultRule, Tally>();
  readonly #watches = new Map<Watcher, readonly [request: RequestFacts, isComponent: boolean]>();
  readonly #stopping: AbortSignal;

  constructor(random: Random, stopping: AbortSignal) {
    this.#stopping = stopping;
    this.#random = random;
  }

  get isEmpty(): boolean {
    return this.#rules.size === 0;
  }

  /** In force until the result is called. */
  add(rule: FaultRule, tally: Tally): () => void {
    this.#rules.set(rule, tally);
    return () => void this.#rules.delete(rule);
  }

  /** Runs a request under the first rule that hits it, if one does. */
  async around<T>(request: RequestFacts, isComponent: boolean, run: () => Promise<T>): Promise<T> {
    const rule = this.#draw(request, isComponent);
    if (rule?.delay) await wallDelay(rule.delay, undefined, { signal: this.#stopping }).catch(() => {});
    if (rule?.error) throw errorFor(rule.error, rule, request);
    const answer = await run();
    if (rule?.drop) throw new ConnectionDropped('the connection was dropped before the answer came');
    return answer;
  }

  track(watcher: Watcher, request: RequestFacts, isComponent: boolean): void {
    this.#watches.set(watcher, [request, isComponent]);
    watcher.onStop(() => this.#watches.delete(watcher));
  }

  /** Gives how many there were. An expired watch ends with a 410, after which its client must list again. */
  endWatches(match: RequestMatch, how: 'end' | 'expire'): number {
    const chosen = [...this.#watches].filter(([, [request, isComponent]]) => hits(match, request, isComponent));
    for (const [watcher] of chosen) watcher.end(how === 'expire' ? expired('too old resource version') : undefined);
    return chosen.length;
  }

  #draw(request: RequestFacts, isComponent: boolean): FaultRule | undefined {
    for (const [rule, tally] of this.#rules) {
      const { times = Infinity, probability } = rule;
      if (tally.hits >= times || !hits(rule, request, isComponent)) continue;
      if (probability !== undefined && this.#random.fraction() >= probability) continue;
      tally.hits++;
      return rule;
    }
    return undefined;
  }
}

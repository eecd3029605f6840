// One replica at a time, chosen through a Lease. It follows client-go's rules, so the two can contend for one Lease.
import { setMaxListeners } from 'node:events';
import type { Timer } from '../clock/clock.ts';
import { isAlreadyExists, isConflict, messageOf } from '../kube/errors.ts';
import { equal } from '../kube/json.ts';
import type { ObjectRef } from '../kube/kind.ts';
import { microTimestamp, seconds } from '../kube/time.ts';
import { Lease, type LeaseSpec } from '../kube/types.ts';
import type { ComponentContext } from './component.ts';

export interface Election {
  readonly lease: Required<ObjectRef>;
  /** Unique among the candidates. */
  readonly identity: string;
  /** How long the others wait after the last renewal that they saw. 15 s by default. */
  readonly leaseDuration?: number;
  /** How long a leader goes on without a renewal. 10 s by default; it must be less than `leaseDuration`. */
  readonly renewDeadline?: number;
  /** The time between attempts. 2 s by default. */
  readonly retryPeriod?: number;
  /** Starts a term's work, which must stop when `term` aborts. Called again if the lead is lost and won back. */
  lead(term: AbortSignal): Promise<void> | void;
}

type Context = Pick<ComponentContext, 'client' | 'clock' | 'logger' | 'signal'>;

class Candidate {
  readonly #context: Context;
  readonly #election: Election;
  /** The Lease as last seen, and when it last changed by our own clock: other machines' clocks are not trusted. */
  #seen: { readonly spec: LeaseSpec; readonly at: number } | undefined;

  constructor(context: Context, election: Election) {
    this.#context = context;
    this.#election = election;
  }

  /** Takes or renews the Lease. Undefined if the server gave no verdict. */
  async claim(): Promise<boolean | undefined> {
    try {
      return await this.#context.clock.track(this.#claim());
    } catch (error) {
      if (!isConflict(error) && !isAlreadyExists(error)) {
        this.#context.logger.warn(`cannot claim the lease ${this.#election.lease.name}: ${messageOf(error)}`);
      }
      return undefined;
    }
  }

  async #claim(): Promise<boolean> {
    const { client, clock } = this.#context;
    const { lease: ref, identity, leaseDuration = seconds(15) } = this.#election;
    const lease = await client.find(Lease, ref);
    const now = clock.now();
    const renewTime = microTimestamp(now);
    const mine = { holderIdentity: identity, leaseDurationSeconds: Math.ceil(leaseDuration / 1000), renewTime };
    if (lease === undefined) {
      await client.create(Lease, { metadata: ref, spec: { ...mine, acquireTime: renewTime, leaseTransitions: 0 } });
      return true;
    }
    const { spec } = lease;
    if (this.#seen === undefined || !equal(this.#seen.spec, spec)) this.#seen = { spec, at: now };
    const isMine = spec.holderIdentity === identity;
    if (!isMine && spec.holderIdentity && now < this.#seen.at + seconds(spec.leaseDurationSeconds ?? 0)) return false;
    const takeover = isMine ? {} : { acquireTime: renewTime, leaseTransitions: (spec.leaseTransitions ?? 0) + 1 };
    await client.update(Lease, { ...lease, spec: { ...spec, ...mine, ...takeover } });
    return true;
  }

  /** Lets the next leader start without waiting for the Lease to run out. */
  async release(): Promise<void> {
    const { client, clock, logger } = this.#context;
    const { lease: ref, identity } = this.#election;
    const vacate = (lease: Lease): Lease =>
      lease.spec.holderIdentity === identity
        ? { ...lease, spec: { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 } }
        : lease;
    await clock
      .track(client.modify(Lease, ref, vacate))
      .catch((error: unknown) => logger.debug(`cannot release the lease ${ref.name}: ${messageOf(error)}`));
  }
}

/** Campaigns until the context's signal aborts, then gives up the Lease. Rejects if `lead` does. */
export async function runLeaderElection(context: Context, election: Election): Promise<void> {
  const { clock, signal } = context;
  const { renewDeadline = seconds(10), retryPeriod = seconds(2) } = election;
  const candidate = new Candidate(context, election);
  const failures: unknown[] = [];
  let term: AbortController | undefined;
  let deadline: Timer | undefined;
  const endTerm = (): void => {
    deadline?.cancel();
    term?.abort();
    term = undefined;
  };
  const beginTerm = async (): Promise<void> => {
    term = new AbortController();
    setMaxListeners(0, term.signal);
    await election.lead(term.signal);
  };

  signal.addEventListener('abort', endTerm, { once: true });
  while (!signal.aborted && failures.length === 0) {
    const asked = clock.now();
    const holds = await candidate.claim();
    if (holds === false) endTerm();
    if (holds && !signal.aborted && clock.now() < asked + renewDeadline) {
      // A timer ends the term, since a request to a server that is cut off may never return.
      deadline?.cancel();
      deadline = clock.at(asked + renewDeadline, endTerm);
      if (term === undefined) beginTerm().catch((error: unknown) => failures.push(error));
    }
    await clock.sleep(retryPeriod, signal);
  }
  signal.removeEventListener('abort', endTerm);
  endTerm();
  await candidate.release();
  if (failures.length > 0) throw failures[0];
}

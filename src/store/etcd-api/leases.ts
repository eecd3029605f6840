// Leases. They last across a restart, which, as in etcd, gives each its whole time again.
import { randomBytes } from 'node:crypto';
import type { Clock, Timer } from '../../clock/clock.ts';
import { Code, etcdError, type GrpcError } from '../etcd-protocol/grpc.ts';
import { EVERYTHING, type Keyspace, type Row } from './keyspace.ts';
import type { Turns } from './turns.ts';

interface Lease {
  readonly ttl: number;
  readonly keys: Set<string>;
  expiresAt: number;
  timer?: Timer;
}

const NOTE_PREFIX = 'etcd/lease/';
const MIN_TTL = 2;
const MAX_TTL = 9_000_000_000;
const RETRY_DELAY = 1000;

export const leaseNotFound = (): GrpcError => etcdError(Code.notFound, 'requested lease not found');

export class Leases<V> {
  readonly stop: () => void;
  readonly #keyspace: Keyspace<V>;
  readonly #turns: Turns;
  readonly #clock: Clock;
  readonly #leases = new Map<bigint, Lease>();

  constructor(keyspace: Keyspace<V>, turns: Turns, clock: Clock) {
    this.#keyspace = keyspace;
    this.#turns = turns;
    this.#clock = clock;
    for (const [name, ttl] of keyspace.store.notes) {
      if (name.startsWith(NOTE_PREFIX)) this.#add(BigInt(name.slice(NOTE_PREFIX.length)), ttl as number);
    }
    const keysBeside = (row: Row | undefined): Set<string> | undefined =>
      row && this.#leases.size > 0 ? this.#leases.get(row.payload().lease)?.keys : undefined;
    for (const row of keyspace.rows(EVERYTHING, keyspace.store.revision, { writableOnly: true }))
      keysBeside(row)?.add(row.key);
    this.stop = keyspace.onClientChange(({ key, row, previous }) => {
      keysBeside(previous)?.delete(key);
      keysBeside(row)?.add(key);
    });
  }

  has(id: bigint): boolean {
    return this.#leases.has(id);
  }

  /** The first to expire comes first. */
  ids(): bigint[] {
    return [...this.#leases].sort(([, a], [, b]) => a.expiresAt - b.expiresAt).map(([id]) => id);
  }

  grant(wantedId: bigint, wantedTtl: number): Promise<{ id: bigint; ttl: number }> {
    const id = wantedId || randomBytes(8).readBigUInt64LE() >> 1n;
    const ttl = Math.max(wantedTtl, MIN_TTL);
    return this.#turns.take(wantedId ? [EVERYTHING] : [], async () => {
      if (ttl > MAX_TTL) throw etcdError(Code.outOfRange, 'too large lease TTL');
      if (this.has(id)) throw etcdError(Code.failedPrecondition, 'lease already exists');
      await this.#keyspace.store.note(`${NOTE_PREFIX}${id}`, ttl);
      this.#add(id, ttl);
      return { id, ttl };
    });
  }

  revoke(id: bigint): Promise<void> {
    const keyspace = this.#keyspace;
    return this.#turns.take([EVERYTHING], async () => {
      const lease = this.#leases.get(id);
      if (lease === undefined) throw leaseNotFound();
      const writes = [...lease.keys].sort().map((key) => keyspace.writeOf(key, undefined));
      if (writes.length > 0) await keyspace.store.commit(writes);
      await keyspace.store.note(`${NOTE_PREFIX}${id}`, undefined);
      lease.timer?.cancel();
      this.#leases.delete(id);
    });
  }

  /** The seconds that the lease now has: 0 if it is gone or going. */
  renew(id: bigint): number {
    const lease = this.#leases.get(id);
    if (lease === undefined || lease.expiresAt <= this.#clock.now()) return 0;
    lease.expiresAt = this.#clock.now() + lease.ttl * 1000;
    this.#expireAt(id, lease, lease.expiresAt);
    return lease.ttl;
  }

  describe(id: bigint, withKeys: boolean): { ttl: number; grantedTtl?: number; keys?: string[] } {
    const lease = this.#leases.get(id);
    if (lease === undefined) return { ttl: -1 };
    const ttl = Math.max(0, Math.ceil((lease.expiresAt - this.#clock.now()) / 1000) - 1);
    return { ttl, grantedTtl: lease.ttl, keys: withKeys ? [...lease.keys] : [] };
  }

  #add(id: bigint, ttl: number): void {
    this.#leases.set(id, { ttl, keys: new Set(), expiresAt: Number.POSITIVE_INFINITY });
    this.renew(id);
  }

  #expireAt(id: bigint, lease: Lease, time: number): void {
    lease.timer?.cancel();
    lease.timer = this.#clock.at(time, () => {
      void this.#clock.track(this.revoke(id)).catch(() => {
        if (this.#leases.get(id) === lease) this.#expireAt(id, lease, this.#clock.now() + RETRY_DELAY);
      });
    });
  }
}

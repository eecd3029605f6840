// What clients have asked of the API. The cluster's own components are left out.
import { BoundedMap } from '../kube/bounded-map.ts';
import { matchesRequest, type RequestFacts, type RequestMatch } from './request-match.ts';

export interface RequestRecord extends RequestFacts {
  /** Milliseconds since 1970, on the cluster's clock. */
  readonly time: number;
  readonly groups: readonly string[];
  readonly userAgent: string;
  /** Only for a request that is not about a resource; `plural` is then empty. */
  readonly path?: string;
  /** The HTTP status; 0 if the connection was dropped. */
  readonly code: number;
}

const KEPT_RECORDS = 10_000;
const KEPT_USERS = 1000;
const KEPT_NEEDS = 10_000;
const LONGEST_TEXT = 1024;

/** The copy matters too, since a part of a string keeps the whole alive, and a URL may be a megabyte long. */
function clipped(record: RequestRecord): RequestRecord {
  const clip = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? value.slice(0, LONGEST_TEXT) : value;
  return JSON.parse(JSON.stringify(record, clip)) as RequestRecord;
}

const needOf = ({ verb, group, plural, subresource, namespace, path }: RequestRecord): string =>
  `${verb} ${path ?? `${group} ${plural} ${subresource} ${namespace}`}`;

export class RequestLog {
  /** Told of each record, as the audit log is. */
  listener: ((record: RequestRecord) => void) | undefined;
  readonly #ring: RequestRecord[] = [];
  #next = 0;
  /** Apart from the ring, so that a long run does not forget what its start needed. */
  readonly #needs = new BoundedMap<string, Map<string, RequestRecord>>(KEPT_USERS);

  add(record: RequestRecord): void {
    this.#ring[this.#next] = record;
    this.#next = (this.#next + 1) % KEPT_RECORDS;
    this.#need(record);
    // An apply that creates its object needs both verbs.
    if (record.code === 201 && record.verb !== 'create') this.#need({ ...record, verb: 'create' });
    this.listener?.(record);
  }

  forgetRecent(): void {
    this.#ring.length = this.#next = 0;
  }

  /** Oldest first. */
  records(match: RequestMatch = {}): RequestRecord[] {
    const all = [...this.#ring.slice(this.#next), ...this.#ring.slice(0, this.#next)];
    return all.filter((record) => matchesRequest(match, record));
  }

  /** One request for each permission that the user has needed, whether or not it was granted. */
  needsOf(user: string): RequestRecord[] {
    return [...(this.#needs.get(user)?.values() ?? [])];
  }

  #need(record: RequestRecord): void {
    const needs = this.#needs.get(record.user) ?? this.#needs.set(record.user, new Map());
    if (needs.size >= KEPT_NEEDS || needs.has(needOf(record))) return;
    const kept = clipped(record);
    needs.set(needOf(kept), kept);
  }
}

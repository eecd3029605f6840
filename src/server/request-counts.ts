import type { Resources } from '../registry/resources.ts';
import type { Exchange } from '../transport/exchange.ts';
import type { ResourceAddress } from './request.ts';

/** The real server's upper bounds, in seconds. */
export const BUCKETS: readonly number[] = [
  0.005,
  0.025,
  0.05,
  0.1,
  0.2,
  0.4,
  0.6,
  0.8,
  1,
  1.25,
  1.5,
  2,
  3,
  4,
  5,
  6,
  8,
  10,
  15,
  20,
  30,
  45,
  60,
  Number.POSITIVE_INFINITY,
];

/** The requests of one verb on one resource. */
export interface Series {
  readonly labels: Readonly<Record<string, string>>;
  readonly byCode: Map<number, number>;
  /** Not cumulative. */
  readonly byBucket: Float64Array;
  seconds: number;
}

function verbOf({ method, headers }: Exchange, { verb }: ResourceAddress): string {
  if (verb === 'list' || verb === 'watch') return verb.toUpperCase();
  return headers['content-type']?.startsWith('application/apply-patch') && verb === 'patch' ? 'APPLY' : method;
}

/** Plain tallies, so that a request pays for one look-up and the metrics library loads only when someone asks. */
export class RequestCounts {
  readonly #resources: Resources;
  readonly #series = new Map<string, Series>();

  constructor(resources: Resources) {
    this.#resources = resources;
  }

  /** Only what is served is counted, so that made-up paths cannot add series without end. */
  add(exchange: Exchange, address: ResourceAddress | undefined, dryRun: boolean, milliseconds: number): void {
    if (address?.verb === undefined) return;
    const { group, version, plural, subresource, namespace, name } = address;
    const verb = verbOf(exchange, address);
    const scope = name !== '' || verb === 'POST' ? 'resource' : namespace === '' ? 'cluster' : 'namespace';
    const key = `${verb}/${group}/${version}/${plural}/${subresource}/${scope}/${dryRun}`;
    let series = this.#series.get(key);
    if (series === undefined) {
      const info = this.#resources.find(address)?.info;
      if (!info || (subresource !== '' && !info.subresources.some((each) => each.name === subresource))) return;
      const labels = {
        component: 'apiserver',
        dry_run: dryRun ? 'All' : '',
        group,
        resource: plural,
        scope,
        subresource,
        verb,
        version,
      };
      series = { labels, byCode: new Map(), byBucket: new Float64Array(BUCKETS.length), seconds: 0 };
      this.#series.set(key, series);
    }
    const code = exchange.status || 101;
    const seconds = milliseconds / 1000;
    const bucket = BUCKETS.findIndex((bound) => seconds <= bound);
    series.byCode.set(code, (series.byCode.get(code) ?? 0) + 1);
    series.byBucket[bucket] = (series.byBucket[bucket] ?? 0) + 1;
    series.seconds += seconds;
  }

  all(): Series[] {
    return [...this.#series.values()];
  }
}

// Draws samples for the built-in kinds: each is a base with a few more fields, and sometimes one fault.
import { Random } from '../../../src/clock/random.ts';
import { joinApiVersion } from '../../../src/kube/kind.ts';
import type { ApiResource } from '../../../src/schema/catalog/catalog.ts';
import { equal, type Fields, isObject, merged } from '../../parity/json.ts';
import type { Step } from '../../parity/step.ts';
import { merge, request, settle } from '../../parity/steps.ts';
import { BASES, LEEWAY, PREREQUISITES, SETTLED_CONDITIONS, WHEN_STORED } from './bases.ts';
import { Builder, pick } from './builder.ts';
import { addFault } from './faults.ts';
import { catalog, fieldsSetIn, lookUp, type Site, sitesOf } from './fields.ts';

const FAULT_SHARE = 0.5;
const MOST_ADDED_FIELDS = 3;
/** Of this many fields drawn for a sample, the one that has been set least often wins. */
const CANDIDATES = 12;

export interface SampledKind {
  /** `apps/v1/Deployment` */
  readonly name: string;
  readonly type: string;
  readonly collection: string;
  readonly base: Fields & { metadata: Fields };
  readonly sites: readonly Site[];
  /** What must exist before its samples are sent. */
  readonly setUp: readonly Step[];
}

export interface Sample {
  readonly number: number;
  readonly kind: SampledKind;
  readonly step: Step;
  /** The ids of the fields that it sets. */
  readonly fields: readonly string[];
  /** Where it was made wrong on purpose. */
  readonly fault: string | undefined;
}

export interface Draw {
  readonly seed: number;
  readonly count: number;
  /** Kinds or plurals; none means all. */
  readonly kinds: readonly string[];
  readonly updates: boolean;
}

function chooseResources({ kinds, updates }: Draw): ApiResource[] {
  const writable = catalog.resources.filter(({ verbs }) => verbs.includes(updates ? 'patch' : 'create'));
  if (kinds.length === 0) return writable;
  return kinds.flatMap((name) => {
    const found = writable.filter(({ kind, plural }) => [kind.toLowerCase(), plural].includes(name.toLowerCase()));
    if (found.length === 0) throw new Error(`--kinds: ${name} is not a writable kind`);
    return found;
  });
}

function storing(base: SampledKind['base'], collection: string, type: string): Step[] {
  const create = request('POST', collection, base, { setup: true });
  const conditions = lookUp(SETTLED_CONDITIONS, type);
  if (!conditions) return [create];
  return [create, settle(`${collection}/${String(base.metadata.name)}`, { 'status.conditions.*.type': conditions })];
}

function sampledKind({ group, version, kind, plural, namespaced }: ApiResource, updates: boolean): SampledKind {
  const apiVersion = joinApiVersion(group, version);
  const type = catalog.typeName(apiVersion, kind) ?? kind;
  const collection = `/${group ? 'apis' : 'api'}/${apiVersion}/${namespaced ? 'namespaces/{{ns}}/' : ''}${plural}`;
  const written = { apiVersion, kind, metadata: { name: '{{ns}}-a' }, ...lookUp(BASES, type) };
  const start = structuredClone(merged(written, (updates && lookUp(WHEN_STORED, type)) || {})) as Fields;
  const base = new Builder(new Random(0)).complete(start, type) as SampledKind['base'];
  const setUp = updates ? storing(base, collection, type) : (lookUp(PREREQUISITES, type) ?? []);
  return { name: `${apiVersion}/${kind}`, type, collection, base, sites: sitesOf(type), setUp };
}

/** The merge patch that turns `base` into `changed`. */
function patchBetween(base: unknown, changed: unknown): unknown {
  if (!isObject(base) || !isObject(changed)) return changed ?? null;
  const keys = Object.keys({ ...base, ...changed }).filter((key) => !equal(base[key], changed[key]));
  return Object.fromEntries(keys.map((key) => [key, patchBetween(base[key], changed[key])]));
}

function dryRun({ type, collection, base }: SampledKind, object: Fields, updates: boolean): Step {
  const more = { query: 'dryRun=All', anyCauseOrder: true, ...lookUp(LEEWAY, type) };
  if (!updates) return request('POST', collection, object, more);
  return merge(`${collection}/${String(base.metadata.name)}`, patchBetween(base, object), more);
}

/** The same draw always gives the same samples, and a larger count only adds to them. */
export function generate(draw: Draw): { kinds: SampledKind[]; samples: Sample[] } {
  const random = new Random(draw.seed);
  const builder = new Builder(random);
  const kinds = chooseResources(draw).map((resource) => sampledKind(resource, draw.updates));
  // Large kinds get more samples, though not in proportion: they share most of their fields.
  const lottery = kinds.flatMap((kind) => Array.from({ length: Math.ceil(Math.sqrt(kind.sites.length)) }, () => kind));
  const uses = new Map<string, number>();
  const usesOf = ({ id }: Site): number => uses.get(id) ?? 0;

  const samples = Array.from({ length: draw.count }, (_, index): Sample => {
    const kind = kinds[index] ?? pick(random, lottery);
    const object = structuredClone(kind.base);
    for (let left = random.between(1, MOST_ADDED_FIELDS); left > 0; left--) {
      const candidates = Array.from({ length: CANDIDATES }, () => pick(random, kind.sites));
      const site = candidates.reduce((a, b) => (usesOf(b) < usesOf(a) ? b : a));
      builder.set(object, kind.type, site.path);
    }
    const fault = random.fraction() < FAULT_SHARE ? addFault(random, object, kind.base) : undefined;
    const fields = [...new Set(fieldsSetIn(object, kind.type))];
    for (const id of fields) uses.set(id, (uses.get(id) ?? 0) + 1);
    return { number: index + 1, kind, step: dryRun(kind, object, draw.updates), fields, fault };
  });
  return { kinds, samples };
}

import { z } from 'zod';
import type { Call } from '../http/operation.ts';
import { checkedVersion, minorOf, PATCH_VERSION } from '../model/checks.ts';
import { CloudError, invalid } from '../model/errors.ts';
import { Collection, type CollectionOptions, segment } from '../model/inventory.ts';
import { type Resource, type StateNames, stateOf } from '../model/resource.ts';

/** `zones` is the older spelling, which clients use when they are given a project id and a zone. */
export const PARENT = '/(v1|v1beta1)/projects/{project+}/(locations|zones)/{location}';
export const CLUSTER = `${PARENT}/clusters/{cluster}`;

export const DEFAULT_VERSION = `${PATCH_VERSION}-gke.1`;

const STATES: StateNames = {
  creating: 'PROVISIONING',
  updating: 'RECONCILING',
  deleting: 'STOPPING',
  settled: 'RUNNING',
};

export const statusOf = (resource: Resource): string => stateOf(resource, STATES);

export const Name = z
  .string()
  .regex(
    /^[a-z]([a-z\d-]{0,38}[a-z\d])?$/,
    'must be at most 40 lower-case letters, digits and hyphens, from a letter to a letter or digit',
  );

/** The SDKs send an enum as its number, and gcloud as its name. `names` are in order of number. */
export const enumOf = <const Names extends readonly [string, ...string[]]>(names: Names): z.ZodType<Names[number]> =>
  z.preprocess((value) => (typeof value === 'number' ? names[value] : value), z.enum(names));

/** A request may give an alias, or only a minor version. */
export function versionOf(asked: string | undefined, otherwise: string): string {
  if (!asked || asked === '-') return otherwise;
  if (asked === 'latest' || asked === minorOf(DEFAULT_VERSION)) return DEFAULT_VERSION;
  const full = checkedVersion(asked) === minorOf(asked) ? `${asked}.0` : asked;
  return full.includes('-') ? full : `${full}-gke.1`;
}

export const regionOf = (location: string): string => location.replace(/-[a-z]$/, '');
export const isZone = (location: string): boolean => regionOf(location) !== location;

export function locationIn(call: Call): string {
  const location = call.param('location');
  if (/^[a-z]{1,20}-[a-z]{1,20}\d{1,2}(-[a-z])?$/.test(location)) return location;
  throw invalid(`Location "${location}" does not exist.`);
}

export const parentName = (call: Call, location = locationIn(call)): string =>
  `projects/${call.param('project')}/${isZone(location) ? 'zones' : 'locations'}/${location}`;

/** A document holds only its resource's name, since the address depends on how the client reached us. */
export const linkTo = ({ origin }: Call, resourceName: string): string => `${origin}/v1/${resourceName}`;

export const namedErrors = (parent: string): Pick<CollectionOptions<unknown>, 'missing' | 'taken'> => ({
  missing: (name) => new CloudError('notFound', `Not found: ${parent}/${name}.`),
  taken: (name) => `Already exists: ${parent}/${name}.`,
});

const projectPath = (call: Call): string => `gke/projects/${segment(call.param('project'))}`;

/** A collection in the location that the path names. */
export const located = <Document>(
  call: Call,
  plural: string,
  options: Omit<CollectionOptions<Document>, 'path'>,
): Collection<Document> =>
  new Collection(call.inventory, {
    path: `${projectPath(call)}/${locationIn(call)}/${plural}`,
    ...namedErrors(`${parentName(call)}/${plural}`),
    ...options,
  });

/** The location `-` lists everywhere. */
export function listed<Document>(call: Call, plural: string): Resource<Document>[] {
  const location = call.param('location') === '-' ? '[^/]+' : locationIn(call);
  return call.inventory.matching(new RegExp(`^${projectPath(call)}/${location}/${plural}/[^/]+$`));
}

/** Google's JSON leaves out a list that is empty. */
export const listOf = (key: string, items: readonly object[]): object => (items.length > 0 ? { [key]: items } : {});

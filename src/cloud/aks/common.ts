import { z } from 'zod';
import { Answer, type Call, type Operation, operation } from '../http/operation.ts';
import { pageOf } from '../http/paging.ts';
import { checkedVersion, minorOf, PATCH_VERSION } from '../model/checks.ts';
import { CloudError, invalid } from '../model/errors.ts';
import { Collection, segment } from '../model/inventory.ts';
import { type Resource, type StateNames, stateOf } from '../model/resource.ts';

export const SUBSCRIPTION = '/subscriptions/{subscription}';
export const GROUP = `${SUBSCRIPTION}/resourceGroups/{group}`;
export const PROVIDER = 'Microsoft.ContainerService';
export const CLUSTER = `${GROUP}/providers/${PROVIDER}/managedClusters/{cluster}`;

/** The one subscription that signing in finds. Any other id works too. */
export const SUBSCRIPTION_ID = '00000000-0000-0000-0000-000000000000';
export const TENANT_ID = '11111111-1111-1111-1111-111111111111';

const STATES: StateNames = { creating: 'Creating', updating: 'Updating', deleting: 'Deleting', settled: 'Succeeded' };
const RETRY_AFTER = { 'retry-after': '1' };

export const provisioningStateOf = (resource: Resource): string => stateOf(resource, STATES);

export const subscriptionPath = (call: Call): string =>
  `aks/subscriptions/${segment(call.param('subscription').toLowerCase())}`;

/** `West Europe` and `westeurope` are the same place. */
export const Location = z
  .string()
  .transform((text) => text.toLowerCase().replaceAll(' ', ''))
  .pipe(z.string().regex(/^[a-z][a-z\d]{0,39}$/, 'must be the name of a region'));

export function nameIn(call: Call, param: string, pattern: RegExp, rule: string): string {
  const name = call.param(param);
  if (pattern.test(name)) return name;
  throw invalid(`The name '${name}' is not valid. It must be ${rule}.`);
}

/** What runs, for a version that may name no patch. */
export function fullVersion(version: string): string {
  if (checkedVersion(version) !== minorOf(version)) return version;
  return version === minorOf(PATCH_VERSION) ? PATCH_VERSION : `${version}.0`;
}

export function valuePage<Document>(
  call: Call,
  all: readonly Resource<Document>[],
  view: (resource: Resource<Document>) => object,
): object {
  const { items, next } = pageOf(all, call.query, { size: '$top', token: '$skipToken' });
  const query = new URLSearchParams({ ...Object.fromEntries(call.query), $skipToken: next ?? '' });
  return { value: items.map(view), nextLink: next && `${call.origin}${call.path}?${query.toString()}` };
}

const operationsOf = (call: Call): Collection<object> =>
  new Collection(call.inventory, { path: `${subscriptionPath(call)}/operations`, noun: 'operation' });

const OPERATIONS = `${SUBSCRIPTION}/providers/${PROVIDER}`;

/** The links that a client polls. Undefined when changes take no time. */
function trackingHeaders(call: Call): Answer['headers'] | undefined {
  const { inventory, random, origin, query } = call;
  if (inventory.deadline === inventory.now) return undefined;
  const { name } = operationsOf(call).create(random.uid(), { startTime: new Date(inventory.now).toISOString() });
  const base = origin + OPERATIONS.replace('{subscription}', encodeURIComponent(call.param('subscription')));
  const tail = `${name}?api-version=${encodeURIComponent(query.get('api-version') ?? '')}`;
  return {
    'azure-asyncoperation': `${base}/operations/${tail}`,
    location: `${base}/operationresults/${tail}`,
    ...RETRY_AFTER,
  };
}

/** The answer to a PUT. */
export function saved(call: Call, { change }: Resource, view: object): Answer {
  const { location: _, ...headers } = trackingHeaders(call) ?? {};
  return new Answer(change?.kind === 'creating' ? 201 : 200, view, headers);
}

/** The answer to a change that gives nothing back. */
export function accepted(call: Call, doneStatus = 204): Answer {
  const headers = trackingHeaders(call);
  return new Answer(headers ? 202 : doneStatus, undefined, headers);
}

/** Resource Manager takes the deletion of what is not there as a success. */
export function deleting(call: Call, collection: Pick<Collection<unknown>, 'find' | 'delete'>, name: string): Answer {
  if (collection.find(name) === undefined) return new Answer(204);
  collection.delete(name);
  return accepted(call);
}

export const missingChild =
  (noun: string) =>
  (name: string): CloudError =>
    new CloudError('notFound', `The ${noun} '${name}' was not found.`, 'NotFound');

export const TRACKING_OPERATIONS: readonly Operation[] = [
  operation('OperationStatus_Get', `GET ${OPERATIONS}/operations/{id}`, (call) => {
    const { name, document, change } = operationsOf(call).get(call.param('id'));
    return new Answer(200, { name, ...document, status: change ? 'InProgress' : 'Succeeded' }, change && RETRY_AFTER);
  }),
  operation('OperationResult_Get', `GET ${OPERATIONS}/operationresults/{id}`, (call) =>
    operationsOf(call).get(call.param('id')).change ? new Answer(202, undefined, RETRY_AFTER) : new Answer(204),
  ),
];

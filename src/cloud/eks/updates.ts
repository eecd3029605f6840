// The record of each change to a cluster, node group or add-on, which waiters poll.
import { type Call, type Operation, operation } from '../http/operation.ts';
import { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { addonsOf } from './addon-document.ts';
import { clusterIn } from './cluster-document.ts';
import { epochSeconds, namesPage } from './common.ts';
import { nodegroupsOf } from './nodegroup-document.ts';

const updatesOf = ({ inventory }: Call, subject: Resource): Collection<object> =>
  new Collection(inventory, { path: `${subject.path}/updates`, noun: 'update' });

const view = ({ document, change }: Resource<object>): object => ({
  update: { ...document, status: change ? 'InProgress' : 'Successful' },
});

/** `changes` are keyed by the service's names for them, such as `DesiredSize`. */
export function recordUpdate(
  call: Call,
  subject: Resource,
  type: string,
  changes: Readonly<Record<string, unknown>>,
): object {
  const id = call.random.uid();
  const params = Object.entries(changes)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ type: name, value: typeof value === 'string' ? value : JSON.stringify(value) }));
  return view(updatesOf(call, subject).create(id, { id, type, params, createdAt: epochSeconds(call), errors: [] }));
}

function subjectOf(call: Call): Resource {
  const cluster = clusterIn(call);
  const nodegroup = call.query.get('nodegroupName');
  const addon = call.query.get('addonName');
  if (nodegroup) return nodegroupsOf(call, cluster).get(nodegroup);
  return addon ? addonsOf(call, cluster).get(addon) : cluster;
}

export const UPDATE_OPERATIONS: readonly Operation[] = [
  operation('ListUpdates', 'GET /clusters/{cluster}/updates', (call) =>
    namesPage(call, 'updateIds', updatesOf(call, subjectOf(call)).list()),
  ),
  operation('DescribeUpdate', 'GET /clusters/{cluster}/updates/{id}', (call) =>
    view(updatesOf(call, subjectOf(call)).get(call.param('id'))),
  ),
];

// Maintenance windows are recorded. Nothing happens in them.
import { z } from 'zod';
import { bodyOf, opaque } from '../http/body.ts';
import { Answer, type Call, type Operation, operation } from '../http/operation.ts';
import { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { clusterIn } from './cluster-document.ts';
import { CLUSTER, missingChild, PROVIDER, valuePage } from './common.ts';

const ALL = `${CLUSTER}/maintenanceConfigurations`;
const NOUN = 'maintenance configuration';

const configurationsIn = (call: Call): Collection<object> =>
  new Collection(call.inventory, {
    path: `${clusterIn(call).path}/maintenanceConfigurations`,
    noun: NOUN,
    ignoreCase: true,
    instant: true,
    missing: missingChild(NOUN),
  });

const view = (call: Call, { name, document }: Resource<object>): object => ({
  id: `${clusterIn(call).document.id}/maintenanceConfigurations/${name}`,
  name,
  type: `${PROVIDER}/managedClusters/maintenanceConfigurations`,
  properties: document,
});

export const MAINTENANCE_OPERATIONS: readonly Operation[] = [
  operation('MaintenanceConfigurations_CreateOrUpdate', `PUT ${ALL}/{name}`, (call) => {
    const { properties } = bodyOf(call, z.object({ properties: opaque.default({}) }));
    return view(call, configurationsIn(call).save(call.param('name'), properties));
  }),
  operation('MaintenanceConfigurations_Get', `GET ${ALL}/{name}`, (call) =>
    view(call, configurationsIn(call).get(call.param('name'))),
  ),
  operation('MaintenanceConfigurations_ListByManagedCluster', `GET ${ALL}`, (call) =>
    valuePage(call, configurationsIn(call).list(), (each) => view(call, each)),
  ),
  operation('MaintenanceConfigurations_Delete', `DELETE ${ALL}/{name}`, (call) => {
    const configurations = configurationsIn(call);
    if (!configurations.find(call.param('name'))) return new Answer(204);
    configurations.delete(call.param('name'));
    return new Answer(200);
  }),
];

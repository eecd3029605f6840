import { z } from 'zod';
import { bodyOf, textMap } from '../http/body.ts';
import { Answer, type Call, type Operation, operation } from '../http/operation.ts';
import { CloudError } from '../model/errors.ts';
import { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { GROUP, Location, nameIn, SUBSCRIPTION, subscriptionPath, valuePage } from './common.ts';

const DEFAULT_LOCATION = 'eastus';

const Group = z.looseObject({ location: Location, tags: textMap.optional() });
type Group = z.infer<typeof Group>;

const groupsOf = (call: Call): Collection<Group> =>
  new Collection(call.inventory, {
    path: `${subscriptionPath(call)}/groups`,
    noun: 'resource group',
    ignoreCase: true,
    instant: true,
    missing: (name) =>
      new CloudError('notFound', `Resource group '${name}' could not be found.`, 'ResourceGroupNotFound'),
  });

const groupNameIn = (call: Call): string =>
  nameIn(call, 'group', /^[\p{L}\d_().-]{0,89}[\p{L}\d_()-]$/u, 'at most 90 letters, digits and any of _().-');

/** A cluster's group is made if it is missing, so that code which only makes clusters needs no second client. */
export const ensureGroup = (call: Call, location: string): Resource<Group> =>
  groupsOf(call).find(call.param('group')) ?? groupsOf(call).create(groupNameIn(call), { location });

const view = (call: Call, { name, document }: Resource<Group>): object => ({
  ...document,
  id: `/subscriptions/${call.param('subscription')}/resourceGroups/${name}`,
  name,
  type: 'Microsoft.Resources/resourceGroups',
  properties: { provisioningState: 'Succeeded' },
});

function getGroup(call: Call): object {
  const name = call.param('group');
  const groups = groupsOf(call);
  // `az aks create` reads the group's location before it sends the cluster that would make the group.
  if (call.headers.commandname === 'aks create' && !groups.find(name)) {
    return view(call, { path: '', name, document: { location: DEFAULT_LOCATION } });
  }
  return view(call, groups.get(name));
}

export const GROUP_OPERATIONS: readonly Operation[] = [
  operation('ResourceGroups_CreateOrUpdate', `PUT ${GROUP}`, (call) => {
    const groups = groupsOf(call);
    const status = groups.find(call.param('group')) ? 200 : 201;
    return new Answer(status, view(call, groups.save(groupNameIn(call), bodyOf(call, Group))));
  }),
  operation('ResourceGroups_Get', `GET ${GROUP}`, getGroup),
  operation(
    'ResourceGroups_CheckExistence',
    `HEAD ${GROUP}`,
    (call) => new Answer(groupsOf(call).find(call.param('group')) ? 204 : 404),
  ),
  operation('ResourceGroups_List', `GET ${SUBSCRIPTION}/resourceGroups`, (call) =>
    valuePage(call, groupsOf(call).list(), (group) => view(call, group)),
  ),
  operation('ResourceGroups_Update', `PATCH ${GROUP}`, (call) => {
    const { name, document } = groupsOf(call).get(call.param('group'));
    return view(
      call,
      groupsOf(call).amend(name, { ...document, ...bodyOf(call, z.object({ tags: textMap.optional() })) }),
    );
  }),
  operation('ResourceGroups_Delete', `DELETE ${GROUP}`, (call) => {
    groupsOf(call).delete(call.param('group'));
    return new Answer(200);
  }),
];

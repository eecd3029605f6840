// Add-ons are recorded. Nothing is installed for them.
import { omit } from '../../kube/json.ts';
import { bodyOf } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import type { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { Addon, AddonSettings, addonsOf } from './addon-document.ts';
import { clusterIn, settledClusterIn } from './cluster-document.ts';
import { arnOf, createOnce, epochSeconds, namesPage, statusOf } from './common.ts';
import { recordUpdate } from './updates.ts';

const ALL = '/clusters/{cluster}/addons';

const addonsIn = (call: Call): Collection<Addon> => addonsOf(call, clusterIn(call));

// An answer lists pod identity associations by ARN, not as they are sent, and we make none.
const view = (addon: Resource<Addon>): object => ({
  addon: { ...omit(addon.document, 'podIdentityAssociations'), status: statusOf(addon) },
});

function createAddon(call: Call): object {
  const cluster = settledClusterIn(call);
  const sent = bodyOf(call, Addon);
  const document = {
    addonVersion: 'v1.0.0-eksbuild.1',
    ...sent,
    addonArn: arnOf(call, 'addon', cluster.name, sent.addonName, call.random.uid()),
    clusterName: cluster.name,
    health: { issues: [] },
    createdAt: epochSeconds(call),
    modifiedAt: epochSeconds(call),
  };
  return view(createOnce(addonsOf(call, cluster), sent.addonName, document));
}

function updateAddon(call: Call): object {
  const addons = addonsIn(call);
  const addon = addons.get(call.param('addon'));
  const sent = bodyOf(call, AddonSettings);
  addons.update(addon.name, { ...addon.document, ...sent, modifiedAt: epochSeconds(call) });
  return recordUpdate(call, addon, 'AddonUpdate', {
    AddonVersion: sent.addonVersion,
    ServiceAccountRoleArn: sent.serviceAccountRoleArn,
    ConfigurationValues: sent.configurationValues,
  });
}

export const ADDON_OPERATIONS: readonly Operation[] = [
  operation('CreateAddon', `POST ${ALL}`, createAddon),
  operation('ListAddons', `GET ${ALL}`, (call) => namesPage(call, 'addons', addonsIn(call).list())),
  operation('DescribeAddon', `GET ${ALL}/{addon}`, (call) => view(addonsIn(call).get(call.param('addon')))),
  operation('DeleteAddon', `DELETE ${ALL}/{addon}`, (call) => view(addonsIn(call).delete(call.param('addon')))),
  operation('UpdateAddon', `POST ${ALL}/{addon}/update`, updateAddon),
];

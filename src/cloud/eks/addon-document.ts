import { z } from 'zod';
import type { Call } from '../http/operation.ts';
import { Collection } from '../model/inventory.ts';
import type { Cluster } from './cluster-document.ts';
import { Creation, nameOfAtMost } from './common.ts';

export const AddonSettings = z.object({
  addonVersion: z.string().optional(),
  serviceAccountRoleArn: z.string().optional(),
  configurationValues: z.string().optional(),
});

export const Addon = z.looseObject({ ...Creation.shape, ...AddonSettings.shape, addonName: nameOfAtMost(100) });
export type Addon = z.infer<typeof Addon>;

export const addonsOf = ({ inventory }: Call, cluster: Cluster): Collection<Addon> =>
  new Collection(inventory, { path: `${cluster.path}/addons`, noun: 'addon', taken: () => 'Addon already exists.' });

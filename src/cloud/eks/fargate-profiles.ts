import { z } from 'zod';
import { bodyOf, textMap, texts } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { type Cluster, clusterIn, settledClusterIn } from './cluster-document.ts';
import {
  arnOf,
  Creation,
  createOnce,
  epochSeconds,
  nameOfAtMost,
  namesPage,
  signatureOf,
  siteOf,
  statusOf,
} from './common.ts';

const ALL = '/clusters/{cluster}/fargate-profiles';

const Profile = z.looseObject({
  ...Creation.shape,
  fargateProfileName: nameOfAtMost(63),
  podExecutionRoleArn: z.string().min(1),
  subnets: texts.optional(),
  selectors: z
    .array(z.object({ namespace: z.string().min(1).max(63), labels: textMap.optional() }))
    .max(5)
    .default([]),
});
type Profile = z.infer<typeof Profile>;

export const fargateProfilesOf = (call: Call, cluster: Cluster): Collection<Profile> =>
  new Collection(call.inventory, {
    path: `${cluster.path}/fargateProfiles`,
    noun: 'Fargate Profile',
    backingOf: ({ fargateProfileName: name, subnets, selectors }) => ({
      type: 'fargateProfile',
      clusterId: cluster.document.id,
      name,
      site: siteOf(signatureOf(call).region, subnets),
      selectors,
    }),
  });

const profilesIn = (call: Call): Collection<Profile> => fargateProfilesOf(call, clusterIn(call));

const view = (profile: Resource<Profile>): object => ({
  fargateProfile: { ...profile.document, status: statusOf(profile) },
});

function createProfile(call: Call): object {
  const cluster = settledClusterIn(call);
  const sent = bodyOf(call, Profile);
  const name = sent.fargateProfileName;
  const document = {
    subnets: cluster.document.resourcesVpcConfig?.subnetIds,
    ...sent,
    fargateProfileArn: arnOf(call, 'fargateprofile', cluster.name, name, call.random.uid()),
    clusterName: cluster.name,
    createdAt: epochSeconds(call),
    health: { issues: [] },
  };
  return view(createOnce(fargateProfilesOf(call, cluster), name, document));
}

export const FARGATE_OPERATIONS: readonly Operation[] = [
  operation('CreateFargateProfile', `POST ${ALL}`, createProfile),
  operation('ListFargateProfiles', `GET ${ALL}`, (call) =>
    namesPage(call, 'fargateProfileNames', profilesIn(call).list()),
  ),
  operation('DescribeFargateProfile', `GET ${ALL}/{profile}`, (call) =>
    view(profilesIn(call).get(call.param('profile'))),
  ),
  operation('DeleteFargateProfile', `DELETE ${ALL}/{profile}`, (call) =>
    view(profilesIn(call).delete(call.param('profile'))),
  ),
];

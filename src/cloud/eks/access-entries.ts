// Access entries are recorded, not enforced: an access key id does not tell whose it is.
import { z } from 'zod';
import { bodyOf, texts } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { pageOf } from '../http/paging.ts';
import { CloudError } from '../model/errors.ts';
import { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { type Cluster, clusterIn } from './cluster-document.ts';
import { arnOf, CALLER_ARN, Creation, createOnce, epochSeconds, namesPage, PAGING } from './common.ts';

const ALL = '/clusters/{cluster}/access-entries';
const ONE = `${ALL}/{principal+}`;
const PRINCIPAL = /^arn:aws[\w-]*:iam::(\d{12}):(role|user|root)(?:\/(?:.*\/)?([^/]+))?$/;
const ADMIN_POLICY = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy';

const Settings = z.object({ kubernetesGroups: texts.optional(), username: z.string().optional() });
const Entry = z.looseObject({
  ...Creation.shape,
  ...Settings.shape,
  principalArn: z.string().regex(PRINCIPAL, 'must be the ARN of an IAM user or role'),
});
type Entry = z.infer<typeof Entry>;

const Association = z.object({
  policyArn: z.string().startsWith('arn:'),
  accessScope: z.object({ type: z.enum(['cluster', 'namespace']), namespaces: texts.default([]) }),
});
type Association = z.infer<typeof Association>;

const usesEntries = ({ document }: Cluster): boolean => document.accessConfig?.authenticationMode !== 'CONFIG_MAP';

const entriesOf = ({ inventory }: Call, cluster: Cluster): Collection<Entry> =>
  new Collection(inventory, { path: `${cluster.path}/accessEntries`, noun: 'access entry', instant: true });

const policiesOf = ({ inventory }: Call, entry: Resource): Collection<object> =>
  new Collection(inventory, { path: `${entry.path}/policies`, noun: 'policy association', instant: true });

function entriesIn(call: Call): Collection<Entry> {
  const cluster = clusterIn(call);
  if (usesEntries(cluster)) return entriesOf(call, cluster);
  throw new CloudError(
    'precondition',
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
  );
}

const entryIn = (call: Call): Resource<Entry> => entriesIn(call).get(call.param('principal'));

function newEntry(call: Call, cluster: Cluster, sent: Entry): Entry {
  const [, account = '', kind = '', name = ''] = PRINCIPAL.exec(sent.principalArn) ?? [];
  return {
    type: 'STANDARD',
    kubernetesGroups: [],
    username: kind === 'role' ? `arn:aws:sts::${account}:assumed-role/${name}/{{SessionName}}` : sent.principalArn,
    ...sent,
    accessEntryArn: arnOf(call, 'access-entry', cluster.name, kind, account, name, call.random.uid()),
    clusterName: cluster.name,
    createdAt: epochSeconds(call),
    modifiedAt: epochSeconds(call),
  };
}

function associate(call: Call, entry: Resource, sent: Association): object {
  const times = { associatedAt: epochSeconds(call), modifiedAt: epochSeconds(call) };
  return policiesOf(call, entry).save(sent.policyArn, { ...sent, ...times }).document;
}

/** Gives whoever creates a cluster an administrator's entry, unless they asked for none. */
export function admitCreator(call: Call, cluster: Cluster): void {
  if (!usesEntries(cluster) || cluster.document.accessConfig?.bootstrapClusterCreatorAdminPermissions === false) return;
  const entry = entriesOf(call, cluster).create(
    CALLER_ARN,
    newEntry(call, cluster, { principalArn: CALLER_ARN, tags: {} }),
  );
  associate(call, entry, { policyArn: ADMIN_POLICY, accessScope: { type: 'cluster', namespaces: [] } });
}

const subjectOf = (call: Call): object => ({
  clusterName: call.param('cluster'),
  principalArn: call.param('principal'),
});

export const ACCESS_OPERATIONS: readonly Operation[] = [
  operation('CreateAccessEntry', `POST ${ALL}`, (call) => {
    const entry = newEntry(call, clusterIn(call), bodyOf(call, Entry));
    return { accessEntry: createOnce(entriesIn(call), entry.principalArn, entry).document };
  }),
  operation('ListAccessEntries', `GET ${ALL}`, (call) => {
    const policy = call.query.get('associatedPolicyArn');
    const entries = entriesIn(call).list();
    return namesPage(
      call,
      'accessEntries',
      policy ? entries.filter((entry) => policiesOf(call, entry).find(policy)) : entries,
    );
  }),
  operation('DescribeAccessEntry', `GET ${ONE}`, (call) => ({ accessEntry: entryIn(call).document })),
  operation('UpdateAccessEntry', `POST ${ONE}`, (call) => {
    const { name, document } = entryIn(call);
    const changed = { ...document, ...bodyOf(call, Settings), modifiedAt: epochSeconds(call) };
    return { accessEntry: entriesIn(call).update(name, changed).document };
  }),
  operation('DeleteAccessEntry', `DELETE ${ONE}`, (call) => {
    entriesIn(call).delete(call.param('principal'));
    return {};
  }),
  operation('AssociateAccessPolicy', `POST ${ONE}/access-policies`, (call) => ({
    ...subjectOf(call),
    associatedAccessPolicy: associate(call, entryIn(call), bodyOf(call, Association)),
  })),
  operation('ListAssociatedAccessPolicies', `GET ${ONE}/access-policies`, (call) => {
    const { items, next } = pageOf(policiesOf(call, entryIn(call)).list(), call.query, PAGING);
    return { ...subjectOf(call), associatedAccessPolicies: items.map(({ document }) => document), nextToken: next };
  }),
  operation('DisassociateAccessPolicy', `DELETE ${ONE}/access-policies/{policy+}`, (call) => {
    policiesOf(call, entryIn(call)).delete(call.param('policy'));
    return {};
  }),
];

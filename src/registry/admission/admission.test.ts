import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { start } from '../../../test/support/admission.ts';
import { image, selecting } from '../../../test/support/workloads.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  createCluster,
  CustomResourceDefinition,
  Deployment,
  kindOf,
  type KubeObject,
  Namespace,
  Node,
  Pod,
  ResourceQuota,
} from '../../index.ts';

const aPod = (name: string, namespace = 'default') => ({ metadata: { name, namespace }, spec: image(1) });

describe('quotas', () => {
  test.each(['memory', 'disk'])('concurrent creations spend a quota exactly, in %s', async (where) => {
    const dataDir = where === 'disk' ? mkdtempSync(join(tmpdir(), 'kubetwin-quota-')) : undefined;
    if (dataDir) onTestFinished(() => rmSync(dataDir, { recursive: true }));
    const { client, clock } = await start({ dataDir });
    await client.create(ResourceQuota, { metadata: { name: 'cap' }, spec: { hard: { pods: '25' } } });
    await clock.settle();

    const results = await Promise.allSettled(
      Array.from({ length: 60 }, (_, index) => client.create(Pod, aPod(`p${index}`))),
    );

    expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(25);
    expect((await client.get(ResourceQuota, { name: 'cap' })).status.used).toEqual({ pods: '25' });
  });

  test('a creation that fails uses nothing', async () => {
    const { client, clock } = await start();
    await client.create(ResourceQuota, { metadata: { name: 'cap' }, spec: { hard: { pods: '5' } } });
    await clock.settle();
    await client.create(Pod, aPod('a'));

    await expect(client.create(Pod, aPod('a'))).rejects.toMatchObject({ reason: 'AlreadyExists' });
    await client.create(Pod, aPod('b'), { dryRun: ['All'] });

    expect((await client.get(ResourceQuota, { name: 'cap' })).status.used).toEqual({ pods: '1' });
  });

  test('a rollout within a quota ends with the true count', async () => {
    const cluster = await createCluster({ clock: 'virtual', seed: 1 });
    onTestFinished(() => cluster.stop());
    const { client } = cluster;
    await client.create(ResourceQuota, { metadata: { name: 'cap' }, spec: { hard: { pods: '21' } } });
    await client.create(Deployment, { metadata: { name: 'web' }, spec: { replicas: 20, ...selecting('web') } });
    await cluster.settle();

    await client.patch(Deployment, { name: 'web' }, 'strategic', { spec: { template: { spec: image(2) } } });
    await cluster.advance('10m');

    expect((await client.get(Deployment, { name: 'web' })).status).toMatchObject({ replicas: 20, updatedReplicas: 20 });
    expect((await client.get(ResourceQuota, { name: 'cap' })).status.used).toEqual({ pods: '20' });
  });

  test('a quota counts a custom kind that is defined after it', async () => {
    const { client, clock } = await start();
    const Widget = kindOf<KubeObject>('example.test/v1', 'Widget', 'widgets', true);
    await client.create(ResourceQuota, {
      metadata: { name: 'cap' },
      spec: { hard: { 'count/widgets.example.test': '1' } },
    });
    await clock.settle();
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    await client.create(CustomResourceDefinition, {
      metadata: { name: 'widgets.example.test' },
      spec: { group: 'example.test', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
    });
    await clock.settle();

    await client.create(Widget, { metadata: { name: 'a' } });
    await expect(client.create(Widget, { metadata: { name: 'b' } })).rejects.toThrow('exceeded quota: cap');
    await client.delete(Widget, { name: 'a' });
    await clock.settle();
    await expect(client.create(Widget, { metadata: { name: 'b' } })).resolves.toBeDefined();
  });
});

test('a pod may follow its namespace at once', async () => {
  const { client } = await start();
  await client.create(Namespace, { metadata: { name: 'new' } });
  expect((await client.create(Pod, aPod('a', 'new'))).spec.serviceAccountName).toBe('default');
});

test('pods share the constant parts of what admission adds', async () => {
  const { client } = await start();
  const [a, b] = await Promise.all(['a', 'b'].map((name) => client.create(Pod, aPod(name))));
  expect(a?.spec.tolerations).toBe(b?.spec.tolerations);
  expect(a?.spec.volumes?.[0]?.projected).toBe(b?.spec.volumes?.[0]?.projected);
});

describe('choosing plugins', () => {
  test('an unknown or contradictory name is refused', async () => {
    await expect(start({ enableAdmissionPlugins: ['Absent'] })).rejects.toThrow(
      'admission plugin "Absent" is not one of',
    );
    await expect(
      start({ enableAdmissionPlugins: ['Priority'], disableAdmissionPlugins: ['Priority'] }),
    ).rejects.toThrow('both enabled and disabled');
  });

  test('plugins can be left out and added', async () => {
    const { client } = await start({
      disableAdmissionPlugins: ['ServiceAccount'],
      enableAdmissionPlugins: ['AlwaysPullImages', 'NamespaceAutoProvision'],
    });
    const { spec } = await client.create(Pod, aPod('a', 'unheard-of'));
    expect(spec.serviceAccountName).toBeUndefined();
    expect(spec.containers?.[0]?.imagePullPolicy).toBe('Always');
  });

  test('NodeRestriction keeps a kubelet to its own node', async () => {
    const { client, send } = await start({ apiOnly: true, enableAdmissionPlugins: ['NodeRestriction'] });
    for (const name of ['a', 'b']) await client.create(Node, { metadata: { name } });
    const kubelet = { 'impersonate-user': 'system:node:a', 'impersonate-group': ['system:nodes', 'system:masters'] };
    const label = (node: string, key: string) =>
      send('PATCH', `/api/v1/nodes/${node}`, { metadata: { labels: { [key]: 'x' } } }, kubelet);

    expect((await label('a', 'topology.kubernetes.io/zone')).status).toBe(200);
    expect((await label('a', 'node-role.kubernetes.io/x')).text).toContain('is not allowed to modify labels');
    expect((await label('b', 'team')).text).toContain('is not allowed to modify node');
  });

  test('blocking the deletion of an owner takes the right to its finalizers', async () => {
    const { client, send } = await start({
      apiOnly: true,
      enableAdmissionPlugins: ['OwnerReferencesPermissionEnforcement'],
    });
    await client.create(ClusterRole, {
      metadata: { name: 'maker' },
      rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['create'] }],
    });
    await client.create(ClusterRoleBinding, {
      metadata: { name: 'maker' },
      roleRef: { kind: 'ClusterRole', name: 'maker' },
      subjects: [{ kind: 'User', name: 'operator' }],
    });
    const { uid } = (await client.create(ConfigMap, { metadata: { name: 'owner' } })).metadata;
    const create = (blockOwnerDeletion: boolean) => {
      const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid, blockOwnerDeletion }];
      return send(
        'POST',
        '/api/v1/namespaces/default/configmaps',
        { metadata: { name: 'a', ownerReferences } },
        { 'impersonate-user': 'operator' },
      );
    };

    expect((await create(true)).text).toContain("you can't set finalizers on");
    expect((await create(false)).status).toBe(201);
  });
});

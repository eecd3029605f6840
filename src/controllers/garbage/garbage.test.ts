import { expect } from 'vitest';
import { test } from '../../../test/support/whole-cluster.ts';
import { type Stage, selecting } from '../../../test/support/workloads.ts';
import { kindOf } from '../../kube/kind.ts';
import { controllerReference } from '../../kube/owners.ts';
import {
  CustomResourceDefinition,
  Deployment,
  Event,
  type KubeObject,
  Namespace,
  Pod,
  ReplicaSet,
  Secret,
} from '../../kube/types.ts';
import { createCluster } from '../../index.ts';

const DEFINITION = 'widgets.example.test';
const Widget = kindOf<KubeObject>('example.test/v1', 'Widget', 'widgets', true);
const version = (name: string, served = true) => ({
  name,
  served,
  storage: name === 'v1',
  schema: { openAPIV3Schema: { type: 'object' } },
});

async function widgetWithSecret(stage: Stage): Promise<void> {
  const names = { kind: 'Widget', plural: 'widgets' };
  await stage.create(CustomResourceDefinition, DEFINITION, {
    group: 'example.test',
    scope: 'Namespaced',
    names,
    versions: [version('v1')],
  });
  const widget = await stage.cluster.client.create(Widget, { metadata: { name: 'owner' } });
  await stage.cluster.client.create(Secret, {
    metadata: { name: 'owned', ownerReferences: [controllerReference(widget)] },
  });
  await stage.cluster.settle();
}

test('dependents go with a custom owner, also when its whole kind goes and comes back', async ({ stage }) => {
  await widgetWithSecret(stage);
  await stage.delete(CustomResourceDefinition, DEFINITION);
  expect(await stage.names(Secret)).toEqual([]);

  await widgetWithSecret(stage);
  expect(await stage.names(Secret)).toEqual(['owned']);
  await stage.delete(Widget, 'owner');
  expect(await stage.names(Secret)).toEqual([]);
});

test('an owner whose version stops being served still owns', async ({ stage }) => {
  await widgetWithSecret(stage);
  for (const versions of [[version('v1', false)], [version('v1', false), version('v2')]]) {
    await stage.patch(CustomResourceDefinition, DEFINITION, { spec: { versions } });
    await stage.cluster.advance('1m');
    expect(await stage.names(Secret)).toEqual(['owned']);
  }
  await stage.delete({ ...Widget, version: 'v2' }, 'owner');
  expect(await stage.names(Secret)).toEqual([]);
});

test('a Deployment deleted in the foreground outlasts its pods', async ({ stage }) => {
  const { selector, template } = selecting('web');
  const metadata = { ...template.metadata, annotations: { 'kubetwin.dev/stop-after': '10s' } };
  await stage.create(Deployment, 'web', { replicas: 3, selector, template: { ...template, metadata } });
  await stage.cluster.client.delete(Deployment, { name: 'web' }, { propagationPolicy: 'Foreground' });
  await stage.cluster.advance('9s');
  expect(await stage.names(Deployment)).toEqual(['web']);
  await stage.cluster.advance('1s');
  for (const kind of [Deployment, ReplicaSet, Pod]) expect(await stage.names(kind)).toEqual([]);
});

test('a namespace waits for a finalizer, for as long as it takes', async ({ stage }) => {
  const { client } = stage.cluster;
  const held = { namespace: 'team', name: 'held' };
  await client.create(Namespace, { metadata: { name: 'team' } });
  await client.create(Secret, { metadata: { ...held, finalizers: ['example.test/hold'] } });
  await stage.create(Deployment, 'web', selecting('web'), { namespace: 'team' });
  await stage.delete(Namespace, 'team');
  await stage.cluster.advance('365d');
  expect((await stage.get(Namespace, 'team')).status.conditions?.at(-1)?.message).toContain('example.test/hold in 1');

  await client.patch(Secret, held, 'merge', { metadata: { finalizers: null } });
  await stage.cluster.advance('1s');
  expect(await client.find(Namespace, { name: 'team' })).toBeUndefined();
});

test('an Event lasts an hour from its last write, even with no controllers', async ({ onTestFinished }) => {
  const cluster = await createCluster({ clock: 'virtual', apiOnly: true });
  onTestFinished(() => cluster.stop());
  const left = async () => (await cluster.client.list(Event)).items.map(({ metadata }) => metadata.name);
  for (const name of ['once', 'twice'])
    await cluster.client.create(Event, { metadata: { name }, involvedObject: { namespace: 'default' } });
  await cluster.advance('59m');
  expect(await left()).toEqual(['once', 'twice']);
  await cluster.client.patch(Event, { name: 'twice' }, 'merge', { count: 2 });
  await cluster.advance('2m');
  expect(await left()).toEqual(['twice']);
  await cluster.advance('59m');
  expect(await left()).toEqual([]);
});

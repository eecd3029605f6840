import { expect } from 'vitest';
import { image, selecting, type Stage, test } from '../../../../test/support/workloads.ts';
import { ControllerRevision, PersistentVolumeClaim, Pod, StatefulSet } from '../../../kube/types.ts';

const tags = async (stage: Stage) =>
  (await stage.list(Pod)).map(({ spec }) => Number(spec.containers[0]?.image?.at(-1)));
const volumeClaimTemplates = [
  { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } },
];

test('pods start in order, each once the one before is ready', async ({ stage }) => {
  await stage.create(StatefulSet, 'db', {
    ...selecting('db'),
    replicas: 2,
    ordinals: { start: 3 },
    volumeClaimTemplates,
  });
  expect(await stage.names(Pod)).toEqual(['db-3']);
  await stage.run();
  expect(await stage.names(Pod)).toEqual(['db-3', 'db-4']);
  expect(await stage.names(PersistentVolumeClaim)).toEqual(['data-db-3', 'data-db-4']);
});

test('an update goes from the top down to the partition, below which pods come back as they were', async ({
  stage,
}) => {
  const updateStrategy = { rollingUpdate: { partition: 1 } };
  await stage.create(StatefulSet, 'db', {
    ...selecting('db'),
    replicas: 3,
    podManagementPolicy: 'Parallel',
    updateStrategy,
  });
  await stage.run();
  await stage.patch(StatefulSet, 'db', { spec: { template: { spec: image(2) } } });
  expect(await tags(stage)).toEqual([1, 1, 2]);
  await stage.run();
  await stage.delete(Pod, 'db-0');
  await stage.run();
  expect(await tags(stage)).toEqual([1, 2, 2]);

  await stage.patch(StatefulSet, 'db', {
    spec: { updateStrategy: { rollingUpdate: { partition: 0 } }, revisionHistoryLimit: 0 },
  });
  await stage.run();
  const { status } = await stage.get(StatefulSet, 'db');
  expect(await stage.names(ControllerRevision)).toEqual([status.currentRevision]);
  expect(status.currentReplicas).toBe(3);
});

test('the claims of a pod that is scaled away pass to that pod', async ({ stage }) => {
  const persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Delete', whenScaled: 'Delete' };
  const spec = { ...selecting('db', { nodeName: 'elsewhere' }), replicas: 2, podManagementPolicy: 'Parallel' };
  await stage.create(StatefulSet, 'db', { ...spec, volumeClaimTemplates, persistentVolumeClaimRetentionPolicy });
  await stage.patch(StatefulSet, 'db', { spec: { replicas: 1 } });
  const owners = (await stage.list(PersistentVolumeClaim)).map(({ metadata }) =>
    metadata.ownerReferences?.map(({ name }) => name),
  );
  expect(owners).toEqual([['db'], ['db-1']]);
});

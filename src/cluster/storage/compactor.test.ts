import { expect, test } from 'vitest';
import { virtualCluster } from '../../../test/support/clusters.ts';
import { ConfigMap, Secret } from '../../index.ts';

test('a busy cluster forgets history after five to ten minutes, apart from the latest hundred changes', async (context) => {
  const cluster = await virtualCluster(context, { nodes: 1 });
  const { client } = cluster;
  const versions = [];
  for (let index = 0; index < 150; index++) {
    versions.push((await client.create(ConfigMap, { metadata: { name: `map-${index}` } })).metadata.resourceVersion);
  }
  const watchFrom = async (resourceVersion) => {
    let outcome = 0;
    const listener = { event: () => outcome++, end: (error) => error && (outcome = error.reason) };
    const watch = await client.watch(ConfigMap, { resourceVersion }, listener);
    await cluster.settle();
    watch.stop();
    return outcome;
  };
  const stayBusy = async (minutes) => {
    for (let minute = 0; minute < minutes; minute++) {
      await cluster.advance('1m');
      await client.create(Secret, { metadata: { generateName: 'other-' } });
    }
  };
  await stayBusy(5);
  expect(await watchFrom(versions[0])).toBe(149);
  await stayBusy(5);
  expect(await watchFrom(versions[0])).toBe('Expired');
  await stayBusy(60);
  expect(await watchFrom(versions[49])).toBe(100);
});

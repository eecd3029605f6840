import { expect } from 'vitest';
import { ConfigMap } from '../index.ts';
import { withCluster } from './vitest.ts';

let preparations = 0;
const test = withCluster({
  clock: 'virtual',
  prepare: ({ client }) =>
    client.create(ConfigMap, { metadata: { name: 'prepared' }, data: { run: String(++preparations) } }),
});

test.for([1, 2])('test %i gets a fork of its own of the cluster that was prepared once', async (_, { cluster }) => {
  expect((await cluster.client.get(ConfigMap, { name: 'prepared' })).data).toEqual({ run: '1' });
  await cluster.client.delete(ConfigMap, { name: 'prepared' });
});

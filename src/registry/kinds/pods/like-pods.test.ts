import { expect, test } from 'vitest';
import { virtualCluster } from '../../../../test/support/clusters.ts';
import { Pod } from '../../../index.ts';

const specWith = (volume: string, mount = volume, port = 80) => ({
  volumes: [{ name: volume, emptyDir: {} }],
  containers: [
    {
      name: 'app',
      image: 'app:1',
      ports: [{ containerPort: port }],
      volumeMounts: [{ name: mount, mountPath: '/data' }],
    },
  ],
  automountServiceAccountToken: false,
});

test.for([
  ['a bad value', specWith('kube-api-access-bbbbb', undefined, 70_000), 'containerPort'],
  [
    "a mount of the earlier pod's token volume",
    specWith('kube-api-access-bbbbb', 'kube-api-access-aaaaa'),
    'Not found',
  ],
] as const)('a pod that is like a sound one but for %s is refused', async ([, spec, message], context) => {
  const { client } = await virtualCluster(context, { nodes: 0 });
  await client.create(Pod, { metadata: { name: 'sound' }, spec: specWith('kube-api-access-aaaaa') });
  await expect(client.create(Pod, { metadata: { name: 'like' }, spec })).rejects.toThrow(message);
});

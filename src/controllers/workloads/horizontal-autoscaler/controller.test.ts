import { expect } from 'vitest';
import { selecting, type Stage, test } from '../../../../test/support/workloads.ts';
import { CustomResourceDefinition, Deployment, HorizontalPodAutoscaler, Pod, PodMetrics } from '../../../kube/types.ts';

const replicas = async (stage: Stage) => (await stage.get(Deployment, 'web')).spec.replicas;
const reasons = async (stage: Stage) =>
  (await stage.get(HorizontalPodAutoscaler, 'web')).status.conditions?.map(({ reason }) => reason);

/** Two pods that request one CPU each and should use half of it. A custom resource stands in for the metrics API. */
async function autoscale(stage: Stage, behavior?: object) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await stage.create(
    CustomResourceDefinition,
    'pods.metrics.k8s.io',
    {
      group: 'metrics.k8s.io',
      scope: 'Namespaced',
      names: { kind: 'PodMetrics', plural: 'pods' },
      versions: [{ name: 'v1beta1', served: true, storage: true, schema }],
    },
    { annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
  );
  const containers = [{ name: 'app', image: 'app', resources: { requests: { cpu: '1' } } }];
  await stage.create(Deployment, 'web', { ...selecting('web', { containers }), replicas: 2 });
  await stage.create(HorizontalPodAutoscaler, 'web', {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    maxReplicas: 10,
    metrics: [{ type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } }],
    behavior,
  });
}

/** As with simulated pods, a change of usage is a change to the pod. */
async function use(stage: Stage, cpu: string) {
  await stage.run();
  for (const {
    metadata: { name, labels },
  } of await stage.list(Pod)) {
    const sample = {
      timestamp: stage.cluster.now().toISOString(),
      window: '0s',
      containers: [{ name: 'app', usage: { cpu } }],
    };
    await stage.cluster.client.apply(PodMetrics, { metadata: { name, labels }, ...sample });
    await stage.patch(Pod, name, { metadata: { annotations: { cpu } } });
  }
}

test('it scales up at once, and down only after the stabilisation window', async ({ stage }) => {
  await autoscale(stage);
  await use(stage, '1');
  await stage.cluster.advance('15s');
  expect(await stage.messages('SuccessfulRescale')).toEqual([
    'New size: 4; reason: cpu resource utilization (percentage of request) above target',
  ]);

  await use(stage, '100m');
  await stage.cluster.advance('299s');
  expect(await replicas(stage)).toBe(4);
  expect(await reasons(stage)).toContain('ScaleDownStabilized');
  await stage.cluster.advance('1s');
  expect(await replicas(stage)).toBe(1);
});

test('after a long calm it still wakes, and still waits out the window', async ({ stage }) => {
  await autoscale(stage);
  await use(stage, '540m');
  await stage.cluster.advance('8760h');
  await use(stage, '100m');
  await stage.cluster.advance('285s');
  expect(await replicas(stage)).toBe(2);
  await stage.cluster.advance('15s');
  expect(await replicas(stage)).toBe(1);
});

test('a policy limits the rate', async ({ stage }) => {
  await autoscale(stage, { scaleUp: { policies: [{ type: 'Pods', value: 1, periodSeconds: 60 }] } });
  await use(stage, '4');
  await stage.cluster.advance('60s');
  expect(await replicas(stage)).toBe(3);
  expect(await reasons(stage)).toContain('ScaleUpLimit');
  await stage.cluster.advance('15s');
  expect(await replicas(stage)).toBe(4);
});

test('without metrics it says so and leaves the target alone', async ({ stage }) => {
  await autoscale(stage);
  await stage.cluster.advance('1h');
  expect(await replicas(stage)).toBe(2);
  expect(await reasons(stage)).toEqual(['SucceededGetScale', 'FailedGetResourceMetric']);
});

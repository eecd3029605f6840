export default ({
  ns, deployment, statefulSet, daemonSet, replicationController, claim, containers, scheduled,
  get, del, given, merge, strategic, until, settle, pause, setup, setPod, runPods, events, withNodes, names,
}) => {
  const image = (reference, tag) => setup(strategic(reference, { spec: { template: { spec: containers({ image: `example.test/app:${tag}` }) } } }));
  const scale = (reference, replicas) => setup(merge(`${reference}/scale`, { spec: { replicas } }));
  const pods = (count) => settle('pods', { 'items.length': count });
  const status = (reference, condition) => until(reference, condition, { pick: ['status'], unordered: ['status.conditions'] });
  const sizes = (replicas) => until('replicasets', { 'items.*.spec.replicas': replicas }, { pick: ['metadata.annotations', 'spec.replicas'] });
  const withClaims = (policy) => statefulSet('db', {
    replicas: 2, podManagementPolicy: 'Parallel', persistentVolumeClaimRetentionPolicy: policy,
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('data').spec }],
  });
  return {
    'proportional-scaling': [
      given(deployment('web', { replicas: 10, strategy: { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } } })), pods(10), runPods(),
      settle('deployments/web', { 'status.availableReplicas': 10 }),
      image('deployments/web', 2), sizes([8, 5]), scale('deployments/web', 15), sizes([11, 7]),
    ],
    'replica-failure': [
      given(deployment('web', { template: { spec: { serviceAccountName: 'absent' } } })),
      status('deployments/web', { 'status.conditions.length': 3 }),
      until('replicasets', { 'items.0.status.conditions': '*' }, { pick: ['status'] }),
    ],
    'replication-controller-events': [given(replicationController('app')), events('ReplicationController', ['SuccessfulCreate'])],
    'stateful-claims-go': [
      given(withClaims({ whenDeleted: 'Delete', whenScaled: 'Delete' })), pods(2), runPods(),
      until('persistentvolumeclaims', { 'items.*.metadata.ownerReferences.0.name': ['db', 'db'] }, { pick: ['metadata.name', 'metadata.ownerReferences'] }),
      scale('statefulsets/db', 1), until('persistentvolumeclaims', { 'items.length': 1 }, names),
    ],
    'stateful-events': [
      given(withClaims()), pods(2), runPods(), scale('statefulsets/db', 1), pods(1),
      until('events?fieldSelector=involvedObject.kind=StatefulSet,reason=SuccessfulDelete', { 'items.length': 1 }, { pick: ['message', 'source'] }),
      get('events?fieldSelector=involvedObject.kind=StatefulSet,reason=SuccessfulCreate', { pick: ['message'] }),
    ],
    'stateful-failed-pod': [
      given(statefulSet('db', { ordinals: { start: 5 } })), pods(1), setPod('db-5', 'Failed', false),
      until('pods', { 'items.*.status.phase': ['Pending'] }, { pick: ['metadata.name', 'metadata.labels'] }),
      get('events?fieldSelector=involvedObject.kind=StatefulSet,type=Warning', { pick: ['reason', 'message'] }),
    ],
    'stateful-on-delete': [
      given(statefulSet('db', { updateStrategy: { type: 'OnDelete' } })), pods(1), runPods(), image('statefulsets/db', 2),
      status('statefulsets/db', { 'status.observedGeneration': 2 }),
      setup(del('pods/db-0')), settle('pods', { 'items.*.status.phase': ['Pending'] }), runPods(),
      status('statefulsets/db', { 'status.updatedReplicas': 1, 'status.readyReplicas': 1 }),
      image('statefulsets/db', 1),
      until('controllerrevisions', { 'items.*.revision': [2, 3] }, { pick: ['revision', 'data.spec.template.spec.containers.0.image'] }),
    ],
    'daemon-set-surge': withNodes(
      { a: {}, b: {} },
      given(daemonSet('logs', { template: { spec: scheduled }, updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } })),
      settle('pods', { 'items.*.spec.nodeName': [`${ns}-a`, `${ns}-b`] }), runPods(), settle('daemonsets/logs', { 'status.numberReady': 2 }),
      get('controllerrevisions'),
      // The status counts each node's oldest pod, and of two from the same second that is a matter of chance.
      pause(1000),
      image('daemonsets/logs', 2),
      until('pods', { 'items.length': 3 }, { pick: ['metadata.labels'] }),
      status('daemonsets/logs', { 'status.observedGeneration': 2 }),
      events('DaemonSet', ['SuccessfulCreate', 'SuccessfulCreate', 'SuccessfulCreate']),
      setup(del('daemonsets/logs')),
    ),
  };
};

export default ({
  ns, deployment, replicaSet, statefulSet, daemonSet, job, cronJob, budget, pod, labelled, containers,
  get, del, given, merge, strategic, until, settle, setup, each, setPod, runPods, events, withNodes, names, pause,
}) => {
  const image = (reference, tag) => setup(strategic(reference, { spec: { template: { spec: containers({ image: `example.test/app:${tag}` }) } } }));
  const pods = (count) => settle('pods', { 'items.length': count });
  const status = (reference, condition = { 'status.observedGeneration': 1 }) => until(reference, condition, { pick: ['status'], unordered: ['status.conditions'] });
  const change = (reference, spec) => setup(merge(reference, { spec }));
  const overdue = setup(merge('cronjobs/tick/status', { status: { lastScheduleTime: '2019-06-01T00:00:00Z' } }));
  const yearly = (spec) => [given(cronJob('tick', { schedule: '0 0 1 1 *', ...spec })), overdue, pods(1)];
  const said = (reason, pick = ['type', 'message']) => until(`events?fieldSelector=reason=${reason}`, { 'items.length': 1 }, { pick });
  return {
    'empty-workloads': [
      given(deployment('web', { replicas: 0 }), statefulSet('db', { replicas: 0 }), daemonSet('logs'), job('work', { parallelism: 0 })),
      status('deployments/web'), status('statefulsets/db'), status('daemonsets/logs'), status('jobs/work', { 'status.startTime': '*' }),
    ],
    'born-paused': [
      given(deployment('web', { paused: true })), status('deployments/web'), get('replicasets', names),
      change('deployments/web', { paused: false }), status('deployments/web', { 'status.replicas': 1 }),
    ],
    'annotations-are-inherited': [
      given(deployment({ name: 'web', annotations: { team: 'a' } })), pods(1),
      setup(merge('deployments/web', { metadata: { annotations: { team: 'b' } }, spec: { minReadySeconds: 3 } })),
      until('replicasets', { 'items.0.spec.minReadySeconds': 3 }, { pick: ['metadata.annotations'] }),
    ],
    'replica-set-is-adopted': [
      given(replicaSet(labelled('web', { app: 'web' }))), pods(1), runPods(), settle('replicasets/web', { 'status.readyReplicas': 1 }), given(deployment('web')),
      status('deployments/web', { 'status.availableReplicas': 1 }), get('replicasets', { pick: ['metadata.name', 'metadata.annotations', 'metadata.labels'] }),
    ],
    'scaled-after-completion': [
      given(deployment('web')), pods(1), runPods(), settle('deployments/web', { 'status.availableReplicas': 1 }),
      change('deployments/web', { replicas: 3 }), status('deployments/web', { 'status.replicas': 3 }),
      change('deployments/web', { replicas: 0 }), pods(0), status('deployments/web', { 'status.observedGeneration': 3 }),
      events('Deployment', ['ScalingReplicaSet', 'ScalingReplicaSet', 'ScalingReplicaSet']),
    ],
    'update-of-unready-pods': [
      given(deployment('web', { replicas: 3 })), pods(3),
      // ReplicaSets of the same second are ordered by their hashes.
      pause(1100), image('deployments/web', 2), pods(4), image('deployments/web', 3),
      until('replicasets', { 'items.length': 3 }, { pick: ['metadata.annotations', 'spec.replicas'] }),
    ],
    'stateful-update-of-unready-pods': [
      given(statefulSet('db', { replicas: 2 })), pods(1), image('statefulsets/db', 2),
      status('statefulsets/db', { 'status.observedGeneration': 2 }), get('pods', { pick: ['spec.containers.0.image'] }),
    ],
    'daemon-pod-fails': withNodes(
      { a: {} },
      given(daemonSet('logs', { template: { spec: { nodeName: `${ns}-a` } } })), pods(1),
      each('pods', setPod('{{item}}', 'Failed', false)), said('FailedDaemonPod'), setup(del('daemonsets/logs')),
    ),
    'job-pod-is-deleted': [
      given(job('work', { backoffLimit: 0 })), pods(1), each('pods', setup(del('pods/{{item}}'))),
      status('jobs/work', { 'status.conditions.length': 2 }),
    ],
    'job-restarts-in-place': [
      given(job('work', { backoffLimit: 2, template: { spec: { restartPolicy: 'OnFailure' } } })), pods(1),
      each('pods', setPod('{{item}}', 'Running', false, { containerStatuses: [{ name: 'app', image: 'app', restartCount: 2 }] })),
      status('jobs/work', { 'status.conditions.length': 2 }),
    ],
    'job-shrinks': [
      given(job('work', { completionMode: 'Indexed', completions: 3, parallelism: 3 })), pods(3),
      change('jobs/work', { completions: 1, parallelism: 1 }), status('jobs/work', { 'status.active': 1, 'status.terminating': 0 }), get('pods', names),
    ],
    'cron-job-forbids': [
      yearly({ concurrencyPolicy: 'Forbid' }), overdue, pause(500),
      get('events?fieldSelector=involvedObject.kind=CronJob,reason=JobAlreadyActive', names),
    ],
    'cron-job-keeps-no-history': [
      yearly({ successfulJobsHistoryLimit: 0 }), each('pods', setPod('{{item}}', 'Succeeded', false)),
      said('SuccessfulDelete', ['type', 'source']), status('cronjobs/tick', { 'status.lastSuccessfulTime': '*' }),
    ],
    'budget-without-limits': [
      given(pod(labelled('one', { app: 'web' }))), runPods(), given(budget('web'), budget('all', { selector: { matchLabels: null }, minAvailable: 0 })),
      status('poddisruptionbudgets/web'), status('poddisruptionbudgets/all'),
    ],
  };
};

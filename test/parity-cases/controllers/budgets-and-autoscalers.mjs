export default ({
  budget, deployment, job, pod, object, labelled, given, until, settle, runPods, events, pause,
}) => {
  const status = (condition) => until('poddisruptionbudgets/web', condition, { pick: ['status'] });
  const running = (replicas) => [given(deployment('web', { replicas })), settle('pods', { 'items.length': replicas }), runPods(), settle('deployments/web', { 'status.readyReplicas': replicas })];
  const autoscaler = (spec) => [
    given(object('HorizontalPodAutoscaler', 'web', { spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3, ...spec } })),
    // Its first look comes after 15 seconds.
    pause(12_000),
    until('horizontalpodautoscalers/web', { 'status.conditions': '*' }, { pick: ['status'] }),
  ];
  const autoscalerEvents = (...reasons) => events('HorizontalPodAutoscaler', reasons);
  return {
    'budget-without-pods': [given(budget('web', { minAvailable: 1 })), status({ 'status.observedGeneration': 1 }), events('PodDisruptionBudget', ['NoPods'])],
    'budget-as-a-share': [running(3), given(budget('web', { maxUnavailable: '50%' })), status({ 'status.currentHealthy': 3 })],
    'budget-for-bare-pods': [
      given(pod(labelled('one', { app: 'web' }))), runPods(), given(budget('web', { maxUnavailable: 1 })),
      status({ 'status.observedGeneration': 1 }), events('PodDisruptionBudget', ['UnmanagedPods']),
    ],
    'budget-for-a-job': [
      given(job('work', { template: { metadata: { labels: { app: 'web' } } } })), settle('pods', { 'items.length': 1 }),
      given(budget('web', { maxUnavailable: 1 })), status({ 'status.conditions.*.reason': ['SyncFailed'] }),
    ],
    'autoscaler-without-target': [autoscaler(), autoscalerEvents('FailedGetScale')],
    'autoscaler-without-metrics': [running(1), autoscaler(), autoscalerEvents('FailedGetResourceMetric', 'FailedComputeMetricsReplicas')],
    'autoscaler-below-minimum': [running(1), autoscaler({ minReplicas: 2 }), autoscalerEvents('SuccessfulRescale')],
    'autoscaler-of-nothing': [given(deployment('web', { replicas: 0 })), autoscaler()],
  };
};

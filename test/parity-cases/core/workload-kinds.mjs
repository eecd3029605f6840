export default ({
  object, deployment, replicaSet, daemonSet, statefulSet, replicationController, job, cronJob, budget, claim,
  dry, given, merge, get,
}) => {
  const tryPatch = (reference, body, more) => merge(reference, body, { query: 'dryRun=All', ...more });
  const spec = { pick: ['spec'] };
  const strategies = [
    { type: 'Shuffle' },
    { type: 'OnDelete', rollingUpdate: {} },
    { rollingUpdate: { maxUnavailable: '200%' } },
    { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0 } },
  ];
  const unsound = { replicas: -1, minReadySeconds: -1, template: { spec: { restartPolicy: 'Never', activeDeadlineSeconds: 1 } } };
  const indexed = { completionMode: 'Indexed', completions: 5 };
  // The Job controller leaves alone a Job that another manages.
  const foreign = { managedBy: 'example.test/jobs' };
  const conditions = (...types) => types.map((type) => ({ type, status: 'True' }));
  const autoscaler = (more) => object('HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3, ...more },
  });
  const inV1 = (manifest, annotations) => ({ ...manifest, apiVersion: 'autoscaling/v1', metadata: { name: 'web', annotations } });
  const metric = { name: 'queue', selector: { matchLabels: { a: 'b' } } };
  const metrics = [
    { type: 'Pods', pods: { metric, target: { type: 'AverageValue', averageValue: '2' } } },
    { type: 'External', external: { metric, target: { type: 'Value', value: '1k' } } },
    { type: 'Object', object: { describedObject: { kind: 'Service', name: 'web' }, metric, target: { type: 'Value', value: '1' } } },
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } },
  ];
  return {
    'update-strategies': strategies.flatMap((strategy) => [
      dry(deployment('web', { strategy }), { pick: ['spec.strategy', 'message'] }),
      dry(daemonSet('web', { updateStrategy: strategy }), { pick: ['spec.updateStrategy', 'message'] }),
      dry(statefulSet('web', { updateStrategy: strategy }), { pick: ['spec.updateStrategy', 'message'] }),
    ]),
    'pods-that-must-keep-running': [replicaSet, statefulSet, replicationController].map((kind) => dry(kind('web', unsound))),
    nameless: [deployment, job, cronJob].map((kind) => dry(kind({}), { pick: ['code', 'reason'] })),
    'stateful-set-claims': [
      dry(statefulSet('db', { volumeClaimTemplates: [claim('data')] }), spec),
      dry(statefulSet('db', { serviceName: 'Db', podManagementPolicy: 'Random', volumeClaimTemplates: [{ metadata: { name: 'data' } }] })),
    ],
    'replica-counts': [
      given(deployment('web', { replicas: 0 })),
      tryPatch('deployments/web/status', { status: { readyReplicas: 1, availableReplicas: 2, collisionCount: -1 } }),
    ],
    'daemon-set-template-generation': [
      given(daemonSet('agent')),
      tryPatch('daemonsets/agent', { spec: { minReadySeconds: 1 } }, { pick: ['metadata.annotations', 'metadata.generation'] }),
      tryPatch('daemonsets/agent', { spec: { template: { spec: { hostname: 'a' } } } }, { pick: ['metadata.annotations', 'metadata.generation'] }),
    ],
    'job-specs': [
      { selector: { matchLabels: { a: 'b' } } },
      { managedBy: 'me', maxFailedIndexes: 1 },
      { ...indexed, completions: 200_000, parallelism: 20_000, backoffLimitPerIndex: 1 },
      { ...indexed, successPolicy: { rules: [{}, { succeededIndexes: '2,1' }, { succeededIndexes: '0-1', succeededCount: 3 }] } },
      { podFailurePolicy: { rules: [{}, { action: 'FailIndex', onExitCodes: { operator: 'In', containerName: 'z', values: [2, 0, 2] } }] } },
    ].map((more) => dry(job('once', more))),
    'job-updates': [
      given(job('once', { ...foreign, ...indexed, suspend: true })),
      tryPatch('jobs/once', { spec: { completions: 7 } }),
      tryPatch('jobs/once', { spec: { completions: 7, parallelism: 7, template: { spec: { nodeSelector: { a: 'b' } } } } }, { pick: ['metadata.generation'] }),
    ],
    'job-status': [
      given(job('once', { ...foreign, ...indexed, backoffLimitPerIndex: 1 })),
      tryPatch('jobs/once/status', { status: { conditions: conditions('Complete', 'Failed'), active: 1, ready: 2 } }),
      tryPatch('jobs/once/status', { status: { completedIndexes: '0-2', failedIndexes: '2' } }),
      merge('jobs/once/status', { status: { conditions: conditions('FailureTarget'), failed: 1 } }, { setup: true }),
      tryPatch('jobs/once/status', { status: { conditions: null, failed: 0 } }),
    ],
    schedules: [{ schedule: '@every 1d' }, { schedule: 'TZ=UTC @daily' }, { timeZone: 'PST' }, { timeZone: 'Local' }].map((more) => dry(cronJob('daily', more))),
    'autoscaler-validation': [
      dry(autoscaler({ minReplicas: 0, metrics: [{ type: 'Pods' }, { type: 'Resource', resource: {} }] })),
      dry(autoscaler({ scaleTargetRef: { kind: 'Deployment', name: 'web' }, behavior: { scaleUp: { selectPolicy: 'Any', policies: [{}] } } })),
    ],
    'autoscaler-in-v1': [
      given(autoscaler({ metrics, behavior: {} })),
      get('horizontalpodautoscalers/web', { apiVersion: 'autoscaling/v1', ...spec }),
      merge('horizontalpodautoscalers/web', { spec: { targetCPUUtilizationPercentage: 70 } }, { apiVersion: 'autoscaling/v1', ...spec }),
      get('horizontalpodautoscalers/web', spec),
    ],
    'autoscaler-annotations': ['[{"type":"Pods","pods":{"metricName":"queue","targetAverageValue":0.5}}]', '{"broken"'].map((json) =>
      dry(inV1(autoscaler(), { 'autoscaling.alpha.kubernetes.io/metrics': json }), { pick: ['metadata.annotations', 'spec'] })),
    'disruption-budget': [dry(budget('web', { minAvailable: 'most', unhealthyPodEvictionPolicy: 'Never' })), dry(budget('web', { maxUnavailable: '101%' }))],
  };
};

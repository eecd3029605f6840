// One small object of each kind through its whole life, since kinds differ in what each verb answers.
export default ({
  ns, object, configMap, secret, pod, template, deployment, replicaSet, statefulSet, daemonSet, replicationController, job, cronJob, service, claim,
  persistentVolume, budget, role, clusterRole, rule, binding, post, put, get, del, dry, merge, apply, table, setup, pause, keepVersion, names,
}) => {
  const plural = (kind) => kind.toLowerCase().replace(/ss$/, 'sse').replace(/y$/, 'ie').replace(/s$/, '') + 's';
  const devices = { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } };
  const hook = { name: 'a.example.test', admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig: { url: 'https://127.0.0.1:1/' } };
  const resourceRules = [{ apiGroups: [ns], apiVersions: ['v1'], operations: ['CREATE'], resources: ['things'] }];
  /** Objects that no controller touches, with a change to each that some kinds refuse. */
  const quiet = [
    [configMap('a', { a: '1' }), { data: { a: '2' } }],
    [secret('a', { stringData: { a: '1' } }), { type: 'example.test/other' }],
    [object('PodTemplate', 'a', { template: template('a') }), { template: { spec: { hostname: 'b' } } }],
    [object('ServiceAccount', 'a'), { automountServiceAccountToken: false }],
    [object('LimitRange', 'a', { spec: { limits: [{ type: 'Container', max: { cpu: '2' } }] } }), { spec: { limits: [{ type: 'Pod' }] } }],
    [object('Event', 'a', { involvedObject: { kind: 'Pod', name: 'a', namespace: ns }, reason: 'Tested', count: 2 }), { count: 3 }],
    [object('Lease', 'a', { spec: { holderIdentity: 'ann' } }), { spec: { leaseDurationSeconds: 0 } }],
    [object('ControllerRevision', 'a', { revision: 1, data: { a: 1 } }), { data: { a: 2 } }],
    [object('EndpointSlice', 'a', { addressType: 'IPv4', endpoints: [] }), { addressType: 'IPv6' }],
    [object('Ingress', 'a', { spec: { defaultBackend: { service: { name: 'a', port: { number: 80 } } } } }), { spec: { ingressClassName: 'b' } }],
    [object('IngressClass', ns, { spec: { controller: 'example.test/a' } }), { spec: { controller: 'example.test/b' } }],
    [object('NetworkPolicy', 'a', { spec: { podSelector: { matchLabels: { a: 'b' } } } }), { spec: { egress: [{}] } }],
    [object('RuntimeClass', ns, { handler: 'a' }), { handler: 'b' }],
    [object('PriorityClass', ns, { value: 5 }), { value: 6, preemptionPolicy: 'Never' }],
    [role('a', rule('get', 'pods')), { rules: [] }],
    [clusterRole(ns, rule('get', 'pods')), { rules: [{ verbs: ['get'] }] }],
    [binding('a', 'Role', 'a', 'ann'), { roleRef: { name: 'b' } }],
    [binding(ns, 'ClusterRole', ns, 'ann', 'ClusterRoleBinding'), { subjects: [{ kind: 'Group', name: 'b' }] }],
    [object('StorageClass', ns, { provisioner: 'example.test/a' }), { provisioner: 'example.test/b', parameters: { a: 'b' }, reclaimPolicy: 'Retain' }],
    [object('CSIDriver', ns, { spec: {} }), { spec: { attachRequired: false, podInfoOnMount: true } }],
    [object('CSINode', ns, { spec: { drivers: [{ name: 'a', nodeID: 'a' }] } }), { spec: { drivers: [{ name: 'a', nodeID: 'b' }] } }],
    [object('CSIStorageCapacity', 'a', { storageClassName: 'a', capacity: '1Gi' }), { storageClassName: 'b' }],
    [object('DeviceClass', ns, { spec: {} }), { spec: { selectors: [{ cel: { expression: 'device.driver' } }] } }],
    [object('ResourceClaim', 'a', { spec: devices }), { spec: { devices: { requests: null } } }],
    [object('ResourceClaimTemplate', 'a', { spec: { spec: devices } }), { spec: { metadata: { labels: { a: 'b' } } } }],
    [object('ResourceSlice', ns, { spec: { driver: 'a.example.test', allNodes: true, pool: { name: 'a', resourceSliceCount: 1 } } }), { spec: { driver: 'b.example.test' } }],
    [object('PriorityLevelConfiguration', ns, { spec: { type: 'Limited', limited: { limitResponse: { type: 'Queue', queuing: {} } } } }), { spec: { type: 'Exempt' } }],
    [object('MutatingWebhookConfiguration', ns, { webhooks: [hook] }), { webhooks: [{ ...hook, timeoutSeconds: 5 }] }],
    [object('ValidatingWebhookConfiguration', ns, { webhooks: [hook] }), { webhooks: [{ ...hook, timeoutSeconds: 50 }] }],
    [object('ValidatingAdmissionPolicyBinding', ns, { spec: { policyName: ns, validationActions: ['Warn'] } }), { spec: { validationActions: ['Audit'] } }],
  ];
  /** Objects whose status a controller writes at a time of its own. */
  const busy = [
    pod('a'), service('a'), deployment('a', { replicas: 0 }), replicaSet('a', { replicas: 0 }), statefulSet('a', { replicas: 0 }), daemonSet('a'),
    replicationController('a', { replicas: 0 }), job('a', { suspend: true }), cronJob('a'), claim('a'), persistentVolume(ns), budget('a'),
    object('Endpoints', 'a'),
    object('ResourceQuota', 'a', { spec: { hard: { pods: '1', 'limits.cpu': '2' } } }),
    object('HorizontalPodAutoscaler', 'a', { spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' }, maxReplicas: 3 } }),
    object('VolumeAttachment', ns, { spec: { attacher: 'a', nodeName: ns, source: { persistentVolumeName: ns } } }),
    object('VolumeAttributesClass', ns, { driverName: 'a', parameters: { a: 'b' } }),
    object('FlowSchema', ns, { spec: { priorityLevelConfiguration: { name: 'catch-all' } } }),
    object('ValidatingAdmissionPolicy', ns, { spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'true' }] } }),
  ];
  const referenceTo = ({ kind, metadata }) => `${plural(kind)}/${metadata.name}`;
  const spoil = (made) => merge(referenceTo(made), { metadata: { generateName: '_', labels: { a: '-' }, finalizers: ['plain'], deletionGracePeriodSeconds: 1 } });
  const header = { pick: ['columnDefinitions'] };
  const common = (made) => [
    dry({ ...made, metadata: { name: 'Not_Valid' } }, { anyCauseOrder: true, pick: ['metadata.name'] }),
    dry({ apiVersion: made.apiVersion, kind: made.kind, metadata: made.metadata }, { anyCauseOrder: true }),
    put(made, { query: 'dryRun=All' }),
    get(`${plural(made.kind)}?fieldSelector=spec.unknown=a`),
  ];
  return Object.fromEntries([
    ...quiet.map(([made, change]) => [made.kind, [
      common(made),
      post(made, keepVersion()),
      table(referenceTo(made)),
      put(made),
      spoil(made),
      merge(referenceTo(made), change, { anyCauseOrder: true }),
      del(referenceTo(made)),
    ]]),
    ...busy.map((made) => [made.kind, [
      common(made),
      apply('first', made),
      table(referenceTo(made), header),
      pause(500),
      spoil(made),
      merge(referenceTo(made), { metadata: { annotations: { a: 'b' } } }, { pick: ['metadata.generation'] }),
      del(referenceTo(made), undefined, { pick: ['kind', 'details', 'metadata.finalizers', 'metadata.generation'] }),
    ]]),
    ['tables-of-the-rest', [
      ['apiservices/v1.apps', 'flowschemas/exempt', 'prioritylevelconfigurations/exempt', 'servicecidrs/kubernetes', 'ipaddresses/10.96.0.1'].map((reference) => table(reference)),
      ['certificatesigningrequests', 'customresourcedefinitions', 'nodes', '/api/v1/componentstatuses', '/apis/events.k8s.io/v1/events', '/apis/autoscaling/v1/horizontalpodautoscalers']
        .map((reference) => table(reference, header)),
      setup(post(deployment('a', { replicas: 0 }))),
      table('deployments/a/scale'),
      table('deployments/a/status', header),
      get('ipaddresses?fieldSelector=metadata.name=10.96.0.1', names),
    ]],
  ]);
};

export default ({
  ns, object, pod, deployment, replicaSet, statefulSet, daemonSet, job, service, claim, persistentVolume, budget, configMap, secret,
  containers, requesting, labelled, ownedBy,
  get, del, post, request, given, merge, strategic, until, settle, gone, setup, each, setPod, runPods, events, withNodes, names, keepUid, pause, table,
}) => {
  const count = (n, list = 'pods') => settle(list, { 'items.length': n });
  const pending = (n) => count(n, 'pods?fieldSelector=status.phase=Pending');
  const finish = (phase, limit) => each('pods?fieldSelector=status.phase=Pending', setPod('{{item}}', phase, false), limit);
  const status = (reference, condition) => until(reference, condition, { pick: ['status'] });
  const image = (reference, tag) => setup(strategic(reference, { spec: { template: { spec: containers({ image: `example.test/app:${tag}` }) } } }));
  const spec = (reference, changes) => setup(merge(reference, { spec: changes }));
  const sets = (...replicas) => until('replicasets', { 'items.*.spec.replicas': replicas }, { pick: ['spec.replicas', 'metadata.annotations'] });
  const evict = (name) => request('POST', `pods/${name}/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } });
  const serving = (name, ip, ready = true) => setPod(name, 'Running', ready, { podIP: ip, podIPs: [{ ip }] });
  const web = (name, more) => pod(labelled(name, { app: 'web' }), more);
  const placed = { nodeName: `${ns}-a` };
  const data = [{ metadata: { name: 'data', labels: { own: 'label' }, annotations: { note: 'kept' } }, spec: claim('data').spec }];
  const quota = (hard, more) => object('ResourceQuota', 'limits', { spec: { hard, ...more } });
  return {
    'no-history': [
      given(deployment('web', { revisionHistoryLimit: 0 })), pending(1), runPods(), settle('deployments/web', { 'status.availableReplicas': 1 }),
      image('deployments/web', 2), pending(1), runPods(), sets(1),
      until('deployments/web', { 'status.replicas': 1 }), events('Deployment', ['ScalingReplicaSet', 'ScalingReplicaSet', 'ScalingReplicaSet']),
    ],
    'no-surge': [
      given(deployment('web', { replicas: 4, strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '30%' } } })), pending(4), runPods(),
      settle('deployments/web', { 'status.availableReplicas': 4 }), image('deployments/web', 2), sets(3, 1),
      status('deployments/web', { 'status.updatedReplicas': 1, 'status.replicas': 4 }),
      image('deployments/web', 3), settle('deployments/web', { 'status.observedGeneration': 3 }), pause(500), get('replicasets', { pick: ['spec.replicas', 'metadata.annotations'] }),
    ],
    'scaled-to-nothing': [
      given(deployment('web', { replicas: 2 })), pending(2), spec('deployments/web', { replicas: 0 }), count(0),
      image('deployments/web', 2), sets(0, 0), until('deployments/web', { 'status.observedGeneration': 3 }, { pick: ['status', 'metadata.annotations'] }),
    ],
    'not-ready-long-enough': [
      given(deployment('web', { minReadySeconds: 2000000000, progressDeadlineSeconds: 2100000000 })), pending(1), runPods(),
      status('deployments/web', { 'status.readyReplicas': 1 }), get('replicasets', { pick: ['status', 'spec.minReadySeconds'] }),
    ],
    'replica-set-is-deleted': [
      given(deployment('web')), pending(1), each('replicasets', setup(del('replicasets/{{item}}'))), pause(800), sets(1),
      get('deployments/web', { pick: ['metadata.annotations'] }),
    ],
    'template-with-finalizer': [
      given(replicaSet('web', { template: { metadata: { annotations: { a: 'b' }, finalizers: ['example.test/hold'], name: 'ignored' } } })),
      until('pods', { 'items.length': 1 }), each('pods', setup(del('pods/{{item}}'))), count(2),
      status('replicasets/web', { 'status.replicas': 1 }), events('ReplicaSet', ['SuccessfulCreate', 'SuccessfulCreate']),
    ],
    'finished-replicas': [
      given(replicaSet('web', { replicas: 2 })), pending(2), finish('Failed', 1), count(3), finish('Succeeded', 1), count(4),
      status('replicasets/web', { 'status.replicas': 2 }),
    ],
    'stateful-start-ordinal': [
      given(statefulSet('db', { replicas: 2, ordinals: { start: 5 }, podManagementPolicy: 'Parallel', volumeClaimTemplates: data })),
      until('pods', { 'items.length': 2 }), get('persistentvolumeclaims', { pick: ['metadata.name', 'metadata.labels', 'metadata.annotations'] }), runPods(),
      spec('statefulsets/db', { ordinals: { start: 6 } }), until('pods', { 'items.*.metadata.name': ['db-6', 'db-7'] }, names),
      status('statefulsets/db', { 'status.observedGeneration': 2, 'status.replicas': 2 }),
    ],
    'stateful-roll-back': [
      given(statefulSet('db')), pending(1), runPods(), image('statefulsets/db', 2), pending(1), runPods(), settle('statefulsets/db', { 'status.currentReplicas': 1, 'status.readyReplicas': 1 }),
      image('statefulsets/db', 1), pending(1), runPods(), until('controllerrevisions', { 'items.*.revision': [2, 3] }, { pick: ['revision', 'data'] }),
      status('statefulsets/db', { 'status.currentReplicas': 1, 'status.readyReplicas': 1 }),
    ],
    'stateful-adoption': [
      given(pod(labelled('db-0', { app: 'db' })), pod(labelled('stray', { app: 'db' })), statefulSet('db')),
      until('pods/db-0', { 'metadata.ownerReferences': '*' }, { pick: ['metadata.ownerReferences', 'metadata.labels'] }), get('pods/stray', { pick: ['metadata.ownerReferences'] }),
      status('statefulsets/db', { 'status.replicas': 1 }),
    ],
    'stateful-orphans': [
      given(statefulSet('db')), pending(1), setup(del('statefulsets/db', { propagationPolicy: 'Orphan' })), gone('statefulsets/db'),
      get('controllerrevisions', { pick: ['metadata.ownerReferences', 'revision'] }), given(statefulSet('db')),
      status('statefulsets/db', { 'status.replicas': 1 }), get('controllerrevisions', { pick: ['metadata.ownerReferences', 'revision'] }),
    ],
    'stateful-without-service': [
      given(statefulSet('db', { serviceName: null, replicas: 0 })), status('statefulsets/db', { 'status.observedGeneration': 1 }),
      spec('statefulsets/db', { replicas: 1 }), until('pods', { 'items.length': 1 }, { pick: ['spec.hostname', 'spec.subdomain'] }),
    ],
    'daemon-set-rolls': withNodes(
      { a: {}, b: {} },
      given(daemonSet('logs', { template: { spec: { hostNetwork: true, nodeSelector: { case: ns } } } })), pending(2), get('pods', { pick: ['spec.tolerations', 'metadata.labels', 'spec.affinity'] }), runPods(),
      settle('daemonsets/logs', { 'status.numberAvailable': 2 }), image('daemonsets/logs', 2),
      status('daemonsets/logs', { 'status.updatedNumberScheduled': 1 }), get('controllerrevisions'),
      setup(del('daemonsets/logs')),
    ),
    'job-orphans-its-pods': [
      given(job('work', { parallelism: 2, completions: 2 })), pending(2), setup(del('jobs/work')), gone('jobs/work'),
      until('pods', { 'items.0.metadata.finalizers': null, 'items.1.metadata.finalizers': null }, { pick: ['metadata.ownerReferences', 'metadata.finalizers'] }),
    ],
    'job-without-parallelism': [
      given(job('work', { parallelism: 0, completions: 1 })), status('jobs/work', { 'status.startTime': '*' }), table('jobs'),
      spec('jobs/work', { parallelism: 3 }), status('jobs/work', { 'status.active': 1 }), runPods(), status('jobs/work', { 'status.ready': 1 }),
    ],
    'job-is-elastic': [
      given(job('work', { completionMode: 'Indexed', parallelism: 3, completions: 3 })), pending(3), finish('Succeeded', 1), settle('jobs/work', { 'status.succeeded': 1 }),
      spec('jobs/work', { parallelism: 1, completions: 1 }), status('jobs/work', { 'status.completionTime': '*' }),
    ],
    'job-fails-with-others-running': [
      given(job('work', { parallelism: 3, completions: 3, backoffLimit: 0 })), pending(3), finish('Failed', 1),
      status('jobs/work', { 'status.conditions.*.type': ['FailureTarget', 'Failed'] }), get('pods', { pick: ['status.phase', 'metadata.finalizers'] }), table('jobs'),
    ],
    'job-with-own-selector': [
      given(job('work', { manualSelector: true, selector: { matchLabels: { app: 'work' } }, template: { metadata: { labels: { app: 'work' } } } })),
      until('pods', { 'items.length': 1 }, { pick: ['metadata'] }), finish('Succeeded'), events('Job', ['SuccessfulCreate', 'Completed']),
    ],
    'job-over-quota': [
      given(quota({ pods: '1' })), settle('resourcequotas/limits', { 'status.used.pods': '0' }),
      given(job('work', { parallelism: 2, completions: 2 })), pending(1), status('jobs/work', { 'status.active': 1 }),
    ],
    'warning-after-a-flood': [
      given(quota({ pods: '30' })), settle('resourcequotas/limits', { 'status.used.pods': '0' }), given(replicaSet('web', { replicas: 31 })),
      settle('replicasets/web', { 'status.replicas': 30 }), until('events?fieldSelector=reason=FailedCreate&limit=1', { 'items.length': 1 }, { pick: ['type', 'reason'] }),
    ],
    'new-pod-frees-no-charge': [
      given(quota({ pods: '3' })), settle('resourcequotas/limits', { 'status.used.pods': '0' }), setup(merge('resourcequotas/limits/status', { status: { used: { pods: '2' } } })),
      settle('resourcequotas/limits', { 'status.used.pods': '2' }), given(pod('a')), pause(2000), get('resourcequotas/limits', { pick: ['status'] }), post(pod('b')),
      setup(del('pods/a')), status('resourcequotas/limits', { 'status.used.pods': '0' }),
    ],
    'quota-follows-pods': [
      given(quota({ pods: '5', 'requests.cpu': '2', 'limits.memory': '1Gi', 'count/deployments.apps': '2', 'services.nodeports': '3', 'requests.storage': '5Gi', configmaps: '9' })),
      status('resourcequotas/limits', { 'status.used.configmaps': '1' }),
      given(pod('a', requesting({ cpu: '300m' }, { memory: '100Mi' })), service('web', { type: 'NodePort' }), claim('data'), deployment('web', { replicas: 0 })),
      status('resourcequotas/limits', { 'status.used.pods': '1' }), setPod('a', 'Succeeded', false), setup(del('services/web')), setup(del('deployments/web')),
      status('resourcequotas/limits', { 'status.used.pods': '0' }), table('resourcequotas'),
    ],
    'endpoints-follow-readiness': withNodes(
      { a: {} },
      given(service('web', { selector: { app: 'web' }, ports: [{ name: 'dns', port: 53, protocol: 'UDP', appProtocol: 'dns' }], publishNotReadyAddresses: true }), web('a', { ...placed, hostname: 'first', subdomain: 'web' })),
      serving('a', '10.1.0.1', false), until('endpoints/web', { subsets: '*' }), until('endpointslices', { 'items.0.endpoints.length': 1 }),
      serving('a', '10.1.0.1'), pause(300), setPod('a', 'Succeeded', false), pause(800), get('endpoints/web', { pick: ['subsets'] }), get('endpointslices', { pick: ['endpoints', 'ports'] }),
    ),
    'selector-is-removed': withNodes(
      { a: {} },
      given(service(labelled('web', { team: 'a' }), { selector: { app: 'web' } }), web('a', placed)), serving('a', '10.1.0.1'), settle('endpoints/web', { subsets: '*' }),
      setup(merge('services/web', { metadata: { labels: { team: 'b' } } })), until('endpointslices', { 'items.0.metadata.labels.team': 'b' }, { pick: ['metadata.labels'] }),
      spec('services/web', { selector: null }), pause(1500), get('endpoints/web', { pick: ['subsets', 'metadata.labels'] }), get('endpointslices', { pick: ['metadata.labels', 'endpoints'] }),
    ),
    'external-name-with-selector': [
      given(service('web', { type: 'ExternalName', externalName: 'example.test', selector: { app: 'web' } }), web('a')), serving('a', '10.1.0.1'), pause(800),
      get('endpoints', names), get('endpointslices', names),
    ],
    'endpoints-are-restored': withNodes(
      { a: {} },
      given(service('web', { selector: { app: 'web' }, clusterIP: 'None', ports: null }), web('a', placed)), serving('a', '10.1.0.1'), until('endpoints/web', { subsets: '*' }),
      setup(del('endpoints/web')), until('endpoints/web', { subsets: '*' }, { pick: ['subsets'] }), get('endpointslices', { pick: ['endpoints', 'ports', 'metadata.labels'] }),
      setup(del('services/web')), gone('endpoints/web'), count(0, 'endpointslices'),
    ),
    'budget-and-evictions': [
      given(web('a'), web('b'), web('c'), budget('web', { minAvailable: 1 })), setPod('a', 'Running', true), setPod('b', 'Running', true), setPod('c', 'Running', false),
      status('poddisruptionbudgets/web', { 'status.disruptionsAllowed': 1 }), evict('a'), status('poddisruptionbudgets/web', { 'status.expectedPods': 2 }), evict('b'), evict('c'),
      given(budget('again', { selector: {}, minAvailable: 0 })), settle('poddisruptionbudgets/again', { 'status.observedGeneration': 1 }), evict('b'), table('poddisruptionbudgets'),
    ],
    'smallest-volume-wins': [
      given(persistentVolume(`${ns}-big`, { capacity: { storage: '9Gi' } }), persistentVolume(`${ns}-small`, { capacity: { storage: '2Gi' }, accessModes: ['ReadWriteOnce', 'ReadOnlyMany'] }), persistentVolume(`${ns}-block`, { volumeMode: 'Block' })),
      settle(`persistentvolumes/${ns}-block`, { 'status.phase': 'Available' }), given(claim('data')), until('persistentvolumeclaims/data', { 'status.phase': 'Bound' }),
      setup(del(`persistentvolumes/${ns}-big`)), pause(500), get(`persistentvolumes/${ns}-big`, { pick: ['metadata.finalizers', 'status.phase'] }),
    ],
    'released-volume-is-reused': [
      given(persistentVolume(ns), claim('data')), settle('persistentvolumeclaims/data', { 'status.phase': 'Bound' }), setup(del('persistentvolumeclaims/data')),
      until(`persistentvolumes/${ns}`, { 'status.phase': 'Released' }), spec(`persistentvolumes/${ns}`, { claimRef: null }), until(`persistentvolumes/${ns}`, { 'status.phase': 'Available' }),
    ],
    'accounts-are-restored': [
      setup(del('serviceaccounts/default')), until('serviceaccounts/default', { $status: 200 }),
      setup(merge('configmaps/kube-root-ca.crt', { data: { 'ca.crt': null, extra: 'x' } })), until('configmaps/kube-root-ca.crt', { 'data.extra': null }, { pick: ['metadata.annotations'] }),
      given(secret({ name: 'token', annotations: { 'kubernetes.io/service-account.name': 'nobody' } }, { type: 'kubernetes.io/service-account-token' })), gone('secrets/token'),
    ],
    'blocking-dependent': [
      post(configMap('owner'), { setup: true, ...keepUid() }),
      given(configMap({ ...ownedBy('held', 'ConfigMap', 'owner', '{{uid}}', { blockOwnerDeletion: true }), finalizers: ['example.test/hold'] }), configMap({ ...ownedBy('loose', 'ConfigMap', 'owner', '{{uid}}'), finalizers: ['example.test/hold'] })),
      pause(300), del('configmaps/owner', { propagationPolicy: 'Foreground' }), until('configmaps/loose', { 'metadata.deletionTimestamp': '*' }), until('configmaps/held', { 'metadata.deletionTimestamp': '*' }), get('configmaps/owner'),
      setup(merge('configmaps/held', { metadata: { finalizers: null } })), gone('configmaps/owner'), setup(merge('configmaps/loose', { metadata: { finalizers: null } })),
    ],
    'cluster-wide-dependent': [
      post(configMap('owner'), { setup: true, ...keepUid() }), given(object('ClusterRole', ownedBy(ns, 'ConfigMap', 'owner', '{{uid}}'))),
      setup(del('configmaps/owner')), pause(1000), get(`clusterroles/${ns}`, names),
    ],
  };
};

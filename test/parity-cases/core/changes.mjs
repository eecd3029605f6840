// What may and may not change once an object exists, and what its subresources let through.
export default ({
  ns, object, configMap, pod, containers, template, deployment, replicaSet, statefulSet, daemonSet, replicationController, job, cronJob, service, claim, persistentVolume, budget,
  request, get, post, put, del, dry, given, merge, strategic, jsonPatch, setup, names, withNodes, pause,
}) => {
  const trying = (reference, changes, more) => changes.map((change) => merge(`${reference}?dryRun=All`, change, { anyCauseOrder: true, ...more }));
  const specs = (reference, changes) => trying(reference, changes.map((spec) => ({ spec })), { pick: ['spec', 'metadata.generation'] });
  const statuses = (reference, changes) => trying(`${reference}/status`, changes.map((status) => ({ status })), { pick: ['metadata.name'] });
  const condition = { type: 'Ready', status: 'True', reason: 'Tested', message: '', lastTransitionTime: '2024-01-01T00:00:00Z' };
  const scale = (name, replicas, metadata) => ({ apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name, ...metadata }, spec: { replicas } });
  const evict = (name, more, options) => request('POST', `pods/${name}/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name }, ...more }, options);
  const bind = (name, target, metadata) => request('POST', `pods/${name}/binding`, { apiVersion: 'v1', kind: 'Binding', metadata: { name, ...metadata }, target });
  const grace = { pick: ['metadata.deletionGracePeriodSeconds', 'metadata.finalizers', 'metadata.generation'] };
  return {
    'shown-differences': [
      given(pod('a', containers({ env: [{ name: 'A', value: '1' }] })), job('a', { parallelism: 0, manualSelector: true, selector: { matchLabels: { app: 'a' } }, template: { metadata: { labels: { app: 'a' } } } }), claim('a'), persistentVolume(ns, { storageClassName: 'other' })),
      strategic('pods/a', { spec: containers({ env: [{ name: 'A', value: '2' }], command: ['a'], resources: { limits: { cpu: '1' } } }) }),
      merge('pods/a', { spec: { hostPID: true, nodeSelector: { a: 'b' }, restartPolicy: 'Never' } }),
      strategic('jobs/a', { spec: { template: { spec: containers({ image: 'other' }) } } }),
      merge('persistentvolumeclaims/a', { spec: { storageClassName: 'b', resources: { requests: { storage: '2Gi' } } } }),
      merge(`persistentvolumes/${ns}`, { spec: { hostPath: { path: '/other' } } }),
    ],
    services: [
      given(service('a'), service('headless', { clusterIP: 'None' }), service('balanced', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' }), service('outside', { type: 'ExternalName', externalName: 'a.test' })),
      specs('services/a', [{ clusterIP: 'None' }, { clusterIP: null, clusterIPs: null }, { ipFamilyPolicy: 'PreferDualStack' }, { ipFamilyPolicy: 'RequireDualStack' }, { ipFamilies: ['IPv6'] }, { sessionAffinity: 'ClientIP' }, { ports: null },
        { ports: [{ port: 80, nodePort: 30001 }] }, { type: 'ExternalName', externalName: 'a.test.' }, { externalIPs: ['192.0.2.1'] }, { trafficDistribution: 'Other' }, { loadBalancerClass: 'a' }]),
      specs('services/headless', [{ type: 'NodePort' }, { clusterIP: '' }, { selector: { a: 'b' } }]),
      specs('services/balanced', [{ type: 'ClusterIP' }, { type: 'NodePort' }, { externalTrafficPolicy: 'Cluster' }, { healthCheckNodePort: 1 }, { loadBalancerClass: 'a' }, { allocateLoadBalancerNodePorts: false, ports: [{ port: 81 }] }]),
      specs('services/outside', [{ type: 'ClusterIP' }]),
      trying('services/balanced/status', [[{ ip: '192.0.2.1' }], [{ ip: 'a', hostname: '192.0.2.1' }], [{ hostname: 'a.test', ipMode: 'VIP' }]].map((ingress) => ({ status: { loadBalancer: { ingress } } })), { pick: ['status'] }),
      statuses('services/a', [{ loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } }, { conditions: [{ type: 'a b' }] }]),
      put(service('a', { ports: [{ port: 81 }] })),
      post(service('wanted', { clusterIP: '192.0.2.1' })), post(service('taken', { clusterIP: '10.96.0.1' })), post(service('low', { type: 'NodePort', ports: [{ port: 80, nodePort: 80 }] })),
    ],
    'status-rules': [
      given(deployment('a', { replicas: 0, paused: true }), replicaSet('a', { replicas: 0 }), statefulSet('a', { replicas: 0 }), daemonSet('a'), replicationController('a', { replicas: 0 }), cronJob('a'), budget('a'), claim('a'), pod('a'),
        object('ResourceQuota', 'a', { spec: {} }), object('Ingress', 'a', { spec: { rules: [{ host: 'a.test' }] } })),
      pause(500),
      ['deployments', 'replicasets', 'statefulsets', 'replicationcontrollers'].map((plural) => statuses(`${plural}/a`, [{ replicas: -1 }, { readyReplicas: 2, availableReplicas: 3 }, { observedGeneration: -1 }])),
      statuses('daemonsets/a', [{ numberReady: -1, collisionCount: -1 }]), statuses('cronjobs/a', [{ active: [{}] }]), statuses('poddisruptionbudgets/a', [{ disruptionsAllowed: -1, conditions: [{}] }]),
      statuses('persistentvolumeclaims/a', [{ phase: 'Other' }, { capacity: { storage: '-1' } }, { allocatedResourceStatuses: { storage: 'Other' } }]), statuses('resourcequotas/a', [{ used: { other: '-1' } }]),
      statuses('ingresses/a', [{ loadBalancer: { ingress: [{ ip: 'a', hostname: 'A' }] } }]),
      statuses('pods/a', [{ phase: 'Other' }, { podIP: 'a' }, { podIPs: [{ ip: '192.0.2.1' }, { ip: '192.0.2.2' }] }, { qosClass: 'Guaranteed' }, { nominatedNodeName: 'A' }, { conditions: [{ type: 'a b' }] }, { hostIP: '192.0.2.1', hostIPs: [{ ip: '192.0.2.2' }] }]),
      ['deployments', 'statefulsets', 'daemonsets', 'replicasets', 'cronjobs', 'poddisruptionbudgets', 'persistentvolumeclaims', 'pods', 'ingresses', 'resourcequotas', 'replicationcontrollers']
        .map((plural) => trying(`${plural}/a/status`, [{ metadata: { labels: { b: 'c' }, annotations: { b: 'c' }, finalizers: ['example.test/a'] } }], { pick: ['metadata.labels', 'metadata.annotations.b', 'metadata.finalizers'] })),
    ],
    nodes: withNodes({ a: { spec: { podCIDR: '192.0.2.0/24', providerID: 'a' } } },
      specs(`nodes/${ns}-a`, [{ podCIDR: '198.51.100.0/24', podCIDRs: null }, { providerID: 'b' }, { taints: [{ key: 'a', effect: 'NoSchedule' }, { key: 'a', effect: 'NoSchedule' }] }, { taints: [{ key: 'a' }] }, { externalID: 'a' }, { unschedulable: true }]),
      statuses(`nodes/${ns}-a`, [{ capacity: { cpu: '-1' } }, { addresses: [{ type: 'Hostname', address: 'a' }, { type: 'Hostname', address: 'a' }] }, { capacity: { 'example.test/gpu': '0.5' } }]),
    ),
    namespaces: [
      post(object('Namespace', { name: `${ns}-a`, labels: { 'kubernetes.io/metadata.name': 'other' } }, { spec: { finalizers: ['example.test/a'] }, status: { phase: 'Terminating' } })),
      trying(`namespaces/${ns}-a`, [{ metadata: { labels: null } }, { spec: { finalizers: null } }]), trying(`namespaces/${ns}-a/status`, [{ status: { phase: 'Terminating' } }, { status: { conditions: [condition] } }]),
      request('PUT', `namespaces/${ns}-a/finalize?dryRun=All`, object('Namespace', `${ns}-a`, { spec: { finalizers: ['plain'] } })), get(`namespaces/${ns}-a/finalize`),
      del(`namespaces/${ns}-a?dryRun=All`), del(`namespaces/${ns}-a`, { preconditions: { uid: 'other' } }), del(`namespaces/${ns}-a`), del(`namespaces/${ns}-a`, undefined, { pick: ['status.phase'] }),
      post(object('Namespace', `${ns}-a`)), post(configMap({ name: 'a', namespace: `${ns}-a` })),
      request('PUT', `namespaces/${ns}-a/finalize`, object('Namespace', `${ns}-a`), { pick: ['spec', 'status.phase'] }),
      ['default', 'kube-system', 'kube-public', 'kube-node-lease'].map((name) => del(`namespaces/${name}?dryRun=All`, undefined, names)),
    ],
    scale: [
      given(deployment('a', { replicas: 0 }), replicationController('a', { replicas: 0 }), statefulSet('a', { replicas: 0, selector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['b', 'a'] }] } }), daemonSet('a'), job('a', { suspend: true })),
      ['statefulsets', 'replicationcontrollers', 'daemonsets', 'jobs'].map((plural) => get(`${plural}/a/scale`)),
      [scale('a', 1), scale('b', 1), scale('a', -1), scale('a', 1, { resourceVersion: '1' }), scale('a', 1, { uid: 'other' }), scale('a', 1, { labels: { 'a b': '' } }), scale('a', 2 ** 31), { metadata: { name: 'a' } }, deployment('a')]
        .map((body) => request('PUT', 'deployments/a/scale?dryRun=All', body)),
      request('PUT', 'deployments/absent/scale', scale('absent', 1)), merge('deployments/absent/scale', {}),
      jsonPatch('deployments/a/scale?dryRun=All', [{ op: 'replace', path: '/spec/replicas', value: 2 }]), strategic('deployments/a/scale?dryRun=All', { spec: { replicas: '2' } }), merge('deployments/a/scale?dryRun=All', { status: { replicas: 5 }, unknown: 1 }),
    ],
    'typed-wrongly-in-a-patch': [
      given(deployment('a', { replicas: 0 })),
      [{ replicas: '2' }, { replicas: 1.5 }, { paused: 'true' }, { selector: 'a' }, { template: { metadata: { labels: { a: true } } } }, { template: { spec: containers({ command: 'a' }) } }, { template: { spec: containers({ resources: { limits: { cpu: 'a' } } }) } },
        { template: { spec: containers({ env: [{ name: 'A', value: 1 }] }) } }].map((spec) => strategic('deployments/a', { spec })),
      given(object('PodTemplate', 'a', { template: template('a') })),
      jsonPatch('podtemplates/a', [{ op: 'replace', path: '/template/spec/containers/0/image', value: 1 }]), merge('podtemplates/a', { template: { spec: { hostPID: 1 } } }),
    ],
    'bindings-and-evictions': [
      given(pod('a'), pod('gated', { schedulingGates: [{ name: 'a' }] }), pod('bound', { nodeName: `${ns}-node` }), pod({ name: 'leaving', finalizers: ['example.test/a'] })), setup(del('pods/leaving')),
      bind('a', { name: '' }), bind('a', { kind: 'Pod', name: 'a' }), bind('a', { name: 'a' }, { name: 'b' }), bind('a', { name: 'a' }, { uid: 'other' }), bind('gated', { name: 'a' }), bind('leaving', { name: 'a' }), bind('absent', { name: 'a' }),
      post(object('Binding', {}, { target: { name: 'a' } })),
      post(object('Binding', { name: 'a', annotations: { a: 'b' }, labels: { a: 'b' } }, { target: { name: `${ns}-node` } })), get('pods/a', { pick: ['metadata.annotations', 'metadata.labels', 'metadata.generation', 'spec.nodeName', 'status'] }),
      evict('absent'), evict('a', { metadata: { name: 'b' } }), evict('a', { deleteOptions: { preconditions: { uid: 'other' } } }), evict('a', { deleteOptions: { dryRun: ['All'] } }), evict('a', {}, { query: 'dryRun=All' }), get('pods/a', grace),
      evict('a', { deleteOptions: { gracePeriodSeconds: 7 } }), get('pods/a', { pick: [...grace.pick, 'status.conditions'] }),
      ['gracePeriodSeconds=100', 'gracePeriodSeconds=200', 'gracePeriodSeconds=50', 'gracePeriodSeconds=-5'].map((query) => del(`pods/bound?${query}`, undefined, grace)),
      merge('pods/bound', { metadata: { deletionGracePeriodSeconds: 0 } }), merge('pods/bound', { metadata: { deletionTimestamp: null } }, grace), merge('pods/leaving', { metadata: { finalizers: null } }, grace), get('pods/leaving'),
    ],
    'found-by-generation': [
      dry({ ...pod('a'), status: { qosClass: 'Guaranteed', message: 'a' } }, { pick: ['status'] }),
      dry(object('PriorityClass', {}, { value: 1 })),
      dry(object('LocalSubjectAccessReview', { deletionGracePeriodSeconds: 1 }, { spec: { user: 'a', resourceAttributes: { namespace: ns } } })),
      dry(object('StorageClass', ns, { provisioner: 'a', allowedTopologies: [{}] })),
      dry(object('RuntimeClass', ns, { handler: 'a', scheduling: { tolerations: [{ operator: 'Exists', value: 'a' }] } })),
      dry(object('Endpoints', 'a', { subsets: [{ addresses: [{ ip: '*' }] }] })),
      dry(object('ResourceClaimTemplate', 'a', { spec: { metadata: { name: 'a', uid: 'a' }, spec: { devices: { requests: [{ name: 'a', exactly: { deviceClassName: 'a', tolerations: [{ key: '-' }] } }] } } } })),
      dry({ ...object('Event', 'a', { deprecatedCount: 1 }), apiVersion: 'events.k8s.io/v1' }),
      dry(object('PodTemplate', 'a', { template: template('a', { volumes: [{ name: 'a', gitRepo: { repository: 'a' } }] }) })),
      dry(pod('a', { tolerations: [{ key: 'a', operator: 'Exists', value: 'a' }, { key: 'a', value: '-' }], volumes: [{ name: 'a', ephemeral: { volumeClaimTemplate: { metadata: { uid: 'a' }, spec: claim('a').spec } } }] })),
    ],
    metadata: [
      given(configMap('a')),
      trying('configmaps/a', [{ labels: { 'a b': '-' } }, { annotations: { 'a b': '' } }, { finalizers: ['a'] }, { finalizers: ['orphan', 'foregroundDeletion'] }, { ownerReferences: [{}] }, { generateName: '_' }, { generation: -1 }, { creationTimestamp: '2020-01-01T00:00:00Z' },
        { ownerReferences: [{ apiVersion: 'v1', kind: 'Event', name: 'a', uid: 'a' }] }, { managedFields: [{ manager: 'a\n', operation: 'Update', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1: { 'f:data': {} } }] }].map((metadata) => ({ metadata }))),
      ['LimitRange', 'ServiceAccount', 'Secret', 'Lease', 'Endpoints', 'Role', 'ResourceQuota'].map((kind) => [given(object(kind, 'b')), put(object(kind, { name: 'b', labels: { 'a b': '' }, uid: '', deletionGracePeriodSeconds: 1 }), { anyCauseOrder: true })]),
      post(object('ServiceAccount', 'keyed', { secrets: [{ name: 'a' }] }), { setup: true }), merge('serviceaccounts/keyed', { secrets: [{}] }),
    ],
  };
};

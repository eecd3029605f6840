/** Asks for the group system:masters. */
const MASTER_REQUEST = 'LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIak1JR0tBZ0VBTUNneEZ6QVZCZ05WQkFvTURuTjVjM1JsYlRwdFlYTjBaWEp6TVEwd0N3WURWUVFEREFSeQpiMjkwTUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFR3h2Z2VSa3VHelJvT2JGNW0vRm1XdjRBClp1d2VDdW9wMWFQdGNibnU0V3RMSWNQcGpvUnhTbnRFTnd0ZXJaY1o3SEpWTVJ6VVlIei81NTJwWEZiU3E2QUEKTUFvR0NDcUdTTTQ5QkFNQ0EwZ0FNRVVDSUZhc2EwaC9RSHJoTk4xZCtsLzduVFRJVTdIWlhKQkxaQzZnYy9KQQp0dnh2QWlFQWp4UmkyQWhISDhPSG93WXkzSW9iblMxRWlNK21DSWordWc2V0xtZHJWRFE9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=';

export default ({ ns, object, pod, claim, secret, widget, widgets, crdVersion, anything, group, webhook, dry, given, merge, request, eventually, settle, setup, pause, alone, as, names }) => {
  const signingRequest = (signerName) => object('CertificateSigningRequest', ns, { spec: { request: MASTER_REQUEST, signerName, usages: ['client auth'] } });
  const condition = (type) => ({ status: { conditions: [{ type, status: 'True' }] } });
  const grow = (name) => merge(`persistentvolumeclaims/${name}?dryRun=All`, { spec: { resources: { requests: { storage: '9Gi' } } } }, names);
  const bound = (name, storageClassName) => [
    given(
      object('PersistentVolume', `${ns}-${name}`, { spec: { storageClassName, capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/data' } } }),
    ),
    settle(`persistentvolumes/${ns}-${name}`, { 'status.phase': 'Available' }),
    given(claim(name, { storageClassName, volumeName: `${ns}-${name}` })),
    settle(`persistentvolumeclaims/${name}`, { 'status.phase': 'Bound' }, { extraPatience: 20_000 }),
  ];
  const install = (kind, ...webhooks) => [
    given(object(kind, ns, { webhooks: [...webhooks, webhook('probe', ['secrets'], { response: { allowed: false } })] })),
    setup(eventually(400, dry(secret('probe')))),
  ];
  return {
    signers: [
      dry(signingRequest('kubernetes.io/kube-apiserver-client')),
      given(
        signingRequest('example.test/signer'),
        object('ClusterRole', ns, { rules: [
          { apiGroups: ['certificates.k8s.io'], resources: ['certificatesigningrequests/approval', 'certificatesigningrequests/status'], verbs: ['patch'] },
        ] }),
        object('ClusterRoleBinding', ns, { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: ns }, subjects: [{ kind: 'User', name: ns }] }),
      ),
      setup(eventually(200, merge(`certificatesigningrequests/${ns}/status`, {}, as(ns)))),
      merge(`certificatesigningrequests/${ns}/approval`, condition('Approved'), as(ns)),
      merge(`certificatesigningrequests/${ns}/status`, condition('Failed'), as(ns)),
      setup(merge(`clusterroles/${ns}`, { rules: [
        { apiGroups: ['certificates.k8s.io'], resources: ['certificatesigningrequests/approval'], verbs: ['patch'] },
        { apiGroups: ['certificates.k8s.io'], resources: ['signers'], resourceNames: ['example.test/*'], verbs: ['approve'] },
      ] })),
      eventually(200, merge(`certificatesigningrequests/${ns}/approval?dryRun=All`, condition('Approved'), { ...as(ns), ...names })),
    ],
    'claim-resize': [
      given(object('StorageClass', ns, { provisioner: 'example.test/disk', allowVolumeExpansion: true })),
      bound('fixed', ''),
      bound('elastic', ns),
      grow('fixed'),
      grow('elastic'),
    ],
    'default-classes': alone(
      given(
        object('PriorityClass', ns, { value: 5, globalDefault: true }),
        object('IngressClass', { name: ns, annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } }, { spec: { controller: 'example.test/ingress' } }),
      ),
      pause(300),
      dry(pod('a'), { pick: ['spec.priority', 'spec.priorityClassName'] }),
      dry(pod('a', { preemptionPolicy: 'Never' })),
      dry(object('PriorityClass', `${ns}-second`, { value: 6, globalDefault: true })),
      dry(object('Ingress', 'a', { spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } } }), { pick: ['spec'] }),
    ),
    'custom-versions': [
      widgets(anything, {}, { versions: ['v1', 'v2'].map((version) => crdVersion(version, { type: 'object', properties: { size: { type: 'integer' }, colour: { type: 'string', default: 'red' } } })) }),
      install('MutatingWebhookConfiguration', webhook('size', [], {
        echo: ['kind', 'requestKind', 'object.apiVersion', 'object.spec'],
        patch: [{ op: 'replace', path: '/spec', value: { size: 3, unknown: true } }],
      }, { rules: [{ apiGroups: [group], apiVersions: ['v2'], operations: ['CREATE'], resources: ['widgets'] }] })),
      dry(widget('a', { size: 1, colour: 'blue' })),
    ],
    connections: [
      given(pod('a')),
      install('ValidatingWebhookConfiguration', webhook('exec', ['pods/exec'], { echo: ['kind', 'operation', 'name', 'object', 'options'], response: { allowed: false } })),
      request('POST', 'pods/a/exec?command=ls&stdout=true'),
    ],
  };
};

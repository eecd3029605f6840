export default ({ ns, object, pod, containers, requesting, service, claim, post, dry, given, merge, until, settle, eventually, setup, pause, names }) => {
  const label = (labels) => merge(`namespaces/${ns}`, { metadata: { labels: Object.fromEntries(Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value])) } }, names);
  const standard = (labels) => [label(labels), pause(300)];
  const quota = (name, spec) => [given(object('ResourceQuota', name, { spec })), settle(`resourcequotas/${name}`, { 'status.used': '*' }), pause(200)];
  const used = (name, condition) => until(`resourcequotas/${name}`, condition, { pick: ['status'] });
  const context = { seLinuxOptions: { type: 'spc_t', user: 'u', role: 'r' }, seccompProfile: { type: 'Unconfined' }, runAsUser: 0, runAsNonRoot: false };
  const wild = pod({ name: 'a', annotations: { 'container.apparmor.security.beta.kubernetes.io/one': 'unconfined' } }, {
    hostPID: true,
    securityContext: { ...context, sysctls: [{ name: 'kernel.msgmax', value: '1' }, { name: 'net.ipv4.tcp_rmem', value: '1' }] },
    volumes: [{ name: 'a', hostPath: { path: '/a' } }, { name: 'b', nfs: { server: 'nfs.example.test', path: '/' } }, { name: 'c', emptyDir: {} }],
    containers: ['one', 'two'].map((name, index) => ({
      name,
      image: 'app:1',
      ports: [{ containerPort: 80, hostPort: 90 + index }],
      livenessProbe: { tcpSocket: { host: 'peer.example.test', port: 80 } },
      securityContext: { ...context, privileged: true, capabilities: { add: ['SYS_TIME', 'CHOWN', 'NET_ADMIN'] } },
    })),
  });
  return {
    'pod-security-checks': ['baseline', 'restricted'].flatMap((enforce) =>
      ['latest', 'v1.18', 'v1.24'].map((version) => [standard({ enforce, 'enforce-version': version }), dry(wild)])),
    'pod-security-modes': [
      given(pod('a'), pod('b'), pod('c', { hostNetwork: true }), pod('d')),
      pause(200),
      standard({ warn: 'restricted', 'warn-version': 'v1.22' }),
      dry(pod('e'), names),
      dry(object('CronJob', 'a', { spec: { schedule: '@daily', jobTemplate: { spec: { template: { spec: { restartPolicy: 'Never', ...containers({}) } } } } } }), names),
      standard({ enforce: 'restricted', warn: null, 'warn-version': null }),
      merge('pods/a', { metadata: { labels: { a: 'b' } } }, names),
      merge('pods/a', { spec: containers({ image: 'app:2' }) }, { ...names, headers: { 'Content-Type': 'application/strategic-merge-patch+json' } }),
      dry(pod('windows', { os: { name: 'windows' } })),
      merge(`namespaces/${ns}`, { metadata: { labels: { 'pod-security.kubernetes.io/audit': 'x', 'pod-security.kubernetes.io/warn-version': '1.2' } } }),
    ],
    'quota-scopes': [
      quota('timed', { hard: { pods: '0' }, scopes: ['Terminating'] }),
      quota('spare', { hard: { pods: '1' }, scopes: ['BestEffort'] }),
      quota('classless', { hard: { cpu: '1' }, scopes: ['NotBestEffort'], scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'DoesNotExist' }] } }),
      post(pod('a', { activeDeadlineSeconds: 5 })),
      given(pod('a'), pod('b', requesting({ cpu: '750m' }))),
      post(pod('c')),
      post(pod('c', requesting({ cpu: '0.5' }))),
      merge('pods/a', { spec: { activeDeadlineSeconds: 5 } }),
      until('resourcequotas/classless', { 'status.used.cpu': '750m' }),
      setup(merge('pods/b/status', { status: { phase: 'Succeeded' } })),
      used('classless', { 'status.used.cpu': '0' }),
    ],
    'quota-kinds': [
      quota('cap', { hard: { 'requests.storage': '3Gi', 'fast.storageclass.storage.k8s.io/persistentvolumeclaims': '1', 'services.loadbalancers': '0', 'services.nodeports': '1', 'requests.example.test/gpu': '1', 'limits.example.test/gpu': '1', 'hugepages-2Mi': '4Mi', 'count/absent.example.test': '1', 'count/events': '1', 'count/pods': '3' } }),
      given(claim('a', { storageClassName: 'fast', resources: { requests: { storage: '2Gi' } } }), service('web'), pod('a', requesting(undefined, { 'example.test/gpu': '1' }))),
      post(claim('b', { storageClassName: 'fast', resources: { requests: { storage: '1500Mi' } } })),
      merge('services/web', { spec: { type: 'LoadBalancer' } }),
      merge('services/web', { spec: { type: 'NodePort' } }, names),
      post(pod('b', requesting(undefined, { 'example.test/gpu': '1' }))),
      used('cap', { 'status.used.count/pods': '1' }),
    ],
    'limit-ranges': [
      given(object('LimitRange', 'bounds', { spec: { limits: [{ type: 'Pod', max: { memory: '1Gi' } }, { type: 'Container', maxLimitRequestRatio: { cpu: '2' }, defaultRequest: { memory: '1Mi' } }] } })),
      pause(200),
      dry(pod('a')),
      dry(pod('a', requesting({ cpu: '300m' }, { cpu: '1', memory: '2Gi' }))),
      dry(pod('a', { ...requesting({ cpu: '1' }, { cpu: '1', memory: '1Gi' }), initContainers: [{ name: 'init', image: 'app:1', resources: { limits: { cpu: '1' } } }] }), { pick: ['metadata.annotations'] }),
    ],
    'runtime-class': [
      given(object('RuntimeClass', ns, { handler: 'sandbox', overhead: { podFixed: { cpu: '100m' } }, scheduling: { nodeSelector: { a: 'b' }, tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] } })),
      eventually(201, dry(pod('a', { runtimeClassName: ns }), { pick: ['spec'] })),
      dry(pod('a', { runtimeClassName: 'absent' })),
      dry(pod('a', { runtimeClassName: ns, overhead: { cpu: '1' } })),
      dry(pod('a', { runtimeClassName: ns, nodeSelector: { a: 'c' } })),
      dry(pod('a', { overhead: { cpu: '1' } })),
    ],
    'mountable-secrets': [
      given(object('ServiceAccount', { name: 'strict', annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } }, {})),
      pause(200),
      dry(pod('a', { serviceAccountName: 'strict', volumes: [{ name: 'a', secret: { secretName: 's' } }] })),
      dry(pod('a', { serviceAccountName: 'strict', ...containers({ envFrom: [{ secretRef: { name: 's' } }] }) })),
      dry(pod('a', { serviceAccountName: 'strict', imagePullSecrets: [{ name: 's' }] })),
      dry(pod({ generateName: 'a-', annotations: { 'kubernetes.io/config.mirror': 'x' } }, { serviceAccountName: 'strict' })),
    ],
  };
};

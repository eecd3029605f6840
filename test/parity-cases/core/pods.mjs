export default ({ ns, object, pod, container, containers, requesting, given, get, dry, merge, strategic, request, table }) => {
  const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
  const APPARMOR = 'container.apparmor.security.beta.kubernetes.io/app';
  const refused = (spec, metadata = {}) => dry(pod({ name: 'a', ...metadata }, spec), { pick: ['details.causes'] });
  const accepted = (spec, metadata = {}) => dry(pod({ name: 'a', ...metadata }, spec), { pick: ['spec', 'status'] });
  const volumes = (sources) => ({ volumes: Object.entries(sources).map(([type, source], i) => ({ name: `v${i}`, [type]: source })) });
  const trial = (reference, body) => strategic(`${reference}?dryRun=All`, body, { pick: ['metadata.generation', 'spec', 'details.causes'] });
  const report = (status) => merge('pods/a/status?dryRun=All', { status }, { pick: ['status', 'details.causes'] });
  const nodeTerms = (...keys) => ({
    affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: keys.map((key) => ({ key, operator: 'Exists' })) }] } } },
  });
  const sized = { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '2', memory: '2Gi' } };
  const resize = (list, name, resources) => trial('pods/a/resize', { spec: { [list]: [{ name, resources }] } });
  const exited = (name, exitCode) => ({ name, state: { terminated: { exitCode } } });
  const running = (name) => ({ name, ready: true, started: true, state: { running: {} } });
  const shown = (status) => [merge('pods/a/status', { status }, { setup: true }), table('pods/a', { pick: ['rows'] })];
  return {
    defaults: [
      accepted({ hostNetwork: true, ...containers({ image: 'app', ports: [{ containerPort: 80 }], startupProbe: { grpc: { port: 80 } } }) }),
      accepted({ resources: { limits: { cpu: '2', memory: '2Gi' } }, ...requesting({ cpu: '100u' }) }),
      accepted(requesting(undefined, { cpu: 0.5, memory: '1024Mi' })),
      accepted({ schedulingGates: [{ name: 'wait' }], terminationGracePeriodSeconds: -5 }),
      accepted(
        { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector: {}, matchLabelKeys: ['app', 'absent'] }] },
        { labels: { app: 'web' } },
      ),
      accepted({}, { annotations: { [APPARMOR]: 'localhost/strict' } }),
    ],
    'disabled-features': [
      accepted({
        hostnameOverride: 'other',
        ...volumes({ image: { reference: 'data' } }),
        ...containers({ restartPolicy: 'Never', lifecycle: { stopSignal: 'SIGINT' }, volumeMounts: [{ name: 'v0', mountPath: '/data' }] }),
      }),
    ],
    warnings: [
      accepted({
        nodeSelector: { 'beta.kubernetes.io/os': 'linux' },
        imagePullSecrets: [{ name: 'a' }, { name: 'a' }],
        hostAliases: [{ ip: '010.0.0.1' }],
        ...volumes({ gitRepo: { repository: 'r' }, secret: { secretName: 's', items: [{ key: 'a', path: 'p' }, { key: 'b', path: 'p/q' }] } }),
        ...containers({
          env: [{ name: 'A' }, { name: 'A', value: '$(A):more' }, { name: 'A' }],
          ports: [{ containerPort: 80 }, { containerPort: 80 }],
          resources: { requests: { memory: '100m' } },
        }),
      }),
    ],
    containers: [
      refused(containers({ env: [{ name: 'A=' }, { name: 'B', valueFrom: { fieldRef: { fieldPath: 'status.phase' } } }], envFrom: [{}] })),
      refused(containers({ lifecycle: { preStop: { sleep: { seconds: 60 } } }, livenessProbe: { tcpSocket: { port: 'a--b' }, successThreshold: 2 } })),
      refused({ initContainers: [container({ readinessProbe: { exec: {} } })] }),
      refused(requesting({ 'example.test/gpu': '500m' })),
      refused({ resources: { limits: { cpu: '1' } }, ...requesting(undefined, { cpu: '2' }) }),
      refused(containers({ resources: { claims: [{ name: 'absent' }] } })),
    ],
    volumes: [
      refused(volumes({ hostPath: { path: '/a/..' }, nfs: { path: 'a' }, iscsi: { iqn: 'a', lun: 300 }, fc: {}, csi: {}, azureDisk: {} })),
      refused(volumes({ configMap: { items: [{ path: '..a', mode: 512 }] }, downwardAPI: { items: [{ path: 'a' }] } })),
      refused(volumes({ projected: { sources: [{ serviceAccountToken: { expirationSeconds: 1 } }] } })),
      refused(volumes({ ephemeral: { volumeClaimTemplate: { metadata: { name: 'a' }, spec: {} } } })),
      refused({
        ...volumes({ emptyDir: {} }),
        ...containers({
          volumeMounts: [{ name: 'v0', mountPath: '/a', subPath: '/b', mountPropagation: 'Bidirectional', recursiveReadOnly: 'Enabled' }],
          volumeDevices: [{ name: 'v0', devicePath: '/a' }],
        }),
      }),
    ],
    security: [
      refused(containers({ securityContext: { privileged: true, allowPrivilegeEscalation: false, runAsUser: -1, procMount: 'Unmasked' } })),
      refused({ hostNetwork: true, hostUsers: false, securityContext: { sysctls: [{ name: 'net.a' }], seccompProfile: { type: 'Localhost' } } }),
      refused({ os: { name: 'windows' }, hostPID: true, securityContext: { runAsUser: 1, windowsOptions: { hostProcess: true } } }),
      refused({ securityContext: { appArmorProfile: { type: 'Unconfined' } } }, { annotations: { [APPARMOR]: 'other' } }),
    ],
    placement: [
      refused({ affinity: { podAffinity: { [REQUIRED]: [{ matchLabelKeys: ['a'] }] }, nodeAffinity: { [REQUIRED]: {} } } }),
      refused({ topologySpreadConstraints: [{ minDomains: 0 }], tolerations: [{ operator: 'Exists', value: 'a', tolerationSeconds: 1 }] }),
      refused({ dnsPolicy: 'None', dnsConfig: { nameservers: ['a'], searches: ['_a.b', '-'] }, nodeName: 'n', schedulingGates: [{ name: 'a' }] }),
    ],
    updates: [
      given(pod('a', { activeDeadlineSeconds: 10, schedulingGates: [{ name: 'a' }], nodeSelector: { a: '1' }, ...nodeTerms('a') })),
      trial('pods/a', { spec: { activeDeadlineSeconds: 5, schedulingGates: null, nodeSelector: { b: '2' }, ...nodeTerms('a', 'b') } }),
      trial('pods/a', { spec: { schedulingGates: [{ name: 'b' }], nodeSelector: { a: '2' }, ...nodeTerms('b') } }),
      trial('pods/a', { spec: { activeDeadlineSeconds: 11 } }),
      trial('pods/a', { metadata: { annotations: { [APPARMOR]: 'unconfined' } } }),
      request('POST', 'pods/a/binding', object('Binding', 'a', { target: { name: `${ns}-node` } })),
    ],
    status: [
      given(pod('a', { restartPolicy: 'OnFailure' })),
      merge('pods/a/status', { status: { observedGeneration: 1, containerStatuses: [exited('app', 0)] } }, { setup: true }),
      report({ observedGeneration: null, qosClass: null, podIPs: [{ ip: '192.0.2.1' }, { ip: '2001:db8::1' }] }),
      report({ qosClass: 'Guaranteed', containerStatuses: [running('app')], podIPs: [{ ip: '192.0.2.1' }, { ip: '192.0.2.2' }] }),
      report({ hostIPs: [{ ip: '192.0.2.1' }], conditions: [{ type: 'a b' }], resourceClaimStatuses: [{ name: 'absent' }] }),
    ],
    resize: [
      given(pod('a', { ...containers({ resources: sized }), initContainers: [container({ name: 'init', resources: sized })] })),
      resize('containers', 'app', { requests: { cpu: '1500m' } }),
      resize('containers', 'app', { limits: { cpu: null, 'ephemeral-storage': '1Gi' } }),
      resize('initContainers', 'init', { limits: { cpu: '3' } }),
      trial('pods/a/resize', { spec: containers({ name: 'second' }) }),
    ],
    'status-column': [
      given(pod('a', { ...containers({}, { name: 'b' }), initContainers: [container({ name: 'side', restartPolicy: 'Always' }), container({ name: 'init' })] })),
      shown({ initContainerStatuses: [running('side'), running('init')] }),
      shown({ initContainerStatuses: [running('side'), exited('init', 3)] }),
      shown({
        initContainerStatuses: [running('side'), exited('init', 0)],
        containerStatuses: [{ name: 'app', restartCount: 2, state: { terminated: { reason: 'Completed' } } }, running('b')],
      }),
    ],
    'older-eviction': [
      given(pod('a')),
      request('POST', 'pods/a/eviction', { apiVersion: 'policy/v1beta1', kind: 'Eviction', metadata: { name: 'a' } }),
      get('pods/a'),
    ],
  };
};

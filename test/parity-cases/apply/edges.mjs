export default ({
  object, configMap, pod, containers, statefulSet, service, claim, widget, widgets, struct, listOf, string, integer, anything,
  get, post, del, merge, applyAt, apply, keepVersion, observed,
}) => {
  const head = 'apiVersion: v1\nkind: ConfigMap\n';
  const owners = { pick: ['metadata.managedFields'] };
  const target = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' } };
  const autoscaler = (version, spec) => ({ ...object('HorizontalPodAutoscaler', 'a', { spec }), apiVersion: `autoscaling/${version}` });
  const cpu = (averageUtilization) => [{ type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } } }];
  const spec = { pick: ['spec'] };
  const map = (keys) => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
  return {
    bodies: [
      '', 'a', '[]', '{}', head, 'kind: ConfigMap', 'apiVersion: v1', `${head}metadata: {name: other}`, `${head}metadata: {name: a, namespace: other}`, `${head}metadata: {name: a, uid: u}`,
      `${head}metadata: {name: a, resourceVersion: "5"}`, `${head}metadata: {name: a, creationTimestamp: null}\ndata: null`, `${head}metadata: {name: a}\ndata: {}`, `${head}metadata: {name: a}\ndata: {a: null}`,
      `${head}metadata: {name: a}\ndata: {a: 1}`, `${head}metadata: {name: a}\ndata: []`, `${head}metadata: {name: a}\nunknown: 1`, `${head}metadata: {name: a}\ndata:\n  a: b\n  a: c`, `${head}metadata: {name: a, finalizers: [a.b/c, a.b/c]}`,
      `${head}metadata: {name: a, managedFields: []}`, `${head}metadata: {name: a, labels: {}, generateName: b, generation: 4}`, 'apiVersion: v1\nkind: Secret\nmetadata: {name: a}', 'apiVersion: v2\nkind: ConfigMap\nmetadata: {name: a}',
    ].map((body) => applyAt('configmaps/a?fieldManager=one&dryRun=All', body)),
    'field-validation': ['Strict', 'Ignore'].flatMap((mode) => ['unknown: 1', 'data:\n  a: b\n  a: c'].map((rest) => applyAt(`configmaps/a?fieldManager=one&dryRun=All&fieldValidation=${mode}`, `${head}metadata: {name: a}\n${rest}`))),
    'on-an-existing-object': [
      apply('one', configMap('a', { a: '1', b: '2' }), keepVersion()),
      apply('two', configMap({ name: 'a', uid: 'other' })), apply('two', configMap({ name: 'a', resourceVersion: '1' })), apply('two', configMap('a')), apply('two', configMap('a', {})),
      applyAt('configmaps/a?fieldManager=two', `${head}data: {c: "3"}`), apply('two', configMap('a', { a: null })), apply('two', configMap('a', null), { query: 'dryRun=All' }),
      merge('configmaps/a?fieldManager=one', { data: { b: '3' } }), apply('one', configMap('a', { a: '1', b: '2' })), apply('three', configMap('a', { a: '4', b: '4' }), { unordered: ['details.causes'] }), apply('one', configMap('a')),
    ],
    'list-keys': [
      [containers({}, {}), containers({ name: undefined }), containers({ env: [{ name: 'A' }, { name: 'A' }] }), containers({ ports: [{ containerPort: 1 }, { containerPort: 1, protocol: 'UDP' }] }),
        containers({ ports: [{ containerPort: 1 }, { containerPort: 1, protocol: 'TCP' }] }), containers({ ports: [{ name: 'a' }] }), containers({ ports: [{ containerPort: '1' }] }), { containers: [null] }, containers({ resources: { limits: { cpu: 0.5 } } }),
      ].map((more) => apply('one', pod('a', more), { query: 'dryRun=All', ...owners })),
      post(object('PodTemplate', 'twice', { template: { spec: containers({ env: [{ name: 'A', value: '1' }, { name: 'A', value: '2' }] }) } })),
      apply('one', object('PodTemplate', 'twice', { template: { spec: containers({ env: [{ name: 'B' }] }) } })),
      apply('one', object('PodTemplate', 'twice', { template: { spec: containers({ env: [{ name: 'A', value: '3' }] }) } })),
      apply('one', object('PodTemplate', 'twice', { template: { spec: containers({ env: [{ name: 'A', value: '3' }] }) } }), { force: true }),
      post(object('ServiceAccount', 'keyless', { secrets: [{}] })),
    ],
    order: [['one', 'ABC'], ['two', 'DBE'], ['one', 'CA'], ['two', 'EFD']].map(([manager, letters]) =>
      apply(manager, object('PodTemplate', 'a', { template: { spec: containers({ env: letters.split('').map((name) => ({ name })) }) } }), { pick: ['template.spec.containers'] })),
    'autoscaler-versions': [
      apply('one', autoscaler('v1', { ...target, maxReplicas: 3, targetCPUUtilizationPercentage: 50 }), spec),
      apply('two', autoscaler('v2', { maxReplicas: 4 }), spec),
      apply('two', autoscaler('v2', { metrics: cpu(60) }), spec),
      apply('two', autoscaler('v2', { metrics: cpu(60) }), { force: true, ...spec }),
      apply('one', autoscaler('v1', { ...target, maxReplicas: 3, targetCPUUtilizationPercentage: 50 }), spec),
      apply('one', autoscaler('v1', { ...target, maxReplicas: 3 }), spec),
    ],
    subresources: [
      apply('one', pod('a'), { subresource: 'status' }),
      apply('one', pod('a'), owners),
      apply('two', object('Pod', { name: 'a', labels: { a: 'b' } }, { spec: { hostname: 'a' }, status: { message: 'a' } }), { subresource: 'status' }),
      apply('two', object('Pod', 'a', { spec: { ephemeralContainers: [{ name: 'debug', image: 'a' }] } }), { subresource: 'ephemeralcontainers', ...owners }),
      apply('one', statefulSet('a', { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'a' }, spec: claim('a').spec }] }), owners),
      observed('statefulsets/a'),
      apply('one', statefulSet('a', { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'a' }, spec: claim('a').spec }] }), { pick: ['metadata.generation'] }),
      applyAt('statefulsets/a/scale?fieldManager=two', { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name: 'a' }, spec: { replicas: 1 } }),
      applyAt('statefulsets/a/scale?fieldManager=two', { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'a' } }),
    ],
    'being-deleted': [
      apply('one', configMap({ name: 'a', finalizers: ['example.test/a'] })), del('configmaps/a'),
      apply('two', configMap({ name: 'a', finalizers: ['example.test/b'] })), apply('one', configMap('a')), get('configmaps/a'),
    ],
    'service-type': [
      apply('one', service('a', { type: 'NodePort' })), apply('one', service('a', { type: 'NodePort', ports: [{ port: 81 }] })), apply('one', service('a')), apply('one', service('a', { type: 'ExternalName', externalName: 'a.test' })),
    ],
    'custom-shapes': [
      widgets(struct({
        keyed: listOf(struct({ a: string, b: { ...integer, default: 1 }, c: string }, { required: ['a'] }), map(['a', 'b'])),
        whole: struct({ a: string, b: string }, { 'x-kubernetes-map-type': 'atomic' }), free: anything, maybe: { ...string, nullable: true }, size: { ...integer, default: 3 },
        byName: { type: 'object', additionalProperties: struct({ a: string, b: string }) }, inner: { ...anything, 'x-kubernetes-embedded-resource': true },
      })),
      apply('one', widget('a', { keyed: [{ a: 'x' }], whole: { a: '1' }, free: { a: { b: [1] } }, maybe: null, byName: { x: { a: '1' } } })),
      apply('two', widget('a', { keyed: [{ a: 'x', b: 1, c: 'c' }], free: { a: { c: 1 } }, byName: { x: { b: '1' } }, size: 4 })),
      apply('two', widget('a', { whole: { b: '1' }, free: { a: 1 }, maybe: 'a' })),
      apply('two', widget('a', { inner: { apiVersion: 'v1', kind: 'A', metadata: { name: 'a', labels: { a: 'b' } }, spec: { a: 1 } } })),
      apply('two', widget('a', { unknown: 1 })), apply('two', widget('a', { size: 'a' })), apply('two', widget('a', { keyed: [{ c: 'c' }] })),
      apply('one', widget('a')), apply('two', widget('a', {})), apply('two', widget('a', null)),
    ],
  };
};

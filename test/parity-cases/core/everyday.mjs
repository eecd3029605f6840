export default ({
  object, pod, deployment, statefulSet, service, claim, configMap, secret, containers, requesting, labelled, widget, widgets, struct, string, integer, listOf, cel, anything,
  get, del, post, dry, given, merge, strategic, apply, table, setup, watch, collect, pause,
}) => ({
  'service-changes-type': [
    given(service('web', { type: 'LoadBalancer', externalTrafficPolicy: 'Local', sessionAffinity: 'ClientIP' })),
    merge('services/web', { spec: { type: 'NodePort' } }, { pick: ['spec'] }), merge('services/web', { spec: { type: 'ClusterIP', sessionAffinity: 'None' } }, { pick: ['spec'] }),
    merge('services/web', { spec: { type: 'ExternalName', externalName: 'example.test' } }), merge('services/web', { spec: { type: 'ClusterIP', clusterIP: 'None' } }),
    del('services/web'),
  ],
  'strategy-changes-by-apply': [
    apply('helm', deployment('web', { replicas: 0 }), { setup: true }), pause(300),
    apply('helm', deployment('web', { replicas: 0, strategy: { type: 'Recreate' } }), { pick: ['spec.strategy', 'message'] }),
    strategic('deployments/web', { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } }, { pick: ['spec.strategy'] }),
    apply('helm', deployment('web', { paused: true }), { pick: ['spec.replicas', 'spec.strategy'] }),
  ],
  'duplicates-in-lists': [
    apply('helm', pod('a', containers({ env: [{ name: 'A', value: '1' }, { name: 'A', value: '2' }] }))),
    post(pod('b', containers({ env: [{ name: 'A', value: '1' }, { name: 'A', value: '2' }], ports: [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }] }))),
    apply('helm', pod('b', containers({ image: 'example.test/app:2' })), { force: true }),
    apply('helm', service('dns', { ports: [{ name: 'a', port: 53 }, { name: 'b', port: 53 }] })),
  ],
  'empty-values-from-templates': [
    apply('helm', object('ConfigMap', { name: 'a', labels: null, annotations: {} }, { data: null })), apply('helm', object('ConfigMap', { name: 'a', annotations: { a: null } }, { data: { a: null } })),
    apply('helm', object('ConfigMap', 'a', { data: { port: 80 } })), apply('helm', object('ConfigMap', { name: 'a', labels: { on: true } })),
    apply('helm', object('ServiceAccount', 'a', { imagePullSecrets: [], secrets: null })),
    apply('helm', object('Service', 'a', { spec: { clusterIP: '', loadBalancerIP: '', ports: [{ port: 80, nodePort: null, targetPort: '80' }] } })),
    apply('helm', object('Service', 'b', { spec: { clusterIP: '', ports: [{ port: 80, nodePort: null }] } })), apply('helm', object('Service', 'b', { spec: { clusterIP: '', ports: [{ port: 80, nodePort: null }] } })),
    apply('helm', secret('a', { stringData: { a: 'b' } })), apply('helm', secret('a', { stringData: { c: 'd' } })),
  ],
  'claim-templates-by-apply': [
    apply('helm', statefulSet('db', { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('data').spec }] }), { pick: ['spec', 'metadata.generation'] }),
    apply('helm', statefulSet('db', { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('data').spec }] }), { pick: ['spec.volumeClaimTemplates', 'metadata.generation'] }),
    apply('other', statefulSet('db', { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('data').spec }] }), { pick: ['message', 'metadata.generation'] }),
    apply('helm', statefulSet('db', { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'other' }, spec: claim('data').spec }] }), { force: true }),
  ],
  'quantities-by-apply': [
    apply('one', pod('a', requesting({ cpu: 0.5, memory: '1024Mi' })), { pick: ['spec.containers'] }),
    apply('two', pod('a', requesting({ cpu: '500m', memory: '1Gi' })), { pick: ['message', 'spec.containers'] }),
  ],
  'deleting-twice': [
    given(pod({ name: 'a', finalizers: ['example.test/hold'] }, { nodeName: 'absent' })), del('pods/a', { gracePeriodSeconds: 60 }, { pick: ['metadata'] }), del('pods/a', { gracePeriodSeconds: 90 }, { pick: ['metadata'] }),
    del('pods/a', { gracePeriodSeconds: -5 }, { pick: ['metadata'] }), table('pods/a'), merge('pods/a', { metadata: { finalizers: ['example.test/hold', 'example.test/more'] } }), del('pods/a', { gracePeriodSeconds: 0 }, { pick: ['metadata'] }),
    post(pod('a')), merge('pods/a', { metadata: { finalizers: null } }, { pick: ['metadata'] }), get('pods/a'),
  ],
  'rules-of-custom-resources': [
    widgets(struct({
      size: { ...integer, ...cel({ rule: 'self >= oldSelf', messageExpression: 'oldSelf > 1 ? "was large" : "was small"', reason: 'FieldValueForbidden' }) },
      when: { ...string, format: 'duration', ...cel({ rule: 'self < duration("1h")' }) },
      memory: { 'x-kubernetes-int-or-string': true, ...cel({ rule: 'type(self) == int || quantity(self).isLessThan(quantity("1Gi"))' }) },
      ports: listOf(struct({ name: { ...string, maxLength: 9 }, port: { ...integer, default: 80 } }, { required: ['name'] }), { maxItems: 5, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'], ...cel({ rule: 'self.all(a, self.exists_one(b, a.port == b.port))', message: 'ports repeat' }) }),
      tags: { type: 'object', maxProperties: 1, additionalProperties: { ...string, nullable: true } },
      mode: { ...string, enum: ['a', 'b'] },
      inner: { ...anything, 'x-kubernetes-embedded-resource': true },
    }, { oneOf: [{ required: ['size'] }, { required: ['mode'] }] })),
    post(widget('a', { size: 2, tags: { a: null } })), merge('widgets/a', { spec: { size: 1 } }), dry(widget('b', { size: 1, when: '2h', memory: '2Gi' }), { anyCauseOrder: true }), dry(widget('b', { size: 1, memory: 'lots' })),
    dry(widget('b', { size: 1, ports: [{ name: 'a' }, { name: 'b' }] })), dry(widget('b', { size: 1, ports: [{ name: 'a' }, { name: 'a', port: 1 }] })), dry(widget('b', { size: 1, mode: 'a' })), dry(widget('b', {})),
    dry(widget('b', { size: 1.5 })), dry(widget('b', { size: 1, inner: { metadata: { name: 'a/b' } } })), dry(widget('b', { size: 1, tags: { a: 'a', b: 1 } }), { anyCauseOrder: true }), strategic('widgets/a', {}),
  ],
  'watching-a-selection': [
    given(configMap(labelled('a', { on: 'yes' }))), pause(200), watch('w', 'configmaps?labelSelector=on in (yes)'),
    setup(merge('configmaps/a', { metadata: { labels: { on: 'no' } } })), setup(merge('configmaps/a', { metadata: { labels: { on: 'yes' } } })), setup(del('configmaps?labelSelector=on')), collect('w', 4),
  ],
});

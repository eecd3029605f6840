// What watches and lists show of a run of writes.
export default ({
  ns, group, object, secret, pod, service, labelled, widget, widgets, anything, crdVersion,
  get, post, put, del, given, merge, setup, watch, collect, asTable, table, metadataOnly, keepVersion, names,
}) => {
  const eventsApi = { apiVersion: 'events.k8s.io/v1' };
  const partial = { headers: { Accept: 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io' } };
  return {
    'graceful-deletion': [
      given(pod('a', { nodeName: `${ns}-node` }), pod('loose')), watch('pods', 'pods?fieldSelector=metadata.name=a'), watch('loose', 'pods?fieldSelector=spec.nodeName='),
      setup(del('pods/a')), setup(del('pods/a?gracePeriodSeconds=0')), setup(del('pods/loose')),
      ['pods', 'loose'].map((name, i) => collect(name, 4 - i, { pick: ['*.type', '*.object.metadata.deletionGracePeriodSeconds', '*.object.metadata.generation'] })),
    ],
    'last-finalizer': [
      given(secret({ name: 'a', finalizers: ['example.test/a'] })), watch('all', 'secrets'), setup(del('secrets/a')),
      merge('secrets/a', { metadata: { finalizers: null, labels: { a: 'b' } } }), collect('all', 3),
    ],
    'other-group': [
      watch('new', 'events', eventsApi), watch('old', 'events', asTable),
      post({ ...object('Event', 'a', { eventTime: '2024-01-01T00:00:00.000000Z', reportingController: 'example.test/a', reportingInstance: 'a', action: 'a', reason: 'a', type: 'Normal', regarding: { namespace: ns, name: 'a' } }), ...eventsApi }),
      merge('events/a', { message: 'a', count: 2 }), merge('events/a', { note: 'b' }, eventsApi), merge('events/a', { series: { count: 2, lastObservedTime: '2024-01-01T00:00:01.000000Z' } }, eventsApi), del('events/a', undefined, eventsApi),
      collect('new', 4), collect('old', 4, { pick: ['*.type', '*.object.kind'] }),
    ],
    'custom-kind': [
      widgets(anything, {}, { versions: [crdVersion('v1', anything), crdVersion('v2', anything)] }),
      watch('second', 'widgets', { apiVersion: `${group}/v2` }), watch('partial', 'widgets', partial), watch('table', 'widgets?includeObject=Object', asTable),
      watch('initial', 'widgets?sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&resourceVersion='),
      collect('initial', 1), given(widget('a', { a: 1 })), setup(del('widgets')),
      ['second', 'partial', 'table'].map((name) => collect(name, 2)),
    ],
    'expired-watch': [widgets(anything), get('widgets?watch=true&resourceVersion=1&timeoutSeconds=1', { omit: ['object.message'] })],
    'pages-across-namespaces': [
      given(...['a', 'b', 'c'].map((name) => secret(labelled(name, { case: ns })))),
      get(`/api/v1/secrets?labelSelector=case=${ns}&limit=2`, { capture: { next: 'metadata.continue' }, omit: ['items.*.metadata.managedFields'] }),
      get(`/api/v1/secrets?labelSelector=case=${ns}&limit=2&continue={{next}}`, names),
      get('secrets?limit=3', { omit: ['items'] }), table('secrets?limit=2'), metadataOnly('secrets?limit=2'), get('secrets?limit=1&fieldSelector=type=Opaque', { omit: ['items'] }),
      get(`/api/v1/secrets?limit=1&fieldSelector=metadata.namespace=${ns}`, { omit: ['items'] }),
    ],
    'writes-that-change-nothing': [
      post(service('a'), keepVersion()),
      [merge('services/a', {}), merge('services/a', { metadata: { labels: {} } }), merge('services/a', { spec: { sessionAffinity: null } }), merge('services/a/status', {}), merge('services/a?fieldManager=other', { spec: { type: 'ClusterIP' } }), put(service('a'))]
        .map((step) => ({ ...step, pick: ['metadata'] })),
      merge('services/a', { metadata: { managedFields: [] } }, { pick: ['metadata'] }),
    ],
    'bootstrap-objects': [
      ['priorityclasses?fieldSelector=metadata.name=system-cluster-critical', 'clusterroles?labelSelector=kubernetes.io/bootstrapping', 'clusterrolebindings?labelSelector=kubernetes.io/bootstrapping',
        '/apis/rbac.authorization.k8s.io/v1/roles?labelSelector=kubernetes.io/bootstrapping'].map((reference) => get(reference, names)),
      get('flowschemas/catch-all', { pick: ['spec', 'status.conditions.*.reason', 'metadata.annotations'] }), get('servicecidrs/kubernetes', { omit: ['metadata.managedFields'] }), get('apiservices/v1.'),
      get('/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication', names),
      del('priorityclasses/system-node-critical?dryRun=All'), merge('flowschemas/exempt?dryRun=All', { spec: { matchingPrecedence: 2 } }),
      get('/.well-known/openid-configuration', { omit: ['jwks_uri'] }),
    ],
  };
};

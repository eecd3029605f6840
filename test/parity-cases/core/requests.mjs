export default ({
  object, configMap, secret, deployment, job, labelled, request, get, post, put, del, dry, given, merge, strategic, jsonPatch, applyAt,
  table, asTable, metadataOnly, setup, names, watch, collect,
}) => {
  const raw = (body, type = 'application/json', more) => request('POST', 'configmaps?dryRun=All', body, { headers: { 'Content-Type': type }, ...more });
  const accepting = (Accept, more) => ({ headers: { Accept }, ...more });
  const head = '"apiVersion":"v1","kind":"ConfigMap"';
  const one = configMap('one', { a: '1' });
  const few = ['a', 'b', 'c', 'd'].map((name, i) => configMap(labelled(name, { n: String(i), mine: 'yes' })));
  const mine = 'configmaps?labelSelector=mine';
  const code = { pick: ['kind'], omit: ['message', 'details'] };
  return {
    'malformed-json': [
      '', '[]', '"text"', 'null', '7', '{', '{}', '{"a"}', '{"a":1,}', "{'a':1}", '{"a":01}', '{"a":"\n"}', '{"a":"\\x"}', '{"a":tru}',
      `{${head},"metadata":{"name":"a"}} x`, `{${head},"metadata":{"name":"a"}}{}`, `\ufeff{${head}}`,
      `{${head},"metadata":null}`, `{${head},"metadata":[]}`, `{${head},"Metadata":{"name":"a"}}`, `{${head},"metadata":{"name":"a","labels":{"a":null}}}`,
      `{${head},"metadata":{"name":"a","generation":1.0}}`, `{${head},"metadata":{"name":"a","generation":99999999999999999999}}`,
      `{${head},"metadata":{"name":"a","creationTimestamp":"yesterday"}}`, `{${head},"metadata":{"name":"a"},"data":{"a":"\\ud800"}}`,
      `{${head},"metadata":{"name":"a"},"binaryData":{"a":"!"}}`, `{${head},"metadata":{"name":"a"},"immutable":"true"}`,
      '{"apiVersion":1,"kind":"ConfigMap"}', '{"apiVersion":"v1","kind":{}}', '{"apiVersion":"a/b/c","kind":"ConfigMap"}', '{"apiVersion":"/v1","metadata":{"name":"a"}}',
      '{"apiVersion":"apps/v1","metadata":{"name":"a"}}', '{"kind":"ConfigMapList"}', '{"kind":"Status"}',
    ].map((body) => raw(body)),
    'malformed-yaml': [
      '', 'a', '- a', 'metadata: {name: a}\ndata: {a: 1}', 'metadata: {name: a}\ndata: {a: yes}', 'metadata: {name: a}\ndata: {1: a, true: b}',
      'metadata: {name: a}\n---\nmetadata: {name: b}', 'metadata: &m {name: a}\ndata: {<<: *m}', 'metadata: {name: a}\ndata:\n  a: b\n  a: c',
      'metadata: {name: a}\ndata: {a: 2024-01-01}', 'metadata: {name: a}\ndata: {a: ~}',
    ].map((body) => raw(body, 'application/yaml')),
    'content-types': ['text/plain', '', 'application/json; charset=utf-8', 'APPLICATION/JSON', '*/*', 'application/cbor', 'application/merge-patch+json', 'application/x-www-form-urlencoded', 'application/vnd.kubernetes.protobuf']
      .map((type) => raw(JSON.stringify(one), type, names)),
    'reserved-keys': [
      raw(`{${head},"metadata":{"name":"a","labels":{"constructor":"a"}},"data":{"__proto__":"a","toString":"b"},"__proto__":{"immutable":true}}`),
      given(one),
      merge('configmaps/one', '{"data":{"__proto__":"a"}}'),
      strategic('configmaps/one', '{"data":{"constructor":"a","__proto__":null}}'),
      jsonPatch('configmaps/one', [{ op: 'add', path: '/data/__proto__', value: 'b' }]),
      jsonPatch('configmaps/one', [{ op: 'add', path: '/__proto__/polluted', value: 'b' }]),
      jsonPatch('configmaps/one', [{ op: 'remove', path: '/data/toString' }]),
      applyAt('configmaps/one?fieldManager=__proto__', `{${head},"metadata":{"name":"one"},"data":{"__proto__":"c"}}`),
      get('configmaps?labelSelector=constructor'),
      get('configmaps?fieldSelector=constructor=a'),
      get('configmaps/constructor'),
      get('/api/v1/constructor'),
      get('pods/a/constructor'),
    ],
    'large-and-deep': [
      given(one),
      raw(`{${head},"metadata":{"name":"a"},"extra":${'['.repeat(5000)}${']'.repeat(5000)}}`),
      raw(`{${head},"metadata":{"name":"a"},"extra":${'['.repeat(10001)}${']'.repeat(10001)}}`),
      dry(configMap('large', { a: 'x'.repeat(1_048_577) })),
      dry(secret('large', { stringData: { a: 'x'.repeat(1_048_577) } })),
      dry(configMap({ name: 'large', annotations: { a: 'x'.repeat(262_144) } })),
      dry(configMap('larger', { a: 'x'.repeat(3_200_000) })),
      post(object('ControllerRevision', 'large', { data: { a: 'x'.repeat(1_700_000) } }), code),
      jsonPatch('configmaps/one', Array(10_001).fill({ op: 'test', path: '/data/a', value: '1' })),
    ],
    accept: [
      given(one),
      ['text/html', 'text/html, */*;q=0.1', 'application/json;as=Table;v=v1beta1;g=meta.k8s.io', 'application/json;as=Table;v=v2;g=meta.k8s.io',
        'application/json;as=Table;v=v2;g=meta.k8s.io,application/json', 'application/json;as=Table', 'application/json;stream=watch', 'application/json;pretty=1',
        'application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io', 'application/vnd.kubernetes.protobuf;as=Table;v=v1;g=meta.k8s.io', 'application/cbor',
      ].map((type) => get('configmaps/one', accepting(type))),
      get('configmaps/absent', accepting('application/yaml')),
      get('configmaps/absent', accepting('application/vnd.kubernetes.protobuf')),
      get('secrets', accepting('application/yaml', code)),
      get('/apis/batch', accepting('application/yaml')),
      get('/apis/batch', accepting('text/html')),
      get('configmaps/one?includeObject=Nothing', asTable),
      post(configMap('two'), asTable),
      merge('configmaps/two', { data: { a: '1' } }, asTable),
      del('configmaps/two', undefined, asTable),
      metadataOnly('secrets'),
      table('configmaps?limit=1'),
    ],
    'protobuf-answers': [
      get('secrets/absent', accepting('application/vnd.kubernetes.protobuf, application/json')),
      post(object('SelfSubjectAccessReview', { managedFields: [{}] }, { spec: {} }), accepting('application/vnd.kubernetes.protobuf')),
      get('/apis/batch', accepting('application/vnd.kubernetes.protobuf')),
      get('/apis/batch/v1', accepting('application/vnd.kubernetes.protobuf')),
    ],
    methods: [
      given(one),
      ['HEAD', 'OPTIONS'].flatMap((method) => [request(method, 'configmaps/one'), request(method, 'configmaps')]),
      request('PATCH', 'configmaps', {}), request('POST', '/api/v1/configmaps', one), request('DELETE', '/api/v1/configmaps'), request('DELETE', 'namespaces'),
      request('POST', '/api/v1', {}), request('POST', '/apis', {}), request('POST', '/version', {}), request('POST', '/healthz', {}), request('DELETE', 'pods/a/status'), request('POST', 'pods/a/status', {}),
      get('/api/v1/configmaps/one'), get('configmaps/one/'), get('/api/v2'), get('/apis/apps/v2'), get('/apis/apps/v1/nothing'), get('/nothing'), get('pods/a/eviction'),
      get('configmaps/a%25b'), get('configmaps/a%2Fb'), get('/api/v1/namespaces/Not_Valid/configmaps/one'), get('configmaps/one/a/b'),
    ],
    'write-options': [
      given(one),
      ['dryRun=', 'dryRun=true', 'dryRun=All&dryRun=All', 'fieldValidation=strict', 'dryRun=All&fieldManager=', 'dryRun=All&fieldManager=a%0Ab', `fieldManager=${'a'.repeat(129)}`, 'dryRun=All&timeout=soon', 'dryRun=All&limit=a']
        .map((query) => post(configMap('two'), { query })),
      put(one, { query: 'dryRun=no' }), merge('configmaps/one', {}, { query: 'force=false' }), merge('configmaps/one', {}, { query: 'dryRun=no&fieldValidation=no' }),
      get('configmaps/one?limit=a&labelSelector=!!'),
      post(configMap({ name: 'two', resourceVersion: '5' })), dry(configMap({ name: 'two', resourceVersion: '5' })),
      put(configMap({ name: 'one', resourceVersion: 'a' })), put(configMap({ name: 'one', resourceVersion: '0' })), put(configMap({ name: 'one', uid: 'other' })),
      put(configMap({ name: 'one', deletionTimestamp: '2024-01-01T00:00:00Z', deletionGracePeriodSeconds: 5 })),
      put(configMap({ name: 'one', generation: 7, generateName: 'a-', selfLink: '/a' })),
    ],
    'delete-options': [
      given(one),
      ['gracePeriodSeconds=a', 'gracePeriodSeconds=-1', 'propagationPolicy=', 'propagationPolicy=Never', 'orphanDependents=true', 'orphanDependents=false', 'propagationPolicy=Foreground',
        'orphanDependents=true&propagationPolicy=Orphan', 'uid=other', 'resourceVersion=1', 'ignoreStoreReadErrorWithClusterBreakingPotential=true']
        .map((query) => del(`configmaps/one?dryRun=All&${query}`)),
      [{ apiVersion: 'meta.k8s.io/v1', kind: 'DeleteOptions' }, { apiVersion: 'apps/v1', kind: 'DeleteOptions' }, { apiVersion: 'v9', kind: 'DeleteOptions' }, { apiVersion: 'v1', kind: 'Pod' },
        { gracePeriodSeconds: 'a' }, { unknown: 1 }, { preconditions: {} }, { preconditions: { uid: '' } }]
        .map((options) => del('configmaps/one', { ...options, dryRun: ['All'] })),
      del('configmaps/one', '{'), del('configmaps/one', '[]'), del('configmaps/one', 'a', { headers: { 'Content-Type': 'text/plain' } }),
      del('configmaps/one?dryRun=All', {}),
      get('configmaps/one', names),
    ],
    'delete-collection': [
      given(...few, configMap({ name: 'held', labels: { held: 'yes' }, finalizers: ['example.test/a'] }), job('once', { suspend: true })),
      del(`${mine}&dryRun=All`, undefined, names), del('configmaps?labelSelector=!!'), del('configmaps?fieldSelector=a=b'), del(`${mine}&resourceVersionMatch=Exact`),
      del(mine, { preconditions: { uid: 'other' } }, code), del(`${mine}&limit=1`), get(mine, names), del('configmaps?labelSelector=held'), del('configmaps?labelSelector=held'),
      del('secrets'), del('jobs', undefined, names), del('services'), del(mine, undefined, asTable),
    ],
    'list-options': [
      given(...few),
      ['limit=-1', 'limit=0', 'limit=', 'limit=1.5', 'limit=99999999999999999999', 'resourceVersion=-1', 'resourceVersion=a', 'resourceVersion=0&limit=1', 'resourceVersion=1&resourceVersionMatch=NotOlderThan',
        'resourceVersion=0&resourceVersionMatch=NotOlderThan&limit=1', 'timeoutSeconds=a', 'watch=false', 'watch=0', 'allowWatchBookmarks=true', 'continue=a', 'continue=e30', 'continue=YQ', 'continue=e30=',
        `continue=${btoa('{"v":"meta.k8s.io/v1","rv":0,"start":"a"}').replace(/=/g, '')}`, `continue=${btoa('{"v":"meta.k8s.io/v1","rv":5,"start":""}').replace(/=/g, '')}`,
        `continue=${btoa('{"v":"meta.k8s.io/v1","rv":-1,"start":"../a"}').replace(/=/g, '')}`, `continue=${btoa('{"v":"meta.k8s.io/v1","rv":-1,"start":"c"}').replace(/=/g, '')}`,
      ].map((query) => get(`${mine}&${query}`, names)),
      get('configmaps/a?resourceVersion=a'), get('configmaps/a?resourceVersion=1', names),
      get('configmaps?labelSelector=n in (0,1)&limit=2'.replaceAll(' ', '+'), { omit: ['items'] }),
      get('configmaps?fieldSelector=metadata.name=a&limit=1', { omit: ['items'] }),
      get('configmaps?limit=2', { capture: { next: 'metadata.continue', rv: 'metadata.resourceVersion' }, omit: ['items'] }),
      setup(del('configmaps/c')),
      get('configmaps?limit=2&continue={{next}}', names), get('configmaps?continue={{next}}&resourceVersion=0', names),
      get(`${mine}&resourceVersion={{rv}}&resourceVersionMatch=Exact`, names), get(`${mine}&resourceVersion={{rv}}&limit=9`, names), get(`${mine}&resourceVersion={{rv}}`, code),
    ],
    selectors: [
      given(...few),
      ['n>1', 'n<1', 'n>a', 'n>', 'n in ()', 'n in (,1)', 'n in (1', 'n in 1', 'n notin (1),mine', 'n=', 'n==1', 'n===1', '=1', 'n=1,', ',n', 'n 1', '!n=1', 'mine, n != 1', 'a/b/c', 'n=a b', 'n=-', 'in in (in)', '(n)', 'n=1;n=2']
        .map((selector) => get(`configmaps?labelSelector=${encodeURIComponent(selector)}`, names)),
      ['metadata.name', 'metadata.name==a', 'metadata.name=a,', 'metadata.name=a=b', 'metadata.name=a\\,b', 'metadata.name=a\\b', 'metadata.name=', ' metadata.name=a', '=a', 'metadata.name in (a)', 'metadata.namespace=other', 'metadata.name=a,metadata.name=b']
        .map((selector) => get(`configmaps?fieldSelector=${encodeURIComponent(selector)}`, names)),
      ['namespaces?fieldSelector=metadata.namespace=a', 'nodes?fieldSelector=metadata.namespace=a', 'persistentvolumes?fieldSelector=metadata.namespace=a', 'pods?fieldSelector=spec.host=a', 'pods?fieldSelector=status.podIPs=a',
        'pods?fieldSelector=spec.hostNetwork=true', 'services?fieldSelector=spec.type=a,spec.clusterIP=a', 'jobs?fieldSelector=status.successful=1', 'replicasets?fieldSelector=status.replicas=1',
        'replicationcontrollers?fieldSelector=status.replicas=1', 'statefulsets?fieldSelector=status.successful=1', 'cronjobs?fieldSelector=status.successful=1', 'certificatesigningrequests?fieldSelector=spec.signerName=a',
        'resourceslices?fieldSelector=spec.driver=a,spec.nodeName=a', 'events?fieldSelector=source=a,reportingComponent=a', '/apis/events.k8s.io/v1/events?fieldSelector=regarding.name=a,reportingController=a',
      ].map((reference) => get(reference, names)),
    ],
    'patch-bodies': [
      given(one, deployment('web', { replicas: 0 })),
      ['', '[]', 'null', '"a"', '{', { apiVersion: 'v9' }, { apiVersion: 'apps/v1' }, { kind: 'Secret' }, { kind: null, apiVersion: null }, { metadata: null }, { metadata: { name: 'two' } }, { metadata: { namespace: 'other' } },
        { metadata: { uid: 'other' } }, { metadata: { resourceVersion: null } }, { data: 'a' }, { data: { a: 1 } }, { data: null }, { unknown: 1 }]
        .flatMap((body) => [merge('configmaps/one?dryRun=All', body, names), strategic('configmaps/one?dryRun=All', body, names)]),
      ['', '{}', 'null', '[1]', [], [{}], [{ op: 'add' }], [{ op: 'add', path: '/data/b' }], [{ op: 'eat', path: '/data' }], [{ op: 'add', path: 'data', value: {} }], [{ op: 'replace', path: '/data/b', value: 'a' }],
        [{ op: 'replace', path: '', value: one }], [{ op: 'move', from: '/none', path: '/data/b' }], [{ op: 'copy', from: '/data', path: '/metadata/labels' }], [{ op: 'test', path: '/none', value: null }], [{ op: 'remove', path: '/metadata' }]]
        .map((body) => jsonPatch('configmaps/one?dryRun=All', body, names)),
      [{ containers: [{ image: 'a' }] }, { containers: { a: 1 } }, { containers: ['a'] }, { containers: [{ name: 'app', $patch: 'eat' }] }, { $patch: 'delete' }, { '$setElementOrder/containers': 1 }, { $retainKeys: 1 }]
        .map((spec) => strategic('deployments/web?dryRun=All', { spec: { template: { spec } } }, code)),
      merge('configmaps/absent', '{'), merge('configmaps/one?fieldValidation=Strict', { unknown: 1 }, code), strategic('configmaps/one?fieldValidation=Strict', { unknown: 1 }),
    ],
    'watch-options': [
      given(...few),
      ['resourceVersion=a', 'labelSelector=!!', 'fieldSelector=a=b', 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan', 'timeoutSeconds=a'].map((query) => get(`secrets?watch=true&${query}${query.startsWith('timeout') ? '' : '&timeoutSeconds=1'}`)),
      get('/api/v1/watch/namespaces/{{ns}}/configmaps/a?fieldSelector=metadata.name=b'),
      get('configmaps/a?watch=true', names),
      watch('one', '/api/v1/watch/namespaces/{{ns}}/configmaps/a'), watch('limited', `${mine}&limit=1`), watch('future', `${mine}&resourceVersion=999999999`),
      watch('quiet', `${mine}&sendInitialEvents=false&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&resourceVersion=`),
      setup(del('configmaps/a')),
      collect('one', 2, { pick: ['*.type'] }), collect('limited', 5, { pick: ['*.type'] }), collect('quiet', 1, { pick: ['*.type'] }), collect('future', 0),
    ],
    health: [
      ['/healthz?verbose', '/livez?verbose', '/readyz?verbose', '/readyz?verbose&exclude=etcd&exclude=absent', '/livez?exclude=etcd', '/readyz/etcd', '/readyz/shutdown', '/livez/shutdown', '/livez/ping?verbose',
        '/healthz/poststarthook/rbac/bootstrap-roles', '/healthz/absent'].map((path) => get(path)),
    ],
    openapi: [
      get('/openapi/v3/apis/coordination.k8s.io/v1', { pick: ['openapi', 'info.title', 'components.securitySchemes'] }),
      get('/openapi/v2', { pick: ['swagger', 'info.title', 'security'] }),
      get('/openapi/v3/apis/absent/v1'), get('/openapi/v2', accepting('text/html')), get('/openapi/v3/api/v1', accepting('text/html')),
    ],
  };
};

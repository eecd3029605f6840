export default ({ ns, object, configMap, role, rule, binding, request, get, post, put, del, dry, given, merge, apply, eventually, as }) => {
  const whoAmI = (headers) => post(object('SelfSubjectReview', {}), { headers, pick: ['status'] });
  const ann = as(`${ns}-ann`);
  const bearer = (Authorization) => ({ headers: { Authorization } });
  const review = (spec, kind = 'SubjectAccessReview', metadata = {}) => post(object(kind, metadata, { spec }), { pick: ['status'] });
  return {
    credentials: [
      ['Bearer wrong', 'Bearer a.b.c', 'Bearer ', 'Basic YTpi', ''].flatMap((value) => [get('configmaps', bearer(value)), get('/healthz', bearer(value))]),
      ['/version', '/api', '/apis', '/', '/metrics', '/openapi/v2', '/readyz/ping', '/.well-known/openid-configuration'].map((path) => get(path, { ...bearer(''), pick: ['major'] })),
    ],
    impersonation: [
      whoAmI({ 'Impersonate-Group': 'a' }), whoAmI({ 'Impersonate-Uid': 'a' }), whoAmI({ 'Impersonate-Extra-a': 'a' }),
      whoAmI({ 'Impersonate-User': 'a', 'Impersonate-Uid': 'b', 'Impersonate-Extra-Example.test%2Fscope': ['c', 'd'], 'Impersonate-Group': ['e,f', 'system:authenticated'] }),
      whoAmI({ 'Impersonate-User': `system:serviceaccount:${ns}:a` }), whoAmI({ 'Impersonate-User': `system:serviceaccount:${ns}:a`, 'Impersonate-Group': 'b' }), whoAmI({ 'Impersonate-User': 'system:serviceaccount:a' }),
      whoAmI({ 'Impersonate-User': 'system:anonymous' }), whoAmI({ 'Impersonate-User': 'a', 'Impersonate-Group': 'system:unauthenticated' }),
      request('POST', 'serviceaccounts/default/token', { spec: {} }, { setup: true, capture: { token: 'status.token' } }),
      [{ 'Impersonate-User': 'a' }, { 'Impersonate-User': `system:serviceaccount:${ns}:a` }].map((headers) => whoAmI({ ...headers, Authorization: 'Bearer {{token}}' })),
    ],
    refusals: [
      ['pods/a/log', 'pods/a/exec', 'nodes/a/proxy/b', 'namespaces/{{ns}}', 'namespaces/{{ns}}/status', 'namespaces', '/api/v1/pods', 'pods?watch=true', 'pods?fieldSelector=metadata.name=a', 'pods?limit=a', 'deployments/a/scale',
        '/apis/absent.test/v1/things', '/api/v1/namespaces/a/absent', '/absent', '/metrics', '/logs', '/apis/absent.test', 'configmaps/%3Ca%3E'].map((reference) => get(reference, ann)),
      del('pods', undefined, ann), request('POST', 'pods', '{', ann), request('POST', '/version', {}, ann), request('OPTIONS', 'pods', undefined, ann), post(object('Namespace', `${ns}-a`), ann),
    ],
    'verbs-that-create': [
      given(role('a', rule('patch update', 'configmaps'), rule('update', 'leases', 'coordination.k8s.io'), rule('create', 'secrets', '', { resourceNames: ['a'] }), rule('patch', 'secrets'), rule('get', '*/scale', '*')), binding('a', 'Role', 'a', `${ns}-ann`)),
      eventually(404, merge('configmaps/a', {}, ann)),
      apply('a', configMap('a'), ann), put(configMap('a'), ann), put(object('Lease', 'a'), ann), post(object('Secret', 'a'), ann), apply('a', object('Secret', 'a'), ann), get('deployments/a/scale', ann), get('deployments/a', ann),
    ],
    reviews: [
      given(role('a', rule('get', 'pods pods/log'), rule('list', 'secrets', '', { resourceNames: ['a'] })), binding('a', 'Role', 'a', { kind: 'ServiceAccount', name: 'a' }), binding('b', 'Role', 'absent', `${ns}-bob`), binding('c', 'Role', 'a', { kind: 'Group', name: ns })),
      eventually(404, get('pods/a', as('a', ns))),
      [{ user: `system:serviceaccount:${ns}:a` }, { groups: [ns] }, { user: `${ns}-bob` }, { groups: ['system:masters'] }, { user: 'system:node:a', groups: ['system:nodes'] }]
        .map((who) => review({ ...who, resourceAttributes: { namespace: ns, verb: 'get', resource: 'pods' } })),
      [{ verb: '*', resource: 'pods' }, { verb: 'list', resource: 'secrets', name: 'a' }, { verb: 'get', resource: 'pods/log' }, { verb: 'get', resource: 'pods', fieldSelector: { rawSelector: 'a' } },
        { verb: 'get', resource: 'pods', labelSelector: {} }, { verb: 'get', resource: 'pods', labelSelector: { requirements: [{ key: 'a', operator: 'Other' }] } }]
        .map((attributes) => review({ groups: [ns], resourceAttributes: { namespace: ns, ...attributes } })),
      review({ user: 'a', groups: ['system:authenticated'], nonResourceAttributes: { path: '/apis/a', verb: 'get' } }, 'SubjectAccessReview'),
      review({ user: 'a', resourceAttributes: {} }, 'SubjectAccessReview', { name: 'a' }), review({ user: 'a', resourceAttributes: { namespace: 'other' } }, 'LocalSubjectAccessReview'),
      post(object('SelfSubjectRulesReview', {}, { spec: { namespace: ns } }), { ...as(`${ns}-bob`), pick: ['status.incomplete', 'status.evaluationError'] }),
      post(object('TokenReview', {}, { spec: { token: 'a' }, status: { authenticated: true, user: { username: 'a' }, audiences: ['a'] } })),
      dry(object('TokenReview', {}, { spec: { token: 'a.b.c', audiences: ['a'] } })),
    ],
  };
};

export default ({
  ns, object, pod, secret, role, clusterRole, binding, rule, request, get, post, put, dry, del, given, merge, table, until, gone, eventually, setup, as,
}) => {
  const RBAC = 'rbac.authorization.k8s.io';
  const user = `${ns}-ann`;
  const ann = as(user);
  const grantEverywhere = (...rules) => given(clusterRole(ns, ...rules), binding(ns, 'ClusterRole', ns, user, 'ClusterRoleBinding'));
  const review = (kind, spec, more) => post(object(kind, undefined, { spec }), more);
  const audiences = ['example.test'];
  const token = (spec, more, metadata) =>
    request('POST', 'serviceaccounts/default/token', { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', metadata, spec: { audiences, ...spec } }, more);
  const boundTo = (kind, name, more) => ({ boundObjectRef: { apiVersion: 'v1', kind, name, ...more } });
  const tokenSecret = (name, account) =>
    secret({ name, annotations: { 'kubernetes.io/service-account.name': account } }, { type: 'kubernetes.io/service-account-token' });
  const aggregated = (name, ...clusterRoleSelectors) => ({ ...clusterRole(name), aggregationRule: { clusterRoleSelectors } });
  return {
    'invalid-roles': [
      dry(role('a', {}, { verbs: ['get'], nonResourceURLs: ['/a'], resources: ['a'] })),
      dry(role('a%b')),
      dry(aggregated(ns)),
      dry(aggregated(ns, { matchExpressions: [{ key: 'a', operator: 'Near' }] }, { matchLabels: { 'a b': 'c' } })),
    ],
    bindings: [
      dry(object('ClusterRoleBinding', ns, {
        roleRef: { apiGroup: 'z', kind: 'Role', name: 'a/b' },
        subjects: [{ kind: 'ServiceAccount', name: 'A', apiGroup: 'q' }, { kind: 'Robot' }, { kind: 'User', apiGroup: 'q' }],
      })),
      dry(object('RoleBinding', 'empty')),
      put(object('RoleBinding', 'a', {
        roleRef: { kind: 'Role', name: 'a' },
        subjects: [{ kind: 'User', name: 'u' }, { kind: 'User', name: 'v' }, { kind: 'Group', name: 'g' }, { kind: 'ServiceAccount', name: 's' }],
      })),
      merge('rolebindings/a', { roleRef: { name: 'b' } }),
      table('rolebindings/a', { pick: ['rows'] }),
    ],
    'escalation-across-the-cluster': [
      grantEverywhere(rule('create patch', 'clusterroles rolebindings', RBAC), rule('get', 'secrets', '', { resourceNames: ['a'] })),
      given(clusterRole(`${ns}-wide`, rule('*', '*', '*')), binding('dangling', 'Role', 'absent', user)),
      eventually(201, dry(clusterRole(`${ns}-2`, rule('get', 'secrets', '', { resourceNames: ['a'] })), ann)),
      dry(clusterRole(`${ns}-2`, rule('get list', 'secrets pods/log', '', { resourceNames: ['a', 'b'] }), { verbs: ['get', 'put'], nonResourceURLs: ['/apis/a', '/b'] }), ann),
      dry(aggregated(`${ns}-2`, { matchLabels: { into: ns } }), ann),
      merge(`clusterroles/${ns}-wide`, { metadata: { labels: { a: 'b' } } }, ann),
      merge(`clusterroles/${ns}-wide`, { metadata: { finalizers: [] } }, { ...ann, pick: ['rules'] }),
      dry(binding('b', 'ClusterRole', `${ns}-wide`, 'bob'), ann),
      dry(binding('b', 'Robot', 'a', 'bob'), ann),
      review('SelfSubjectRulesReview', { namespace: ns }, { ...ann, pick: ['status.evaluationError'] }),
    ],
    'invalid-reviews': [
      review('SelfSubjectAccessReview', {}),
      review('SubjectAccessReview', {
        nonResourceAttributes: {},
        resourceAttributes: { labelSelector: {}, fieldSelector: { rawSelector: 'a', requirements: [{ key: '', operator: 'In' }, { key: 'a', operator: 'Exists', values: ['a'] }] } },
      }),
      review('SubjectAccessReview', { user, resourceAttributes: { fieldSelector: { rawSelector: 'a' }, labelSelector: { requirements: [{ key: 'a', operator: 'Near' }] } } }),
      review('LocalSubjectAccessReview', { user, resourceAttributes: { namespace: 'other' } }),
      review('LocalSubjectAccessReview', { user, nonResourceAttributes: { path: '/' } }),
      post(object('SubjectAccessReview', { namespace: ns }, { spec: { user, resourceAttributes: {} }, status: { allowed: true } })),
    ],
    'token-requests': [
      given(pod('mine'), object('ServiceAccount', 'other'), pod('theirs', { serviceAccountName: 'other' })),
      token({}, {}, { name: 'other' }),
      token({}, {}, { namespace: 'other' }),
      token({ expirationSeconds: 2 ** 33 }),
      token(boundTo('ConfigMap', 'a')),
      token(boundTo('Node', 'absent')),
      token(boundTo('Pod', 'theirs')),
      token(boundTo('Pod', 'mine', { uid: 'stale' })),
      token(boundTo('Pod', 'mine'), { capture: { token: 'status.token' } }),
      review('TokenReview', { token: '{{token}}', audiences }, { pick: ['status'] }),
    ],
    'service-accounts': [
      post(object('ServiceAccount', { name: 'a', annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } }, { secrets: [{ name: 'a', namespace: 'b' }] })),
      table('serviceaccounts/a', { pick: ['rows'] }),
      del('serviceaccounts/a'),
      setup(del('serviceaccounts/default')),
      until('serviceaccounts/default', { $status: 200 }),
    ],
    'token-secrets-follow-their-account': [
      given(object('ServiceAccount', 'a', { secrets: [{ name: 'one' }, { name: 'two' }] }), tokenSecret('one', 'a'), tokenSecret('two', 'a'), tokenSecret('stray', 'absent')),
      gone('secrets/stray'),
      setup(until('secrets/one', { 'data.token': '*' })),
      setup(del('secrets/one')),
      until('serviceaccounts/a', { 'secrets.length': 1 }, { pick: ['secrets'] }),
      setup(del('serviceaccounts/a')),
      gone('secrets/two'),
    ],
    'root-ca-is-restored': [
      until('configmaps/kube-root-ca.crt', { $status: 200 }),
      setup(merge('configmaps/kube-root-ca.crt', { data: { extra: 'a' } })),
      until('configmaps/kube-root-ca.crt', { 'data.extra': null }, { pick: ['data'] }),
    ],
    'aggregation-follows-its-parts': [
      given(
        clusterRole({ name: `${ns}-b`, labels: { into: ns } }, rule('get', 'pods'), rule('get', 'nodes')),
        clusterRole({ name: `${ns}-a`, labels: { into: ns } }, rule('get', 'nodes')),
        aggregated(ns, { matchLabels: { into: ns } }),
      ),
      until(`clusterroles/${ns}`, { 'rules.length': 2 }, { pick: ['rules'] }),
      setup(del(`clusterroles/${ns}-b`)),
      until(`clusterroles/${ns}`, { 'rules.length': 1 }, { pick: ['rules'] }),
      get('clusterroles/admin', { pick: ['rules.length', 'aggregationRule'] }),
    ],
  };
};

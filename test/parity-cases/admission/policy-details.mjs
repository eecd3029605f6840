export default ({ ns, object, configMap, secret, labelled, policy, post, dry, given, merge, until, eventually, table, names, as }) => {
  const secrets = (spec, binding) => policy('', 'secrets', spec, binding);
  const denies = (expression, more) => ({ validations: [{ expression, ...more }] });
  const firstDenial = (spec, binding) => [given(...secrets(spec, binding)), eventually(422, dry(secret('a')))];
  const paramKind = { apiVersion: 'v1', kind: 'ConfigMap' };
  const when = (name, more) => ({ expression: `object.metadata.name != '${name}'`, ...more });
  return {
    messages: [
      firstDenial({
        variables: [{ name: 'broken', expression: 'object.absent' }, { name: 'twice', expression: 'object.metadata.name + object.metadata.name' }],
        validations: [
          when('a'),
          when('b', { messageExpression: 'string(object.absent)', message: 'fallback' }),
          when('c', { messageExpression: "'two\\nlines'" }),
          when('d', { messageExpression: "' ' + variables.twice", reason: 'RequestEntityTooLarge' }),
          { expression: "object.metadata.name != 'e' || variables.broken == 1" },
          when('f', { messageExpression: "[request.kind.kind, request.operation, namespaceObject.status.phase, string(request.dryRun), string(oldObject == null)].join(' ')" }),
        ],
      }),
      ['b', 'c', 'd', 'e', 'f'].map((name) => dry(secret(name))),
    ],
    authorizer: [
      firstDenial({ validations: [
        when('a'),
        { expression: "authorizer.requestResource.check('create').allowed() && authorizer.path('/healthz').check('get').allowed()" },
        { expression: `object.metadata.name != 'b' || authorizer.serviceAccount('${ns}', 'default').group('').resource('pods').namespace('${ns}').check('list').allowed()` },
      ] }),
      dry(secret('b')),
      dry(secret('c'), names),
    ],
    'missing-parameters': firstDenial({ paramKind, ...denies('true') }, { paramRef: { name: 'absent', parameterNotFoundAction: 'Deny' } }),
    'unknown-parameter-kind': firstDenial({ paramKind: { apiVersion: 'absent.example.test/v1', kind: 'Absent' }, ...denies('true'), matchConstraints: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns } }, resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }] } }),
    'selected-parameters': [
      given(configMap(labelled('one', { role: 'ban' }), { name: 'a' }), configMap(labelled('two', { role: 'ban' }), { name: 'b' }), configMap('three', { name: 'c' })),
      given(...secrets({ paramKind, ...denies('object.metadata.name != params.data.name') }, { paramRef: { selector: { matchLabels: { role: 'ban' } }, parameterNotFoundAction: 'Allow' } })),
      eventually(422, dry(secret('b'))),
      dry(secret('c'), names),
      table(`validatingadmissionpolicies/${ns}`),
      table(`validatingadmissionpolicybindings/${ns}`),
    ],
    'broken-condition': firstDenial({ matchConditions: [{ name: 'a', expression: 'object.absent == 1' }], ...denies('true') }),
    'broken-annotation': firstDenial({ auditAnnotations: [{ key: 'a', valueExpression: 'string(object.absent)' }] }, { validationActions: ['Audit'] }),
    'ignored-errors': [firstDenial({ failurePolicy: 'Ignore', validations: [{ expression: 'object.absent == 1' }, when('a')] }), dry(secret('b'), names)],
    'type-checking': [
      given(policy('apps', 'deployments', { matchConstraints: { resourceRules: [{ apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['deployments', 'replicasets'] }] },
        validations: [{ expression: 'object.replicas > 1', messageExpression: "'' + object.spec.replicas" }, { expression: "object.spec.replicas > 1 && object.metadata.labels['a'] == 'b'" }] })[0]),
      until(`validatingadmissionpolicies/${ns}`, { 'status.observedGeneration': 1 }),
      merge(`validatingadmissionpolicies/${ns}`, { spec: { validations: [{ expression: 'true' }] } }, names),
      until(`validatingadmissionpolicies/${ns}`, { 'status.observedGeneration': 2 }, { pick: ['status'] }),
    ],
    definitions: [
      dry(object('ValidatingAdmissionPolicy', ns, { spec: { failurePolicy: 'X', paramKind: { apiVersion: 'A/', kind: 'a b' } } })),
      dry(secrets({ validations: [{ expression: ' ' }, { expression: 'object.a', messageExpression: '1', message: ' ', reason: 'X' }, { expression: 'params.a == 1', messageExpression: ' ', message: 'a\nb' }, { expression: 'variables.a' }] })[0]),
      dry(secrets({ variables: [{}, { name: 'a-b', expression: 'variables.c' }, { name: 'c', expression: '1' }], ...denies("variables.c == 'x'", { messageExpression: "authorizer.path('/').check('get').reason()" }) })[0]),
      dry(secrets({ variables: [{ name: 'c', expression: 'true' }], matchConditions: [{ name: 'a', expression: 'variables.c' }], ...denies('true') })[0]),
      dry(secrets({ auditAnnotations: [{}, { key: 'a', valueExpression: '1' }, { key: 'a', valueExpression: "true ? 'a' : null" }] })[0]),
      dry(secrets({ matchConstraints: { matchPolicy: 'X', objectSelector: { matchLabels: { 'a b': 'c' } }, excludeResourceRules: [{ resourceNames: ['a', 'a', '..'] }] }, ...denies('true') })[0]),
      dry(object('ValidatingAdmissionPolicyBinding', ns, { spec: { paramRef: {} } })),
      dry(secrets({}, { policyName: 'A', validationActions: ['X', 'X'], paramRef: { name: 'a/b', selector: { matchLabels: { 'a b': 'c' } }, parameterNotFoundAction: 'X' } })[1]),
    ],
    'parameter-access': [
      given(
        object('ClusterRole', ns, { rules: [{ apiGroups: ['admissionregistration.k8s.io'], resources: ['*'], verbs: ['*'] }] }),
        object('ClusterRoleBinding', ns, { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: ns }, subjects: [{ kind: 'User', name: ns }] }),
      ),
      eventually(422, dry(secrets({ paramKind, ...denies('true') })[0], as(ns))),
      dry(secrets({}, { paramRef: { name: 'a', parameterNotFoundAction: 'Deny' } })[1], as(ns)),
      given(secrets({ paramKind, ...denies('true') })[0]),
      post(secrets({}, { paramRef: { name: 'a', parameterNotFoundAction: 'Deny' } })[1], as(ns)),
    ],
  };
};

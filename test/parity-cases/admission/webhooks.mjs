export default ({ ns, object, configMap, secret, pod, deployment, labelled, webhook, post, dry, del, given, merge, request, eventually, setup, table, names, as }) => {
  const mutating = (...webhooks) => object('MutatingWebhookConfiguration', ns, { webhooks });
  const validating = (...webhooks) => object('ValidatingWebhookConfiguration', ns, { webhooks });
  // The real server loads a configuration a moment late, and all its webhooks at once.
  const install = (make, ...webhooks) => [
    given(make(...webhooks, webhook('probe', ['secrets'], { response: { allowed: false } }))),
    setup(eventually(400, dry(secret('probe')))),
  ];
  const forLabel = (name, script, more) => webhook(name, ['configmaps'], script, { objectSelector: { matchLabels: { hook: name } }, ...more });
  const map = (hook) => configMap(labelled('a', { hook }), {});
  const each = (make, scripts, more) => [
    install(make, ...Object.entries(scripts).map(([name, script]) => forLabel(name, script, { timeoutSeconds: script.hang ? 1 : 10, ...more }))),
    Object.keys(scripts).map((name) => dry(map(name))),
  ];
  const add = (path, value) => ({ patch: [{ op: 'add', path, value }] });
  const broken = {
    absent: { review: { response: null } },
    kind: { review: { kind: 'Other' } },
    missing: { http: [404, 'nothing here'] },
    crash: { http: [500, 'boom'] },
    forbidden: { http: [403, 'go away'] },
    teapot: { http: [418, 'short and stout'] },
    untyped: { response: { patch: 'W10=' } },
    typed: { response: { patchType: 'JSONPatch' } },
    hang: { hang: true },
  };
  const echo = ['kind', 'resource', 'subResource', 'requestKind', 'requestResource', 'requestSubResource', 'name', 'namespace', 'operation', 'dryRun', 'options', 'object.kind', 'oldObject.kind'];
  const hook = (more) => webhook('a', ['pods'], {}, { clientConfig: { service: { namespace: ns, name: 'hook' } }, ...more });
  return {
    denials: each(validating, {
      bare: { response: { allowed: false } },
      reason: { response: { allowed: false, status: { reason: 'TooBig' } } },
      full: { response: { allowed: false, warnings: ['careful'], status: { code: 422, reason: 'Invalid', message: 'no', details: { causes: [{ field: 'data', message: 'bad' }] } } } },
      success: { response: { allowed: false, status: { code: 200, status: 'Success', message: 'no' } } },
      warn: { response: { warnings: ['one', 'two'] } },
    }),
    'validating-failures': each(validating, broken),
    'mutating-failures': each(mutating, broken),
    'ignored-failures': each(mutating, broken, { failurePolicy: 'Ignore' }),
    patches: each(mutating, {
      data: add('/data', { added: 'yes' }),
      unknown: add('/nonsense', 1),
      invalid: add('/data', { 'bad key': 'x' }),
      renamed: add('/metadata/name', 'b'),
      moved: add('/metadata/namespace', 'default'),
      empty: { patch: [] },
    }),
    'what-is-sent': [
      install(validating, webhook('echo', ['configmaps', 'deployments/scale', 'namespaces', 'pods/eviction'], { echo })),
      post(configMap('a', {}), { ...names, query: 'fieldManager=me' }),
      merge('configmaps/a?dryRun=All&fieldValidation=Strict', { data: { a: 'b' } }, names),
      del('configmaps/a', { propagationPolicy: 'Background' }, { pick: ['status'] }),
      given(deployment('web', { replicas: 0 }), pod('p')),
      merge('deployments/web/scale?dryRun=All', { spec: { replicas: 2 } }, names),
      merge(`namespaces/${ns}`, { metadata: { labels: { a: 'b' } } }, names),
      request('POST', 'pods/p/eviction', { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'p' } }),
    ],
    'equivalent-versions': [
      install(mutating, ...['Exact', 'Equivalent'].map((matchPolicy) =>
        webhook(matchPolicy.toLowerCase(), [], { echo: matchPolicy === 'Exact' ? ['name'] : ['kind', 'requestKind', 'object.spec'], ...add('/spec/targetCPUUtilizationPercentage', 33) }, {
          matchPolicy,
          rules: [{ apiGroups: ['autoscaling'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['*'] }],
        }))),
      dry({ ...object('HorizontalPodAutoscaler', 'a', { spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } } }), apiVersion: 'autoscaling/v2' }, { pick: ['spec'] }),
    ],
    reinvocation: [
      install(mutating,
        webhook('again', ['pods'], add('/spec/containers/0/args/-', 'again'), { reinvocationPolicy: 'IfNeeded' }),
        webhook('once', ['pods'], add('/spec/containers/-', { name: 'sidecar', image: 'sidecar:1' }))),
      dry(pod('a', { automountServiceAccountToken: null, containers: [{ name: 'app', image: 'app:1', args: ['first'] }] }), { pick: ['spec.containers'] }),
    ],
    'match-conditions': [
      install(validating,
        forLabel('named', { response: { allowed: false } }, { matchConditions: [{ name: 'a', expression: "request.userInfo.username == 'ann'" }] }),
        forLabel('broken', {}, { matchConditions: [{ name: 'a', expression: 'object.absent == 1' }] }),
        forLabel('outweighed', {}, { matchConditions: [{ name: 'a', expression: 'object.absent == 1' }, { name: 'b', expression: 'false' }] })),
      dry(map('named'), names),
      dry(map('named'), as('ann', 'system:masters')),
      dry(map('broken')),
      dry(map('outweighed'), names),
    ],
    'patch-on-delete': [
      given(configMap('a', {})),
      install(mutating, webhook('patch', ['configmaps'], add('/data', {}))),
      del('configmaps/a?dryRun=All'),
    ],
    'absent-service': [install(validating, hook({ clientConfig: { service: { namespace: ns, name: 'hook', path: '/check' } } })), dry(pod('a'))],
    definitions: [
      post(mutating(hook())),
      table(`mutatingwebhookconfigurations/${ns}`),
      merge(`mutatingwebhookconfigurations/${ns}`, { webhooks: null }),
      dry(validating(hook())),
      dry(validating({})),
      dry(mutating(hook({ name: 'a.b', failurePolicy: 'X', matchPolicy: 'X', sideEffects: 'Some', timeoutSeconds: 31, reinvocationPolicy: 'X', admissionReviewVersions: ['v2', 'v2', 'V'] }))),
      dry(validating(hook({ rules: [{}, { apiGroups: ['*', 'a'], apiVersions: ['*', ''], operations: ['*', 'GET'], resources: ['*', 'a', 'a/*', 'a/b', '*/*', ''], scope: 'X' }] }), hook())),
      dry(validating(hook({ matchConditions: [{}, { name: 'a b', expression: '1' }, { name: 'c', expression: 'params.a' }, { name: 'c', expression: 'object.a' }] }))),
    ],
  };
};

export default ({ ns, object, secret, pod, job, role, labelled, get, post, del, given, merge, metadataOnly, setPod, setup, names }) => {
  const secrets = given(
    secret(labelled('c', { tier: 'web', rank: '3' })), secret(labelled('a', { tier: 'db', rank: '10' }), { type: 'example.test/key' }),
    secret(labelled('b', { tier: '' })), secret('d'),
  );
  return {
    'label-selectors': [
      secrets,
      ['tier=web', 'tier==db', 'tier!=web', 'tier', '!tier', 'tier=', 'tier in (web, db)', 'tier notin (web),rank', 'rank>4', 'tier in web', '=web']
        .map((selector) => get(`secrets?labelSelector=${encodeURIComponent(selector)}`, names)),
    ],
    'field-selectors': [
      secrets,
      given(pod('placed', { nodeName: `${ns}-node` }), pod('loose')),
      setPod('placed', 'Running', true),
      ['secrets?fieldSelector=metadata.name!=a', 'secrets?fieldSelector=type=example.test/key', 'secrets?fieldSelector=data.a=b', 'secrets?fieldSelector=type',
        `pods?fieldSelector=spec.nodeName=${ns}-node`, 'pods?fieldSelector=spec.nodeName=', 'pods?fieldSelector=status.phase!=Running,spec.restartPolicy=Always',
        'deployments?fieldSelector=spec.replicas=1'].map((reference) => get(reference, names)),
    ],
    paging: [
      secrets,
      get('secrets?limit=2', { capture: { next: 'metadata.continue' } }),
      // Later pages show the collection as it was for the first.
      given(secret('bb')), setup(del('secrets/d')), setup(merge('secrets/c', { metadata: { labels: { tier: 'new' } } })),
      get('secrets?limit=2&continue={{next}}'),
      get('secrets?limit=1&labelSelector=rank'),
      get('secrets?limit=2&continue=!'),
      get('secrets?limit=2&continue={{next}}&resourceVersion=5'),
    ],
    'resource-versions': [
      given(secret('a')),
      get('secrets', { setup: true, capture: { then: 'metadata.resourceVersion' } }), // oxlint-disable-line unicorn/no-thenable
      given(secret('b')),
      get('secrets?resourceVersion={{then}}&resourceVersionMatch=Exact', names),
      get('secrets?resourceVersionMatch=Exact'),
      get('secrets?resourceVersion=soon'),
    ],
    'all-namespaces': [
      given(job(labelled('a', { case: ns }), { suspend: true }), role(labelled('a', { case: ns })), secret(labelled('a', { case: ns }))),
      ['/apis/batch/v1/jobs', '/apis/rbac.authorization.k8s.io/v1/roles', '/api/v1/secrets', '/apis/storage.k8s.io/v1/csistoragecapacities']
        .map((path) => get(`${path}?labelSelector=case=${ns}`, { pick: ['metadata.name', 'metadata.namespace'] })),
      get(`/api/v1/secrets?fieldSelector=metadata.namespace=${ns}`),
    ],
    'metadata-only': [
      given(secret(labelled('a', { x: 'y' }), { stringData: { k: 'v' } })),
      metadataOnly('secrets/a'),
      metadataOnly('secrets'),
      metadataOnly('secrets/absent'),
      get('secrets', { headers: { Accept: 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io' } }),
    ],
    'events-in-two-groups': [
      post(object('Event', 'web.1', { involvedObject: { kind: 'Pod', name: 'web', namespace: ns }, reason: 'Tested', message: 'hello', type: 'Normal', count: 1, source: { component: 'tester' } })),
      get(`/apis/events.k8s.io/v1/namespaces/${ns}/events/web.1`),
      get('events?fieldSelector=involvedObject.name=web,reason=Tested', names),
    ],
  };
};

export default ({
  group, crd, crdName, crdVersion, widget, widgets, struct, listOf, string, integer, anything, cel,
  request, get, post, put, del, dry, given, merge, strategic, jsonPatch, apply, table, metadataOnly, settle, until, keepVersion,
}) => {
  const definition = `customresourcedefinitions/${crdName}`;
  const anyOrder = { anyCauseOrder: true };
  const refused = (made) => dry(made, { ...anyOrder, pick: ['spec.names', 'spec.conversion'] });
  const spec = { pick: ['spec'], ...anyOrder };
  const unhashed = { omit: ['resources.*.storageVersionHash'] };
  const typed = { apiVersion: `${group}/v1`, kind: 'Widget' };
  const scale = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size', labelSelectorPath: '.status.selector' };
  return {
    requests: [
      widgets(anything, { subresources: { status: {}, scale } }),
      ['', '[]', '{}', '{', { kind: 'Widget' }, { apiVersion: typed.apiVersion }, typed, { ...typed, kind: 'Other', metadata: { name: 'a' } }, { ...typed, apiVersion: 'v1', metadata: { name: 'a' } }, { ...typed, metadata: 1 },
        { ...typed, metadata: { name: 1 } }, { ...typed, metadata: { name: 'a', labels: { a: 1 } } }, { ...typed, metadata: { name: 'a', unknown: 1, finalizers: ['plain'] } }, { ...typed, metadata: { name: 'A' } },
      ].map((body) => request('POST', 'widgets?dryRun=All', body)),
      post(widget('a', { size: 1, float: 1.5, empty: {}, none: null }), keepVersion()),
      put(widget('a', {})), put(widget('absent', {})), put(widget({ name: 'absent', resourceVersion: '1' }, {})), put(widget('a', {}), { subresource: 'status' }),
      ['[]', '{', { kind: 'Other' }, { apiVersion: 'v1' }, { metadata: { labels: { a: 1 } } }, { status: { a: 1 } }, { metadata: { generation: 9 } }].map((body) => merge('widgets/a', body)),
      jsonPatch('widgets/a', [{ op: 'remove', path: '/spec/absent' }]),
      get('widgets/a/other'), get('widgets/a/status/more'), request('POST', 'widgets/a', {}), request('POST', 'widgets/a/status', {}), request('PUT', 'widgets', {}), del('widgets/a/status'), del('widgets/a/scale'),
      get(`/apis/${group}/v1/widgets/a`), request('POST', `/apis/${group}/v1/widgets`, widget('b')), get(`/apis/${group}/v2/widgets`), get(`/apis/${group}/v1/others`), get(`/apis/${group}`), get(`/apis/${group}/v1`, unhashed),
      get('widgets/a', { headers: { Accept: 'application/vnd.kubernetes.protobuf' } }), get('widgets/a', { headers: { Accept: 'text/html' } }),
      get('widgets/a/scale'), table('widgets/a/scale'), merge('widgets/a/scale', { spec: { replicas: -1 } }), merge('widgets/a/scale', { spec: { replicas: 0 } }), strategic('widgets/a/scale', { spec: { replicas: 2 } }),
      request('PUT', 'widgets/a/scale', { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name: 'a' }, spec: { replicas: 3 } }),
      merge('widgets/a', { spec: { size: 'a' } }), merge('widgets/a/status', { status: { size: -1, selector: 1 } }),
      given(widget('b')), get('widgets?limit=1'), metadataOnly('widgets'), table('widgets?limit=1'), get('widgets?fieldSelector=spec.size=1'),
      del('widgets/a', { preconditions: { uid: 'other' } }), del('widgets/a?propagationPolicy=Foreground&dryRun=All'), del('widgets/a'), del('widgets/a'), del('widgets'), get('widgets'),
    ],
    'refused-definitions': [
      [{ group: 'nodots' }, { scope: 'Global' }, { scope: null }, { names: { kind: 'widget_', singular: 'A', shortNames: ['B'], categories: ['C'], listKind: 'widget_' } }, { versions: [] }, { preserveUnknownFields: true },
        { versions: [crdVersion('v1', anything), crdVersion('v1', anything)] }, { versions: [crdVersion('V2', anything)] }, { conversion: { strategy: 'Other' } }, { conversion: { strategy: 'Webhook' } },
        { conversion: { strategy: 'None', webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://a.test' } } } },
        { conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v9'], clientConfig: { url: 'http://a.test?a' } } } },
        { conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: { service: { name: 'a', namespace: 'a' } } } } },
      ].map((overrides) => refused(crd(anything, {}, overrides))),
      [{ schema: null }, { schema: {} }, { deprecationWarning: 'a' }, { subresources: { scale: {} } }, { subresources: { scale: { specReplicasPath: '.a', statusReplicasPath: 'status', labelSelectorPath: '.a' } } },
        { additionalPrinterColumns: [{}, { name: 'a', type: 'text', format: 'a', jsonPath: 'a' }] }, { selectableFields: [{ jsonPath: '.spec' }, { jsonPath: '.metadata.name' }, { jsonPath: '.absent' }, {}] },
      ].map((version) => refused(crd(anything, version))),
      [{}, { type: 'null' }, { type: 'array' }, { ...string, pattern: '(' }, { ...string, default: 1 }, { ...string, enum: ['a'], default: 'b' }, listOf(string, { uniqueItems: true }), { $ref: '#/a' }, { ...string, format: 'unknown' },
        struct({ a: string }, { additionalProperties: string }), struct({}, { additionalProperties: false }), struct({ a: string }, { default: { b: 1 } }), { ...string, 'x-kubernetes-preserve-unknown-fields': false },
        listOf(struct({ a: string }), { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['a', 'b'] }), listOf(struct({}), { 'x-kubernetes-list-type': 'set' }), { ...string, 'x-kubernetes-map-type': 'atomic' },
        { ...string, 'x-kubernetes-int-or-string': true }, { ...string, anyOf: [{ type: 'string', description: 'a' }] }, { ...string, ...cel({ rule: 'self' }) }, { ...string, ...cel({ rule: 'self.a' }) }, { ...string, ...cel({ rule: '' }) },
        { ...string, ...cel({ rule: 'true', messageExpression: '1', reason: 'Other', fieldPath: '.a', message: 'a\nb' }) }, listOf({ ...string, ...cel({ rule: 'self == oldSelf' }) }),
        listOf(string, cel({ rule: 'self.all(a, self.all(b, a == b))' })), { ...string, ...cel({ rule: 'true', optionalOldSelf: true }) },
      ].map((schema) => refused(crd(schema))),
    ],
    'changing-a-definition': [
      widgets(anything),
      settle(definition, { 'status.conditions.*.type': ['NamesAccepted', 'Established'] }),
      [{ scope: 'Cluster' }, { group: 'other.test' }, { names: { kind: 'Other' } }, { names: { plural: 'others' } }, { versions: [crdVersion('v2', anything, { storage: true })] }].map((changes) => merge(definition, { spec: changes }, anyOrder)),
      merge(`${definition}/status`, { status: { storedVersions: [] } }),
      merge(definition, { spec: { names: { shortNames: ['w'], categories: ['all'] } } }, { pick: ['metadata.generation', 'spec.names'] }),
      until(`/apis/${group}/v1`, { 'resources.*.shortNames': [['w']] }, unhashed),
      table(definition, { pick: ['columnDefinitions'] }),
      merge(definition, { spec: { versions: [crdVersion('v1', anything, { deprecated: true }), crdVersion('v2', anything), crdVersion('v1beta1', anything, { deprecated: true, deprecationWarning: 'move on' }), crdVersion('v3', anything, { served: false })] } }, { pick: ['status.storedVersions'] }),
      until(`/apis/${group}`, { 'versions.*.version': ['v1', 'v2', 'v1beta1'] }),
      post(widget('a', {})), get('widgets', { apiVersion: `${group}/v1beta1` }), get('widgets', { apiVersion: `${group}/v3` }), merge('widgets/a', { spec: { a: 1 } }, { apiVersion: `${group}/v2` }),
      apply('one', widget('a', { a: 2 })),
      del(definition, undefined, { pick: ['metadata.finalizers', 'metadata.generation', 'status.conditions'] }),
    ],
    values: [
      widgets(struct({
        n: { type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 10, multipleOf: 0.5 }, i: { ...integer, format: 'int32' }, s: { ...string, minLength: 2, maxLength: 3, pattern: '^[^0-9]+$' }, e: { ...integer, enum: [1, 2] },
        l: listOf(string, { minItems: 1, maxItems: 2, 'x-kubernetes-list-type': 'set' }), m: { type: 'object', additionalProperties: integer, minProperties: 1, maxProperties: 2 }, p: { 'x-kubernetes-int-or-string': true },
        o: struct({ a: string, b: string }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }), x: { ...string, not: { enum: ['a'] }, allOf: [{ minLength: 1 }], anyOf: [{ pattern: 'a' }, { pattern: 'b' }] },
        r: { ...anything, 'x-kubernetes-embedded-resource': true },
        ...Object.fromEntries(['date', 'date-time', 'duration', 'uuid', 'email', 'uri', 'ipv4', 'ipv6', 'cidr', 'byte', 'hostname', 'mac'].map((format) => [format, { ...string, format }])),
      })),
      [{ n: 0 }, { n: 10.25 }, { n: '1' }, { i: 2147483648 }, { i: 1.5 }, { i: true }, { i: null }, { s: '😀😀😀' }, { s: '1' }, { s: 'abcd' }, { s: [] }, { e: 3 }, { l: [] }, { l: ['a', 'a', 'a'] }, { l: [null] }, { l: {} }, { m: {} },
        { m: { a: 1, b: 2, c: 'c' } }, { m: { a: null } }, { p: 1.5 }, { p: {} }, { o: {} }, { o: { a: 'a', b: 'b' } }, { x: 'a' }, { x: '' }, { r: {} }, { r: { apiVersion: 'a/b/c', kind: '_', metadata: { name: 'a/b' } } },
        { date: '2024-02-30', 'date-time': '2024-01-01', duration: '1 fortnight', uuid: 'a', email: 'a', uri: 'a', ipv4: '::1', ipv6: '1.1.1.1', cidr: '1.1.1.1', byte: '!', hostname: '-a', mac: 'a' },
        { date: '2024-02-29', 'date-time': '2024-01-01T00:00:00+01:00', duration: '3 days', email: 'a@b', uri: '/a', ipv4: '01.1.1.1', byte: 'YQ==', hostname: 'a', mac: '00-00-00-00-00-00' },
      ].map((value) => dry(widget('a', value), spec)),
    ],
  };
};

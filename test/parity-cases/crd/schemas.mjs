export default ({ ns, group, crd, widget, struct, listOf, string, integer, anything, cel, dry, get, post, merge, widgets }) => {
  const loose = { anyCauseOrder: true };
  const verdict = { ...loose, pick: ['details.causes'] };
  const define = (spec, version, overrides) => dry(crd(spec, version, overrides), verdict);
  const change = (spec) => merge('widgets/one', { spec }, { ...loose, omit: ['metadata'] });
  const keyed = (items, ...keys) => listOf(items, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
  const short = { ...string, maxLength: 10 };
  const fields = { text: short, count: integer, texts: listOf(short, { maxItems: 3 }) };
  return {
    structure: [
      { type: 'null' },
      { ...string, $ref: '#/a' },
      { ...string, pattern: '(?=a)' },
      { ...string, format: 'colour' },
      { type: 'object', 'x-kubernetes-embedded-resource': true },
      struct({ a: string }, { additionalProperties: string }),
      struct({ a: string }, { oneOf: [{ description: 'x', nullable: true }] }),
      struct({ a: string }, { default: { b: 1 } }),
      listOf(struct({ a: string }), { 'x-kubernetes-list-type': 'set' }),
      keyed(struct({ a: struct({}), b: { ...string, nullable: true } }), 'a', 'b', 'c'),
    ].map((spec) => define(spec)),
    versions: [
      define(anything, { storage: false }),
      define(anything, { deprecationWarning: 'old' }),
      define(anything, { subresources: { scale: { specReplicasPath: 'a', statusReplicasPath: '.a', labelSelectorPath: '.b' } } }),
      define(anything, { additionalPrinterColumns: [{ name: 'A', type: 'x', format: 'y', jsonPath: 'a' }] }),
      define(struct(fields), { selectableFields: ['.spec.none', '.spec.texts', '.spec.text', '.spec.text'].map((jsonPath) => ({ jsonPath })) }),
      define(anything, {}, { conversion: { strategy: 'Webhook', webhook: { clientConfig: { url: 'http://u@/a?b#c' }, conversionReviewVersions: ['x', 'x'] } } }),
      dry({ ...crd(anything, {}, { group: `${ns}.k8s.io` }), metadata: { name: `widgets.${ns}.k8s.io` } }, verdict),
    ],
    'rule-compilation': [
      ...['self.none', 'self.count', 'self.text + 1 == 2', 'self.count ==', "self.text.matches('(')", 'self.texts.distinct() == []', "'%d'.format([self.text]) == ''"]
        .map((rule) => define(struct(fields, cel({ rule })))),
      define(struct(fields, cel({ rule: 'true', messageExpression: '1', optionalOldSelf: true }))),
      define(struct(fields, cel({ rule: 'true', reason: 'x', fieldPath: '.none' }))),
      define(listOf({ ...string, ...cel({ rule: 'self == oldSelf' }) })),
    ],
    // With ten million items, the factor in the message is the estimated cost of one evaluation.
    'rule-costs': [
      "self.text.matches('^a.*$')",
      "self.texts.all(t, t.contains('a'))",
      "self.texts.filter(t, t != '').exists(t, t.contains('a'))",
      "self.text.split('/')[0].contains('a')",
      "self.texts.join(',') == 'a'",
      "self.?text.orValue('') == 'a'",
      "cidr('10.0.0.0/8').containsIP(self.text)",
    ].map((rule) => define(listOf(struct(fields, cel({ rule })), { maxItems: 10_000_000 }))),
    values: [
      widgets(struct({
        ratio: { type: 'number', minimum: 1.5, maximum: 2e6, exclusiveMaximum: true },
        small: { ...integer, format: 'int32' },
        host: { ...string, format: 'hostname' },
        either: struct({ a: integer, b: integer }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
        other: { ...string, not: { enum: ['a'] } },
        ports: keyed(struct({ name: string, port: { ...integer, default: 80 } }, { required: ['name'] }), 'name', 'port'),
        inner: { ...anything, 'x-kubernetes-embedded-resource': true },
        limits: { type: 'object', additionalProperties: { ...integer, ...cel({ rule: 'self > 0', messageExpression: "'got %d'.format([self])" }) } },
      })),
      post(widget('one', {})),
      [
        { ratio: 1 }, { ratio: 3000000.5 }, { small: 3e9 }, { small: 1.5 }, { host: 'a_b' }, { either: {} }, { either: { a: 1, b: 1 } }, { other: 'a' },
        { ports: [{ name: 'a' }, { name: 'a', port: 80 }] }, { inner: { apiVersion: 'a/b/c', kind: 'a_' } }, { limits: { cpu: 0 } },
      ].map(change),
    ],
    'scale-without-replicas': [
      widgets(struct({ replicas: integer }), { subresources: { scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' } } }),
      post(widget('one', {})),
      get('widgets/one/scale'),
      merge('widgets/one/scale', { spec: { replicas: -2 } }),
      merge('widgets/one/scale', { spec: { replicas: 2 } }),
      get(`/apis/apiregistration.k8s.io/v1/apiservices/v1.${group}`),
    ],
  };
};

export default ({ crdName, crdVersion, widget, widgets, struct, listOf, string, integer, anything, cel, get, post, dry, given, merge, until, setup }) => {
  const spec = { pick: ['spec'], anyCauseOrder: true };
  const short = { ...string, maxLength: 40 };
  const holding = (...rules) => cel(...rules.map((rule) => ({ rule })));
  const keyed = { maxItems: 9, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };
  const definition = `customresourcedefinitions/${crdName}`;
  return {
    libraries: [
      widgets(struct({
        size: { ...short, ...holding("isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))") }, address: { ...short, ...holding("cidr('10.0.0.0/8').containsIP(self)") }, link: { ...short, ...holding("url(self).getScheme() == 'https'") },
        wait: { ...short, format: 'duration', ...holding("self < duration('1m')") }, when: { ...short, format: 'date-time', ...holding('self.getFullYear() < 2020') }, version: { ...short, ...holding("semver(self).major() == 1") },
        name: { ...short, ...cel({ rule: '!format.dns1123Label().validate(self).hasValue()', messageExpression: "'bad: ' + self", reason: 'FieldValueForbidden' }) },
        numbers: listOf(integer, { maxItems: 9, ...holding('self.isSorted()', 'self.sum() < 10', 'self.max() / self[0] > 0') }), port: { 'x-kubernetes-int-or-string': true, ...holding("type(self) == int ? self > 0 : self == 'http'") },
        'odd-name': struct({ namespace: short, 'a.b': integer }, holding("self.__namespace__ != 'a'", 'self.?a__dot__b.orValue(0) < 2')), ratio: { type: 'number', ...holding('self < 1') },
        byName: { type: 'object', maxProperties: 9, additionalProperties: { ...integer, ...cel({ rule: 'self > 0', reason: 'FieldValueRequired' }) }, ...cel({ rule: "!('x' in self)", fieldPath: "['x']", reason: 'FieldValueDuplicate' }) },
      })),
      [{ size: '2Gi' }, { size: '5Mi' }, { address: '192.0.2.1' }, { address: 'a' }, { link: 'http://a' }, { link: 'a b' }, { wait: '2m' }, { when: '2024-01-01T00:00:00Z' }, { version: '2.0.0' }, { version: 'a' }, { name: 'A' }, { numbers: [9, 2] }, { numbers: [] },
        { numbers: [0] }, { port: 0 }, { port: 'http' }, { 'odd-name': {} }, { 'odd-name': { namespace: 'a', 'a.b': 2 } }, { ratio: 1 }, { ratio: 0.5 }, { byName: { x: 0 } }, { size: 1, ratio: 2 }].map((value) => dry(widget('a', value), spec)),
    ],
    ratcheting: [
      widgets(anything),
      given(widget('a', { count: 0, name: 'toolong', items: [{ name: 'a', size: 9 }], tags: ['a', 'a'], extra: 1 })),
      setup(merge(definition, { spec: { versions: [crdVersion('v1', struct({
        count: { ...integer, ...holding('self > 0') }, name: { ...string, maxLength: 3 }, other: string, added: { ...string, default: 'new' }, tags: listOf(string, { 'x-kubernetes-list-type': 'set' }),
        items: listOf(struct({ name: short, size: { ...integer, maximum: 5, ...holding('self >= oldSelf') } }, { required: ['name'] }), keyed),
      }))] } })),
      until('widgets/a', { 'spec.added': 'new' }, spec),
      [{ other: 'a' }, { count: -1 }, { name: 'longer' }, { items: [{ name: 'b', size: 1 }, { name: 'a', size: 9 }] }, { items: [{ name: 'a', size: 4 }] }, { tags: ['b', 'b'] }].map((change) => merge('widgets/a?dryRun=All', { spec: change }, spec)),
      merge('widgets/a', { metadata: { labels: { a: 'b' } } }),
    ],
    'root-rules': [
      widgets(anything, { schema: { openAPIV3Schema: struct(
        { metadata: struct({ name: { ...string, pattern: '^a' } }), spec: struct({ size: { ...integer, default: 1 } }, { default: {} }), status: struct({ ready: { ...integer, default: 0 } }, { default: {} }) },
        cel({ rule: 'self.metadata.name.size() < 4' }, { rule: 'self.status.ready <= self.spec.size', fieldPath: '.status.ready' }, { rule: "oldSelf.hasValue() || self.kind == 'Widget'", optionalOldSelf: true }),
      ) }, subresources: { status: {} } }),
      post(widget('b')), post(widget('abcd')), post(widget('a', null, { status: { ready: 1 } })), get('widgets/a'), merge('widgets/a/status', { status: { ready: 2 } }), merge('widgets/a/status', { status: null }),
    ],
  };
};

export default ({ ns, pod, configMap, secret, ownedBy, post, del, given, merge, until, settle, gone, setup, pause, keepUid, events, withNodes }) => {
  const hold = { finalizers: ['example.test/hold'] };
  const release = (reference) => setup(merge(reference, { metadata: { finalizers: null } }));
  const blocking = (name, owner) => ownedBy(name, 'ConfigMap', owner, `{{${owner}}}`, { blockOwnerDeletion: true });
  const tolerating = (name, more) => pod(name, { nodeName: `${ns}-a`, tolerations: [{ key: 'repair', operator: 'Exists', effect: 'NoExecute', ...more }] });
  return {
    'owners-in-a-ring': [
      post(configMap('first', {}), { setup: true, ...keepUid('first') }), post(configMap(blocking('second', 'first'), {}), { setup: true, ...keepUid('second') }),
      setup(merge('configmaps/first', { metadata: blocking('first', 'second') })), pause(500),
      setup(del('configmaps/first', { propagationPolicy: 'Foreground' })),
      gone('configmaps/first'), gone('configmaps/second'),
    ],
    'owner-of-unknown-kind': [
      given(secret({ name: 'kept', ownerReferences: [{ apiVersion: 'example.test/v1', kind: 'Nothing', name: 'x', uid: '11111111-1111-1111-1111-111111111111' }] })),
      until('secrets/kept', { $status: 200 }, { steady: 1000, pick: ['metadata.deletionTimestamp'] }),
    ],
    'pods-go-first': [
      given(pod({ name: 'held', ...hold }, { nodeName: `${ns}-node`, terminationGracePeriodSeconds: 0 }), secret('waits')),
      setup(del(`namespaces/${ns}`)),
      until(`namespaces/${ns}`, { 'status.conditions.length': 5 }, { extraPatience: 10000, pick: ['status'] }),
      until('secrets/waits', { $status: 200 }, { pick: ['metadata.deletionTimestamp'] }),
      release('pods/held'),
    ],
    'node-ttl': withNodes({ a: {} }, until(`nodes/${ns}-a`, { 'metadata.annotations': '*' }, { pick: ['metadata.annotations'] })),
    'taint-eviction': withNodes(
      { a: {} },
      given(pod('intolerant', { nodeName: `${ns}-a` }), tolerating('patient', { tolerationSeconds: 1 }), tolerating('tolerant')), pause(200),
      setup(merge(`nodes/${ns}-a`, { spec: { taints: [{ key: 'repair', effect: 'NoExecute' }] } })),
      until('pods/intolerant', { 'metadata.deletionTimestamp': '*' }, { pick: ['status'] }),
      settle('pods/patient', { 'metadata.deletionTimestamp': '*' }),
      events('Pod', ['TaintManagerEviction', 'TaintManagerEviction']),
    ),
    'unscheduled-and-deleted': [
      given(pod({ name: 'held', ...hold }, { schedulerName: 'none' })), setup(del('pods/held')),
      until('pods/held', { 'status.phase': 'Failed' }, { extraPatience: 20000, pick: ['status'] }),
      release('pods/held'),
    ],
  };
};

export default ({
  ns, object, pod, containers, requesting, scheduled, labelled,
  get, del, given, merge, until, setup, setPod, events, withNodes, pause, table,
}) => {
  const wanting = (name, spec) => pod(name, { ...scheduled, ...spec });
  const on = (node) => ({ nodeName: `${ns}-${node}` });
  const placed = (name) => until(`pods/${name}`, { 'spec.nodeName': '*' }, { pick: ['spec.nodeName', 'status'] });
  const refused = (name) => until(`pods/${name}`, { 'status.conditions.0.reason': 'Unschedulable' }, { pick: ['status', 'metadata.managedFields'] });
  const zone = (name, more) => ({ metadata: { labels: { zone: name } }, ...more });
  const web = (name, spec, labels) => wanting(labelled(name, { app: 'web', ...labels }), spec);
  const term = (more) => ({ labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'zone', ...more });
  const spread = (more) => ({ topologySpreadConstraints: [term({ maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...more })] });
  const required = (kind, terms) => ({ affinity: { [kind]: { requiredDuringSchedulingIgnoredDuringExecution: terms } } });
  const port = (more) => containers({ ports: [{ containerPort: 80, hostPort: 80, ...more }] });
  return {
    'room-appears': withNodes(
      { a: {} },
      given(pod('done', { ...on('a'), ...requesting({ cpu: '2' }) }), wanting('next', requesting({ cpu: '1' }))), refused('next'), table('pods/next'),
      setPod('done', 'Succeeded', false), placed('next'), events('Pod', ['FailedScheduling', 'Scheduled']),
      given(wanting('huge', requesting({ cpu: '3', memory: '9Gi', 'ephemeral-storage': '1Gi' }))), refused('huge'),
      setup(merge(`nodes/${ns}-a/status`, { status: { allocatable: { cpu: '8', memory: '16Gi', 'ephemeral-storage': '9Gi' } } })), placed('huge'),
    ),
    'toleration-is-added': withNodes(
      { a: { spec: { taints: [{ key: 'a', value: 'b', effect: 'NoSchedule' }] } }, b: { spec: { unschedulable: true } } },
      given(wanting('web')), refused('web'), setup(merge('pods/web', { spec: { tolerations: [{ operator: 'Exists', effect: 'NoExecute' }, { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }, { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }, { key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }] } })), placed('web'),
    ),
    'too-few-domains': withNodes(
      { a: zone('a'), c: {} },
      given(web('one', spread({ minDomains: 2 }), { v: '1' })), placed('one'), given(web('two', spread({ minDomains: 2 }), { v: '1' })), refused('two'),
      given(web('three', spread({ minDomains: 2, matchLabelKeys: ['v'] }), { v: '2' })), placed('three'), get('pods/three', { pick: ['spec.topologySpreadConstraints'] }),
    ),
    'first-of-its-kind': withNodes(
      { a: zone('a'), b: {} },
      given(wanting('follower', required('podAffinity', [term()]))), refused('follower'), given(web('leader', required('podAffinity', [term()]))), placed('leader'), placed('follower'),
      given(wanting('loner', { ...required('podAntiAffinity', [term({ namespaceSelector: {} })]) })), placed('loner'),
    ),
    'ports-by-address': withNodes(
      { a: {} },
      given(pod('first', { ...on('a'), ...port({ hostIP: '10.0.0.1' }) }), wanting('other', port({ hostIP: '10.0.0.2' })), wanting('udp', port({ protocol: 'UDP' }))), placed('other'), placed('udp'),
      given(wanting('all', port())), refused('all'),
    ),
    'whole-pod-resources': withNodes(
      { a: {} },
      given(wanting('big', { resources: { requests: { cpu: '3' } } })), refused('big'), given(wanting('limited', requesting(undefined, { cpu: '2' }))), placed('limited'),
      given(wanting('pages', requesting({ memory: '1Mi' }, { 'hugepages-2Mi': '2Mi' }))), refused('pages'),
    ),
    'odd-selectors': withNodes(
      { a: { metadata: { labels: { size: '5' } } }, b: { metadata: { labels: { size: 'x' } } } },
      given(wanting('greater', required('nodeAffinity', { nodeSelectorTerms: [{}, { matchExpressions: [{ key: 'size', operator: 'Gt', values: ['4'] }] }] }))), placed('greater'),
      given(wanting('empty', required('nodeAffinity', { nodeSelectorTerms: [{}] }))), refused('empty'),
      given(wanting('wordy', required('nodeAffinity', { nodeSelectorTerms: [{ matchExpressions: [{ key: 'size', operator: 'Lt', values: ['many'] }] }] }))), refused('wordy'),
    ),
    'victim-lingers': withNodes(
      { a: {} },
      given(object('PriorityClass', ns, { value: 10 }), pod('victim', { ...on('a'), ...requesting({ cpu: '2' }) })), pause(300),
      given(wanting('urgent', { priorityClassName: ns, ...requesting({ cpu: '2' }) })), until('pods/victim', { 'metadata.deletionTimestamp': '*' }, { pick: ['status.conditions'] }),
      until('pods/urgent', { 'status.nominatedNodeName': '*' }, { pick: ['status.nominatedNodeName'] }), table('pods/urgent'),
      given(wanting('small', requesting({ cpu: '1' }))), refused('small'), setup(del('pods/victim', { gracePeriodSeconds: 0 })), placed('urgent'),
    ),
    'shrinking-pod-keeps-its-room': withNodes(
      { a: {} },
      given(pod('first', { ...on('a'), ...requesting({ cpu: '1' }) })),
      setPod('first', 'Running', true, { containerStatuses: [{ name: 'app', image: 'a', imageID: '', ready: true, restartCount: 0, state: { running: {} }, resources: { requests: { cpu: '2' } }, allocatedResources: { cpu: '2' } }] }),
      pause(300), given(wanting('next', requesting({ cpu: '1' }))), refused('next'),
    ),
  };
};

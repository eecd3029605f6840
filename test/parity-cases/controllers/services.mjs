export default ({ ns, object, pod, service, containers, labelled, given, merge, until, settle, gone, setup, del, setPod, pause, alone, withNodes }) => {
  const selector = { app: 'web' };
  const backend = (name, ports, more) => pod(labelled(name, selector), { nodeName: `${ns}-a`, ...containers({ ports }), ...more });
  const zoned = { a: { metadata: { labels: { 'topology.kubernetes.io/zone': 'east' } } } };
  const run = (name, host, ready = true) => setPod(name, 'Running', ready, { podIP: `192.0.2.${host}` });
  const content = { unordered: ['items.*.endpoints'], pick: ['metadata.labels', 'addressType', 'endpoints', 'ports'] };
  const cidr = `servicecidrs/${ns}`;
  return {
    'many-ports': withNodes(
      zoned,
      given(backend('one')), run('one', 1), pause(200),
      given(service('web', { selector, ports: [
        { name: 'http', port: 80 }, { name: 'https', port: 443, targetPort: 8443, appProtocol: 'https' }, { name: 'dns', port: 53, protocol: 'UDP' },
        { name: 'metrics', port: 9090 }, { name: 'admin', port: 9000 }, { name: 'absent', port: 1, targetPort: 'absent' },
      ] })),
      until('endpoints/web', { 'subsets.length': 1 }, { pick: ['subsets'] }),
      until('endpointslices', { 'items.0.endpoints.length': 1 }, { ...content, unordered: ['items.*.ports'] }),
    ),
    'named-port-differs': withNodes(
      zoned,
      given(backend('old', [{ name: 'http', containerPort: 80 }]), backend('new', [{ name: 'http', containerPort: 8080 }])), run('old', 1), run('new', 2), pause(200),
      given(service('web', { selector, ports: [{ port: 80, targetPort: 'http' }] })),
      until('endpoints/web', { 'subsets.length': 2 }, { pick: ['subsets'], unordered: ['subsets'] }),
      until('endpointslices', { 'items.length': 2 }, content),
    ),
    headless: withNodes(
      zoned,
      given(backend('db-0', undefined, { hostname: 'db-0', subdomain: 'web' })), run('db-0', 1, false), pause(200),
      given(service(labelled('web', { tier: 'data' }), { selector, clusterIP: 'None', publishNotReadyAddresses: true, ports: null })),
      until('endpoints/web', { 'subsets.length': 1 }, { pick: ['metadata.labels', 'subsets'] }),
      until('endpointslices', { 'items.0.endpoints.length': 1 }, content),
      setup(merge('services/web', { metadata: { labels: { tier: 'cache' } } })),
      until('endpoints/web', { 'metadata.labels.tier': 'cache' }, { pick: ['metadata.labels', 'metadata.annotations'] }),
      until('endpointslices', { 'items.0.metadata.labels.tier': 'cache' }, { pick: ['metadata.labels', 'metadata.annotations'] }),
    ),
    hints: withNodes(
      zoned,
      given(backend('ready'), backend('starting')), run('ready', 1), run('starting', 2, false), pause(200),
      given(service('web', { selector, trafficDistribution: 'PreferClose' })),
      until('endpointslices', { 'items.0.endpoints.length': 2 }, content),
      setup(merge('services/web', { spec: { trafficDistribution: 'PreferSameNode' } })),
      until('endpointslices', { 'items.0.metadata.generation': 2 }, content),
    ),
    'mirror-follows': [
      given(service('manual'), object('Endpoints', { name: 'manual', labels: { a: 'b' }, annotations: { c: 'd' } }, {
        subsets: [{ addresses: [{ ip: '192.0.2.9', hostname: 'db' }], notReadyAddresses: [{ ip: '2001:db8::1' }], ports: [{ name: 'sql', port: 5432 }] }],
      })),
      until('endpointslices', { 'items.length': 2 }, { pick: [...content.pick, 'metadata.annotations'] }),
      setup(merge('endpoints/manual', { metadata: { labels: { 'endpointslice.kubernetes.io/skip-mirror': 'true' } } })),
      until('endpointslices', { 'items.length': 0 }),
    ],
    // While a range is being deleted, the real server fails some dry runs of other cases' Services.
    'service-cidr': alone(
      given(object('ServiceCIDR', ns, { spec: { cidrs: ['10.96.7.0/24'] } })),
      until(cidr, { 'status.conditions.0.status': 'True' }),
      until('servicecidrs/kubernetes', { 'metadata.finalizers.length': 1 }, { pick: ['metadata.finalizers', 'status'] }),
      setup(del(cidr)),
      settle(cidr, { 'metadata.deletionTimestamp': '*' }),
      gone(cidr, { extraPatience: 10000 }),
    ),
  };
};

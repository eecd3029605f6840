export default ({
  ns, object, pod, labelled, requesting, containers, container, scheduled, claim, persistentVolume, budget,
  get, del, given, merge, until, settle, setup, pause, events, withNodes, setPod,
}) => {
  const wanting = (metadata, spec) => given(pod(metadata, { ...scheduled, ...spec }));
  const placed = (name) => until(`pods/${name}`, { 'spec.nodeName': '*' }, { pick: ['spec.nodeName'], steady: 0 });
  const stuck = (name, reason) => until(`pods/${name}`, { 'status.conditions.0.reason': reason }, { pick: ['spec.nodeName', 'status.conditions', 'status.nominatedNodeName'], steady: 0 });
  const refused = (name) => stuck(name, 'Unschedulable');
  const on = (name, node, spec) => given(pod(name, { nodeName: `${ns}-${node}`, ...spec }));
  const ZONE = 'topology.kubernetes.io/zone';
  const zone = (name) => ({ metadata: { labels: { [ZONE]: name } } });
  const only = (node) => ({ nodeSelector: { 'kubernetes.io/hostname': `${ns}-${node}` } });
  const web = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: ZONE };
  const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
  const named = (...values) => ({ affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields: values.map((name) => ({ key: 'metadata.name', operator: 'In', values: [`${ns}-${name}`] })) }] } } } });
  const urgent = given(object('PriorityClass', ns, { value: 100 }));

  const mounting = (...names) => ({ volumes: names.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })) });
  const inZone = (name) => ({ nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [name] }] }] } } });
  const lateClass = (more) => given(object('StorageClass', ns, { provisioner: `${ns}.parity.test`, volumeBindingMode: 'WaitForFirstConsumer', ...more }));
  const bound = (name, volume = {}, spec = {}, labels) => [
    given(persistentVolume({ name: `${ns}-${name}`, labels }, volume)), settle(`persistentvolumes/${ns}-${name}`, { 'status.phase': 'Available' }),
    given(claim({ name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } }, { ...spec, volumeName: `${ns}-${name}` })), pause(200),
  ];
  const csi = (volumeHandle) => ({ hostPath: null, csi: { driver: `${ns}.parity.test`, volumeHandle } });
  const selectedNode = (name) => until(`persistentvolumeclaims/${name}`, { 'metadata.annotations': '*' }, { pick: ['metadata.annotations'] });

  const driver = 'gpu.parity.test';
  const gpuClass = given(object('DeviceClass', ns, { spec: { selectors: [{ cel: { expression: `device.driver == "${driver}"` } }], config: [{ opaque: { driver, parameters: { mode: 'class' } } }] } }));
  const gpu = (name, model, bus = 0) => ({ name, attributes: { model: { string: model }, bus: { int: bus } }, capacity: { memory: { value: '40Gi' } } });
  const slice = (node, ...devices) => given(object('ResourceSlice', `${ns}-${node}`, { spec: { driver, nodeName: `${ns}-${node}`, pool: { name: `${ns}-${node}`, generation: 1, resourceSliceCount: 1 }, devices } }));
  const model = (name) => ({ deviceClassName: ns, selectors: [{ cel: { expression: `device.attributes["${driver}"].model == "${name}"` } }] });
  const asking = (exactly, more) => ({ devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: ns, ...exactly } }], ...more } });
  const deviceClaim = (name, spec) => given(object('ResourceClaim', name, { spec }));
  const using = (name) => ({ resourceClaims: [{ name: 'gpu', resourceClaimName: name }] });
  const holdings = { pick: ['metadata.finalizers', 'status'] };
  const allocated = (name) => until(`resourceclaims/${name}`, { 'status.reservedFor': '*' }, { ...holdings, steady: 0 });

  return {
    'init-containers-sidecars-and-overhead': withNodes(
      { a: {} },
      given(object('RuntimeClass', ns, { handler: 'vm', overhead: { podFixed: { cpu: '600m' } } })), pause(200),
      wanting('init', { initContainers: [container({ name: 'init', ...cpu('2100m') })] }), refused('init'),
      wanting('sidecar', { initContainers: [container({ name: 'side', restartPolicy: 'Always', ...cpu('1') })], ...containers(cpu('1100m')) }), refused('sidecar'),
      wanting('overhead', { runtimeClassName: ns, ...containers(cpu('1500m')) }), refused('overhead'),
      wanting('serial', { initContainers: [container({ name: 'init', ...cpu('2') })], ...containers(cpu('2')) }), placed('serial'),
    ),
    'extended-resources-and-pod-count': withNodes(
      { a: { status: { allocatable: { 'example.test/gpu': '1' } } }, b: { status: { allocatable: { pods: '0' } } } },
      wanting('first', requesting(undefined, { 'example.test/gpu': '1' })), placed('first'),
      wanting('second', requesting(undefined, { 'example.test/gpu': '1' })), refused('second'),
    ),
    'named-nodes': withNodes(
      { a: {}, b: {}, c: {} },
      wanting('large', { ...named('b'), ...containers(cpu('3')) }), refused('large'),
      wanting('absent', named('z')), refused('absent'),
      wanting('conflict', named('a', 'b')), refused('conflict'),
    ),
    'soft-taints': withNodes({ a: { spec: { taints: [{ key: 'spot', effect: 'PreferNoSchedule' }] } }, b: {} }, on('busy', 'b', containers(cpu('1'))), wanting('a'), placed('a')),
    'image-locality': withNodes({ a: {}, b: { status: { images: [{ names: ['example.test/app:1'], sizeBytes: 900_000_000 }] } } }, on('small', 'b'), wanting('a'), placed('a')),
    'balanced-allocation': withNodes(
      { a: {}, b: {} },
      on('cpu', 'a', requesting({ cpu: '800m', memory: '1Mi' })), on('memory', 'b', requesting({ cpu: '1m', memory: '1800Mi' })),
      wanting('a', requesting({ cpu: '900m', memory: '1Mi' })), placed('a'),
    ),
    'existing-anti-affinity': withNodes(
      { a: zone('east') },
      on('loner', 'a', { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [web] } } }), pause(200),
      wanting(labelled('web', { app: 'web' })), refused('web'),
      wanting('fan', { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [web] } } }), refused('fan'),
    ),
    'preemption-spares-budgets': withNodes(
      { a: {}, b: {} },
      urgent, given(budget('web', { minAvailable: 1 })),
      on(labelled('guarded', { app: 'web' }), 'a', containers(cpu('2'))), on('one', 'b', containers(cpu('1'))), on('two', 'b', containers(cpu('1'))), pause(200),
      wanting('urgent', { priorityClassName: ns, ...containers(cpu('2')) }),
      until('pods/urgent', { 'status.nominatedNodeName': '*' }, { pick: ['status.nominatedNodeName', 'status.conditions'] }),
      wanting('humble', containers(cpu('1'))), refused('humble'),
      setup(del('pods/one?gracePeriodSeconds=0')), pause(300), refused('urgent'),
      setup(del('pods/two?gracePeriodSeconds=0')), placed('urgent'),
    ),
    'preemption-never': withNodes(
      { a: {} },
      given(object('PriorityClass', ns, { value: 100, preemptionPolicy: 'Never' })), on('low', 'a', containers(cpu('2'))), pause(200),
      wanting('polite', { priorityClassName: ns, ...containers(cpu('1')) }), refused('polite'), events('Pod', ['FailedScheduling']),
    ),
    'immediate-claim': withNodes({ a: {} }, given(claim('data')), pause(200), wanting('a', mounting('data')), refused('a')),
    'volume-affinity-and-zone': withNodes(
      { a: zone('east'), b: zone('west') },
      bound('pinned', inZone('west')), bound('zoned', {}, {}, { [ZONE]: 'east__north' }),
      wanting('both', mounting('pinned', 'zoned')), refused('both'),
      wanting('pinned', mounting('pinned')), placed('pinned'), wanting('zoned', mounting('zoned')), placed('zoned'),
    ),
    'volume-restrictions': withNodes(
      { a: {} },
      bound('solo', { accessModes: ['ReadWriteOncePod'], ...csi('solo') }, { accessModes: ['ReadWriteOncePod'] }),
      wanting('first', mounting('solo')), placed('first'), wanting('second', mounting('solo')), refused('second'),
      ['one', 'two'].map((name) => wanting(name, { volumes: [{ name: 'disk', iscsi: { targetPortal: 'portal.test', iqn: 'iqn.2001-04.test.example:disk', lun: 0 } }] })),
      refused('two'),
    ),
    'volume-limits': withNodes(
      { a: {} },
      given(object('CSINode', `${ns}-a`, { spec: { drivers: [{ name: `${ns}.parity.test`, nodeID: 'a', allocatable: { count: 1 } }] } })),
      bound('one', csi('one')), bound('two', csi('two')),
      wanting('first', mounting('one')), placed('first'), wanting('same', mounting('one')), placed('same'), wanting('second', mounting('two')), refused('second'),
    ),
    'first-consumer-static': withNodes(
      { a: zone('east'), b: zone('west') },
      lateClass({ provisioner: 'kubernetes.io/no-provisioner' }),
      given(persistentVolume(`${ns}-large`, { capacity: { storage: '9Gi' }, ...inZone('west') }), persistentVolume(`${ns}-small`, inZone('west')), claim('data'), claim('huge', { resources: { requests: { storage: '99Gi' } } })),
      settle(`persistentvolumes/${ns}-small`, { 'status.phase': 'Available' }), pause(200),
      wanting('a', mounting('data')), placed('a'), get('persistentvolumeclaims/data', { pick: ['spec.volumeName'] }),
      get(`persistentvolumes/${ns}-small`, { pick: ['metadata.annotations', 'spec.claimRef'] }),
      wanting('b', mounting('huge')), refused('b'),
    ),
    'first-consumer-provisioned': withNodes(
      { a: zone('east'), b: zone('west') },
      lateClass({ allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['west'] }] }] }), given(claim('data')), pause(200),
      wanting('a', mounting('data')), selectedNode('data'), get('pods/a', { pick: ['spec.nodeName', 'status.conditions'] }),
    ),
    'storage-capacity': withNodes(
      { a: {} },
      lateClass(), given(object('CSIDriver', `${ns}.parity.test`, { spec: { storageCapacity: true } }), claim('data')), pause(200),
      wanting('a', mounting('data')), refused('a'),
      given(object('CSIStorageCapacity', 'all', { storageClassName: ns, capacity: '5Gi', nodeTopology: {} })), selectedNode('data'),
    ),
    'devices': withNodes(
      { a: {}, b: {} },
      gpuClass, slice('a', gpu('g0', 'small')), slice('b', gpu('g0', 'small'), gpu('g1', 'large')),
      deviceClaim('first', asking(model('large'), { config: [{ opaque: { driver, parameters: { mode: 'claim' } } }] })), deviceClaim('second', asking(model('large'))), pause(200),
      wanting('first', using('first')), placed('first'), allocated('first'),
      wanting('elsewhere', { ...using('first'), ...only('a') }), refused('elsewhere'), setup(del('pods/elsewhere')),
      wanting('second', using('second')), refused('second'),
      setup(del('pods/first?gracePeriodSeconds=0')), placed('second'), until('resourceclaims/first', {}, holdings),
    ),
    'device-constraints-and-alternatives': withNodes(
      { a: {} },
      gpuClass, slice('a', gpu('g0', 'small', 0), gpu('g1', 'small', 1), gpu('g2', 'small', 1), gpu('g3', 'large', 2)),
      deviceClaim('pair', asking({ count: 2 }, { constraints: [{ matchAttribute: `${driver}/bus` }] })),
      deviceClaim('either', { devices: { requests: [{ name: 'gpu', firstAvailable: [{ name: 'best', ...model('huge') }, { name: 'next', ...model('large') }] }] } }),
      deviceClaim('all', asking({ allocationMode: 'All' })), pause(200),
      wanting('pair', using('pair')), allocated('pair'), wanting('either', using('either')), allocated('either'), wanting('all', using('all')), refused('all'),
    ),
    'device-faults': withNodes(
      { a: {} },
      gpuClass, slice('a', gpu('g0', 'small')),
      deviceClaim('classless', asking({ deviceClassName: 'absent' })), deviceClaim('broken', asking({ selectors: [{ cel: { expression: `device.attributes["${driver}"].absent == 1` } }] })), pause(200),
      wanting('classless', using('classless')), refused('classless'), wanting('broken', using('broken')), stuck('broken', 'SchedulerError'),
      wanting('early', using('absent')), pause(300), get('pods/early', { pick: ['status'] }),
    ),
    'device-deallocation': withNodes(
      { a: {}, b: {} },
      gpuClass, slice('a', gpu('g0', 'small')), slice('b', gpu('g0', 'small')), deviceClaim('gpu', asking({})),
      setup(merge('resourceclaims/gpu/status', { status: { allocation: { devices: { results: [{ request: 'gpu', driver, pool: `${ns}-a`, device: 'g0' }] }, nodeSelector: named('a').affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution } } })), pause(200),
      wanting('a', { ...using('gpu'), ...only('b') }), placed('a'), events('Pod', ['FailedScheduling', 'Scheduled']),
    ),
    'claim-templates': withNodes(
      { a: {} },
      gpuClass, slice('a', gpu('g0', 'small')),
      wanting('a', { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }), events('Pod', ['FailedResourceClaimCreation']),
      given(object('ResourceClaimTemplate', 'gpu', { spec: { metadata: { labels: { team: 'ml' } }, spec: asking({}) } })), placed('a'),
      get('resourceclaims', { pick: ['metadata.generateName', 'metadata.labels', 'metadata.annotations', 'metadata.ownerReferences', 'metadata.finalizers', 'spec', 'status'] }),
      setPod('a', 'Succeeded', false), until('resourceclaims', { 'items.length': 0 }, { pick: ['metadata.name'] }),
    ),
  };
};

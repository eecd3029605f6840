export default ({ ns, object, pod, claim, persistentVolume, get, given, merge, until, settle, gone, setup, del, pause, events, withNodes }) => {
  const volume = `persistentvolumes/${ns}`;
  const data = 'persistentvolumeclaims/data';
  const aboutClaims = (...reasons) => events('PersistentVolumeClaim', reasons);
  const available = (spec) => [given(persistentVolume(ns, spec)), settle(volume, { 'status.phase': 'Available' })];
  const bound = (spec) => [available(spec), given(claim('data')), settle(data, { 'status.phase': 'Bound' })];
  const storageClass = (fields) => [given(object('StorageClass', ns, { provisioner: 'example.test/disk', ...fields })), pause(300)];
  const csi = { hostPath: null, csi: { driver: 'disk.example.test', volumeHandle: ns } };
  const user = (name, node) => pod(name, { nodeName: `${ns}-${node}`, volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
  const managed = { metadata: { annotations: { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' } } };
  return {
    'no-class': [given(claim('data', { storageClassName: '', resources: { requests: { storage: '900Ti' } } })), aboutClaims('FailedBinding')],
    'unknown-class': [given(claim('data')), aboutClaims('ProvisioningFailed')],
    'no-provisioner': [storageClass({ provisioner: 'kubernetes.io/no-provisioner' }), given(claim('data')), aboutClaims('ProvisioningFailed')],
    'migrated-provisioner': [
      storageClass({ provisioner: 'kubernetes.io/aws-ebs' }), given(claim('data')),
      aboutClaims('ExternalProvisioning'), get(data, { pick: ['metadata.annotations'] }),
    ],
    'first-consumer': [
      storageClass({ volumeBindingMode: 'WaitForFirstConsumer' }), given(claim('data')),
      aboutClaims('WaitForFirstConsumer'),
      setup(merge(data, { metadata: { annotations: { 'volume.kubernetes.io/selected-node': 'any' } } })),
      aboutClaims('WaitForFirstConsumer', 'ExternalProvisioning'),
    ],
    'named-too-small': [available({ capacity: { storage: '1Mi' } }), given(claim('data', { volumeName: ns })), aboutClaims('VolumeMismatch')],
    'named-and-taken': [bound(), given(claim('late', { volumeName: ns })), aboutClaims('FailedBinding')],
    reserved: [
      available({ storageClassName: 'other', claimRef: { namespace: ns, name: 'data' } }), given(claim('data')),
      until(data, { 'status.phase': 'Bound' }, { pick: ['metadata.annotations', 'spec', 'status'] }),
      get(volume, { pick: ['metadata.annotations', 'spec.claimRef'] }),
    ],
    lost: [
      bound(), setup(del(volume)),
      until(volume, { 'metadata.deletionTimestamp': '*' }, { steady: 500, pick: ['metadata.finalizers', 'status.phase'] }),
      setup(merge(volume, { metadata: { finalizers: null } })),
      until(data, { 'status.phase': 'Lost' }, { pick: ['status'] }),
      aboutClaims('ClaimLost'),
    ],
    'cannot-delete': [
      bound({ persistentVolumeReclaimPolicy: 'Delete' }), setup(del(data)),
      until(volume, { 'status.phase': 'Failed' }, { pick: ['metadata.finalizers', 'status'] }),
    ],
    'driver-deletes': [
      bound({ ...csi, persistentVolumeReclaimPolicy: 'Delete' }), setup(del(data)),
      until(volume, { 'status.phase': 'Released' }, { steady: 500, pick: ['metadata.finalizers', 'status'] }),
    ],
    expansion: [
      storageClass({ allowVolumeExpansion: true }), bound(csi),
      setup(merge(data, { spec: { resources: { requests: { storage: '5Gi' } } } })),
      aboutClaims('ExternalExpanding'),
    ],
    ephemeral: [
      given(pod('user', { schedulerName: 'none', volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { metadata: { labels: { a: 'b' } }, spec: claim('').spec } } }] })),
      until('persistentvolumeclaims/user-scratch', { $status: 200 }),
      setup(del('pods/user')),
      gone('persistentvolumeclaims/user-scratch'),
    ],
    attachment: withNodes(
      { a: managed, b: managed },
      bound(csi), given(user('first', 'a')),
      until('volumeattachments', { 'items.length': 1 }, { pick: ['spec', 'status'], capture: { attachment: 'items.0.metadata.name' } }),
      setup(merge('volumeattachments/{{attachment}}/status', { status: { attached: true } })),
      until(`nodes/${ns}-a`, { 'status.volumesAttached.length': 1 }, { pick: ['status.volumesAttached'] }),
      given(user('second', 'b')),
      events('Pod', ['SuccessfulAttachVolume', 'FailedAttachVolume']),
      setup(del('pods/second?gracePeriodSeconds=0')), setup(del('pods/first?gracePeriodSeconds=0')),
      until('volumeattachments', { 'items.length': 0 }),
    ),
    'attributes-in-use': [
      given(object('VolumeAttributesClass', ns, { driverName: 'disk.example.test', parameters: { iops: '1' } }), claim('data', { volumeAttributesClassName: ns })), pause(300),
      setup(del(`volumeattributesclasses/${ns}`)),
      until(`volumeattributesclasses/${ns}`, { 'metadata.deletionTimestamp': '*' }, { steady: 500, pick: ['metadata.finalizers'] }),
      setup(del(data)),
      gone(`volumeattributesclasses/${ns}`),
    ],
  };
};

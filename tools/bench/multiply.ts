// Fills a data directory with copies of one running namespace, which is many times quicker than rolling each one out.
import { type Cidr, formatIp, ipAt, parseCidr } from '../../src/kube/ip.ts';
import { keyOf } from '../../src/kube/kind.ts';
import { SILENT } from '../../src/kube/logger.ts';
import { type KubeObject, Namespace, Node, Pod } from '../../src/kube/types.ts';
import { objectCodec } from '../../src/registry/codec.ts';
import { collectionOf } from '../../src/registry/keys.ts';
import { entriesIn } from '../../src/registry/stored-objects.ts';
import { occupy } from '../../src/store/log/directory.ts';
import { Journal } from '../../src/store/log/journal.ts';
import { imageOf } from '../../src/store/store.ts';

const POD_ADDRESSES = parseCidr('10.128.0.0/9') as Cidr;

function copyOf(object: KubeObject, namespace: string, number: number): KubeObject {
  const renumbered = (uid: string): string => uid.slice(0, -6) + number.toString(16).padStart(6, '0');
  const { uid, ownerReferences } = object.metadata;
  const place = object.metadata.namespace ? { namespace } : { name: namespace };
  const owners = ownerReferences?.map((owner) => ({ ...owner, uid: renumbered(owner.uid) }));
  return { ...object, metadata: { ...object.metadata, ...place, uid: renumbered(uid), ownerReferences: owners } };
}

function placed(pod: Pod, node: Node, serial: number): Pod {
  const hostIP = node.status.addresses?.[0]?.address ?? '';
  const podIP = formatIp(ipAt(POD_ADDRESSES, serial + 2));
  const status = { ...pod.status, hostIP, hostIPs: [{ ip: hostIP }], podIP, podIPs: [{ ip: podIP }] };
  return { ...pod, spec: { ...pod.spec, nodeName: node.metadata.name }, status };
}

/** Replaces a namespace of a stopped cluster by one copy for each node, with that copy's pods on it. Events are dropped. */
export async function multiplyNamespace(dataDir: string, original: string): Promise<void> {
  const { opened, leave } = await occupy(dataDir, (disk) =>
    Journal.open({ disk, codec: objectCodec(), logger: SILENT }),
  );
  const { state } = opened;
  const nodes = [...state.collection(collectionOf(Node)).view().range()].map(({ value }) => value as Node);
  for (const collection of state.collections()) {
    const { name } = collection;
    const namespace = name === collectionOf(Namespace) ? collection.get(original) : undefined;
    const entries = namespace ? [namespace] : [...entriesIn(collection.view(), original)];
    await state.commit(entries.map(({ key }) => ({ collection: name, key, value: undefined })));
    for (const [position, entry] of entries.filter(({ value }) => value.kind !== 'Event').entries()) {
      for (const [number, node] of nodes.entries()) {
        const copy = copyOf(entry.value, `${original}-${number}`, number);
        const value = name === collectionOf(Pod) ? placed(copy as Pod, node, position * nodes.length + number) : copy;
        collection.load({ ...entry, key: keyOf(value.metadata), value });
      }
    }
  }
  await opened.replaceWith(imageOf(state)).finally(leave);
}

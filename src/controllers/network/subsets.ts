// The content of an Endpoints object.
import { createHash } from 'node:crypto';
import { compareText } from '../../kube/json.ts';
import { isPodReady } from '../../kube/pods.ts';
import type { EndpointAddress, EndpointPort, EndpointSubset, Pod, Service } from '../../kube/types.ts';
import { addressOf, hostnameOf, isHeadless, portsOf, targetOf } from './backends.ts';

const CAPACITY = 1000;

interface Member {
  readonly pod: Pod;
  readonly ip: string;
  readonly ready: boolean;
}

interface Group {
  readonly ports: EndpointPort[];
  readonly members: Member[];
}

/** The real controller orders ports by a digest of Go's dump of each, and `kubectl get endpoints` shows that order. */
function portRank({ name = '', port, protocol, appProtocol = '<nil>' }: EndpointPort): string {
  const dump = `(v1.EndpointPort){Name:(string)${name} Port:(int32)${port} Protocol:(v1.Protocol)${protocol} AppProtocol:(*string)${appProtocol}}`;
  return createHash('md5').update(dump).digest('hex');
}

function membersOf(service: Service, pods: readonly Pod[]): Member[] {
  const { publishNotReadyAddresses: publishAll = false, ipFamilies: [family = 'IPv4'] = [] } = service.spec;
  const members: Member[] = [];
  for (const pod of pods) {
    const ip = addressOf(pod, family);
    if (ip && (publishAll || !pod.metadata.deletionTimestamp))
      members.push({ pod, ip, ready: publishAll || isPodReady(pod) });
  }
  return members;
}

/** Ports that the very same pods serve share a subset. */
function groupsOf(service: Service, members: Member[]): Group[] {
  if (service.spec.ports === undefined)
    return isHeadless(service) && members.length > 0 ? [{ ports: [], members }] : [];
  const byPort = new Map<string, Group>();
  for (const member of members) {
    for (const port of portsOf(member.pod, service)) {
      const key = `${port.name}:${port.port}`;
      const group = byPort.get(key);
      if (group) group.members.push(member);
      else byPort.set(key, { ports: [port], members: [member] });
    }
  }
  const groups: Group[] = [];
  for (const [, group] of [...byPort].sort(([a], [b]) => compareText(a, b))) {
    const twin = groups.find(
      (other) =>
        other.members.length === group.members.length && other.members.every((each, i) => each === group.members[i]),
    );
    if (twin) twin.ports.push(...group.ports);
    else groups.push(group);
  }
  return groups;
}

/** Ready addresses come first, and each subset keeps its share of them. */
function withinCapacity(groups: readonly Group[]): Group[] {
  const kept = groups.map(({ ports }): Group => ({ ports, members: [] }));
  let room = CAPACITY;
  for (const ready of [true, false]) {
    const lists = groups.map(({ members }) => members.filter((member) => member.ready === ready));
    const share = Math.min(1, room / lists.reduce((sum, { length }) => sum + length, 0));
    lists.forEach((list, i) => {
      const taken = list.slice(0, Math.min(room, Math.ceil(list.length * share)));
      kept[i]?.members.push(...taken);
      room -= taken.length;
    });
  }
  return kept.filter(({ members }) => members.length > 0);
}

export function subsetsOf(service: Service, pods: readonly Pod[]): { subsets?: EndpointSubset[]; truncated: boolean } {
  const groups = groupsOf(service, membersOf(service, pods));
  const truncated = groups.reduce((sum, { members }) => sum + members.length, 0) > CAPACITY;
  const addresses = (members: readonly Member[], wanted: boolean): EndpointAddress[] | undefined => {
    const list = members
      .filter(({ ready }) => ready === wanted)
      .sort((a, b) => compareText(a.ip, b.ip) || compareText(a.pod.metadata.uid, b.pod.metadata.uid))
      .map(({ pod, ip }) => ({
        ip,
        hostname: hostnameOf(pod, service),
        nodeName: pod.spec.nodeName,
        targetRef: targetOf(pod),
      }));
    return list.length > 0 ? list : undefined;
  };
  const subsets = (truncated ? withinCapacity(groups) : groups).map(({ ports, members }) => ({
    addresses: addresses(members, true),
    notReadyAddresses: addresses(members, false),
    ports: ports.length > 0 ? ports.sort((a, b) => compareText(portRank(a), portRank(b))) : undefined,
  }));
  return { subsets: subsets.length > 0 ? subsets : undefined, truncated };
}

// The virtual Node: what the config declares of it, and what the site's answer to a ping changes.
import { parseCidr } from '../../../kube/ip.ts';
import { labelValueProblems, qualifiedNameProblems } from '../../../kube/names.ts';
import type { ResourceList } from '../../../kube/pods.ts';
import type { Node, Taint } from '../../../kube/types.ts';
import { type Accelerator, acceleratorLabels, acceleratorResources, type NodeTemplate } from '../../groups.ts';
import type { NodeHealth } from '../../provider.ts';
import { amountOf, fieldOf, type Section } from './section.ts';
import { jsonOf, listOf, textOf } from './answers.ts';

export interface VirtualNode {
  readonly name: string;
  readonly capacity: ResourceList;
  readonly labels: Readonly<Record<string, string>>;
  /** Those that a ping cannot replace. */
  readonly fixedTaints: readonly Taint[];
  readonly taints: readonly Taint[];
  readonly podCidr: string | undefined;
}

const TYPE_LABEL = 'virtual-node.interlink/type';
const PING_ANNOTATION = 'interlink.virtual-kubelet.io/ping-response';
const LONGEST_PING_ANNOTATION = 4096;
const DEFAULT_TAINT: Taint = { key: 'virtual-node.interlink/no-schedule', value: 'true', effect: 'NoSchedule' };
const EFFECTS: readonly string[] = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const DEFAULT_CAPACITY: ResourceList = { cpu: '100', memory: '3T', pods: '10k' };

/** The API takes only whole devices and pods. */
const isWhole = (amount: string): boolean => !/[mun.]|e-/.test(amount);

function countOf(section: Section): string | undefined {
  const amount = section.quantity();
  return amount && !isWhole(amount) ? section.refuse(`"${section.text()}" is not a whole number`) : amount;
}

/** Before there was a `Resources` key, its contents were at the top, with a count for each type of accelerator. */
function acceleratorsOf(places: readonly Section[]): Accelerator[] {
  return places.flatMap((place) => [
    ...place
      .keys()
      .filter((key) => key.includes('/'))
      .map((key) => ({
        resourceType: place.exactly(key).checked(qualifiedNameProblems, key),
        available: countOf(place.exactly(key)) ?? '0',
      })),
    ...place
      .at('Accelerators')
      .items()
      .map((item) => ({
        resourceType: item.at('ResourceType').checked(qualifiedNameProblems),
        model: item.at('Model').text(),
        available: countOf(item.at('Available')) ?? '0',
      })),
  ]);
}

function labelsOf(section: Section): Record<string, string> {
  const label = (place: Section, key: string, value = ''): [string, string] => [
    place.checked(qualifiedNameProblems, key.trim()),
    place.checked(labelValueProblems, value.trim()),
  ];
  const fromText = (item: Section): [string, string] => {
    const [, key, value] = /^([^=]*)=(.*)$/s.exec(item.required()) ?? [];
    return key === undefined ? item.refuse(`"${item.text()}" is not of the form key=value`) : label(item, key, value);
  };
  if (Array.isArray(section.value)) return Object.fromEntries(section.items().map(fromText));
  return Object.fromEntries(section.keys().map((key) => label(section.exactly(key), key, section.exactly(key).text())));
}

function taintOf(item: Section): Taint {
  const key = item.at('Key').checked(qualifiedNameProblems);
  const value = item.at('Value').checked(labelValueProblems, item.at('Value').text() ?? '');
  const effect = item.at('Effect').required();
  if (!EFFECTS.includes(effect)) item.at('Effect').refuse(`"${effect}" is not one of ${EFFECTS.join(', ')}`);
  return { key, ...(value && { value }), effect };
}

export function readVirtualNode(root: Section, name: string, tainted: boolean): VirtualNode {
  const places = [root, root.at('Resources')];
  const accelerators = acceleratorsOf(places);
  const declared = places.flatMap((place) =>
    Object.keys(DEFAULT_CAPACITY).flatMap((key) => {
      const amount = key === 'pods' ? countOf(place.at(key)) : place.at(key).quantity();
      return amount === undefined ? [] : [[key, amount] as const];
    }),
  );
  const subnet = root.at('PodCIDR').at('Subnet');
  const podCidr = subnet.text();
  if (podCidr && !parseCidr(podCidr)) subnet.refuse(`"${podCidr}" is not a range such as 10.10.0.0/24`);
  return {
    name,
    capacity: { ...DEFAULT_CAPACITY, ...Object.fromEntries(declared), ...acceleratorResources(accelerators) },
    labels: {
      'alpha.service-controller.kubernetes.io/exclude-balancer': 'true',
      'kubernetes.io/hostname': name,
      'kubernetes.io/os': 'virtual-kubelet',
      'kubernetes.io/role': 'agent',
      'node.kubernetes.io/exclude-from-external-load-balancers': 'true',
      [TYPE_LABEL]: 'virtual-kubelet',
      ...acceleratorLabels(accelerators),
      ...labelsOf(root.at('NodeLabels')),
    },
    fixedTaints: tainted ? [DEFAULT_TAINT] : [],
    taints: root.at('NodeTaints').items().map(taintOf),
    podCidr,
  };
}

/** The API refuses two taints of one key and effect. */
function taintsOf({ fixedTaints, taints }: VirtualNode, replacement = taints): Taint[] {
  return [...new Map([...fixedTaints, ...replacement].map((each) => [`${each.key}:${each.effect}`, each])).values()];
}

export const isVirtualNode = ({ metadata }: Node): boolean => metadata.labels?.[TYPE_LABEL] !== undefined;

/** `status` says where its kubelet listens. */
export function templateOf(node: VirtualNode, { status }: NodeTemplate): NodeTemplate {
  const { name, labels, capacity, podCidr } = node;
  return {
    metadata: { name, labels },
    spec: { providerID: `external:///${name}`, taints: taintsOf(node), ...(podCidr && { podCIDR: podCidr }) },
    status: {
      ...status,
      capacity,
      allocatable: capacity,
      nodeInfo: { ...status?.nodeInfo, architecture: 'virtual-kubelet' },
    },
  };
}

function offeredCapacity(resources: unknown): ResourceList {
  const accelerators = listOf(fieldOf(resources, 'accelerators'));
  const offers = [
    ...Object.keys(DEFAULT_CAPACITY).map((key) => [key, fieldOf(resources, key)] as const),
    ...accelerators.map((each) => [textOf(fieldOf(each, 'resourceType')) ?? '', fieldOf(each, 'available')] as const),
  ];
  return Object.fromEntries(
    offers.flatMap(([key, offer]) => {
      const amount = amountOf(textOf(offer) ?? '');
      const isSound = amount !== undefined && (key === 'cpu' || key === 'memory' || isWhole(amount));
      return isSound && qualifiedNameProblems(key).length === 0 ? [[key, amount]] : [];
    }),
  );
}

function offeredTaints(list: unknown): Taint[] | undefined {
  if (!Array.isArray(list)) return undefined;
  return list.flatMap((each: unknown) => {
    const [key = '', value = '', effect = ''] = ['key', 'value', 'effect'].map((name) => textOf(fieldOf(each, name)));
    if (qualifiedNameProblems(key).length + labelValueProblems(value).length > 0) return [];
    return [{ key, ...(value && { value }), effect: EFFECTS.includes(effect) ? effect : 'NoSchedule' }];
  });
}

/** `answer` is the body of the last ping that succeeded, and `failure` is set if the latest one did not. */
export function healthOf(node: VirtualNode, answer: string | undefined, failure: string | undefined): NodeHealth {
  const ready = failure === undefined;
  const offer = jsonOf(answer ?? '');
  const link = {
    reason: ready ? 'InterlinkPingSuccessful' : 'InterlinkPingFailed',
    message: failure ?? 'the site answers',
  };
  return {
    ready,
    ...(!ready && link),
    conditions: [
      { type: 'NetworkUnavailable', status: ready ? 'False' : 'True', ...link },
      { type: 'InterlinkConnectivity', status: ready ? 'True' : 'False', ...link },
    ],
    capacity: offeredCapacity(fieldOf(offer, 'resources')),
    labels: node.labels,
    annotations: answer === undefined ? {} : { [PING_ANNOTATION]: answer.slice(0, LONGEST_PING_ANNOTATION) },
    taints: taintsOf(node, offeredTaints(fieldOf(offer, 'taints'))),
  };
}

// Which pods run on Fargate, and the node that each of them gets.
import { compareText, own } from '../../kube/json.ts';
import { podRequests } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types.ts';
import type { NodeGroup } from '../../node/groups.ts';
import { privateDnsName } from '../eks/common.ts';
import type { FargateProfile } from '../model/resource.ts';
import { addressOf, renamed } from './node-group.ts';

export const PROFILE_LABEL = 'eks.amazonaws.com/fargate-profile';
const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type';

/** `*` stands for any text, and `?` for one character. */
function fits(pattern: string, text: string): boolean {
  // Whether the pattern so far matches each prefix of the text. A regular expression could take exponential time.
  let matched = Array.from({ length: text.length + 1 }, (_, length) => length === 0);
  for (const symbol of pattern) {
    const before = matched;
    const first = before.indexOf(true);
    matched = before.map((_, length) =>
      symbol === '*'
        ? first >= 0 && length >= first
        : before[length - 1] === true && (symbol === '?' || symbol === text[length - 1]),
    );
  }
  return matched[text.length] === true;
}

/** The profile that the pod's label names, or else the first by name that selects it. */
export function profileFor(
  { metadata, spec }: Pod,
  namespace: string,
  profiles: readonly FargateProfile[],
): FargateProfile | undefined {
  if (profiles.length === 0 || spec.nodeName || metadata.ownerReferences?.some(({ kind }) => kind === 'DaemonSet'))
    return undefined;
  const podLabels = Object.entries(metadata.labels ?? {});
  const hasLabel = ([key, value]: [string, string]): boolean =>
    podLabels.some((label) => fits(key, label[0]) && fits(value, label[1]));
  const selecting = profiles.filter(({ selectors }) =>
    selectors.some(
      (selector) => fits(selector.namespace, namespace) && Object.entries(selector.labels ?? {}).every(hasLabel),
    ),
  );
  const named = own(metadata.labels, PROFILE_LABEL);
  return selecting.find(({ name }) => name === named) ?? selecting.toSorted((a, b) => compareText(a.name, b.name))[0];
}

export const fargateGroupName = (podUid: string): string => `fargate-${podUid}`;

export function fargateGroupOf({ metadata: { uid }, spec }: Pod, { site }: FargateProfile): NodeGroup {
  const requests = podRequests(spec);
  const wanted = (resource: string): number => Number(requests.get(resource)?.nanos ?? 0n) / 1e9;
  const zone = site.zones[Number.parseInt(uid.slice(0, 4), 16) % site.zones.length] ?? site.region;
  return {
    name: fargateGroupName(uid),
    count: 1,
    resources: {
      cpu: String(Math.max(2, Math.ceil(wanted('cpu')))),
      memory: `${Math.max(4, Math.ceil(wanted('memory') / 2 ** 30 + 0.25))}Gi`,
      'ephemeral-storage': `${Math.max(20, Math.ceil(wanted('ephemeral-storage') / 2 ** 30))}Gi`,
      pods: '1',
    },
    zones: [zone],
    labels: { [COMPUTE_TYPE]: 'fargate', 'topology.kubernetes.io/region': site.region },
    taints: [{ key: COMPUTE_TYPE, value: 'fargate', effect: 'NoSchedule' }],
    customise(node) {
      const name = `fargate-${privateDnsName(addressOf(node), site.region)}`;
      return renamed(node, name, `aws:///${zone}/${uid.replaceAll('-', '')}/${name}`, {});
    },
  };
}

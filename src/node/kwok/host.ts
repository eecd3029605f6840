// What a template may ask of the cluster.
import { KUBERNETES_VERSION } from '../../kube/version.ts';
import { KUBELET_PORT } from '../groups.ts';
import { Budget, numberOf, textOf } from './languages/runtime.ts';
import type { TemplateHost } from './languages/template-pipeline.ts';
import type { Moment } from './stage.ts';

/** Where the subject of a Stage is, if it is a pod or a node. */
export interface Whereabouts {
  readonly nodeAddress?: string;
  readonly hostname?: string;
  readonly kubeletPort?: number;
  readonly podAddress?: () => string | undefined;
}

/** Stands for an address in a state that is only tried out. */
export const ANY_ADDRESS = '0.0.0.0';

export const answerOf = (host: TemplateHost, question: 'Now' | 'PodIP'): string =>
  textOf(host[question]([], new Budget()));

const listed = (address: string): string[] => (address === '' ? [] : [address]);

/** A Stage acts on one object, so the `…With` functions answer for that one whatever their arguments. */
export function hostOf(where: Whereabouts, { now, random }: Moment, startTime: number): TemplateHost {
  const { nodeAddress = '', hostname = '', kubeletPort = KUBELET_PORT } = where;
  let allocated: string | undefined;
  const podAddress = (): string => (allocated ??= where.podAddress?.() ?? '');
  return {
    Now: () => new Date(now).toISOString().replace('.000', ''),
    StartTime: () => new Date(startTime).toISOString().replace('.000', ''),
    Version: () => KUBERNETES_VERSION,
    NodeIP: () => nodeAddress,
    NodeName: () => hostname,
    NodePort: () => kubeletPort,
    NodeIPWith: () => nodeAddress,
    NodeIPsWith: () => listed(nodeAddress),
    PodIP: podAddress,
    PodIPWith: podAddress,
    PodIPsWith: () => listed(podAddress()),
    randInt: ([least, bound]) => random.between(numberOf(least), numberOf(bound) - 1),
  };
}

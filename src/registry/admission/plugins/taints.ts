import { deepFreeze, withField } from '../../../kube/json.ts';
import { Node, Pod, type Toleration } from '../../../kube/types.ts';
import { onCreate, onUpdate, type Plugin } from '../plugin.ts';

const NOT_READY = 'node.kubernetes.io/not-ready';

/** Every pod that has no tolerations of its own shares this list. */
const DEFAULT_TOLERATIONS: readonly Toleration[] = deepFreeze(
  [NOT_READY, 'node.kubernetes.io/unreachable'].map((key) => ({
    key,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 300,
  })),
);

function withDefaultTolerations(pod: Pod): Pod {
  const { tolerations: own } = pod.spec;
  if (own === DEFAULT_TOLERATIONS) return pod;
  if (own === undefined) return withField(pod, 'spec', withField(pod.spec, 'tolerations', DEFAULT_TOLERATIONS));
  const missing = DEFAULT_TOLERATIONS.filter(
    (wanted) => !own.some(({ key, effect }) => (!key || key === wanted.key) && (!effect || effect === wanted.effect)),
  );
  return missing.length === 0 ? pod : { ...pod, spec: { ...pod.spec, tolerations: own.concat(missing) } };
}

export const defaultTolerationSeconds: Plugin = {
  name: 'DefaultTolerationSeconds',
  mutate: [onCreate(Pod, withDefaultTolerations), onUpdate(Pod, withDefaultTolerations)],
};

export const taintNodesByCondition: Plugin = {
  name: 'TaintNodesByCondition',
  mutate: [
    onCreate(Node, (node) => {
      const { taints = [] } = node.spec;
      if (taints.some(({ key, effect }) => key === NOT_READY && effect === 'NoSchedule')) return node;
      return { ...node, spec: { ...node.spec, taints: [...taints, { key: NOT_READY, effect: 'NoSchedule' }] } };
    }),
  ],
};

// Tells kubelets how long they may cache Secrets and ConfigMaps: the larger the cluster, the longer.
import { ignoreNotFound } from '../../kube/errors.ts';
import { own } from '../../kube/json.ts';
import { Node } from '../../kube/types.ts';
import { defineController } from '../controller.ts';

const ANNOTATION = 'node.alpha.kubernetes.io/ttl';

/** The ranges overlap, so that a cluster at a boundary does not swing between two. */
const STEPS = [
  { min: 0, max: 100, ttl: '0' },
  { min: 90, max: 500, ttl: '15' },
  { min: 450, max: 1000, ttl: '30' },
  { min: 900, max: 2000, ttl: '60' },
  { min: 1800, max: Infinity, ttl: '300' },
] as const;

export const ttlController = defineController({
  name: 'ttl-controller',
  for: Node,
  setUp: (): { step: (typeof STEPS)[number] } => ({ step: STEPS[0] }),
  async reconcile({ metadata }, { client, informers }, state) {
    const { size } = informers.of(Node);
    const fits = ({ min, max }: typeof state.step): boolean => size >= min && size <= max;
    if (!fits(state.step)) state.step = STEPS.find(fits) ?? state.step;
    const { ttl } = state.step;
    if (own(metadata.annotations, ANNOTATION) === ttl) return;
    await client
      .patch(Node, metadata, 'merge', { metadata: { annotations: { [ANNOTATION]: ttl } } })
      .catch(ignoreNotFound);
  },
});

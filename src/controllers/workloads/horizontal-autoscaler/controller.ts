import { equal } from '../../../kube/json.ts';
import type { ObjectRef } from '../../../kube/kind.ts';
import { matches } from '../../../kube/selectors.ts';
import { seconds } from '../../../kube/time.ts';
import { HorizontalPodAutoscaler, Pod } from '../../../kube/types.ts';
import { defineController, type ReconcileContext, revisitIn, settled } from '../../controller.ts';
import { writeStatus } from '../status.ts';
import { memorySpan } from './behavior.ts';
import { WARM_UP } from './proposal.ts';
import { type Memory, Review } from './review.ts';

const PERIOD = seconds(15);

/**
 * An autoscaler is looked at every period. On the virtual clock usage changes only when a pod does, so one that has
 * been calm for longer than it can remember sleeps until its pods or its spec change.
 */
interface Vigil extends Memory {
  lookedAt: number;
  stirredAt: number;
  asleep: boolean;
}

/** By namespace, then by name. */
type Vigils = Map<string | undefined, Map<string, Vigil>>;

export const horizontalAutoscalerController = defineController({
  name: 'horizontal-pod-autoscaler-controller',
  component: 'horizontal-pod-autoscaler',
  for: HorizontalPodAutoscaler,
  // Even a new autoscaler waits a period for its first look.
  cares: () => false,
  setUp(context) {
    const vigils: Vigils = new Map();
    context.watch(HorizontalPodAutoscaler, (autoscaler, previous) => {
      const { namespace, name = '' } = (autoscaler ?? previous)?.metadata ?? {};
      const neighbours = vigils.get(namespace) ?? new Map<string, Vigil>();
      const now = context.clock.now();
      if (!autoscaler) neighbours.delete(name);
      else if (!previous)
        neighbours.set(name, { recommendations: [], changes: [], lookedAt: now, stirredAt: now, asleep: true });
      if (neighbours.size > 0) vigils.set(namespace, neighbours);
      else vigils.delete(namespace);
      // One that comes or goes can make another's selector ambiguous, or clear it.
      if (equal(autoscaler?.spec, previous?.spec)) return;
      for (const [each, vigil] of neighbours) stir(context, { namespace, name: each }, vigil);
    });
    context.watch(Pod, (pod, previous) => {
      if (vigils.size === 0) return;
      const { namespace, labels } = (pod ?? previous)?.metadata ?? {};
      for (const [name, vigil] of vigils.get(namespace) ?? []) {
        const { selector = [] } = vigil;
        if (matches(selector, labels) || (previous && matches(selector, previous.metadata.labels)))
          stir(context, { namespace, name }, vigil);
      }
    });
    return vigils;
  },
  async reconcile(autoscaler, context, vigils) {
    const { clock } = context;
    const neighbours = vigils.get(autoscaler.metadata.namespace);
    const vigil = neighbours?.get(autoscaler.metadata.name);
    if (!neighbours || !vigil) return settled;
    const now = clock.now();
    const span = memorySpan(autoscaler.spec);
    // The latest recommendation held for as long as the autoscaler slept.
    const last = vigil.recommendations.at(-1);
    if (last?.time === vigil.lookedAt && now - last.time > PERIOD)
      vigil.recommendations.push({ ...last, time: now - PERIOD });
    vigil.lookedAt = now;
    const status = await new Review(context, autoscaler, vigil, neighbours).run();
    vigil.recommendations = vigil.recommendations.filter((note) => note === last || note.time > now - span);
    vigil.changes = vigil.changes.filter(({ time }) => time > now - span);
    if (!equal(status, autoscaler.status)) vigil.stirredAt = now;
    await writeStatus(context, HorizontalPodAutoscaler, autoscaler, status);
    vigil.asleep = clock.virtual && now - vigil.stirredAt > Math.max(span, WARM_UP) + PERIOD;
    return vigil.asleep ? settled : revisitIn(PERIOD);
  },
});

/** Wakes an autoscaler for the look that it would have had next anyway. */
function stir(context: ReconcileContext, ref: ObjectRef, vigil: Vigil): void {
  vigil.stirredAt = context.clock.now();
  if (vigil.asleep) context.enqueue(ref, PERIOD - ((vigil.stirredAt - vigil.lookedAt) % PERIOD));
  vigil.asleep = false;
}

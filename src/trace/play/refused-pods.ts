// A workload may be accepted and its pods refused, for instance by a quota. Only its controller's Events tell.
import { type ComponentContext, onStop } from '../../client/component.ts';
import { Informer } from '../../client/informer.ts';
import type { Kind } from '../../kube/kind.ts';
import { isPodActive } from '../../kube/pods.ts';
import {
  DaemonSet,
  Event,
  Job,
  type KubeObject,
  Pod,
  ReplicaSet,
  ReplicationController,
  StatefulSet,
} from '../../kube/types.ts';
import { templatesOf } from '../templates.ts';
import { idOf } from '../trace.ts';
import { loadOf, type Notebook } from './notes.ts';

const POD_MAKERS: readonly Kind<KubeObject>[] = [ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job];
/** These pass by themselves, or come from a deletion that the trace asked for. */
const HARMLESS = /being terminated|already exists/;

export function noteRefusedPods(context: ComponentContext, notes: Notebook): void {
  const { informers } = context;
  const pods = informers.of(Pod);
  const makers = POD_MAKERS.map((kind) => informers.of(kind));
  const failures = new Informer(Event, { ...context, fieldSelector: 'reason=FailedCreate' });
  onStop(context, () => failures.stop());
  failures.onChange((event) => {
    if (event === undefined || HARMLESS.test(event.message ?? '')) return;
    const { kind, name = '', namespace } = event.involvedObject;
    const cache = makers.find((each) => each.kind.kind === kind);
    const maker = cache?.get({ name, namespace });
    if (cache === undefined || maker === undefined) return;
    const workload = { ...maker, apiVersion: cache.kind.apiVersion, kind: cache.kind.kind };
    const present = pods.ownedBy(maker.metadata.uid).filter(isPodActive).length;
    const lacking = templatesOf(workload, new Map()).map((each) => ({
      ...each,
      replicas: Math.max(each.replicas - present, 1),
    }));
    notes.refused(idOf(workload), event.message ?? '', loadOf(lacking));
  });
}

// A replay on the virtual nodes of a cluster that runs elsewhere.
import { onStop } from '../client/component.ts';
import { Informer } from '../client/informer.ts';
import type { KubeconfigChoice } from '../client/kubeconfig.ts';
import { planFleet } from '../cluster/nodes/fleet.ts';
import { visitCluster } from '../cluster/components/visit.ts';
import { UsageError } from '../kube/errors.ts';
import { formatSelector, selectorOfLabels } from '../kube/selectors.ts';
import { Node, Pod } from '../kube/types.ts';
import { GROUP_LABEL } from '../node/groups.ts';
import { openRemoteReplay, type RemoteOptions } from '../trace/remote/replay.ts';
import type { Trace } from '../trace/trace.ts';
import { Meter } from './meter.ts';
import { durationSeconds, type ReplayOptions } from './options.ts';
import type { ReplayResult } from './result.ts';

export interface RemoteReplayOptions
  extends ReplayOptions,
    KubeconfigChoice,
    Pick<RemoteOptions, 'namespacePrefix' | 'speed' | 'nodeSelector'> {}

const SIMKUBE_NODES = 'type=virtual';

/** The config only prices the groups. Whatever happens, what the replay made is deleted. */
export async function replayRemote(trace: Trace, options: RemoteReplayOptions): Promise<ReplayResult> {
  const { name, config, tail, speed = 1, namespacePrefix = 'virtual', nodeSelector } = options;
  const { groups } = await planFleet({ config }, 0);
  return visitCluster({ ...options, component: 'kubetwin-replay' }, async (outer) => {
    const signal = AbortSignal.any([outer.signal, options.signal]);
    const context = { ...outer, signal };
    const { client, clock } = context;
    // Nothing has been made yet, so a stop need not wait for a cluster that does not answer.
    const stopped = new Promise<void>((resolve) => onStop(context, () => resolve()));
    const labelled = await Promise.race([client.list(Node, { labelSelector: SIMKUBE_NODES, limit: 1 }), stopped]);
    if (!labelled) throw new UsageError('the replay was stopped before the cluster had answered');
    const ours = labelled.items.length > 0 ? SIMKUBE_NODES : GROUP_LABEL;
    const replay = await openRemoteReplay(trace, context, {
      name: `${namespacePrefix}-replay`,
      namespacePrefix,
      speed,
      nodeSelector,
      duration: durationSeconds(options),
    });
    try {
      const pods = new Informer(Pod, { ...context, labelSelector: replay.labelSelector });
      const labelSelector = nodeSelector ? formatSelector(selectorOfLabels(nodeSelector)) : ours;
      const nodes = new Informer(Node, { ...context, labelSelector });
      for (const informer of [pods, nodes]) onStop(context, () => informer.stop());
      await Promise.all([pods.synced, nodes.synced]);

      const origin = clock.now();
      const elapsed = (): number => Math.round((clock.now() - origin) * speed);
      const meter = new Meter(replay.player.timeline, replay.runTimes, tail, elapsed);
      pods.onChange(meter.pods.onPod);
      nodes.onChange((node, previous) => meter.nodes.onNode(node, previous));
      options.onStart?.(() => meter.time.now() / (meter.time.length || 1));
      await replay.player.play();
      await clock.sleep(tail / speed, signal);
      if (signal.aborted) meter.time.cut();
      return meter.read({ name, groups, notes: replay.player.notes(), recorded: trace.nodeCounts });
    } finally {
      await replay.cleanUp();
    }
  });
}

// A replay on a cluster that exists for it alone.
import { KWOK_TAINT } from '../autoscaler/kwok.ts';
import { type ComponentContext, onStop } from '../client/component.ts';
import { Informer } from '../client/informer.ts';
import { VirtualClock } from '../clock/virtual.ts';
import { planFleet } from '../cluster/nodes/fleet.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { schedulerSettingsOf } from '../cluster/components/scheduler.ts';
import { type RunningCluster, startCluster } from '../cluster/start.ts';
import { minutes, seconds } from '../kube/time.ts';
import { Event, Node, Pod } from '../kube/types.ts';
import { DEFAULT_GROUP_NAME } from '../node/groups.ts';
import { EVERY, valuesAt, writeAt } from '../trace/places.ts';
import { Player } from '../trace/play/player.ts';
import { RunTimes } from '../trace/play/run-times.ts';
import { ownCluster, type Venue } from '../trace/play/venue.ts';
import { timelineOf } from '../trace/timeline.ts';
import type { Trace } from '../trace/trace.ts';
import { Meter } from './meter.ts';
import { durationSeconds, type ReplayOptions } from './options.ts';
import type { ReplayResult } from './result.ts';

const DEFAULT_FLEET = [{ name: DEFAULT_GROUP_NAME, min: 1, max: 5000, bootTime: '60s' }];
/** Nobody else can reach this cluster, and the report reads none of the Events that lag. */
const EVENT_LAG = minutes(5);

export interface EmbeddedOptions extends ReplayOptions, Pick<ClusterOptions, 'seed' | 'scheduler' | 'schedulerConfig'> {
  /** False leaves every group at the size it starts with. */
  readonly autoscaler?: boolean;
  /** Schedulers that the user runs. Their pods are left to them. */
  readonly externalSchedulers?: readonly string[];
  /** Follows the wall clock, so that other programs can take part. */
  readonly live?: {
    readonly speed: number;
    /** Wall milliseconds from the cluster's start to the first event. */
    readonly lead: number;
    onReady(kubeconfig: string): void;
  };
}

/** Throws if a config is faulty, which is worth knowing before the replays ahead of it have run. */
export async function clusterOptionsFor(options: EmbeddedOptions): Promise<ClusterOptions> {
  const { config, seed = 1, logger, scheduler, externalSchedulers = [] } = options;
  const plan = await planFleet({ config }, 0);
  const isBare = plan.groups.length === 0 && plan.autoscaler?.kwokProviderNamespace === undefined;
  const settings = {
    config,
    seed,
    logger,
    scheduler,
    nodeGroups: isBare ? DEFAULT_FLEET : undefined,
    nodes: 0,
    autoscaler: options.autoscaler === false ? { enabled: false } : undefined,
    schedulerConfig: options.schedulerConfig ?? plan.schedulerConfig,
    adoptsAllPods: externalSchedulers.length === 0,
  };
  await schedulerSettingsOf(settings, new VirtualClock());
  return settings;
}

/** As under SimKube, pods tolerate the taint that the `kwok` provider puts on its nodes. */
function venueFor({ plan }: RunningCluster, schedulers: readonly string[], isLive: boolean): Venue {
  const venue = ownCluster(schedulers);
  const isTainted = plan.groups.some(({ taints }) => taints?.some(({ key }) => key === KWOK_TAINT.key));
  if (!isTainted && !isLive) return venue;
  const place = ['spec', 'tolerations'];
  const toleration = { key: KWOK_TAINT.key, operator: 'Exists', effect: KWOK_TAINT.effect };
  return { ...venue, adaptPod: (pod) => writeAt(pod, place, [...valuesAt(pod, [...place, EVERY]), toleration]) };
}

function attach(meter: Meter, { fleet }: RunningCluster, context: ComponentContext): void {
  fleet?.onChange(meter.nodes.onMember);
  context.informers.of(Node).onChange((node, previous) => meter.nodes.onNode(node, previous));
  context.informers.of(Pod).onChange(meter.pods.onPod);
  const refusals = new Informer(Event, { ...context, fieldSelector: 'reason=NotTriggerScaleUp' });
  refusals.onChange((event) => {
    const advice = event?.message?.replace("pod didn't trigger scale-up", 'No group could add a node for it');
    if (advice) meter.pods.advise(event?.involvedObject.uid ?? '', `${advice}.`);
  });
  onStop(context, () => refusals.stop());
}

export async function replayEmbedded(trace: Trace, options: EmbeddedOptions): Promise<ReplayResult> {
  const { name, tail, live, signal, externalSchedulers = [] } = options;
  const duration = durationSeconds(options);
  const start = seconds(timelineOf(trace).start);
  const settings = await clusterOptionsFor(options);
  const runTimes = new RunTimes(trace);
  const cluster = await startCluster({
    ...settings,
    ...(live ? { speed: live.speed } : { clock: 'virtual', eventLag: EVENT_LAG }),
    startTime: new Date(start - (live ? live.lead * live.speed : 0)),
    behaviourOf: runTimes.behaviourOf,
  });
  try {
    const { clock } = cluster;
    const own = cluster.components.contextFor('kubetwin-replay');
    const context = { ...own, signal: AbortSignal.any([own.signal, signal]) };
    const { profiles = [] } = await schedulerSettingsOf(settings, clock);
    const schedulers = [...profiles.map(({ schedulerName }) => schedulerName), ...externalSchedulers];
    const player = new Player(trace, context, { venue: venueFor(cluster, schedulers, live !== undefined), duration });
    if (live) {
      live.onReady(cluster.kubeconfig);
      await clock.sleep(start - clock.now(), signal);
    }
    const origin = clock.now();
    const meter = new Meter(player.timeline, runTimes, tail, () => clock.now() - origin);
    const { length } = meter.time;
    attach(meter, cluster, context);
    options.onStart?.(() => meter.time.now() / (length || 1));
    // One step, since each costs a renewal of every node's lease.
    await Promise.all([
      player.play(),
      clock instanceof VirtualClock ? clock.advance(length) : clock.sleep(length, signal),
    ]);
    if (signal.aborted) meter.time.cut();
    const groups = cluster.fleet?.groups() ?? [];
    return meter.read({ name, groups, notes: player.notes(), recorded: trace.nodeCounts });
  } finally {
    await cluster.lifetime.end();
  }
}

// The pods behind a Service: what the Endpoints and EndpointSlice controllers have in common.
import type { Indexer } from '../../client/cache.ts';
import { BoundedMap } from '../../kube/bounded-map.ts';
import { findCondition } from '../../kube/conditions.ts';
import { equal } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { isPodReady, isSidecar, isTerminal } from '../../kube/pods.ts';
import { type Labels, matches, selectorOfLabels } from '../../kube/selectors.ts';
import { type EndpointPort, type ObjectReference, Pod, Service, type ServicePort } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';

export const TRIGGER_TIME = 'endpoints.kubernetes.io/last-change-trigger-time';
const HEADLESS = 'service.kubernetes.io/headless';
/** A look at this many pods costs about as much as one turn of everybody else's work. */
const PODS_PER_TURN = 100;
/** A Service with fewer pods gets a look for every change. */
const FEW_PODS = 8;
/** The changes of a rollout come in bursts, about this many turns apart. */
const TURNS_BETWEEN_BURSTS = 4;
/** This many changes for each of a Service's pods merit a look, however many more are coming. */
const BATCH_SHARE = 4;
const PAUSE_PER_POD = 10;
const LONGEST_PAUSE = 1000;
const REMEMBERED_PAUSES = 4096;

export const selectsPods = ({ spec }: Service): boolean => spec.selector !== undefined && spec.type !== 'ExternalName';
export const isHeadless = ({ spec }: Service): boolean => spec.clusterIP === 'None';
const familyOf = (ip: string): string => (ip.includes(':') ? 'IPv6' : 'IPv4');

const isAddressable = (pod: Pod): boolean => pod.status.podIP !== undefined && !isTerminal(pod);
const readySince = ({ status }: Pod): string | undefined =>
  findCondition(status.conditions, 'Ready')?.lastTransitionTime ?? undefined;

/** Any one pair of a selector will do to find it from a pod's labels. */
const bySelectorPair: Indexer<Service> = (service) => {
  const [pair] = selectsPods(service) ? Object.entries(service.spec.selector ?? {}) : [];
  return pair && `${service.metadata.namespace}/${pair[0]}=${pair[1]}`;
};

const selectingIn: Indexer<Service> = ({ metadata, spec }) => (spec.selector ? metadata.namespace : undefined);

export function addressOf({ status }: Pod, family: string): string | undefined {
  return (status.podIPs?.map(({ ip }) => ip) ?? [status.podIP]).find((ip) => ip && familyOf(ip) === family);
}

export function hostnameOf({ spec }: Pod, service: Service): string | undefined {
  return spec.subdomain === service.metadata.name ? spec.hostname : undefined;
}

export function targetOf({ metadata: { namespace, name, uid } }: Pod): ObjectReference {
  return { kind: 'Pod', namespace, name, uid };
}

function portNumber({ spec }: Pod, { targetPort, port, protocol }: ServicePort): number | undefined {
  if (typeof targetPort !== 'string') return targetPort ?? port;
  return [...(spec.containers ?? []), ...(spec.initContainers?.filter(isSidecar) ?? [])]
    .flatMap(({ ports = [] }) => ports)
    .find((each) => each.name === targetPort && each.protocol === protocol)?.containerPort;
}

/** The Service's ports as this pod has them. A named port that it lacks is left out. */
export function portsOf(pod: Pod, { spec }: Service): EndpointPort[] {
  return (spec.ports ?? []).flatMap((each) => {
    const port = portNumber(pod, each);
    return port === undefined ? [] : { name: each.name, port, protocol: each.protocol, appProtocol: each.appProtocol };
  });
}

/** What is derived from a Service carries its labels. */
export function inheritedLabels(service: Service): Labels {
  const { [HEADLESS]: _, ...labels } = service.metadata.labels ?? {};
  return isHeadless(service) ? { ...labels, [HEADLESS]: '' } : labels;
}

function looksTheSame(pod: Pod, previous: Pod): boolean {
  return (
    isPodReady(pod) === isPodReady(previous) &&
    pod.metadata.deletionTimestamp === previous.metadata.deletionTimestamp &&
    equal(pod.status.podIPs, previous.status.podIPs) &&
    equal(pod.metadata.labels, previous.metadata.labels)
  );
}

/** Brings a look at the Services that a pod's change touches, and no others. */
export class Backends {
  readonly #context: ReconcileContext;
  /** By Service: the earliest change that has not been published yet. */
  readonly #triggers = new Map<string, string>();
  readonly #pausedUntil = new BoundedMap<string, number>(REMEMBERED_PAUSES);
  readonly #resting = new Map<string, { changes: number }>();

  constructor(context: ReconcileContext) {
    this.#context = context;
    const services = context.informers.of(Service);
    context.follow(Pod, (changed, old) => {
      if (services.count(selectingIn, (changed ?? old)?.metadata.namespace ?? '') === 0) return;
      const pod = changed && isAddressable(changed) ? changed : undefined;
      const previous = old && isAddressable(old) ? old : undefined;
      if (pod && previous && looksTheSame(pod, previous)) return;
      if (pod) this.touch(pod, previous && readySince(previous) === readySince(pod) ? undefined : readySince(pod));
      if (previous && previous.metadata.labels !== pod?.metadata.labels) this.touch(previous);
    });
  }

  touch({ metadata: { namespace, labels } }: Pod, time?: string): void {
    const services = this.#context.informers.of(Service);
    for (const key in labels) {
      for (const { metadata, spec } of services.lookup(bySelectorPair, `${namespace}/${key}=${labels[key]}`)) {
        if (!matches(selectorOfLabels(spec.selector), labels)) continue;
        const key = keyOf(metadata);
        this.#context.enqueue(metadata, (this.#pausedUntil.get(key) ?? 0) - this.#context.clock.now());
        this.#note(key, time);
      }
    }
  }

  #note(key: string, time: string | undefined): void {
    const tally = this.#resting.get(key);
    if (tally) tally.changes++;
    const earliest = this.#triggers.get(key);
    if (time && (earliest === undefined || time < earliest)) this.#triggers.set(key, time);
  }

  podsOf({ metadata, spec }: Service): Pod[] {
    const selected = this.#context.informers.of(Pod).select(metadata.namespace, selectorOfLabels(spec.selector));
    return selected.filter(isAddressable);
  }

  /** The time of the change that is now being published, if it has one. */
  takeTrigger(key: string): string | undefined {
    const time = this.#triggers.get(key);
    this.#triggers.delete(key);
    return time;
  }

  /** Holds off a large Service's next look while its changes keep coming, or a rollout would cost its size squared. */
  async rest(key: string, pods: number): Promise<void> {
    if (pods < FEW_PODS) return;
    const { clock } = this.#context;
    if (!clock.virtual) {
      this.#pausedUntil.set(key, clock.now() + Math.min(pods * PAUSE_PER_POD, LONGEST_PAUSE));
      return;
    }
    // Virtual time stands still during a burst, so the end of the burst takes the place of the pause.
    const tally = { changes: 0 };
    this.#resting.set(key, tally);
    for (let seen = -1; tally.changes > seen && tally.changes < pods * BATCH_SHARE; ) {
      seen = tally.changes;
      for (let turns = TURNS_BETWEEN_BURSTS + pods / PODS_PER_TURN; turns > 0; turns--) await clock.nextTurn();
    }
    this.#resting.delete(key);
  }
}

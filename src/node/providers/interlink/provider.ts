// Runs pods at a remote site, through interLink's API server or straight through a plugin.
import { once } from 'node:events';
import type { ComponentContext } from '../../../client/component.ts';
import { type Outcome, revisitIn, settled, WorkQueue } from '../../../client/work-queue.ts';
import { ignoreNotFound, messageOf, serviceUnavailable } from '../../../kube/errors.ts';
import { parseIp } from '../../../kube/ip.ts';
import { equal, own } from '../../../kube/json.ts';
import { allContainers, isTerminal } from '../../../kube/pods.ts';
import { minutes, seconds, timestamp } from '../../../kube/time.ts';
import { type ContainerState, Pod } from '../../../kube/types.ts';
import type {
  ContainerReport,
  ContainerTarget,
  LogOptions,
  NodeHealth,
  PodProvider,
  RemotePod,
} from '../../provider.ts';
import { reportsOf } from './answers.ts';
import type { InterlinkConfig } from './config.ts';
import { JOB_ANNOTATION, Job, type JobContext, Refusal } from './job.ts';
import { Ledger } from './ledger.ts';
import { healthOf } from './node.ts';
import { offloaded, submissionOf } from './offloaded-pod.ts';
import { outlastingOutages } from './outage.ts';
import { Site } from './site.ts';

const ADDRESS_ANNOTATION = 'interlink.eu/pod-ip';
const VPN_ANNOTATION = 'interlink.eu/pod-vpn';
const DEFAULT_ADDRESS = '127.0.0.1';
/** A young job is asked about more often, so that a short one is seen to end soon. */
const SHORTEST_POLL = 250;
const LONGEST_POLL = seconds(5);
const POLL_IN_OUTAGE = minutes(1);
const CLOSING_PATIENCE = seconds(10);

const everyContainer = ({ spec }: Pod, state: ContainerState): ContainerReport[] =>
  allContainers(spec).map(({ name }) => ({ name, state }));

export class InterlinkProvider implements PodProvider {
  readonly runtime = 'interlink://remote';
  readonly #context: ComponentContext & JobContext;
  readonly #config: InterlinkConfig;
  /** These go by the pod's uid. */
  readonly #jobs = new Map<string, Job>();
  readonly #watched = new Map<string, RemotePod>();
  readonly #vpnAddresses = new Map<string, string>();
  readonly #changes = new Map<string, Promise<void>>();
  readonly #polls: WorkQueue;
  #pingAnswer: string | undefined;
  #outage: string | undefined;

  constructor(context: ComponentContext, config: InterlinkConfig) {
    const { clock, logger } = context;
    this.#context = { ...context, site: new Site(context, config.site), ledger: new Ledger(context, config.node.name) };
    this.#config = config;
    this.#polls = new WorkQueue({ name: 'interlink', clock, logger, workers: 8, process: (uid) => this.#poll(uid) });
    this.#polls.start();
  }

  recover(pods: readonly Pod[]): void {
    for (const { metadata, spec } of pods) {
      const address = spec.nodeName === this.#config.node.name && own(metadata.annotations, ADDRESS_ANNOTATION);
      if (address) this.#vpnAddresses.set(metadata.uid, address);
    }
  }

  async ping(): Promise<NodeHealth> {
    const { site, logger, signal } = this.#context;
    const wasAway = this.#outage !== undefined;
    try {
      this.#pingAnswer = await site.ping();
      this.#outage = undefined;
      if (wasAway) logger.info('the site answers again');
      if (wasAway) for (const uid of this.#watched.keys()) this.#polls.add(uid);
      void this.#removeOrphans();
    } catch (error) {
      this.#outage = messageOf(error);
      if (!wasAway && !signal.aborted) logger.warn(`the site does not answer: ${this.#outage}`);
    }
    return healthOf(this.#config.node, this.#pingAnswer, this.#outage);
  }

  createPod(managed: RemotePod): Promise<void> {
    const { clock } = this.#context;
    return this.#change(managed.pod, async () => {
      try {
        await this.#submit(managed);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const now = timestamp(clock.now());
        const terminated = { exitCode: 1, reason: 'ProviderFailed', startedAt: now, finishedAt: now };
        managed.fail('ProviderFailed', error.message);
        managed.report({ containers: everyContainer(managed.pod, { terminated }) });
      }
    });
  }

  deletePod({ pod }: RemotePod): Promise<void> {
    return this.#remove(pod, false);
  }

  async *logs(target: ContainerTarget, options: LogOptions): AsyncGenerator<Uint8Array> {
    if (!allContainers(offloaded(target.pod).spec).some(({ name }) => name === target.container.name)) return;
    try {
      yield* this.#context.site.logs(target, options);
    } catch (error) {
      if (!options.signal.aborted) throw serviceUnavailable(`no logs from the site: ${messageOf(error)}`);
    }
  }

  /** Lets calls that are under way end, so that the next start need not wonder about them. */
  async close(): Promise<void> {
    this.#polls.stop();
    await Promise.race([
      Promise.allSettled(this.#changes.values()),
      once(AbortSignal.timeout(CLOSING_PATIENCE), 'abort'),
    ]);
    this.#context.site.close();
  }

  /** One change at a time for each pod. */
  #change({ metadata: { uid } }: Pod, work: () => Promise<void>): Promise<void> {
    const change: Promise<void> = (this.#changes.get(uid)?.then(work, work) ?? work()).finally(() => {
      if (this.#changes.get(uid) === change) this.#changes.delete(uid);
    });
    this.#changes.set(uid, change);
    return this.#context.clock.track(change);
  }

  #jobOf(pod: Pod, isOrphan = false): Job {
    const job = this.#jobs.get(pod.metadata.uid) ?? new Job(this.#context, pod, isOrphan);
    this.#jobs.set(pod.metadata.uid, job);
    return job;
  }

  async #submit(managed: RemotePod): Promise<void> {
    const { informers } = this.#context;
    const { uid } = managed.pod.metadata;
    if (offloaded(managed.pod).spec.containers?.length === 0) throw new Refusal('none of its containers is offloaded');
    const job = this.#jobOf(managed.pod);
    const pod = await this.#amend(managed.pod, this.#vpnAnnotation(managed.pod));
    if (pod === undefined) return;
    const jobId = await job.submit(pod, () => {
      if (this.#outage !== undefined) throw new Error(`the site does not answer: ${this.#outage}`);
      return submissionOf(pod, managed, informers, this.#config.pods);
    });
    await this.#amend(pod, { [JOB_ANNOTATION]: jobId ?? '' });

    const address = own(pod.metadata.annotations, ADDRESS_ANNOTATION) ?? '';
    const isNew = pod.status.podIP === undefined;
    managed.report({
      ip: pod.status.podIP ?? (parseIp(address) ? address : DEFAULT_ADDRESS),
      containers: isNew ? everyContainer(pod, { waiting: { reason: 'Remote pod submitted' } }) : [],
    });
    this.#watched.set(uid, managed);
    this.#polls.add(uid);
  }

  /** Annotates the pod, and sees to it that no outage evicts it. Undefined if it has gone. */
  async #amend(known: Pod, added: Readonly<Record<string, string>>): Promise<Pod | undefined> {
    const amended = (pod: Pod): Pod => {
      const annotations = { ...pod.metadata.annotations, ...added };
      const tolerations = outlastingOutages(pod.spec.tolerations);
      const isSo = equal(annotations, pod.metadata.annotations ?? {}) && equal(tolerations, pod.spec.tolerations);
      if (isSo || pod.metadata.uid !== known.metadata.uid) return pod;
      return { ...pod, metadata: { ...pod.metadata, annotations }, spec: { ...pod.spec, tolerations } };
    };
    if (amended(known) === known) return known;
    const pod = await this.#context.client.modify(Pod, known.metadata, amended).catch(ignoreNotFound);
    return pod?.metadata.uid === known.metadata.uid ? pod : undefined;
  }

  #vpnAnnotation({ metadata: { uid, annotations } }: Pod): Record<string, string> {
    if (own(annotations, VPN_ANNOTATION) === undefined || own(annotations, ADDRESS_ANNOTATION)) return {};
    const taken = new Set(this.#vpnAddresses.values());
    const address = this.#vpnAddresses.get(uid) ?? this.#config.pods.vpnAddresses.find((each) => !taken.has(each));
    if (address === undefined) throw new Error(`${VPN_ANNOTATION}: PodCIDR has no free address`);
    this.#vpnAddresses.set(uid, address);
    return { [ADDRESS_ANNOTATION]: address };
  }

  async #poll(uid: string): Promise<Outcome> {
    const { site, clock, logger } = this.#context;
    const managed = this.#watched.get(uid);
    if (managed === undefined || isTerminal(managed.pod)) {
      this.#watched.delete(uid);
      return settled;
    }
    try {
      const status = await site.status(managed.pod);
      if (status) managed.report({ containers: reportsOf(managed.pod, status, timestamp(clock.now())) });
    } catch (error) {
      logger.debug(`no status for pod ${managed.pod.metadata.name}: ${messageOf(error)}`);
    }
    if (this.#outage !== undefined) return revisitIn(POLL_IN_OUTAGE);
    return revisitIn(Math.min(Math.max((clock.now() - managed.startTime) / 2, SHORTEST_POLL), LONGEST_POLL));
  }

  #remove(pod: Pod, isOrphan: boolean): Promise<void> {
    const { uid } = pod.metadata;
    return this.#change(pod, async () => {
      await this.#jobOf(pod, isOrphan).remove(pod);
      for (const map of [this.#jobs, this.#watched, this.#vpnAddresses]) map.delete(uid);
    });
  }

  /** Jobs whose pods left the API without the kubelet's hearing of it, as while we were not running. */
  async #removeOrphans(): Promise<void> {
    const { informers, ledger, logger } = this.#context;
    for (const pod of ledger.pods()) {
      const { name, uid } = pod.metadata;
      const isWanted = informers.of(Pod).get(pod.metadata)?.metadata.uid === uid;
      const isInHand = this.#changes.has(uid) || this.#watched.has(uid);
      if (isWanted || isInHand || !ledger.has(pod) || this.#outage !== undefined) continue;
      await this.#remove(pod, true).catch((error: unknown) =>
        logger.warn(`cannot yet delete the job of pod ${name}: ${messageOf(error)}`),
      );
    }
  }
}

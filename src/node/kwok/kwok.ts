// What a fleet does for KWOK's users. Until there is a Stage or a chaos label, that is next to nothing.
import { type ComponentContext, onStop } from '../../client/component.ts';
import { Informer } from '../../client/informer.ts';
import { StatusError } from '../../kube/errors.ts';
import { type Container, type KubeObject, Node, type Pod } from '../../kube/types.ts';
import type { Fleet } from '../fleet.ts';
import type { Provider, Usage } from '../provider.ts';
import type { Behaviour } from '../providers/simulated/behaviour.ts';
import { annotatedBehaviour, asksForChaos } from './annotations.ts';
import type { Engine } from './engine.ts';
import { type Stage, StageKind } from './stage.ts';
import { isKwokNode, Takeover } from './takeover.ts';
import type { UsageRule } from './usage-schema.ts';

/** What KWOK's documents in the config files say. */
export interface KwokConfig {
  readonly stages?: readonly Stage[];
  /** The first that is about a container counts. */
  readonly usages?: readonly UsageRule[];
  /** The Nodes to take over, in place of the annotated ones. */
  readonly selectsNode?: (node: Node) => boolean;
  readonly warnings?: readonly string[];
}

export interface KwokOptions {
  /** Under this name it takes over Nodes. Without one it does not, and reads no Stage from the API either. */
  readonly claimant?: string;
}

export class Kwok {
  readonly #context: ComponentContext;
  readonly #config: KwokConfig;
  readonly #options: KwokOptions;
  readonly #startTime: number;
  #simulation: { readonly fleet: Fleet; readonly provider: Provider } | undefined;
  #takeover: Takeover | undefined;
  #stages: Informer<KubeObject> | undefined;
  #loading: Promise<void> | undefined;
  #engine: Engine | undefined;

  constructor(context: ComponentContext, config: KwokConfig | undefined, options: KwokOptions) {
    this.#context = context;
    this.#config = config ?? {};
    this.#options = options;
    this.#startTime = context.clock.now();
  }

  /** Resolves once the Stages are in force, and the Nodes that are there have been taken over. */
  async start(fleet: Fleet, provider: Provider): Promise<void> {
    const { claimant } = this.#options;
    const { stages, selectsNode: selects = isKwokNode, warnings = [] } = this.#config;
    this.#simulation = { fleet, provider };
    for (const warning of warnings) this.#context.logger.warn(warning);
    if (claimant !== undefined) await this.#watchStages();
    if (stages?.length) this.#load();
    await this.#loading;
    if (claimant === undefined) return;
    this.#takeover = new Takeover(this.#context, { fleet, provider, claimant, selects });
    await this.#takeover.start();
  }

  readonly kubeletOptions = {
    admitsAll: ({ metadata }: Node): boolean => this.#takeover?.endpointOf(metadata.name) !== undefined,
    podFilter: (pod: Pod): boolean => !(this.#engine?.pods.holds(pod) ?? this.#awaitsEngine(pod, pod.spec.nodeName)),
    nodeFilter: (node: Node): boolean =>
      !(this.#engine?.nodes.holds(node) ?? this.#awaitsEngine(node, node.metadata.name)),
  };

  behaviourOf(pod: Pod): Behaviour | undefined {
    return annotatedBehaviour(pod, this.#defines);
  }

  usageOf(pod: Pod, container: Container): Partial<Usage> | undefined {
    const { informers, clock, random } = this.#context;
    for (const rule of this.#config.usages ?? []) {
      const node = informers.of(Node).getByKey(pod.spec.nodeName ?? '');
      const usage = rule.usageOf(pod, container, node, { now: clock.now(), random });
      if (usage) return usage;
    }
    return undefined;
  }

  readonly #defines = (stage: string): boolean => this.#engine?.defines(stage) === true;

  readonly #isSimulated = (nodeName: string): boolean =>
    this.#simulation?.fleet.kubelet.providerOf(nodeName) === this.#simulation?.provider;

  /** The informer is our own, since in someone else's cluster the shared ones must not wait for this kind. */
  async #watchStages(): Promise<void> {
    const { client, clock, logger } = this.#context;
    const failure = await client.list(StageKind, { limit: 1 }).catch((error: unknown) => error);
    if (failure instanceof StatusError && failure.code === 403) return logger.debug(failure.message);
    const stages = (this.#stages = new Informer(StageKind, { client, clock, logger }));
    onStop(this.#context, () => stages.stop());
    stages.onChange(() => this.#load());
    if (!(failure instanceof Error)) await stages.synced;
  }

  #awaitsEngine(object: KubeObject, nodeName = ''): boolean {
    if (asksForChaos(object)) this.#load();
    return this.#loading !== undefined && this.#isSimulated(nodeName);
  }

  #load(): void {
    const { clock } = this.#context;
    this.#loading ??= clock.track(this.#startEngine());
  }

  async #startEngine(): Promise<void> {
    const { clock, informers, signal } = this.#context;
    const { Engine } = await clock.load(import('./engine.ts'));
    const kubelet = this.#simulation?.fleet.kubelet;
    if (kubelet === undefined || signal.aborted) return;
    const cache = informers.of(Node);
    this.#engine = new Engine(this.#context, {
      nodes: { kubelet, cache, isSimulated: this.#isSimulated, endpointOf: (name) => this.#takeover?.endpointOf(name) },
      startTime: this.#startTime,
      fromFiles: this.#config.stages ?? [],
      fromApi: this.#stages,
    });
    // Whatever changed in the meantime was kept from the kubelet.
    for (const { metadata } of cache.list()) {
      kubelet.nodes.revisit(metadata.name);
      kubelet.pods.revisit(metadata.name);
    }
  }
}

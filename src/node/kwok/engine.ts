// Gives each kind that a Stage is about a lifecycle. Loaded with the first Stage.
import { type ComponentContext, onStop } from '../../client/component.ts';
import type { Informer } from '../../client/informer.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { CustomResourceDefinition, type KubeObject, Node, Pod } from '../../kube/types.ts';
import { Lifecycle, type LifecycleContext } from './lifecycle.ts';
import { type Nodes, nodeSubjects } from './node-subjects.ts';
import { isKind, Player } from './player.ts';
import { podSubjects } from './pod-subjects.ts';
import { readStage } from './stage-schema.ts';
import type { Stage } from './stage.ts';
import { UNSHARED } from './subjects.ts';

export interface EngineOptions {
  readonly nodes: Nodes;
  readonly startTime: number;
  readonly fromFiles: readonly Stage[];
  /** One of these replaces a Stage of the same name in a file. */
  readonly fromApi: Informer<KubeObject> | undefined;
}

const idOf = ({ target }: Stage): string => `${target.apiVersion} ${target.kind}`;

export class Engine {
  readonly pods: Lifecycle<Pod>;
  readonly nodes: Lifecycle<Node>;
  readonly #context: LifecycleContext;
  readonly #fromFiles: readonly Stage[];
  readonly #fromApi = new Map<string, Stage>();
  readonly #others = new Map<string, Lifecycle<KubeObject>>();
  readonly #queue: WorkQueue;
  #stopWatchingKinds: (() => void) | undefined;

  constructor(context: ComponentContext, { nodes, startTime, fromFiles, fromApi }: EngineOptions) {
    const { informers, clock, logger } = context;
    this.#context = { ...context, startTime, player: new Player(context) };
    this.#fromFiles = fromFiles;
    this.pods = new Lifecycle(this.#context, informers.of(Pod), podSubjects(nodes));
    this.nodes = new Lifecycle(this.#context, informers.of(Node), nodeSubjects(nodes));
    this.#queue = new WorkQueue({ name: 'stage-kinds', clock, logger, process: () => this.#distribute() });
    const unsubscribe = fromApi?.onChange((object, previous, name) => {
      if (object?.metadata.generation !== previous?.metadata.generation) this.#read(name, object);
    });
    this.#shareWithKubelet();
    this.#replan();
    this.#queue.start();
    onStop(context, () => {
      unsubscribe?.();
      this.#stopWatchingKinds?.();
      this.#queue.stop();
      for (const lifecycle of [this.pods, this.nodes, ...this.#others.values()]) lifecycle.stop();
    });
  }

  defines(name: string): boolean {
    return this.#fromApi.has(name) || this.#fromFiles.some((stage) => stage.name === name);
  }

  readonly #replan = (): void => this.#queue.add('');

  #stages(): Stage[] {
    return [...this.#fromFiles.filter(({ name }) => !this.#fromApi.has(name)), ...this.#fromApi.values()];
  }

  /** Only someone else's API server lets a faulty Stage in. */
  #read(name: string, object: KubeObject | undefined): void {
    const stage = object && readStage(object);
    this.#fromApi.delete(name);
    if (Array.isArray(stage)) {
      const problems = stage.map(({ path, message }) => `${path.join('.')}: ${message}`);
      this.#context.logger.warn(`Stage ${name} is ignored: ${problems.join('; ')}`);
    } else if (stage) this.#fromApi.set(name, stage);
    this.#replan();
  }

  #shareWithKubelet(): void {
    this.pods.setStages(this.#stages().filter(({ target }) => isKind(target, Pod)));
    this.nodes.setStages(this.#stages().filter(({ target }) => isKind(target, Node)));
  }

  async #distribute(): Promise<void> {
    const { client, informers, signal } = this.#context;
    this.#shareWithKubelet();
    const stages = this.#stages().filter(({ target }) => !isKind(target, Pod) && !isKind(target, Node));
    const targets = new Map(stages.map((stage) => [idOf(stage), stage.target]));
    for (const [id, lifecycle] of this.#others) {
      if (targets.has(id) && !lifecycle.informer.stopped) continue;
      lifecycle.stop();
      this.#others.delete(id);
    }
    // A Stage may come before the definition of its kind.
    if (targets.size > 0) this.#stopWatchingKinds ??= informers.of(CustomResourceDefinition).onChange(this.#replan);
    for (const [id, target] of targets) {
      const kind = this.#others.has(id) ? undefined : await client.kindFor(target.apiVersion, target.kind);
      if (signal.aborted) return;
      if (kind?.verbs.includes('watch'))
        this.#others.set(id, new Lifecycle(this.#context, informers.of(kind), UNSHARED));
      this.#others.get(id)?.setStages(stages.filter((stage) => idOf(stage) === id));
    }
  }
}

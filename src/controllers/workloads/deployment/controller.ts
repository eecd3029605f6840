import { isNamespaceTerminating, ignoreNotFound, isAlreadyExists, messageOf } from '../../../kube/errors.ts';
import { equal, quote } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { controllerOf, isControlledBy } from '../../../kube/owners.ts';
import { isTerminal } from '../../../kube/pods.ts';
import { selectorOf } from '../../../kube/selectors.ts';
import { Deployment, type DeploymentStatus, Pod, ReplicaSet } from '../../../kube/types.ts';
import { defineController, type Outcome, type ReconcileContext, settled } from '../../controller.ts';
import { claim, controlledBy, isSettled, type OwnerKind, watchOrphans } from '../ownership.ts';
import { hasNewIntent, Pacer } from '../pacer.ts';
import { revisitAt } from '../status.ts';
import {
  countedStatus,
  deadlineOf,
  isComplete,
  progressOf,
  rolloutStatus,
  withPauseNoted,
  withProgress,
} from './progress.ts';
import { asLatestRevision, exceedsHistory, expiredRevisions, hasTemplateOf, newReplicaSet } from './revisions.ts';
import {
  isRolling,
  latestSize,
  oldestFirst,
  planRollingUpdate,
  planScaling,
  type ReplicaSets,
  type Resize,
  REVISION,
  sizeAnnotations,
  sizeOf,
  wasRescaled,
} from './sizes.ts';

const deployments: OwnerKind<Deployment> = { kind: Deployment, selector: ({ spec }) => selectorOf(spec.selector) };

export const deploymentController = defineController({
  name: 'deployment-controller',
  for: Deployment,
  owns: [ReplicaSet],
  cares: hasNewIntent,
  setUp(context) {
    watchOrphans(context, deployments, ReplicaSet);
    const pacer = new Pacer(context, Deployment);
    context.follow(Pod, (pod, previous) => {
      if (previous === undefined || (pod && !isTerminal(pod)) || isTerminal(previous)) return;
      const deployment = deploymentOf(context, previous);
      if (deployment && !isRolling(deployment)) pacer.changed(keyOf(deployment.metadata));
    });
    return pacer;
  },
  reconcile(deployment, context, pacer) {
    pacer.looking(deployment, 0);
    const owned = controlledBy(context, ReplicaSet, deployment);
    const advance = (sets: readonly ReplicaSet[]): Promise<Outcome> =>
      new Rollout(context, pacer, deployment, sets).advance();
    return isSettled(context, deployments, deployment, ReplicaSet, owned)
      ? advance(owned)
      : claim(context, deployments, deployment, ReplicaSet, { owned }).then(advance);
  },
});

function deploymentOf({ informers }: ReconcileContext, pod: Pod): Deployment | undefined {
  const { namespace } = pod.metadata;
  const owner = controllerOf(pod);
  const set =
    owner?.kind === ReplicaSet.kind ? informers.of(ReplicaSet).get({ namespace, name: owner.name }) : undefined;
  return set && informers.of(Deployment).get({ namespace, name: controllerOf(set)?.name ?? '' });
}

/** One look at a Deployment. It holds the objects as its own writes leave them. */
class Rollout {
  readonly #context: ReconcileContext;
  readonly #pacer: Pacer;
  readonly #now: number;
  #deployment: Deployment;
  #sets: ReplicaSets;

  constructor(context: ReconcileContext, pacer: Pacer, deployment: Deployment, sets: readonly ReplicaSet[]) {
    const sorted = sets.toSorted(oldestFirst);
    const latest = sorted.find((set) => hasTemplateOf(deployment, set));
    this.#context = context;
    this.#pacer = pacer;
    this.#now = context.clock.now();
    this.#deployment = deployment;
    this.#sets = { latest, old: sorted.filter((set) => set !== latest) };
  }

  async advance(): Promise<Outcome> {
    const { metadata, spec } = this.#deployment;
    if (!metadata.deletionTimestamp) {
      const noted = withPauseNoted(this.#deployment, this.#now);
      if (noted !== this.#deployment.status) await this.#report(noted);
      if (!this.#isLatestPromoted()) await this.#promoteLatest();
      if (!spec.paused && !wasRescaled(this.#deployment, this.#sets)) return await this.#roll();
      await this.#resize(planScaling(this.#deployment, this.#sets));
      if (spec.paused) await this.#trimHistory();
    }
    await this.#report(countedStatus(this.#deployment, this.#sets, this.#now));
    return settled;
  }

  async #roll(): Promise<Outcome> {
    if (isRolling(this.#deployment)) {
      const latest = this.#sets.latest ?? (await this.#createLatest());
      const resizes = planRollingUpdate(this.#deployment, this.#sets, latest);
      if (resizes.length > 0) await this.#resize(resizes);
    } else await this.#recreate();
    const hasSurplus = exceedsHistory(this.#deployment, this.#sets.old);
    if (hasSurplus && isComplete(this.#deployment, this.#deployment.status)) await this.#trimHistory();
    const status = rolloutStatus(this.#deployment, this.#sets, this.#now);
    if (!equal(status, this.#deployment.status)) {
      // All that this status can leave for a further look is to trim the history.
      if (!hasSurplus) this.#pacer.expect(this.#deployment, status);
      await this.#report(status);
    }
    return revisitAt(this.#context, deadlineOf(this.#deployment));
  }

  async #recreate(): Promise<void> {
    const { old } = this.#sets;
    const active = old.filter((set) => sizeOf(set) > 0);
    if (active.length > 0) return this.#resize(active.map((set) => [set, 0]));
    const oldPods = old.flatMap((set) => controlledBy(this.#context, Pod, set));
    this.#pacer.looking(this.#deployment, oldPods.length);
    if (old.some(({ status }) => status.replicas > 0) || !oldPods.every(isTerminal)) return;
    const latest = this.#sets.latest ?? (await this.#createLatest());
    if (sizeOf(latest) !== sizeOf(this.#deployment)) await this.#resize([[latest, sizeOf(this.#deployment)]]);
  }

  #isLatestPromoted(): boolean {
    const deployment = this.#deployment;
    const { latest, old } = this.#sets;
    return (
      latest === undefined ||
      (asLatestRevision(deployment, latest, old) === latest &&
        latest.metadata.annotations?.[REVISION] === deployment.metadata.annotations?.[REVISION] &&
        progressOf(deployment.status) !== undefined)
    );
  }

  async #promoteLatest(): Promise<void> {
    const { latest, old } = this.#sets;
    if (latest === undefined) return;
    const promoted = await this.#update(latest, asLatestRevision(this.#deployment, latest, old));
    let { status } = this.#deployment;
    if (!progressOf(status)) {
      const found = `Found new replica set ${quote(latest.metadata.name)}`;
      status = withProgress(this.#deployment, ['True', 'FoundNewReplicaSet', found], this.#now);
    }
    await this.#report(status, promoted);
  }

  async #createLatest(): Promise<ReplicaSet> {
    const deployment = this.#deployment;
    const draft = newReplicaSet(deployment, this.#sets.old, latestSize(deployment, this.#sets));
    const { name } = draft.metadata;
    const latest = await this.#context.client
      .create(ReplicaSet, draft)
      .catch((error: unknown) => this.#explain(name, error));
    this.#sets = { ...this.#sets, latest };
    this.#announce(name, 0, sizeOf(latest));
    const created = `Created new replica set ${quote(name)}`;
    await this.#report(withProgress(deployment, ['True', 'NewReplicaSetCreated', created], this.#now), latest);
    return latest;
  }

  /** Records why a ReplicaSet could not be created. A name that is taken changes the hash for the next attempt. */
  async #explain(name: string, error: unknown): Promise<never> {
    const { client, events } = this.#context;
    const deployment = this.#deployment;
    const { metadata, status } = deployment;
    if (isAlreadyExists(error)) {
      const taken = await client.get(ReplicaSet, { name, namespace: metadata.namespace });
      const isOurs = isControlledBy(taken, deployment) && hasTemplateOf(deployment, taken);
      if (!isOurs) await this.#report({ ...status, collisionCount: (status.collisionCount ?? 0) + 1 });
    } else if (!isNamespaceTerminating(error)) {
      const message = `Failed to create new replica set ${quote(name)}: ${messageOf(error)}`;
      events.warning(deployment, 'ReplicaSetCreateError', message);
      await this.#report(withProgress(deployment, ['False', 'ReplicaSetCreateError', message], this.#now));
    }
    throw error;
  }

  async #resize(resizes: readonly Resize[]): Promise<void> {
    for (const [
      {
        metadata: { uid, name },
      },
      replicas,
    ] of resizes) {
      // One plan may shrink a ReplicaSet twice.
      const set = this.#sets.old.find(({ metadata }) => metadata.uid === uid) ?? (this.#sets.latest as ReplicaSet);
      const annotations = { ...set.metadata.annotations, ...sizeAnnotations(this.#deployment) };
      await this.#update(set, { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, replicas } });
      this.#announce(name, sizeOf(set), replicas);
    }
  }

  #announce(name: string, from: number, to: number): void {
    if (from === to) return;
    const message = `Scaled ${to > from ? 'up' : 'down'} replica set ${name} from ${from} to ${to}`;
    this.#context.events.normal(this.#deployment, 'ScalingReplicaSet', message);
  }

  async #update(set: ReplicaSet, changed: ReplicaSet): Promise<ReplicaSet> {
    if (equal(set, changed)) return set;
    const stored = await this.#context.client.update(ReplicaSet, changed);
    const { latest, old } = this.#sets;
    this.#sets = { latest: latest === set ? stored : latest, old: old.map((each) => (each === set ? stored : each)) };
    return stored;
  }

  async #trimHistory(): Promise<void> {
    for (const { metadata } of expiredRevisions(this.#deployment, this.#sets.old)) {
      await this.#context.client.delete(ReplicaSet, metadata).catch(ignoreNotFound);
    }
  }

  /** The revision annotation is written through `/status` too, so that it does not raise the generation. */
  async #report(status: DeploymentStatus, latest?: ReplicaSet): Promise<void> {
    let { metadata } = this.#deployment;
    const revision = latest?.metadata.annotations?.[REVISION];
    if (revision !== undefined && revision !== metadata.annotations?.[REVISION]) {
      metadata = { ...metadata, annotations: { ...metadata.annotations, [REVISION]: revision } };
    } else if (equal(status, this.#deployment.status)) return;
    this.#deployment = await this.#context.client.updateStatus(Deployment, { ...this.#deployment, metadata, status });
  }
}

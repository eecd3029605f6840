// What the API server does about CustomResourceDefinitions by itself, even with no controller running.
import type { Timer } from '../../clock/clock.ts';
import { findCondition, withCondition } from '../../kube/conditions.ts';
import { ignoreNotFound, isConflict, isNotFound, messageOf } from '../../kube/errors.ts';
import { equal, withField } from '../../kube/json.ts';
import { seconds } from '../../kube/time.ts';
import { CustomResourceDefinition, type CustomResourceDefinitionStatus } from '../../kube/types.ts';
import type { Services } from '../context.ts';
import { collectionOf } from '../keys.ts';
import { CLEANUP_FINALIZER, isEstablished, kindIn, servedVersionsOf, versionsOf } from './definition.ts';
import { registerBuiltInGroups, registerCustomGroup } from './local-api-services.ts';
import { namedStatus } from './naming.ts';
import { servedResource } from './served.ts';

type Definition = CustomResourceDefinition;

const RETRY_DELAY = seconds(5);

/** All that decides how a definition is served. */
const servingOf = (definition: Definition | undefined): unknown =>
  definition &&
  isEstablished(definition) && [definition.metadata.uid, definition.spec, definition.status.acceptedNames];

/** Names clash only within a group, so a group is the unit of work. */
class DefinitionController {
  readonly #services: Services;
  readonly #dirty = new Set<string>();
  readonly #retries = new Map<string, Timer>();
  /** By definition: how to stop waiting for its last objects to go. */
  readonly #waits = new Map<string, () => void>();
  #working = false;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Serving changes along with the commit, so a client that sees `Established` can use the kind at once. */
  observe(definition: Definition | undefined, previous?: Definition): void {
    const { metadata, spec } = (definition ?? previous) as Definition;
    if (!equal(servingOf(definition), servingOf(previous))) this.#serve(definition, previous);
    if (!definition) {
      this.#waits.get(metadata.name)?.();
      this.#waits.delete(metadata.name);
    }
    this.#enqueue(spec.group);
  }

  /** A built-in resource of the same name keeps its place. */
  #isBuiltIn(definition: Definition, version: string): boolean {
    return this.#services.resources.find(kindIn(definition, version))?.custom === false;
  }

  #serve(definition: Definition | undefined, previous: Definition | undefined): void {
    const { resources } = this.#services;
    for (const { name } of servedVersionsOf(previous)) {
      if (previous && !this.#isBuiltIn(previous, name)) resources.remove(kindIn(previous, name));
    }
    for (const version of servedVersionsOf(definition)) {
      if (definition && !this.#isBuiltIn(definition, version.name))
        resources.add(servedResource(definition, version, this.#services));
    }
  }

  #enqueue(group: string): void {
    this.#dirty.add(group);
    if (this.#working) return;
    this.#working = true;
    void this.#services.clock.track(this.#work());
  }

  async #work(): Promise<void> {
    const { clock, logger } = this.#services;
    // This starts inside a commit's listener, which may not write.
    await Promise.resolve();
    for (const group of this.#dirty) {
      this.#dirty.delete(group);
      this.#retries.get(group)?.cancel();
      this.#retries.delete(group);
      try {
        if (!clock.stopped) await this.#reconcile(group);
      } catch (error) {
        // After a conflict, the write that caused it brings the group back.
        if (isConflict(error) || isNotFound(error) || clock.stopped) continue;
        logger.warn('could not update CustomResourceDefinitions', { group, error: messageOf(error) });
        this.#retries.set(
          group,
          clock.after(RETRY_DELAY, () => this.#enqueue(group)),
        );
      }
    }
    this.#working = false;
  }

  #definitionsOf(group: string): Definition[] {
    return this.#services.objects.list(CustomResourceDefinition).filter(({ spec }) => spec.group === group);
  }

  async #reconcile(group: string): Promise<void> {
    const definitions = this.#definitionsOf(group);
    const now = this.#services.clock.timestamp();
    for (const [index, definition] of definitions.entries()) {
      if (definition.metadata.deletionTimestamp) continue;
      const others = definitions.toSpliced(index, 1).map(({ status }) => status.acceptedNames);
      definitions[index] = await this.#setStatus(definition, namedStatus(definition, others, now));
    }
    const served = definitions.flatMap((definition) => versionsOf(definition).filter((version) => version.served));
    await registerCustomGroup(this.#services, group, new Set(served.map(({ name }) => name)));
    for (const definition of definitions) {
      const { deletionTimestamp, finalizers } = definition.metadata;
      if (deletionTimestamp && finalizers?.includes(CLEANUP_FINALIZER)) await this.#finalize(definition);
    }
  }

  async #setStatus(definition: Definition, status: CustomResourceDefinitionStatus): Promise<Definition> {
    if (equal(status, definition.status)) return definition;
    const call = {
      verb: 'update',
      name: definition.metadata.name,
      subresource: 'status',
      body: { ...definition, status },
    } as const;
    return this.#services.writes.perform(CustomResourceDefinition, call);
  }

  #setTerminating(definition: Definition, status: string, reason: string, message: string): Promise<Definition> {
    const lastTransitionTime = this.#services.clock.timestamp();
    const conditions = withCondition(definition.status.conditions, {
      type: 'Terminating',
      status,
      lastTransitionTime,
      reason,
      message,
    });
    return this.#setStatus(definition, { ...definition.status, conditions });
  }

  async #finalize(deleted: Definition): Promise<void> {
    let definition = deleted;
    if (findCondition(definition.status.conditions, 'Terminating')?.status !== 'False') {
      definition = await this.#setTerminating(
        definition,
        'True',
        'InstanceDeletionInProgress',
        'CustomResource deletion is in progress',
      );
      if (isEstablished(definition) && !(await this.#deleteObjects(definition))) return;
      await (isEstablished(definition)
        ? this.#setTerminating(definition, 'False', 'InstanceDeletionCompleted', 'removed all instances')
        : this.#setTerminating(definition, 'False', 'NeverEstablished', 'resource was never established'));
    }
    await this.#services.writes.change(CustomResourceDefinition, definition.metadata, (current) => {
      const rest = current.metadata.finalizers?.filter((finalizer) => finalizer !== CLEANUP_FINALIZER);
      return { ...current, metadata: withField(current.metadata, 'finalizers', rest?.length ? rest : undefined) };
    });
  }

  /** Whether they are all gone. If finalizers hold some, the group is looked at again when the last one goes. */
  async #deleteObjects(definition: Definition): Promise<boolean> {
    const { store, writes, clock } = this.#services;
    if (versionsOf(definition).some(({ name }) => this.#isBuiltIn(definition, name))) return true;
    const served = servedVersionsOf(definition);
    const version = served.find(({ storage }) => storage) ?? served[0];
    const kind = kindIn(definition, version?.name ?? '');
    const collection = store.collection(collectionOf(kind));
    for (const { key, value } of collection.view().range()) {
      // With no version served, nobody could ever remove an object's finalizers.
      if (!version) await store.commit([{ collection: collection.name, key, value: undefined }]);
      else if (!value.metadata.deletionTimestamp) await writes.remove(kind, value.metadata).catch(ignoreNotFound);
      await clock.turn();
    }
    if (collection.size === 0) return true;
    const { name } = definition.metadata;
    if (!this.#waits.has(name)) {
      const wake = (): void => (collection.size === 0 ? this.#enqueue(kind.group) : undefined);
      this.#waits.set(name, collection.subscribe(wake));
    }
    return false;
  }
}

/** Serves the kinds of the stored definitions from now on, whoever writes them. */
export async function serveCustomResources(services: Services): Promise<void> {
  const controller = new DefinitionController(services);
  services.objects.subscribe(CustomResourceDefinition, (definition, previous) =>
    controller.observe(definition, previous),
  );
  for (const definition of services.objects.list(CustomResourceDefinition)) controller.observe(definition);
  await registerBuiltInGroups(services);
}

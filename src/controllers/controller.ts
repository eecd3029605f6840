// The runtime that every controller shares: watching, queueing, back-off and waiting for caches.
import { type ComponentContext, onStop } from '../client/component.ts';
import { EventRecorder } from '../client/events.ts';
import type { ChangeListener, Informer } from '../client/informer.ts';
import { type Outcome, WorkQueue } from '../client/work-queue.ts';
import { type Kind, keyOf, type ObjectRef, refOf } from '../kube/kind.ts';
import { controllerOf } from '../kube/owners.ts';
import type { KubeObject } from '../kube/types.ts';
import type { ControllerSettings } from './settings.ts';

export { type Outcome, revisitIn, settled } from '../client/work-queue.ts';

export interface ControllerContext extends ComponentContext {
  readonly settings: ControllerSettings;
}

export interface Controller {
  /** As `--controllers` names it. */
  readonly name: string;
  /** Set for what a real control plane lacks, such as a volume provisioner; `--bare` leaves those out. */
  readonly addOn?: boolean;
  /** Resolves once the controller is at work. It stops when the context's signal aborts. */
  start(context: ControllerContext): Promise<void>;
}

export interface ReconcileContext extends ControllerContext {
  readonly events: EventRecorder;
  /** Asks for a look at one of the objects that the controller is for, by its reference or its key. */
  readonly enqueue: (ref: ObjectRef | string, delay?: number) => void;
  /** Listens to another kind, for as long as the controller runs. The listener only enqueues or takes note. */
  readonly watch: <T extends KubeObject>(kind: Kind<T>, listener: ChangeListener<T>) => void;
  /**
   * `watch`, for a listener in `setUp` that serves only the objects which the controller has. Each gets a first look
   * anyway, so it skips what is there, and what happens while there are none.
   */
  readonly follow: ReconcileContext['watch'];
}

type Reconciled = Promise<Outcome | void> | Outcome | void;

export interface ControllerDefinition<T extends KubeObject, State> extends Pick<Controller, 'name' | 'addOn'> {
  /** The source that its Events name, where that differs from `name`. */
  readonly component?: string;
  readonly for: Kind<T>;
  /** A change to one of these brings a look at its controller. */
  readonly owns?: readonly Kind<KubeObject>[];
  /** Further caches that must be filled before the first look. Those that `setUp` touches are waited for too. */
  readonly reads?: readonly Kind<KubeObject>[];
  /** How many objects may be in hand at once. */
  readonly workers?: number;
  /** Whether a change to an object merits a look at it. Without this, every change does. */
  cares?(object: T, previous: T | undefined): boolean;
  /** Adds watches, and makes whatever state the controller keeps for one cluster. */
  setUp?(context: ReconcileContext): State;
  /** Looks at the present state and acts. A throw means a retry with back-off. It must await its writes. */
  reconcile(object: T, context: ReconcileContext, state: State): Reconciled;
  /** Called instead of `reconcile` when there is no such object. */
  gone?(ref: ObjectRef, context: ReconcileContext, state: State): Reconciled;
}

export function defineController<T extends KubeObject, State = void>(
  definition: ControllerDefinition<T, State>,
): Controller {
  const { name, addOn } = definition;
  return { name, addOn, start: (context) => run(definition, context) };
}

/** One controller that works on several kinds. It goes by the name of its first part. */
export function together(...parts: readonly [Controller, ...Controller[]]): Controller {
  return {
    ...parts[0],
    async start(context) {
      await Promise.all(parts.map((part) => part.start(context)));
    },
  };
}

/** Every change to a pod calls every listener, and most controllers have no object to look after. */
function whileAny<T extends KubeObject>(objects: Informer<T>, listen: () => () => void): () => void {
  let stop: (() => void) | undefined;
  const review = (): void => {
    if (objects.size > 0) stop ??= listen();
    else {
      stop?.();
      stop = undefined;
    }
  };
  review();
  const unwatch = objects.onLaterChange(review);
  return () => {
    unwatch();
    stop?.();
  };
}

async function run<T extends KubeObject, State>(
  definition: ControllerDefinition<T, State>,
  base: ControllerContext,
): Promise<void> {
  const { name, component = name, owns = [], reads = [] } = definition;
  const { informers, clock, logger } = base;
  const objects = informers.of(definition.for);
  const queue = new WorkQueue({
    name,
    clock,
    logger,
    workers: definition.workers,
    process: (key) => {
      const object = objects.getByKey(key);
      return object ? definition.reconcile(object, context, state) : definition.gone?.(refOf(key), context, state);
    },
  });
  const context: ReconcileContext = {
    ...base,
    events: new EventRecorder(base, { component }),
    enqueue: (ref, delay = 0) => queue.addAfter(typeof ref === 'string' ? ref : keyOf(ref), delay),
    watch: (kind, listener) => onStop(base, informers.of(kind).onChange(listener)),
    follow: (kind, listener) => {
      const listen = (): (() => void) => informers.of(kind).onLaterChange(listener);
      const isAlwaysNeeded = definition.gone !== undefined || informers.of(kind) === (objects as unknown);
      onStop(base, isAlwaysNeeded ? listen() : whileAny(objects, listen));
    },
  };
  const state = definition.setUp?.(context) as State;

  const enqueueController = (dependent: KubeObject | undefined): void => {
    const owner = dependent && controllerOf(dependent);
    if (owner?.kind !== definition.for.kind) return;
    queue.add(keyOf({ name: owner.name, namespace: objects.kind.namespaced ? dependent?.metadata.namespace : '' }));
  };
  for (const kind of owns) {
    context.follow(kind, (object, previous) => {
      enqueueController(object);
      if (previous?.metadata.ownerReferences !== object?.metadata.ownerReferences) enqueueController(previous);
    });
  }
  for (const kind of reads) informers.of(kind);
  const unwatch = objects.onChange((object, previous, key) => {
    if (object === undefined && previous) {
      queue.forget(key);
      context.events.forget(previous.metadata.uid);
    }
    if (object ? (definition.cares?.(object, previous) ?? true) : definition.gone !== undefined) queue.add(key);
  });
  onStop(base, () => {
    unwatch();
    queue.stop();
  });

  await informers.synced();
  queue.start();
}

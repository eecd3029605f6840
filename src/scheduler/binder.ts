// From choosing a node to the binding: claims are set aside, written and waited for, all in the background.
import { type ComponentContext, onStop } from '../client/component.ts';
import type { Timer } from '../clock/clock.ts';
import { messageOf } from '../kube/errors.ts';
import { seconds } from '../kube/time.ts';
import { Pod } from '../kube/types.ts';
import type { Outbox } from './outbox.ts';
import type { Reservation } from './plugin.ts';
import type { Waiting } from './queue.ts';
import type { NodeInfo } from './state/node-info.ts';
import type { Writer } from './writer.ts';

interface Binding {
  readonly waiting: Waiting;
  readonly node: NodeInfo;
  readonly reservations: readonly { readonly plugin: string; readonly reservation: Reservation }[];
}

const DEFAULT_TIMEOUT_SECONDS = 600;

const failure = (point: string, plugin: string, error: unknown): Error =>
  new Error(`running ${point} plugin "${plugin}": ${messageOf(error)}`, { cause: error });

export class Binder {
  readonly #context: ComponentContext;
  readonly #writer: Writer;
  readonly #outbox: Outbox;
  readonly #onFailure: (waiting: Waiting, error: unknown) => void;
  readonly #deadlines = new Map<Binding, Timer>();
  /** By the uid of each object that they wait for. */
  readonly #blocked = new Map<string, Set<Binding>>();

  constructor(
    context: ComponentContext,
    writer: Writer,
    outbox: Outbox,
    onFailure: (waiting: Waiting, error: unknown) => void,
  ) {
    this.#context = context;
    this.#writer = writer;
    this.#outbox = outbox;
    this.#onFailure = onFailure;
    onStop(context, () => this.#deadlines.forEach((timer) => timer.cancel()));
  }

  start(waiting: Waiting, node: NodeInfo): void {
    const reservations: Binding['reservations'][number][] = [];
    for (const plugin of waiting.profile.filters) {
      const reservation = plugin.reserve?.(waiting, node);
      if (reservation) reservations.push({ plugin: plugin.name, reservation });
    }
    const binding = { waiting, node, reservations };
    this.#step(binding, () => (reservations.length === 0 ? this.#bind(binding) : this.#commit(binding)));
  }

  /** An object has changed that a binding may be waiting for. */
  notice(uid: string): void {
    const bindings = this.#blocked.get(uid);
    this.#blocked.delete(uid);
    for (const binding of bindings ?? []) this.#resume(binding, () => this.#bindIfReady(binding));
  }

  async #commit(binding: Binding): Promise<void> {
    for (const { plugin, reservation } of binding.reservations) {
      await reservation.commit().catch((error: unknown) => Promise.reject(failure('PreBind', plugin, error)));
    }
    await this.#bindIfReady(binding);
  }

  async #bindIfReady(binding: Binding): Promise<void> {
    const { waiting, reservations } = binding;
    const { metadata } = waiting.pod;
    for (const { plugin, reservation } of reservations) {
      if (this.#context.informers.of(Pod).get(metadata)?.metadata.uid !== metadata.uid)
        throw new Error('the pod is gone');
      let awaited: string | undefined;
      try {
        awaited = reservation.awaited?.();
      } catch (error) {
        throw failure('PreBind', plugin, error);
      }
      if (awaited !== undefined) return this.#block(binding, plugin, awaited);
    }
    await this.#bind(binding);
    await this.#finish(binding, true);
  }

  async #bind({ waiting, node }: Binding): Promise<void> {
    try {
      await this.#writer.bind(waiting.pod, node.name, waiting.profile.settings.schedulerName);
    } catch (error) {
      throw failure('Bind', 'DefaultBinder', error);
    }
  }

  #block(binding: Binding, plugin: string, awaited: string): void {
    const { pod, profile } = binding.waiting;
    for (const uid of [awaited, pod.metadata.uid]) {
      this.#blocked.set(uid, (this.#blocked.get(uid) ?? new Set<Binding>()).add(binding));
    }
    if (this.#deadlines.has(binding) || this.#context.signal.aborted) return;
    const timeout = seconds(profile.settings.args.VolumeBinding?.bindTimeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS);
    const giveUp = (): Promise<void> =>
      Promise.reject(failure('PreBind', plugin, 'binding volumes: context deadline exceeded'));
    this.#deadlines.set(
      binding,
      this.#context.clock.after(timeout, () => this.#resume(binding, giveUp)),
    );
  }

  /** Does nothing if the binding has ended meanwhile. */
  #resume(binding: Binding, work: () => Promise<void>): void {
    this.#step(binding, async () => {
      // A listener runs inside the commit that it hears of, and must not write from there.
      await this.#context.clock.nextTurn();
      if (this.#deadlines.has(binding)) await work();
    });
  }

  #step(binding: Binding, work: () => Promise<void>): void {
    this.#outbox.send(binding.waiting.key, async () => {
      try {
        await work();
      } catch (error) {
        this.#onFailure(binding.waiting, error);
        await this.#finish(binding, false);
      }
    });
  }

  async #finish(binding: Binding, bound: boolean): Promise<void> {
    if (binding.reservations.length === 0) return;
    this.#deadlines.get(binding)?.cancel();
    this.#deadlines.delete(binding);
    await Promise.allSettled(binding.reservations.map(async ({ reservation }) => reservation.release(bound)));
  }
}

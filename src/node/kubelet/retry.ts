import type { Awaitable } from '../../kube/awaitable.ts';
import { messageOf } from '../../kube/errors.ts';
import { seconds } from '../../kube/time.ts';
import { backOff, type PodWorker } from './pod-worker.ts';

/** A call to a provider that is made until it succeeds. Each failure is an Event on the pod. */
export class RetriedCall {
  done = false;
  pending = false;
  #failures = 0;
  #notBefore = 0;

  /** Does nothing while an attempt is under way or backing off. */
  attempt<T>(worker: PodWorker, reason: string, request: () => Awaitable<T>, succeeded?: (answer: T) => void): void {
    if (this.done || this.pending || !worker.isDue(this.#notBefore)) return;
    this.pending = true;
    worker.call(
      request,
      (answer) => {
        this.pending = false;
        this.done = true;
        succeeded?.(answer);
      },
      (error) => {
        const { clock, logger } = worker.context;
        this.pending = false;
        this.#notBefore = clock.now() + backOff(++this.#failures, seconds(1));
        if (worker.gone) logger.warn(`pod ${worker.pod.metadata.name}: ${reason}: ${messageOf(error)}`);
        else worker.host.events.warning(worker.pod, reason, messageOf(error));
      },
    );
  }

  /** For when the cause of the failures may have gone. */
  hurry(): void {
    this.#notBefore = 0;
  }

  /** For when it has gone: earlier failures no longer count. */
  startAfresh(): void {
    this.#failures = 0;
    this.hurry();
  }
}

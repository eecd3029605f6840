// Puts faults into force, at their times, and takes them back.
import type { Faults, Tally } from '../../api/faults.ts';
import type { RequestMatch } from '../../api/request-match.ts';
import type { Client } from '../../client/client.ts';
import type { Clock, Timer } from '../../clock/clock.ts';
import { ignoreNotFound, messageOf, UsageError } from '../../kube/errors.ts';
import { own } from '../../kube/json.ts';
import type { Logger } from '../../kube/logger.ts';
import { Node } from '../../kube/types.ts';
import { ZONE_LABEL } from '../../node/groups.ts';
import { FAIL_ANNOTATION, isDown } from '../../node/kubelet/host.ts';
import type { ParsedFault } from '../config/fault-schema.ts';

/** Durations are milliseconds, or text such as `90s`. */
interface Timing {
  /** When it begins, and how long it lasts, on the cluster's clock. By default, at once and until it is removed. */
  readonly after?: string | number;
  readonly for?: string | number;
}

interface RequestFault extends RequestMatch {
  readonly times?: number;
  /** From 0 to 1. The cluster's seed makes the draws repeatable. */
  readonly probability?: number;
  /** Answers with this HTTP status, and does not carry the request out. */
  readonly error?: number;
  /** Seconds, for the `Retry-After` header. */
  readonly retryAfter?: number;
  /** On the wall clock. */
  readonly delay?: string | number;
  /** Carries the request out, then drops the connection. */
  readonly drop?: boolean;
}

export type Fault = Timing &
  (
    | RequestFault
    | (RequestMatch & { readonly watches: 'end' | 'expire' })
    | { readonly node: string }
    | { readonly zone: string }
  );

export interface InjectedFault {
  /** How many requests, watches or nodes it has hit so far. */
  readonly hits: number;
  /** Ends the fault. Failed nodes come back. */
  remove(): Promise<void>;
}

export interface Injection extends InjectedFault {
  readonly id: number;
  readonly fault: ParsedFault;
}

interface InjectorHost {
  readonly faults: Faults;
  /** One that faults spare. */
  readonly client: Client;
  readonly clock: Clock;
  readonly logger: Logger;
}

type Undo = () => unknown;

const BY_FAULT = 'fault';

const isDownByFault = ({ metadata }: Node): boolean => own(metadata.annotations, FAIL_ANNOTATION) === BY_FAULT;

export class FaultInjector {
  readonly #host: InjectorHost;
  readonly #injections = new Map<number, Injection>();
  /** The nodes of each fault in force. They may overlap. */
  readonly #outages = new Set<readonly string[]>();
  #lastId = 0;

  constructor(host: InjectorHost) {
    this.#host = host;
  }

  list(): Injection[] {
    return [...this.#injections.values()];
  }

  /** Faults end with their cluster, so a fork or a restart brings back the nodes that they had failed. */
  revive(nodes: readonly Node[]): Promise<void> {
    return this.#annotate(
      nodes.filter(isDownByFault).map(({ metadata }) => metadata.name),
      null,
    );
  }

  /** Takes a fault as a user gave it. */
  async inject(fault: unknown): Promise<Injection> {
    const { parseFault } = await this.#host.clock.load(import('../config/fault-schema.ts'));
    return this.add(parseFault(fault));
  }

  async add(fault: ParsedFault): Promise<Injection> {
    const { clock, logger } = this.#host;
    const { after = 0, for: duration = Infinity } = fault;
    const id = ++this.#lastId;
    const timers: Timer[] = [];
    let begun: Promise<Undo> | undefined;
    const remove = async (): Promise<void> => {
      if (!this.#injections.delete(id)) return;
      for (const timer of timers) timer.cancel();
      await (await begun?.catch(() => undefined))?.();
    };
    const injection = { id, fault, hits: 0, remove };
    const later = (delay: number, step: () => Promise<unknown>): void => {
      const run = (): void => void clock.track(step()).catch((error: unknown) => logger.warn(messageOf(error)));
      if (delay < Infinity) timers.push(clock.after(delay, run));
    };
    if (after === 0) await (begun = this.#begin(fault, injection));
    else later(after, () => (begun = this.#begin(fault, injection)));
    later(after + duration, remove);
    this.#injections.set(id, injection);
    return injection;
  }

  async #begin(fault: ParsedFault, tally: Tally): Promise<Undo> {
    const { faults } = this.#host;
    if ((fault.node ?? fault.zone) !== undefined) return this.#failNodes(fault, tally);
    if (fault.watches === undefined) return faults.add(fault, tally);
    tally.hits = faults.endWatches(fault, fault.watches);
    return () => {};
  }

  async #failNodes({ node, zone }: ParsedFault, tally: Tally): Promise<Undo> {
    const { client } = this.#host;
    const nodes = (await client.list(Node)).items.filter(({ metadata }) =>
      node === undefined ? own(metadata.labels, ZONE_LABEL) === zone : metadata.name === node,
    );
    if (nodes.length === 0) throw new UsageError(`fault: there is no node ${node ? `"${node}"` : `in zone "${zone}"`}`);
    // One that the user has failed by annotation stays so.
    const names = nodes.filter((each) => !isDown(each) || isDownByFault(each)).map(({ metadata }) => metadata.name);
    this.#outages.add(names);
    await this.#annotate(names, BY_FAULT);
    tally.hits = nodes.length;
    return () => {
      this.#outages.delete(names);
      const stillDown = new Set([...this.#outages].flat());
      return this.#annotate(
        names.filter((name) => !stillDown.has(name)),
        null,
      );
    };
  }

  async #annotate(names: readonly string[], value: string | null): Promise<void> {
    const { client } = this.#host;
    const patch = { metadata: { annotations: { [FAIL_ANNOTATION]: value } } };
    await Promise.all(names.map((name) => client.patch(Node, { name }, 'merge', patch).catch(ignoreNotFound)));
  }
}

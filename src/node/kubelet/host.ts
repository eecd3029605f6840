import type { EventRecorder } from '../../client/events.ts';
import { equal, own } from '../../kube/json.ts';
import type { HostIP, Node } from '../../kube/types.ts';
import type { Provider } from '../provider.ts';
import { Allocations } from './admission.ts';
import type { Demands } from './demands.ts';

/** On a Node, with any value but `false`: the node acts as if its cable were cut, until this is taken off. */
export const FAIL_ANNOTATION = 'kubetwin.dev/fail';

export const isDown = ({ metadata }: Node): boolean =>
  (own(metadata.annotations, FAIL_ANNOTATION) ?? 'false') !== 'false';

function addressesOf({ status }: Node): HostIP[] | undefined {
  const ip = status.addresses?.find(({ type }) => type === 'InternalIP')?.address;
  return ip === undefined ? undefined : [{ ip }];
}

type Recorder = Pick<EventRecorder, 'normal' | 'warning'>;

const MUTE: Recorder = { normal() {}, warning() {} };

/** One node, as the place where pods run. */
export class Host {
  readonly provider: Provider;
  readonly allocations: Allocations;
  readonly #events: EventRecorder;
  #node: Node;
  #isDown: boolean;
  #addresses: readonly HostIP[] | undefined;

  constructor(node: Node, provider: Provider, events: EventRecorder, demands: Demands) {
    this.allocations = new Allocations(demands);
    this.#node = node;
    this.#isDown = isDown(node);
    this.#addresses = addressesOf(node);
    this.provider = provider;
    this.#events = events;
  }

  get node(): Node {
    return this.#node;
  }

  /** Each pod asks about its node many times, so the answers are worked out here. */
  set node(node: Node) {
    const addresses = addressesOf(node);
    this.#node = node;
    this.#isDown = isDown(node);
    if (!equal(addresses, this.#addresses)) this.#addresses = addresses;
  }

  get isDown(): boolean {
    return this.#isDown;
  }

  /** Nothing is heard from a node that is down. */
  get events(): Recorder {
    return this.#isDown ? MUTE : this.#events;
  }

  /** The same list for all of its pods. */
  get addresses(): readonly HostIP[] | undefined {
    return this.#addresses;
  }

  get address(): string | undefined {
    return this.#addresses?.[0]?.ip;
  }
}

import type { EventRecorder } from '../../client/events.ts';
import { own } from '../../kube/json.ts';
import type { HostIP, Node } from '../../kube/types.ts';
import type { Provider } from '../provider.ts';
import { Allocations } from './admission.ts';
import type { Demands } from './demands.ts';

/** On a Node, with any value but `false`: the node acts as if its cable were cut, until this is taken off. */
export const FAIL_ANNOTATION = 'kubetwin.dev/fail';

export const isDown = ({ metadata }: Node): boolean =>
  (own(metadata.annotations, FAIL_ANNOTATION) ?? 'false') !== 'false';

type Recorder = Pick<EventRecorder, 'normal' | 'warning'>;

const MUTE: Recorder = { normal() {}, warning() {} };

/** One node, as the place where pods run. */
export class Host {
  node: Node;
  readonly provider: Provider;
  readonly allocations: Allocations;
  readonly #events: EventRecorder;
  #addresses: readonly HostIP[] | undefined;

  constructor(node: Node, provider: Provider, events: EventRecorder, demands: Demands) {
    this.allocations = new Allocations(demands);
    this.node = node;
    this.provider = provider;
    this.#events = events;
  }

  /** Nothing is heard from a node that is down. */
  get events(): Recorder {
    return isDown(this.node) ? MUTE : this.#events;
  }

  /** The same list for all of its pods. */
  get addresses(): readonly HostIP[] | undefined {
    const ip = this.address;
    if (ip !== this.#addresses?.[0]?.ip) this.#addresses = ip === undefined ? undefined : [{ ip }];
    return this.#addresses;
  }

  get address(): string | undefined {
    return this.node.status.addresses?.find(({ type }) => type === 'InternalIP')?.address;
  }
}

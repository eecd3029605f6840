// Which pods may be at the site. It is kept in the cluster, since a pod can be removed while we are not running.
// A finalizer would do too, but would block a forced deletion and outlast an uninstalled node.
import type { ComponentContext } from '../../../client/component.ts';
import { ignoreAlreadyExists, ignoreNotFound } from '../../../kube/errors.ts';
import { isObject } from '../../../kube/json.ts';
import type { ObjectRef } from '../../../kube/kind.ts';
import { ConfigMap, type Container, type Pod } from '../../../kube/types.ts';
import { LEASE_NAMESPACE } from '../../kubelet/lease.ts';
import { jsonOf } from './answers.ts';
import { offloaded } from './offloaded-pod.ts';

const NODE_LABEL = 'kubetwin.dev/interlink-node';
const VERSION = '1';

const refOf = ({ metadata }: Pod): ObjectRef => ({ namespace: LEASE_NAMESPACE, name: `interlink-job-${metadata.uid}` });

/** Enough for a site to delete it by, and nothing that may be secret. */
function outlineOf(pod: Pod): object {
  const { namespace, name, uid } = pod.metadata;
  const { containers, initContainers } = offloaded(pod).spec;
  const outline = (each: Container): Partial<Container> => ({ name: each.name, image: each.image });
  return {
    metadata: { namespace, name, uid },
    spec: { containers: containers?.map(outline), initContainers: initContainers?.map(outline) },
  };
}

const isOutline = (value: unknown): value is Pod =>
  isObject(value) && isObject(value.metadata) && typeof value.metadata.uid === 'string' && isObject(value.spec);

export class Ledger {
  readonly #context: ComponentContext;
  readonly #nodeName: string;

  constructor(context: ComponentContext, nodeName: string) {
    this.#context = context;
    this.#nodeName = nodeName;
  }

  has(pod: Pod): boolean {
    return this.#context.informers.of(ConfigMap).get(refOf(pod)) !== undefined;
  }

  /** In outline. */
  pods(): Pod[] {
    return this.#context.informers
      .of(ConfigMap)
      .inNamespace(LEASE_NAMESPACE)
      .filter(({ metadata, data }) => metadata.labels?.[NODE_LABEL] === this.#nodeName && data?.version === VERSION)
      .map(({ data }) => jsonOf(data?.pod ?? ''))
      .filter(isOutline);
  }

  async enter(pod: Pod): Promise<void> {
    if (this.has(pod)) return;
    const metadata = { ...refOf(pod), labels: { [NODE_LABEL]: this.#nodeName } };
    const data = { version: VERSION, pod: JSON.stringify(outlineOf(pod)) };
    await this.#context.client.create(ConfigMap, { metadata, data }).catch(ignoreAlreadyExists);
  }

  async strike(pod: Pod): Promise<void> {
    await this.#context.client.delete(ConfigMap, refOf(pod)).catch(ignoreNotFound);
  }
}

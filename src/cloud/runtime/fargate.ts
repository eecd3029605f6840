// Fargate: admission hands a pod that matches a profile to a scheduler that makes a node just for it.
import { type ComponentContext, onStop } from '../../client/component.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { ignoreNotFound } from '../../kube/errors.ts';
import { own } from '../../kube/json.ts';
import { Pod } from '../../kube/types.ts';
import type { Fleet } from '../../node/fleet.ts';
import { onCreate, type Plugin } from '../../registry/admission/plugin.ts';
import type { FargateProfile } from '../model/resource.ts';
import { fargateGroupName, fargateGroupOf, PROFILE_LABEL, profileFor } from './fargate-nodes.ts';

const SCHEDULER = 'fargate-scheduler';

type Context = ComponentContext & { readonly fleet: Fleet };

export class Fargate {
  #profiles: readonly FargateProfile[] = [];
  /** By uid. */
  readonly #pods = new Map<string, Pod>();
  readonly #withNodes = new Set<string>();
  #queue: WorkQueue | undefined;

  readonly plugin: Plugin = {
    name: 'Fargate',
    mutate: [
      onCreate(Pod, (pod, { target }) => {
        const profile = profileFor(pod, target.namespace, this.#profiles);
        if (profile === undefined) return undefined;
        const labels = { ...pod.metadata.labels, [PROFILE_LABEL]: profile.name };
        return { ...pod, metadata: { ...pod.metadata, labels }, spec: { ...pod.spec, schedulerName: SCHEDULER } };
      }),
    ],
  };

  /** The scheduler starts with the first profile. */
  setProfiles(profiles: readonly FargateProfile[], connect: () => Context): void {
    if (profiles.length === this.#profiles.length && profiles.every((each) => this.#profiles.includes(each))) return;
    this.#profiles = profiles;
    this.#queue ??= this.#start(connect());
    for (const uid of this.#pods.keys()) this.#queue.add(uid);
  }

  /** The names of the groups that hold the nodes of these pods. */
  groupsFor(pods: readonly Pod[]): string[] {
    return pods.filter((pod) => this.#profileOf(pod)).map(({ metadata }) => fargateGroupName(metadata.uid));
  }

  #profileOf({ metadata }: Pod): FargateProfile | undefined {
    return this.#profiles.find(({ name }) => name === own(metadata.labels, PROFILE_LABEL));
  }

  #start(context: Context): WorkQueue {
    const { clock, logger, informers } = context;
    const queue = new WorkQueue({ name: SCHEDULER, clock, logger, process: (uid) => this.#place(context, uid) });
    informers.of(Pod).onChange((pod, previous) => {
      const known = pod ?? previous;
      if (known?.spec.schedulerName !== SCHEDULER) return;
      const { uid } = known.metadata;
      if (pod) this.#pods.set(uid, pod);
      else this.#pods.delete(uid);
      queue.add(uid);
    });
    onStop(context, () => queue.stop());
    queue.start();
    return queue;
  }

  async #place({ client, fleet }: Context, uid: string): Promise<void> {
    const pod = this.#pods.get(uid);
    if (pod === undefined) {
      await fleet.removeGroup(fargateGroupName(uid));
      this.#withNodes.delete(uid);
      return;
    }
    const { metadata, spec } = pod;
    const profile = this.#profileOf(pod);
    if (profile === undefined) {
      // Deleting a profile deletes the pods that run under it.
      if (spec.nodeName && !metadata.deletionTimestamp) await client.delete(Pod, metadata).catch(ignoreNotFound);
      return;
    }
    if (spec.schedulingGates?.length) return;
    if (!this.#withNodes.has(uid)) await fleet.setGroup(fargateGroupOf(pod, profile));
    this.#withNodes.add(uid);
    const [node] = fleet.members(fargateGroupName(uid));
    if (node === undefined || spec.nodeName || metadata.deletionTimestamp) return;
    const binding = {
      apiVersion: 'v1',
      kind: 'Binding',
      metadata: { name: metadata.name, uid },
      target: { kind: 'Node', name: node.name },
    };
    await client.subresource('create', Pod, metadata, 'binding', binding);
  }
}

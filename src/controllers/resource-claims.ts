// Makes ResourceClaims from pods' templates, and takes back reservations and devices once the pods are done.
import { ignoreNotFound, messageOf, StatusError } from '../kube/errors.ts';
import { quote } from '../kube/json.ts';
import { keyOf } from '../kube/kind.ts';
import { controllerOf, controllerReference } from '../kube/owners.ts';
import { isTerminal } from '../kube/pods.ts';
import { ALLOCATION_FINALIZER, isReservedFor, reservedFor, resourceClaimName } from '../kube/resource-claims.ts';
import {
  Pod,
  type PodResourceClaim,
  ResourceClaim,
  type ResourceClaimConsumerReference,
  ResourceClaimTemplate,
} from '../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from './controller.ts';
import { removeFinalizer } from './metadata.ts';

const NAME = 'resourceclaim-controller';
const COMPONENT = 'resource_claim';
const ENTRY_ANNOTATION = 'resource.kubernetes.io/pod-claim-name';
const LONGEST_PREFIX = 57;

const isDone = (pod: Pod): boolean =>
  isTerminal(pod) || (Boolean(pod.metadata.deletionTimestamp) && !pod.spec.nodeName);

const byTemplate = ({ metadata: { namespace }, spec }: Pod): string[] | undefined =>
  spec.resourceClaims?.flatMap(({ resourceClaimTemplateName: name }) => (name ? keyOf({ namespace, name }) : []));

/** Both parts are cut in proportion, so that neither disappears from a long name. */
function prefixFor(podName: string, entryName: string): string {
  const { length } = `${podName}-${entryName}-`;
  if (length <= LONGEST_PREFIX) return `${podName}-${entryName}-`;
  return [podName, entryName]
    .map((part) => part.slice(0, Math.floor((part.length * LONGEST_PREFIX) / length)))
    .join('-');
}

async function claimFromTemplate(
  pod: Pod,
  entry: PodResourceClaim,
  { client, informers }: ReconcileContext,
): Promise<ResourceClaim> {
  const { namespace, name, uid } = pod.metadata;
  const made = informers
    .of(ResourceClaim)
    .ownedBy(uid)
    .find(({ metadata }) => metadata.annotations?.[ENTRY_ANNOTATION] === entry.name);
  if (made) return made;
  const templateName = entry.resourceClaimTemplateName ?? '';
  const template = informers.of(ResourceClaimTemplate).get({ namespace, name: templateName });
  if (template === undefined) {
    throw new Error(
      `resource claim template ${quote(templateName)}: resourceclaimtemplate.resource.k8s.io ${quote(templateName)} not found`,
    );
  }
  const { metadata, spec } = template.spec;
  return client.create(ResourceClaim, {
    metadata: {
      namespace,
      generateName: prefixFor(name, entry.name),
      labels: metadata.labels,
      annotations: { ...metadata.annotations, [ENTRY_ANNOTATION]: entry.name },
      ownerReferences: [controllerReference(pod)],
    },
    spec,
  });
}

const podsClaims = defineController({
  name: NAME,
  component: COMPONENT,
  for: Pod,
  cares: ({ spec }) => spec.resourceClaims !== undefined,
  setUp(context) {
    const pods = context.informers.of(Pod);
    context.watch(ResourceClaimTemplate, (template) => {
      for (const { metadata } of template ? pods.lookup(byTemplate, keyOf(template.metadata)) : [])
        context.enqueue(metadata);
    });
  },
  owns: [ResourceClaim],
  async reconcile(pod, context) {
    if (pod.metadata.deletionTimestamp || isTerminal(pod)) return;
    const { client, informers, events } = context;
    const { namespace, name } = pod.metadata;
    const statuses = new Map(pod.status.resourceClaimStatuses?.map((status) => [status.name, status]));
    let changed = false;
    for (const entry of pod.spec.resourceClaims ?? []) {
      const claimName = resourceClaimName(pod, entry);
      const claim = claimName ? informers.of(ResourceClaim).get({ namespace, name: claimName }) : undefined;
      // A pod that was bound by someone else still has to be among the claim's users.
      if (claim?.status.allocation && pod.spec.nodeName && !isReservedFor(claim, pod)) {
        await client.updateStatus(ResourceClaim, reservedFor(claim, pod));
      }
      if (claim || claimName === null || !entry.resourceClaimTemplateName) continue;
      try {
        const { metadata } = await claimFromTemplate(pod, entry, context);
        statuses.set(entry.name, { name: entry.name, resourceClaimName: metadata.name });
        changed = true;
      } catch (error) {
        events.warning(pod, 'FailedResourceClaimCreation', `PodResourceClaim ${entry.name}: ${messageOf(error)}`);
        if (error instanceof StatusError) throw error;
      }
    }
    if (!changed) return;
    const patch = { metadata: { name, namespace }, status: { resourceClaimStatuses: [...statuses.values()] } };
    await client.apply(Pod, patch, { subresource: 'status', fieldManager: 'ResourceClaimController', force: true });
  },
});

const claimsPods = defineController({
  name: NAME,
  component: COMPONENT,
  for: ResourceClaim,
  setUp(context) {
    context.follow(Pod, (pod, previous) => {
      const user = pod ?? previous;
      if (user?.spec.resourceClaims === undefined || (pod && !isDone(pod))) return;
      for (const entry of user.spec.resourceClaims) {
        const name = resourceClaimName(user, entry);
        if (name) context.enqueue({ namespace: user.metadata.namespace, name });
      }
    });
  },
  async reconcile(stored, { client, informers }) {
    const { namespace, deletionTimestamp, finalizers } = stored.metadata;
    const podNamed = async (name: string): Promise<Pod | undefined> =>
      informers.of(Pod).get({ namespace, name }) ?? client.find(Pod, { namespace, name });
    const isInUse = async ({ apiGroup, resource, name, uid }: ResourceClaimConsumerReference): Promise<boolean> => {
      if (apiGroup || resource !== 'pods') return true;
      const pod = await podNamed(name);
      return pod?.metadata.uid === uid && !isDone(pod);
    };
    const { reservedFor: before = [], allocation } = stored.status;
    const inUse = await Promise.all(before.map(isInUse));
    const users = before.filter((_, i) => inUse[i]);

    const isOurs = finalizers?.includes(ALLOCATION_FINALIZER) === true;
    const givesBack = isOurs && users.length === 0 && (before.length > 0 || Boolean(deletionTimestamp));
    let claim = stored;
    if (users.length < before.length || (givesBack && allocation)) {
      claim = await client.updateStatus(ResourceClaim, {
        ...claim,
        status: givesBack ? {} : { ...claim.status, reservedFor: users },
      });
    }
    if (givesBack) await removeFinalizer(client, ResourceClaim, claim, ALLOCATION_FINALIZER);

    const owner = controllerOf(claim);
    if (users.length > 0 || deletionTimestamp || owner?.kind !== 'Pod' || owner.apiVersion !== 'v1') return;
    const pod = informers.of(Pod).get({ namespace, name: owner.name });
    if (pod && (pod.metadata.uid !== owner.uid || isDone(pod)))
      await client.delete(ResourceClaim, claim.metadata).catch(ignoreNotFound);
  },
});

export const resourceClaims: Controller = {
  name: NAME,
  async start(context) {
    await Promise.all([podsClaims.start(context), claimsPods.start(context)]);
  },
};

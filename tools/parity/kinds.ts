// Where each kind lives, so that cases can write `pods/web` for a whole path.

/** Kinds by API version. A leading `/` marks a cluster-scoped kind. */
const KINDS = {
  v1: 'Binding ConfigMap Endpoints Event LimitRange /Namespace /Node /PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount',
  'admissionregistration.k8s.io/v1':
    '/MutatingWebhookConfiguration /ValidatingAdmissionPolicy /ValidatingAdmissionPolicyBinding /ValidatingWebhookConfiguration',
  'apiextensions.k8s.io/v1': '/CustomResourceDefinition',
  'apiregistration.k8s.io/v1': '/APIService',
  'apps/v1': 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet',
  'authentication.k8s.io/v1': '/SelfSubjectReview /TokenReview',
  'authorization.k8s.io/v1':
    'LocalSubjectAccessReview /SelfSubjectAccessReview /SelfSubjectRulesReview /SubjectAccessReview',
  'autoscaling/v2': 'HorizontalPodAutoscaler',
  'batch/v1': 'CronJob Job',
  'certificates.k8s.io/v1': '/CertificateSigningRequest',
  'coordination.k8s.io/v1': 'Lease',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'flowcontrol.apiserver.k8s.io/v1': '/FlowSchema /PriorityLevelConfiguration',
  'networking.k8s.io/v1': 'Ingress /IngressClass /IPAddress NetworkPolicy /ServiceCIDR',
  'node.k8s.io/v1': '/RuntimeClass',
  'policy/v1': 'PodDisruptionBudget',
  'rbac.authorization.k8s.io/v1': '/ClusterRole /ClusterRoleBinding Role RoleBinding',
  'resource.k8s.io/v1': '/DeviceClass ResourceClaim ResourceClaimTemplate /ResourceSlice',
  'scheduling.k8s.io/v1': '/PriorityClass',
  'storage.k8s.io/v1': '/CSIDriver /CSINode CSIStorageCapacity /StorageClass /VolumeAttachment /VolumeAttributesClass',
  '{{ns}}.parity.test/v1': '/Gadget Widget',
};

const pluralOf = (kind: string): string =>
  kind.toLowerCase().replace(/ss$/, 'sse').replace(/y$/, 'ie').replace(/s$/, '') + 's';

interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

const RESOURCES = Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
  kinds.split(' ').map((entry) => {
    const kind = entry.replace('/', '');
    return { apiVersion, kind, plural: pluralOf(kind), namespaced: entry === kind };
  }),
);

/** Finds a resource by its kind or its plural. */
export function resource(name: string): Resource {
  const found = RESOURCES.find(({ kind, plural }) => kind === name || plural === name);
  if (!found) throw new Error(`unknown kind ${name}: add it to kinds.ts or write the whole path`);
  return found;
}

/** Expands `plural[/name[/subresource]][?query]`; a whole path stays as it is. */
export function pathOf(
  reference: string,
  { apiVersion, namespace = '{{ns}}' }: { apiVersion?: string; namespace?: string } = {},
): string {
  if (reference.startsWith('/')) return reference;
  const found = resource(reference.split(/[/?]/)[0] ?? '');
  const version = apiVersion ?? found.apiVersion;
  return `/${version === 'v1' ? 'api' : 'apis'}/${version}/${found.namespaced ? `namespaces/${namespace}/` : ''}${reference}`;
}

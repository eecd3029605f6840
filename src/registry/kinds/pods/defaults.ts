import { isEmpty, omit, own, withDefaults, withField } from '../../../kube/json.ts';
import { containerTotals, isHugePages, isPodLevelResource, type ResourceList } from '../../../kube/pods.ts';
import { formatQuantity, quantityOf, roundUpToMilli } from '../../../kube/quantity.ts';
import type {
  Container,
  ContainerStatus,
  DownwardAPIProjection,
  EnvVar,
  LifecycleHandler,
  ObjectFieldSelector,
  ObjectMeta,
  PersistentVolumeClaimSpec,
  Pod,
  PodSpec,
  PodStatus,
  PodTemplateSpec,
  Probe,
  ResourceRequirements,
  Volume,
  VolumeProjection,
} from '../../../kube/types.ts';
import { edit, editAllContainers, editEach, editRunningContainers } from './edit.ts';

/** Amounts finer than a thousandth are rounded up. */
export function defaultResourceList(list: ResourceList): ResourceList {
  let result = list;
  for (const name in list) {
    if (!/[une.]/.test(list[name] as string)) continue;
    const amount = quantityOf(list[name]);
    const rounded = roundUpToMilli(amount);
    if (rounded !== amount) result = { ...result, [name]: formatQuantity(rounded) };
  }
  return result;
}

function defaultResources(resources: ResourceRequirements): ResourceRequirements {
  return edit(edit(resources, 'limits', defaultResourceList), 'requests', defaultResourceList);
}

const HOST = String.raw`(?:[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?(?:\.[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?)*|\[[a-fA-F\d:]+\])`;
const PATH_PART = String.raw`[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*`;
const DIGEST = String.raw`@(?:sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128})`;
const LATEST_IMAGE = new RegExp(
  String.raw`^(?![a-f\d]{64}$)(?:${HOST}(?::\d+)?/)?${PATH_PART}(?:/${PATH_PART})*(?::latest(?:${DIGEST})?)?$`,
);

const MAX_IMAGE_LENGTH = 255;

/** A reference that does not parse has no tag, and so is not `latest`. */
const pullPolicyFor = (image = ''): string =>
  image.length <= MAX_IMAGE_LENGTH && LATEST_IMAGE.test(image) ? 'Always' : 'IfNotPresent';

const defaultFieldRef = (selector: ObjectFieldSelector): ObjectFieldSelector =>
  withDefaults(selector, { apiVersion: 'v1' });
const defaultEnvVar = (variable: EnvVar): EnvVar =>
  edit(variable, 'valueFrom', (source) => edit(source, 'fieldRef', defaultFieldRef));

function defaultHandler<T extends LifecycleHandler | Probe>(handler: T): T {
  const { httpGet } = handler;
  return httpGet ? withField(handler, 'httpGet', withDefaults(httpGet, { path: '/', scheme: 'HTTP' })) : handler;
}

const PROBE_DEFAULTS = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };

function defaultProbe(probe: Probe): Probe {
  return edit(defaultHandler(withDefaults(probe, PROBE_DEFAULTS)), 'grpc', (grpc) =>
    withDefaults(grpc, { service: '' }),
  );
}

function defaultContainer(container: Container): Container {
  let result = withDefaults(container, {
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    imagePullPolicy: container.imagePullPolicy ?? pullPolicyFor(container.image),
  });
  result = editEach(result, 'ports', (port) => withDefaults(port, { protocol: 'TCP' }));
  result = editEach(result, 'env', defaultEnvVar);
  result = edit(result, 'resources', defaultResources);
  result = edit(result, 'livenessProbe', defaultProbe);
  result = edit(result, 'readinessProbe', defaultProbe);
  result = edit(result, 'startupProbe', defaultProbe);
  return edit(result, 'lifecycle', (hooks) =>
    edit(edit(hooks, 'postStart', defaultHandler), 'preStop', defaultHandler),
  );
}

export function defaultClaimSpec(spec: PersistentVolumeClaimSpec): PersistentVolumeClaimSpec {
  return edit(withDefaults(spec, { volumeMode: 'Filesystem' }), 'resources', defaultResources);
}

function defaultDownwardApi(source: DownwardAPIProjection): DownwardAPIProjection {
  return editEach(source, 'items', (file) => edit(file, 'fieldRef', defaultFieldRef));
}

function defaultProjection(projection: VolumeProjection): VolumeProjection {
  const result = edit(projection, 'downwardAPI', defaultDownwardApi);
  return edit(result, 'serviceAccountToken', (token) => withDefaults(token, { expirationSeconds: 3600 }));
}

const FILE_MODE = { defaultMode: 0o644 };

const SOURCE_DEFAULTS: Readonly<Record<string, object>> = {
  hostPath: { type: '' },
  secret: FILE_MODE,
  configMap: FILE_MODE,
  downwardAPI: FILE_MODE,
  projected: FILE_MODE,
  iscsi: { iscsiInterface: 'default' },
  rbd: { pool: 'rbd', user: 'admin', keyring: '/etc/ceph/keyring' },
  azureDisk: { cachingMode: 'ReadWrite', fsType: 'ext4', readOnly: false, kind: 'Shared' },
  scaleIO: { storageMode: 'ThinProvisioned', fsType: 'xfs' },
};

/** For a pod's volume, or the spec of a PersistentVolume. */
export function defaultVolumeSources<T extends object>(holder: T): T {
  let result = holder;
  for (const key in holder) {
    const defaults = own(SOURCE_DEFAULTS, key);
    if (defaults) result = withField(result, key, withDefaults(holder[key] as object, defaults) as T[typeof key]);
  }
  return result;
}

function defaultVolume(volume: Volume): Volume {
  if (Object.keys(volume).length === 1) return { ...volume, emptyDir: {} };
  let result = defaultVolumeSources(volume);
  result = edit(result, 'downwardAPI', defaultDownwardApi);
  result = edit(result, 'projected', (projected) => editEach(projected, 'sources', defaultProjection));
  return edit(result, 'ephemeral', (source) =>
    edit(source, 'volumeClaimTemplate', (template) => edit(template, 'spec', defaultClaimSpec)),
  );
}

const SPEC_DEFAULTS = {
  restartPolicy: 'Always',
  terminationGracePeriodSeconds: 30,
  dnsPolicy: 'ClusterFirst',
  securityContext: {},
  schedulerName: 'default-scheduler',
};

/** The defaults that pods and pod templates share. */
function defaultPodSpec(spec: PodSpec): PodSpec {
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  let result = withDefaults(spec, SPEC_DEFAULTS);
  result = withField(withField(result, 'serviceAccountName', account), 'serviceAccount', account);
  result = editEach(result, 'volumes', defaultVolume);
  result = editAllContainers(result, defaultContainer);
  return edit(edit(result, 'overhead', defaultResourceList), 'resources', defaultResources);
}

const RETIRED_ANNOTATIONS = ['alpha', 'beta'].flatMap((stage) => [
  `pod.${stage}.kubernetes.io/init-containers`,
  `pod.${stage}.kubernetes.io/init-container-statuses`,
]);

function withoutRetiredAnnotations<T extends ObjectMeta>(metadata: T): T {
  const rest = metadata.annotations && omit(metadata.annotations, ...RETIRED_ANNOTATIONS);
  return withField(metadata, 'annotations', isEmpty(rest) ? undefined : rest);
}

export function defaultPodTemplate(template: PodTemplateSpec): PodTemplateSpec {
  return edit(edit(template, 'spec', defaultPodSpec), 'metadata', withoutRetiredAnnotations);
}

function requestingLimits(container: Container): Container {
  const { limits, requests } = container.resources;
  if (limits === undefined) return container;
  return edit(container, 'resources', (resources) =>
    withField(resources, 'requests', requests === undefined ? limits : withDefaults(requests, limits)),
  );
}

function totalsOf(spec: PodSpec, side: 'requests' | 'limits', isWanted: (name: string) => boolean): ResourceList {
  const wanted = [...containerTotals(spec, side)].filter(([name]) => isWanted(name));
  return Object.fromEntries(wanted.map(([name, amount]) => [name, formatQuantity(amount)]));
}

/** Pod-level requests come from the containers' requests, or else from the pod's limits. */
function defaultPodLevelResources(resources: ResourceRequirements, spec: PodSpec): ResourceRequirements {
  if (!resources.limits && !resources.requests) return resources;
  const hugePages = totalsOf(spec, 'limits', (name) => isHugePages(name) && !resources.requests?.[name]);
  const limits = withDefaults(resources.limits ?? {}, hugePages);
  if (isEmpty(limits)) return resources;
  const requests = withDefaults(resources.requests ?? {}, {
    ...Object.fromEntries(Object.entries(limits).filter(([name]) => isPodLevelResource(name))),
    ...totalsOf(spec, 'requests', (name) => name === 'cpu' || name === 'memory'),
  });
  return withField(withField(resources, 'limits', limits), 'requests', isEmpty(requests) ? undefined : requests);
}

function exposingPorts(container: Container): Container {
  return editEach(container, 'ports', (port) => withDefaults(port, { hostPort: port.containerPort || undefined }));
}

/** Adds what only a pod gets, so that a template stays as its author wrote it. */
function defaultOwnSpec(given: PodSpec): PodSpec {
  const spec = editRunningContainers(withDefaults(given, { enableServiceLinks: true }), requestingLimits);
  let result = defaultPodSpec(edit(spec, 'resources', (resources) => defaultPodLevelResources(resources, spec)));
  if (result.hostNetwork) result = editRunningContainers(result, exposingPorts);
  return edit(result, 'terminationGracePeriodSeconds', (seconds) => (seconds < 0 ? 1 : seconds));
}

/** A memo of a pure function: the pods of one template arrive with the same spec. */
const defaultedSpecs = new WeakMap<PodSpec, PodSpec>();

function defaultedOnce(given: PodSpec): PodSpec {
  let spec = defaultedSpecs.get(given);
  if (spec === undefined) defaultedSpecs.set(given, (spec = defaultOwnSpec(given)));
  return spec;
}

function defaultContainerStatus(status: ContainerStatus): ContainerStatus {
  return edit(edit(status, 'allocatedResources', defaultResourceList), 'resources', defaultResources);
}

/** `podIP` is the first of `podIPs`, and wins where they disagree. */
function defaultStatus(status: PodStatus): PodStatus {
  const first = status.podIPs?.[0]?.ip || undefined;
  let result = status;
  if (status.podIP === undefined) result = withField(status, 'podIP', first);
  else if (status.podIP !== first) result = { ...status, podIPs: [{ ip: status.podIP }] };
  result = editEach(result, 'initContainerStatuses', defaultContainerStatus);
  return editEach(result, 'containerStatuses', defaultContainerStatus);
}

export function defaultPod(pod: Pod, old: Pod | undefined): Pod {
  let result = pod.spec === old?.spec ? pod : edit(pod, 'spec', defaultedOnce);
  if (pod.status !== old?.status) result = edit(result, 'status', defaultStatus);
  return pod.metadata.annotations === old?.metadata.annotations
    ? result
    : edit(result, 'metadata', withoutRetiredAnnotations);
}

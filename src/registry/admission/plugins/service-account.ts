import { setTimeout as pause } from 'node:timers/promises';
import type { Awaitable } from '../../../kube/awaitable.ts';
import { copyWith, deepFreeze, quote, withField } from '../../../kube/json.ts';
import { seconds } from '../../../kube/time.ts';
import { type Container, Pod, type PodSpec, ServiceAccount } from '../../../kube/types.ts';
import type { Services } from '../../context.ts';
import { editRunningContainers } from '../../kinds/pods/edit.ts';
import type { AdmissionRequest } from '../admission.ts';
import { onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';
import { isMirrorPod, secretUses, usesSecrets } from './pod-references.ts';

const DEFAULT_ACCOUNT = 'default';
const VOLUME_PREFIX = 'kube-api-access-';
const MOUNT_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
/** How long a pod waits, in wall time, for the controller to give a new namespace its default account. */
const PATIENCE = seconds(1);

/** Every pod's token volume shares this. */
const TOKEN_PROJECTION = deepFreeze({
  sources: [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    {
      downwardAPI: { items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }] },
    },
  ],
  defaultMode: 0o644,
});

function withToken(spec: PodSpec, { random }: Services): PodSpec {
  const { volumes = [] } = spec;
  const present = volumes.find(({ name }) => name.startsWith(VOLUME_PREFIX));
  const name = present?.name ?? VOLUME_PREFIX + random.suffix();
  const mounts = [{ name, readOnly: true, mountPath: MOUNT_PATH }];
  const mount = (container: Container): Container =>
    container.volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH)
      ? container
      : withField(container, 'volumeMounts', container.volumeMounts?.concat(mounts) ?? mounts);
  const mounted = editRunningContainers(spec, mount);
  if (present || mounted === spec) return mounted;
  return copyWith(mounted, { volumes: volumes.concat([{ name, projected: TOKEN_PROJECTION }]) });
}

function accountOf(name: string, request: AdmissionRequest): ServiceAccount {
  const { namespace } = request.target;
  const account = request.context.services.objects.get(ServiceAccount, name, namespace);
  if (account) return account;
  throw refusal(
    request,
    `error looking up service account ${namespace}/${name}: serviceaccount ${quote(name)} not found`,
  );
}

async function defaultAccountAppears({ objects, backends }: Services, namespace: string): Promise<void> {
  const appeared = new AbortController();
  const stop = objects.subscribe(ServiceAccount, (account) => {
    if (account?.metadata.name === DEFAULT_ACCOUNT && account.metadata.namespace === namespace) appeared.abort();
  });
  await pause(PATIENCE, undefined, { signal: AbortSignal.any([appeared.signal, backends.signal]) }).catch(() => {});
  stop();
}

function withAccount(pod: Pod, name: string, request: AdmissionRequest): Pod {
  const account = accountOf(name, request);
  let spec: PodSpec = copyWith(pod.spec, { serviceAccountName: name, serviceAccount: name });
  if (spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true) {
    spec = withToken(spec, request.context.services);
  }
  const { imagePullSecrets } = account;
  if (!spec.imagePullSecrets && imagePullSecrets) spec = { ...spec, imagePullSecrets };
  return withField(pod, 'spec', spec);
}

function admit(pod: Pod, request: AdmissionRequest): Awaitable<Pod> {
  if (isMirrorPod(pod)) {
    checkMirrorPod(pod.spec, request);
    return pod;
  }
  const { services } = request.context;
  const { namespace } = request.target;
  const name = pod.spec.serviceAccountName || DEFAULT_ACCOUNT;
  const admitted = (): Pod => {
    const changed = withAccount(pod, name, request);
    checkMountableSecrets(changed.spec, request);
    return changed;
  };
  if (name !== DEFAULT_ACCOUNT || services.objects.get(ServiceAccount, name, namespace)) return admitted();
  return services.clock.track(defaultAccountAppears(services, namespace)).then(admitted);
}

function checkMirrorPod(spec: PodSpec, request: AdmissionRequest): void {
  if (spec.serviceAccountName) throw refusal(request, 'a mirror pod may not reference service accounts');
  if (usesSecrets(spec)) throw refusal(request, 'a mirror pod may not reference secrets');
  if (spec.volumes?.some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken))) {
    throw refusal(request, 'a mirror pod may not use ServiceAccountToken volume projections');
  }
}

function checkMountableSecrets(spec: PodSpec, request: AdmissionRequest): void {
  const { serviceAccountName: name } = spec;
  if (!name)
    throw refusal(request, `no service account specified for pod ${request.target.namespace}/${request.target.name}`);
  const { metadata, secrets = [], imagePullSecrets = [] } = accountOf(name, request);
  const enforced = metadata.annotations?.['kubernetes.io/enforce-mountable-secrets'];
  if (enforced === undefined || !/^(1|t|T|true|True|TRUE)$/.test(enforced)) return;
  const refuse = (what: string, noun: string): Error =>
    refusal(request, `${what} is not allowed because service account ${name} does not reference that ${noun}`);
  for (const { secret, where } of secretUses(spec)) {
    if (!secrets.some((each) => each.name === secret)) throw refuse(`${where} secret.secretName="${secret}"`, 'secret');
  }
  for (const [index, { name: secret = '' }] of (spec.imagePullSecrets ?? []).entries()) {
    if (imagePullSecrets.some((each) => each.name === secret)) continue;
    throw refuse(`imagePullSecrets[${index}].name="${secret}"`, 'imagePullSecret');
  }
}

export const serviceAccount: Plugin = {
  name: 'ServiceAccount',
  mutate: [onCreate(Pod, admit)],
  validate: [
    onCreate(Pod, (pod, request) => (isMirrorPod(pod) ? checkMirrorPod : checkMountableSecrets)(pod.spec, request)),
    onUpdate(
      Pod,
      ({ spec: { serviceAccountName, ephemeralContainers } }, request) =>
        checkMountableSecrets({ serviceAccountName, ephemeralContainers, containers: [] }, request),
      'ephemeralcontainers',
    ),
  ],
};

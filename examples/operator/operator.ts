// Keeps a Deployment for each Website. It knows nothing of kubetwin.
import {
  AppsV1Api,
  CustomObjectsApi,
  type Informer,
  type KubeConfig,
  type KubernetesObject,
  makeInformer,
  PatchStrategy,
  setHeaderOptions,
  type V1Deployment,
} from '@kubernetes/client-node';

export interface Website extends KubernetesObject {
  metadata: { name: string; namespace: string; uid: string };
  spec: { image: string; replicas?: number };
  status?: { readyReplicas: number };
}

const WEBSITES = { group: 'example.com', version: 'v1', plural: 'websites' };
const APPLY = setHeaderOptions('Content-Type', PatchStrategy.ServerSideApply);
const RETRY_MS = 100;

function deploymentFor({ metadata: { name, uid }, spec: { image, replicas } }: Website): V1Deployment {
  const labels = { 'example.com/website': name };
  const owner = { apiVersion: 'example.com/v1', kind: 'Website', name, uid, controller: true };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, ownerReferences: [owner] },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image }] } },
    },
  };
}

/** Resolves with a function that stops the operator. */
export async function startOperator(config: KubeConfig): Promise<() => Promise<void>> {
  const apps = config.makeApiClient(AppsV1Api);
  const custom = config.makeApiClient(CustomObjectsApi);
  const websites = makeInformer<Website>(config, '/apis/example.com/v1/websites', () =>
    custom.listClusterCustomObject(WEBSITES),
  );
  const deployments = makeInformer(config, '/apis/apps/v1/deployments', () => apps.listDeploymentForAllNamespaces());
  let running = true;
  let queue = Promise.resolve();

  async function reconcile(name: string, namespace: string): Promise<void> {
    const website = websites.get(name, namespace);
    if (!running || website === undefined) return;
    const { status } = await apps.patchNamespacedDeployment(
      { name, namespace, body: deploymentFor(website), fieldManager: 'website-operator', force: true },
      APPLY,
    );
    const readyReplicas = status?.readyReplicas ?? 0;
    if (website.status?.readyReplicas === readyReplicas) return;
    const body = { ...website, status: { readyReplicas } };
    await custom.replaceNamespacedCustomObjectStatus({ ...WEBSITES, name, namespace, body });
  }

  function later(action: () => unknown): void {
    setTimeout(() => running && action(), RETRY_MS).unref();
  }

  function enqueue({ metadata }: KubernetesObject): void {
    const { name = '', namespace = '' } = metadata ?? {};
    queue = queue.then(() => reconcile(name, namespace)).catch(() => later(() => enqueue({ metadata })));
  }

  const informers: Informer<KubernetesObject>[] = [websites, deployments];
  for (const informer of informers) {
    informer.on('change', enqueue);
    informer.on('error', () => later(() => informer.start()));
    await informer.start();
  }
  return async () => {
    running = false;
    await Promise.all([websites.stop(), deployments.stop(), queue]);
  };
}

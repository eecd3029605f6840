// Serves metrics.k8s.io. It has no APIService, so that the metrics-server chart can still be installed.
import { compareText } from '../../kube/json.ts';
import { type Kind, keyOf } from '../../kube/kind.ts';
import { type KubeObject, Node, NodeMetrics, Pod, PodMetrics } from '../../kube/types.ts';
import type { Informers } from '../../client/informers.ts';
import { isDown } from '../../node/kubelet/host.ts';
import { nodeMetrics, podMetrics } from '../../node/metrics.ts';
import type { NodeDirectory, PodAccess } from '../../node/pod-access.ts';
import type { Services } from '../../registry/context.ts';
import type { Shape } from '../../schema/shape.ts';

export function serveMetricsApi(
  { resources, catalog, clock }: Services,
  informers: Informers,
  nodes: NodeDirectory,
): void {
  const serve = <T extends KubeObject>(
    kind: Kind<T>,
    sample: (namespace: string) => Promise<T | undefined>[],
  ): void => {
    const compute = async (namespace: string): Promise<T[]> =>
      (await Promise.all(sample(namespace)))
        .flatMap((each) => each ?? [])
        .sort((a, b) => compareText(keyOf(a.metadata), keyOf(b.metadata)));
    resources.add({
      info: { ...kind, singular: '', verbs: ['get', 'list'], shortNames: [], categories: [], subresources: [] },
      strategy: { kind, compute },
      shape: () => catalog.kindShape(kind.apiVersion, kind.kind) as Shape,
    });
  };
  const accessTo = (name = ''): PodAccess | undefined => {
    const node = informers.of(Node).getByKey(name);
    return node && !isDown(node) ? nodes.accessTo(name) : undefined;
  };

  serve(NodeMetrics, () =>
    informers
      .of(Node)
      .list()
      .map(async (node) => {
        const access = accessTo(node.metadata.name);
        return access && nodeMetrics(node, access, clock.now());
      }),
  );
  serve(PodMetrics, (namespace) =>
    (namespace ? informers.of(Pod).inNamespace(namespace) : informers.of(Pod).list()).map(async (pod) => {
      const access = accessTo(pod.spec.nodeName);
      return access && podMetrics(pod, access, clock.now());
    }),
  );
}

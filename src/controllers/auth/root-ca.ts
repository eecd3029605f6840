import { equal } from '../../kube/json.ts';
import { ConfigMap } from '../../kube/types.ts';
import { defineNamespaceFixture } from './namespace-fixture.ts';

const NAME = 'kube-root-ca.crt';
const DESCRIPTION = 'kubernetes.io/description';
const ANNOTATIONS = {
  [DESCRIPTION]:
    'Contains a CA bundle that can be used to verify the kube-apiserver when using internal endpoints such as the internal service IP or kubernetes.default.svc. No other usage is guaranteed across distributions of Kubernetes clusters.',
};

export const publishRootCa = defineNamespaceFixture({
  controller: 'root-ca-certificate-publisher-controller',
  kind: ConfigMap,
  name: NAME,
  provide(namespace, existing, { client, settings: { rootCa } }) {
    if (rootCa === undefined) return undefined;
    const data = { 'ca.crt': rootCa };
    if (!existing)
      return client.create(ConfigMap, { metadata: { name: NAME, namespace, annotations: ANNOTATIONS }, data });
    const { metadata } = existing;
    if (equal(existing.data, data) && metadata.annotations?.[DESCRIPTION]) return undefined;
    const annotations = { ...metadata.annotations, ...ANNOTATIONS };
    return client.update(ConfigMap, { ...existing, metadata: { ...metadata, annotations }, data });
  },
});

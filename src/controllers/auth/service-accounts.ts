import { ServiceAccount } from '../../kube/types.ts';
import { defineNamespaceFixture } from './namespace-fixture.ts';

const NAME = 'default';

export const createDefaultAccounts = defineNamespaceFixture({
  controller: 'serviceaccount-controller',
  kind: ServiceAccount,
  name: NAME,
  provide: (namespace, existing, { client }) =>
    existing ? undefined : client.create(ServiceAccount, { metadata: { name: NAME, namespace } }),
});

import { describe, test } from 'vitest';
import { LIKE_REFERENCE, startKubetwin } from './support/cli.ts';
import { temporaryFolder } from './support/commands.ts';
import { LONG_RUN, startEtcd, startKubetwinAsEtcd } from './support/etcd.ts';
import { startReference } from './support/reference.ts';
import { expectParity, SUITE_TIMEOUT_MS } from './support/suites.ts';

const ONLY = LONG_RUN ? [] : ['core/**'];

describe('every recorded request is answered as real Kubernetes did', { timeout: SUITE_TIMEOUT_MS }, () => {
  test('from a data directory', async (context) => {
    const { kubeconfig } = await startKubetwin(context, [...LIKE_REFERENCE, '--data-dir', temporaryFolder(context)]);
    await expectParity(context, kubeconfig, ONLY);
  });

  test('from a real etcd', async (context) => {
    const { kubeconfig } = await startKubetwin(context, [
      ...LIKE_REFERENCE,
      '--etcd-servers',
      await startEtcd(context),
    ]);
    await expectParity(context, kubeconfig, ONLY);
  });

  test("by the real kube-apiserver, on kubetwin's store", async (context) => {
    const { etcd } = await startKubetwinAsEtcd(context, ['--api-only']);
    const { kubeconfig } = await startReference(context, [`--etcd=${etcd}`]);
    await expectParity(context, kubeconfig, ONLY);
  });
});

import { describe, test } from 'vitest';
import { LIKE_REFERENCE, startKubetwin } from './support/cli.ts';
import { expectCorpus, SUITE_TIMEOUT_MS } from './support/suites.ts';

describe("other people's files", { timeout: SUITE_TIMEOUT_MS }, () => {
  test('manifests get the verdicts that real Kubernetes gave', async (context) => {
    const { kubeconfig } = await startKubetwin(context, LIKE_REFERENCE);
    await expectCorpus(context, kubeconfig, 'manifests');
  });

  test('CRDs install, and their examples get the verdicts that real Kubernetes gave', async (context) => {
    const { kubeconfig } = await startKubetwin(context, LIKE_REFERENCE);
    await expectCorpus(context, kubeconfig, 'crds');
  });

  test('Helm charts install, become ready and uninstall', async (context) => {
    const { kubeconfig } = await startKubetwin(context);
    await expectCorpus(context, kubeconfig, 'charts', '--wait');
  });
});

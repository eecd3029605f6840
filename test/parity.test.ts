import { test } from 'vitest';
import { LIKE_REFERENCE, startKubetwin } from './support/cli.ts';
import { expectParity, SUITE_TIMEOUT_MS } from './support/suites.ts';

test('answers every recorded request as real Kubernetes did', { timeout: SUITE_TIMEOUT_MS }, async (context) => {
  const { kubeconfig } = await startKubetwin(context, LIKE_REFERENCE);
  await expectParity(context, kubeconfig);
});
